package signin

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
)

const sessionLasts = 12 * time.Hour

var errSignedOut = failure.New(codes.Unauthenticated, "you are not signed in")

// Session lets an approver read and reject, but not approve.
type Session struct {
	// Secret is kept only as a hash.
	Secret  string
	Expires time.Time
}

// BeginSignIn asks for an assertion by any passkey, so it takes no name and reveals none.
func (d *Desk) BeginSignIn(context.Context) (Ceremony, error) {
	party, err := d.party()
	if err != nil {
		return Ceremony{}, err
	}
	t := d.newTicket(toSignIn, "")
	options, err := party.RequestOptions(nil, t.challenge())
	return Ceremony{options, d.seal(t)}, err
}

// FinishSignIn starts a session for the passkey's approver.
func (d *Desk) FinishSignIn(ctx context.Context, state string, response []byte) (Session, error) {
	t, err := d.unseal(state, toSignIn, "")
	if err != nil {
		return Session{}, err
	}
	p, err := d.prove(d.cfg.Store.View(ctx), nil, t, t.challenge(), response)
	if err != nil {
		return Session{}, err
	}
	return d.startSession(ctx, p.by, func(tx *store.Tx) error { return d.Redeem(tx, p) })
}

// startSession stores a session in one transaction with what earns it.
func (d *Desk) startSession(ctx context.Context, who *identity.Principal, earn func(*store.Tx) error) (Session, error) {
	now := d.cfg.Now()
	session := Session{identity.NewSecret(), now.Add(sessionLasts)}
	if err := d.cfg.Store.Update(ctx, func(tx *store.Tx) error {
		err := earn(tx) // first, since it may end older sessions
		whose := store.Session{Holder: holder(who), Login: who.Login}
		tx.AddSession(identity.Hash(session.Secret), whose, session.Expires, now)
		return err
	}); err != nil {
		return Session{}, err
	}
	return session, nil
}

// SignedIn returns a session's approver as they are now. Approve refuses that principal.
func (d *Desk) SignedIn(ctx context.Context, secret string) (*identity.Principal, error) {
	s, err := d.cfg.Store.View(ctx).Session(identity.Hash(secret), d.cfg.Now())
	if err != nil {
		return nil, err
	}
	var who *identity.Principal
	if s != nil && s.Login != nil {
		who = d.cfg.Principals.ByLogin(s.Login)
	} else if s != nil {
		who = d.approver(s.Holder)
	}
	if who == nil {
		return nil, errSignedOut
	}
	return who, nil
}

// SignOut ends a session. One that has ended already is no error, and causes no write.
func (d *Desk) SignOut(ctx context.Context, secret string) error {
	hash := identity.Hash(secret)
	if h, err := d.cfg.Store.View(ctx).Session(hash, d.cfg.Now()); err != nil || h == nil {
		return err
	}
	return d.cfg.Store.Update(ctx, func(tx *store.Tx) error {
		tx.EndSession(hash)
		return nil
	})
}
