package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/issuer"
	"github.com/writ/writ/internal/store"
)

const (
	// SignOnWithin is how long a person has at their issuer.
	SignOnWithin = 10 * time.Minute
	// loginSkew is how far an issuer's clock may be behind, for a login to count as fresh.
	loginSkew = 10 * time.Second
	// freshMark begins the state of a sign-on that asked for a fresh login.
	freshMark = "fresh."
)

var (
	errNoIssuer     = failure.New(codes.NotFound, "this server has no such issuer for approvers")
	errForeignState = failure.New(codes.PermissionDenied,
		"this sign-in was not started in this browser, or took over ten minutes: try again")
	errStateUsed = failure.New(codes.PermissionDenied, "this sign-in was used once already: try again")
	errOvertaken = failure.New(codes.PermissionDenied, "you have signed in again since this began: try again")
	errNoGrant   = failure.New(codes.PermissionDenied,
		"your account is in none of the groups that may answer requests here")
)

// Issuers names those at which approvers can sign in.
func (d *Desk) Issuers() (names []string) {
	for _, i := range d.cfg.Principals.Issuers().For(issuer.ForApprovers) {
		names = append(names, i.Name)
	}
	return names
}

// IssuerOf names the one that gave a login, unless it is gone.
func (d *Desk) IssuerOf(login *approval.Login) string {
	if i := d.cfg.Principals.IssuerOf(login); i != nil {
		return i.Name
	}
	return ""
}

// client is Writ as one issuer knows it.
type client struct {
	*issuer.Issuer
	oauth       oauth2.Config
	userInfoURL string
}

func (d *Desk) client(ctx context.Context, name string) (*client, error) {
	if err := d.Ready(); err != nil {
		return nil, err
	}
	i := d.cfg.Principals.Issuers().Named(name)
	if i == nil || i.Approvers == nil {
		return nil, errNoIssuer
	}
	found, err := i.Discover(ctx)
	if err != nil {
		return nil, d.issuerDown(name, err)
	}
	secret, err := i.ClientSecret()
	if err != nil {
		return nil, d.issuerDown(name, err)
	}
	scopes := i.Approvers.Scopes
	if scopes == nil {
		scopes = []string{"email", "profile"}
		if slices.Contains(found.Scopes, "groups") { // some issuers need it, and others refuse it
			scopes = append(scopes, "groups")
		}
	}
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = slices.Concat([]string{oidc.ScopeOpenID}, scopes)
	}
	// Left to guess, the library would send a refused code twice.
	style := oauth2.AuthStyleInHeader
	if secret == "" || len(found.AuthMethods) > 0 && !slices.Contains(found.AuthMethods, "client_secret_basic") {
		style = oauth2.AuthStyleInParams
	}
	return &client{i, oauth2.Config{
		ClientID: i.Approvers.ClientID, ClientSecret: secret, Scopes: scopes,
		Endpoint: oauth2.Endpoint{AuthURL: found.AuthURL, TokenURL: found.TokenURL, AuthStyle: style},
		// Each issuer has its own, so that one's code is never sent to another.
		RedirectURL: d.cfg.PublicURL + "/approvals/sign-on/" + url.PathEscape(name),
	}, found.UserInfoURL}, nil
}

func (d *Desk) issuerDown(name string, cause error) error {
	d.cfg.Log.Error("a sign-in failed at its issuer", "issuer", name, "error", cause)
	return failure.New(codes.Unavailable, "the server cannot use the issuer %s now, and its log says why", name)
}

// binding is all that a state is sealed for.
func binding(issuerName, browser string, fresh bool) string {
	return fmt.Sprintf("%q %q %t", issuerName, browser, fresh)
}

// codeVerifier is PKCE's, which only the browser's secret gives, so no replica has to remember it.
func codeVerifier(browser string, t ticket) string { return identity.Hash(browser + " " + t.nonce) }

