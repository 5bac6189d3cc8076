package signin

import (
	"context"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/passkey"
	"github.com/writ/writ/internal/store"
)

var (
	errNoInvitation = failure.New(codes.PermissionDenied,
		"this invitation is not known, or a newer one replaced it: ask the operator for another")
	errInvitationExpired = failure.New(codes.PermissionDenied,
		"this invitation has expired: ask the operator for another")
	errInvitationUsed = failure.New(codes.PermissionDenied,
		"this invitation was used once already: if that was not you, tell the operator")
	errPasskeyTaken = failure.New(codes.PermissionDenied, "that passkey is enrolled already: make a new one")
)

// BeginEnrolment returns the name of the approver who was invited, and asks for a new passkey.
func (d *Desk) BeginEnrolment(ctx context.Context, invitation string) (name string, c Ceremony, err error) {
	party, err := d.party()
	if err != nil {
		return "", c, err
	}
	view := d.cfg.Store.View(ctx)
	who, err := d.invited(invitation)
	if err != nil {
		return "", c, err
	}
	if err := unused(view, who.Invitation); err != nil {
		return "", c, err
	}
	c, err = d.askForNewPasskey(view, party, who)
	return who.Name, c, err
}

func (d *Desk) askForNewPasskey(v store.View, party *passkey.Party, who *identity.Principal) (Ceremony, error) {
	has, err := v.Credentials(holder(who), party.ID())
	if err != nil {
		return Ceremony{}, err
	}
	t := d.newTicket(toEnrol, who.ID)
	options, err := party.CreationOptions(passkey.User{ID: who.ID, Name: who.Name, Credentials: has}, t.challenge())
	return Ceremony{options, d.seal(t)}, err
}

// FinishEnrolment stores the passkey, uses up the invitation, and signs the approver in.
func (d *Desk) FinishEnrolment(ctx context.Context, invitation, state string, response []byte) (Session, error) {
	party, err := d.party()
	if err != nil {
		return Session{}, err
	}
	who, err := d.invited(invitation)
	if err != nil {
		return Session{}, err
	}
	keep, err := d.enrolment(party, who, who.Invitation.Hash, state, response)
	if err != nil {
		return Session{}, err
	}
	return d.startSession(ctx, who, func(tx *store.Tx) error {
		if err := unused(tx.View, who.Invitation); err != nil {
			return err
		}
		return keep(tx)
	})
}

// enrolment checks a new passkey, and returns the write that stores it. leave is the hash of what allowed it.
func (d *Desk) enrolment(
	party *passkey.Party, who *identity.Principal, leave, state string, response []byte,
) (func(*store.Tx) error, error) {
	t, err := d.unseal(state, toEnrol, who.ID)
	if err != nil {
		return nil, err
	}
	credential, err := party.Enrol(passkey.User{ID: who.ID}, t.challenge(), response)
	if err != nil {
		return nil, refusedPasskey(err)
	}
	return func(tx *store.Tx) error {
		now := d.cfg.Now()
		if err := d.NotFrozen(tx.View, who); err != nil {
			return err
		}
		if err := t.spend(tx, now); err != nil {
			return err
		}
		if taken, err := tx.Passkey(credential.ID); err != nil {
			return err
		} else if taken != nil {
			return errPasskeyTaken
		}
		e := audit.Event{What: audit.Enrolled, At: now, Actor: who.Name, ActorID: who.ID, Credential: &credential}
		if who.Login != nil {
			e.Account = who.Login.Account
		}
		tx.Log(e)
		return tx.AddPasskey(store.Passkey{Credential: credential, Holder: holder(who)}, leave)
	}, nil
}

func (d *Desk) invited(secret string) (*identity.Principal, error) {
	who := d.cfg.Principals.ByInvitation(secret)
	switch {
	case who == nil:
		return nil, errNoInvitation
	case !d.cfg.Now().Before(who.Invitation.Expires):
		return nil, errInvitationExpired
	}
	return who, nil
}

func unused(v store.View, invitation identity.Invitation) error {
	used, err := v.InvitationUsed(invitation.Hash)
	if err == nil && used {
		return errInvitationUsed
	}
	return err
}
