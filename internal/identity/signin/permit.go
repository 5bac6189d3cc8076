package signin

import (
	"context"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/passkey"
	"github.com/writ/writ/internal/store"
)

// A permit is what someone who comes by single sign-on has in place of an invitation. It enrols one passkey,
// within minutes. They earn it with a passkey that they have, or with a fresh login. A login will do only for
// their first passkey ever, or with the operator's leave.

var (
	errEnrolFirst = &failure.Error{Code: codes.FailedPrecondition, Reason: "ENROL_FIRST",
		Message: "approving takes a passkey, and you have yet to create one"}
	errNoPermit = failure.New(codes.PermissionDenied,
		"a new passkey needs a fresh login or a passkey that you have, within the last five minutes: start again")
	errNotFirst = failure.New(codes.PermissionDenied,
		"you have had a passkey before, so another needs one that still works, or the operator's leave")
)

// loginEnrols reports whether a fresh login is enough for the approver's next passkey.
func (d *Desk) loginEnrols(v store.View, who *identity.Principal) (bool, error) {
	person, err := v.Person(who.ID)
	if err != nil {
		return false, err
	}
	ever, err := v.Passkeys(holder(who))
	allowed := person != nil && d.cfg.Now().Before(person.MayEnrolUntil)
	return err == nil && (len(ever) == 0 || allowed), err
}

// Passkeys says how many an approver can use here, and whether a fresh login would let them add one.
func (d *Desk) Passkeys(ctx context.Context, who *identity.Principal) (count int, byLogin bool, err error) {
	party, err := d.party()
	if err != nil {
		return 0, false, err
	}
	v := d.cfg.Store.View(ctx)
	has, err := v.Credentials(holder(who), party.ID())
	if err != nil {
		return 0, false, err
	}
	byLogin, err = d.loginEnrols(v, who)
	return len(has), byLogin, err
}

// noPasskey says what someone who has none can do about it.
func (d *Desk) noPasskey(v store.View, who *identity.Principal) error {
	if who.Login == nil {
		return errNoPasskey
	}
	if may, err := d.loginEnrols(v, who); err != nil {
		return err
	} else if may {
		return errEnrolFirst
	}
	return errNotFirst
}

// BeginVouching asks for one of the approver's passkeys, to earn a permit.
func (d *Desk) BeginVouching(ctx context.Context, who *identity.Principal) (Ceremony, error) {
	t := d.newTicket(toVouch, who.ID)
	return d.askPasskey(ctx, who, t, t.challenge())
}

// FinishVouching returns a permit, which is void if the passkey that earned it is revoked.
func (d *Desk) FinishVouching(
	ctx context.Context, who *identity.Principal, state string, response []byte,
) (string, error) {
	t, err := d.unseal(state, toVouch, who.ID)
	if err != nil {
		return "", err
	}
	p, err := d.prove(d.cfg.Store.View(ctx), who, t, t.challenge(), response)
	if err != nil {
		return "", err
	}
	if err := d.cfg.Store.Update(ctx, func(tx *store.Tx) error { return d.Redeem(tx, p) }); err != nil {
		return "", err
	}
	return d.seal(d.newTicket(byPasskey, voucher(who, p.assertion.CredentialID()))), nil
}

func voucher(who *identity.Principal, credentialID []byte) string {
	return who.ID + " " + passkey.Encode(credentialID)
}

func (d *Desk) permitted(v store.View, party *passkey.Party, who *identity.Principal, permit string) error {
	if used, err := v.InvitationUsed(identity.Hash(permit)); err != nil {
		return err
	} else if used || who.Login == nil {
		return errNoPermit
	}
	if _, err := d.unseal(permit, byLogin, who.ID); err == nil {
		may, err := d.loginEnrols(v, who)
		if err == nil && !may {
			return errNotFirst
		}
		return err
	}
	has, err := v.Credentials(holder(who), party.ID())
	if err != nil {
		return err
	}
	for _, c := range has {
		if _, err := d.unseal(permit, byPasskey, voucher(who, c.ID)); err == nil {
			return nil
		}
	}
	return errNoPermit
}

// BeginPasskey asks someone who has a permit for a new passkey.
func (d *Desk) BeginPasskey(ctx context.Context, who *identity.Principal, permit string) (Ceremony, error) {
	party, err := d.party()
	if err != nil {
		return Ceremony{}, err
	}
	v := d.cfg.Store.View(ctx)
	if err := d.permitted(v, party, who, permit); err != nil {
		return Ceremony{}, err
	}
	return d.askForNewPasskey(v, party, who)
}

// FinishPasskey stores the passkey, and uses up the permit and any leave from the operator.
func (d *Desk) FinishPasskey(
	ctx context.Context, who *identity.Principal, permit, state string, response []byte,
) error {
	party, err := d.party()
	if err != nil {
		return err
	}
	keep, err := d.enrolment(party, who, identity.Hash(permit), state, response)
	if err != nil {
		return err
	}
	return d.cfg.Store.Update(ctx, func(tx *store.Tx) error {
		if err := d.permitted(tx.View, party, who, permit); err != nil {
			return err
		}
		tx.EndAllowance(who.ID)
		return keep(tx)
	})
}