// BeginSignOn returns the address at an issuer where a person signs in. browser is a secret that only their
// browser has. With fresh, the issuer must have them log in, whatever it remembers. Nothing is stored.
func (d *Desk) BeginSignOn(ctx context.Context, issuerName, browser string, fresh bool) (string, error) {
	c, err := d.client(ctx, issuerName)
	if err != nil {
		return "", err
	}
	t := d.newTicket(toSignOn, binding(issuerName, browser, fresh))
	t.expires = d.cfg.Now().Add(SignOnWithin)
	state := d.seal(t)
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(codeVerifier(browser, t)), oidc.Nonce(t.nonce)}
	if fresh {
		state = freshMark + state
		options = append(options, oauth2.SetAuthURLParam("max_age", "0"), oauth2.SetAuthURLParam("prompt", "login"))
	}
	return c.oauth.AuthCodeURL(state, options...), nil
}

// FinishSignOn trades the issuer's code for a session. After a fresh login it also gives a permit, if that is
// enough for the person's next passkey.
func (d *Desk) FinishSignOn(
	ctx context.Context, issuerName, browser, state, code string,
) (_ Session, permit string, _ error) {
	state, fresh := strings.CutPrefix(state, freshMark)
	t, err := d.unseal(state, toSignOn, binding(issuerName, browser, fresh))
	if err != nil || browser == "" {
		return Session{}, "", errForeignState
	}
	c, err := d.client(ctx, issuerName)
	if err != nil {
		return Session{}, "", err
	}
	login, err := d.redeemCode(ctx, c, t, codeVerifier(browser, t), code, fresh)
	if err != nil {
		return Session{}, "", err
	}
	who := d.cfg.Principals.Granted(login)
	if who == nil {
		return Session{}, "", d.turnAway(ctx, c, login)
	}
	enrols := false
	session, err := d.startSession(ctx, who, func(tx *store.Tx) error {
		if err := t.spend(tx, d.cfg.Now()); errors.Is(err, errCeremonyUsed) {
			return errStateUsed
		} else if err != nil {
			return err
		}
		if err := d.NotFrozen(tx.View, who); err != nil {
			return err
		}
		may, err := d.loginEnrols(tx.View, who)
		enrols = fresh && may
		return cmp.Or(err, note(tx, who.Name, login))
	})
	if err != nil {
		return Session{}, "", err
	}
	d.cfg.Log.Info("signed in", "approver", who.Name, "issuer", login.Issuer, "subject", login.Subject)
	if enrols {
		permit = d.seal(d.newTicket(byLogin, who.ID))
	}
	return session, permit, nil
}

// turnAway refuses someone whom no grant covers, and ends any sessions from when one did. Nothing is stored
// of a stranger.
func (d *Desk) turnAway(ctx context.Context, c *client, login *approval.Login) error {
	d.cfg.Log.Warn("a sign-in was refused: no grant gives a mandate to the groups in its claim",
		"issuer", login.Issuer, "subject", login.Subject, "claim", c.Approvers.GroupsClaim)
	known, err := d.cfg.Store.View(ctx).Person(identity.LoginID(login.Account))
	if known != nil && err == nil {
		err = d.cfg.Store.Update(ctx, func(tx *store.Tx) error { return note(tx, known.Name, login) })
	}
	return cmp.Or[error](err, errNoGrant)
}

// note stores a login as the person's latest. If their groups differ from the last time, it ends their other
// sessions, so all that are left have the groups that the issuer last gave.
func note(tx *store.Tx, name string, login *approval.Login) error {
	id := identity.LoginID(login.Account)
	before, err := tx.Person(id)
	if err != nil {
		return err
	}
	if before != nil {
		same := slices.Equal(before.Login.MemberOf, login.MemberOf)
		if login.At.Before(before.Login.At) { // a code that was held back must not bring back a group
			if same {
				return nil
			}
			return errOvertaken
		}
		if !same {
			tx.EndSessions(store.Holder{ID: id})
		}
	}
	return tx.NoteLogin(id, name, login)
}
