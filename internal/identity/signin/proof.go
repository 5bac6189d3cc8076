package signin

import (
	"context"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/passkey"
	"github.com/writ/writ/internal/store"
)

var errNoPasskey = failure.New(codes.FailedPrecondition,
	"you have no passkey for this address: ask the operator for an invitation")

// Proof is a verified assertion. It allows nothing until a transaction redeems it.
type Proof struct {
	ticket
	assertion *passkey.Assertion
	by        *identity.Principal
}

// prove checks a response before any write begins, so that strangers cannot hold up the writer. The passkey
// must be by's. If by is nil, the passkey says who it is, which only works for an approver who has a file.
func (d *Desk) prove(v store.View, by *identity.Principal, t ticket, challenge, response []byte) (*Proof, error) {
	party, err := d.party()
	if err != nil {
		return nil, err
	}
	assertion, err := passkey.ParseAssertion(response)
	if err != nil {
		return nil, refusedPasskey(err)
	}
	key, err := v.Passkey(assertion.CredentialID())
	if err != nil {
		return nil, err
	}
	if key == nil || key.Revoked || key.PartyID != party.ID() {
		return nil, errUnknownPasskey
	}
	if by == nil {
		if key.Holder.Name == "" {
			return nil, errNeedsSignOn
		}
		by = d.approver(key.Holder)
	}
	if by == nil || holder(by) != key.Holder {
		return nil, errUnknownPasskey
	}
	user := passkey.User{ID: by.ID, Credentials: []passkey.Credential{key.Credential}}
	if err := party.Verify(user, challenge, assertion); err != nil {
		return nil, refusedPasskey(err)
	}
	return &Proof{t, assertion, by}, nil
}

// Keys declares what Redeem reads.
func (p *Proof) Keys() []store.Key {
	return []store.Key{store.NonceKey(p.nonce), store.PasskeyKey(p.assertion.CredentialID())}
}

// Redeem spends the proof's nonce and advances its passkey's counter.
func (d *Desk) Redeem(tx *store.Tx, p *Proof) error {
	if err := p.spend(tx, d.cfg.Now()); err != nil {
		return err
	}
	key, err := tx.Passkey(p.assertion.CredentialID())
	if err != nil {
		return err
	}
	if key == nil || key.Revoked {
		return errUnknownPasskey
	}
	if !key.Advance(p.assertion) {
		d.cfg.Log.Warn("passkey refused: its signature counter did not grow", "approver", p.by.Name, "credential",
			passkey.Encode(key.ID))
		return errCopiedPasskey
	}
	return tx.UpdatePasskey(key.Credential)
}

// Evidence is what the audit log keeps of the proof.
func (p *Proof) Evidence() *audit.Assertion {
	return &audit.Assertion{Evidence: p.assertion.Evidence(), Nonce: p.nonce}
}

// Ready fails if no passkey can be used on this server.
func (d *Desk) Ready() error {
	_, err := d.party()
	return err
}

// BeginApproval asks one of the approver's passkeys to sign for exactly that subject.
func (d *Desk) BeginApproval(ctx context.Context, who *identity.Principal, subject approval.Subject) (Ceremony, error) {
	t := d.newTicket(toApprove, who.ID)
	return d.askPasskey(ctx, who, t, passkey.ApprovalChallenge(t.nonce, subject))
}

func (d *Desk) askPasskey(ctx context.Context, who *identity.Principal, t ticket, challenge []byte) (Ceremony, error) {
	party, err := d.party()
	if err != nil {
		return Ceremony{}, err
	}
	allowed, err := d.cfg.Store.View(ctx).Credentials(holder(who), party.ID())
	if err != nil {
		return Ceremony{}, err
	}
	if len(allowed) == 0 {
		return Ceremony{}, d.noPasskey(d.cfg.Store.View(ctx), who)
	}
	options, err := party.RequestOptions(allowed, challenge)
	return Ceremony{options, d.seal(t)}, err
}

// Verifier gives a proof if the browser's response was signed for that subject.
type Verifier func(context.Context, approval.Subject) (*Proof, error)

// FinishApproval checks that the ceremony was begun for this approver, and has not expired.
func (d *Desk) FinishApproval(who *identity.Principal, state string, response []byte) (Verifier, error) {
	t, err := d.unseal(state, toApprove, who.ID)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, subject approval.Subject) (*Proof, error) {
		return d.prove(d.cfg.Store.View(ctx), who, t, passkey.ApprovalChallenge(t.nonce, subject), response)
	}, nil
}
