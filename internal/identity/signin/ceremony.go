package signin

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/passkey"
	"github.com/writ/writ/internal/store"
)

// Ceremony is the first half of an exchange with a passkey. Beginning one stores nothing, so any
// replica can finish it.
type Ceremony struct {
	// Options is for the browser, in WebAuthn's JSON form.
	Options json.RawMessage
	// State is opaque and authenticated, and comes back with the browser's response.
	State string
}

type purpose string

const (
	toEnrol   purpose = "writ-enrolment-v1"
	toSignIn  purpose = "writ-sign-in-v1"
	toApprove purpose = "writ-approval-v1"
	toSignOn  purpose = "writ-sign-on-v1"
	toVouch   purpose = "writ-vouch-v1"
	// These two are permits to enrol: after a fresh login, and after an assertion by another passkey.
	byLogin   purpose = "writ-permit-login-v1"
	byPasskey purpose = "writ-permit-passkey-v1"
)

var (
	errCeremonyInvalid = failure.New(codes.PermissionDenied,
		"this passkey prompt was not started here for this purpose: try again")
	errCeremonyExpired = failure.New(codes.PermissionDenied, "the passkey prompt has expired: try again")
	errCeremonyUsed    = failure.New(codes.PermissionDenied, "the passkey's answer was used once already: try again")
	errUnknownPasskey  = failure.New(codes.PermissionDenied,
		"that passkey is not enrolled for this: use another, or ask the operator for an invitation")
	errNeedsSignOn = failure.New(codes.PermissionDenied,
		"that passkey approves, and does not sign you in: use single sign-on")
	errCopiedPasskey = failure.New(codes.PermissionDenied,
		"the passkey's signature counter did not grow, so it may have been copied: tell the operator")
)

func refusedPasskey(err error) error {
	return failure.New(codes.PermissionDenied, "the passkey's answer was refused: %v", err)
}

func (d *Desk) party() (*passkey.Party, error) {
	if _, err := d.cfg.Keys.Sealing(d.cfg.Now()); err != nil {
		return nil, err
	}
	party, err := passkey.NewParty(d.cfg.PublicURL)
	if err != nil {
		return nil, failure.New(codes.FailedPrecondition, "%v", err)
	}
	return party, nil
}

// ticket is what a ceremony's State holds.
type ticket struct {
	purpose purpose
	// principalID is empty for signing in, where the passkey says who it is. Single sign-on has the browser here.
	principalID string
	nonce       string
	expires     time.Time
}

func (d *Desk) newTicket(why purpose, principalID string) ticket {
	return ticket{why, principalID, rand.Text(), d.cfg.Now().Add(passkey.Timeout)}
}

// seal gives a state that nothing accepts if the keys have gone since the ceremony began.
func (d *Desk) seal(t ticket) string {
	secret, err := d.cfg.Keys.Sealing(d.cfg.Now())
	if err != nil {
		return ""
	}
	return t.sealedBy(secret)
}

func (t ticket) sealedBy(secret []byte) string {
	public := fmt.Sprintf("%s.%d", t.nonce, t.expires.Unix())
	mac := hmac.New(sha256.New, secret)
	fmt.Fprintf(mac, "%q %q %q", t.purpose, t.principalID, public)
	return public + "." + passkey.Encode(mac.Sum(nil))
}

// unseal accepts only the very text that seal gave for that purpose and principal.
func (d *Desk) unseal(state string, why purpose, principalID string) (ticket, error) {
	nonce, rest, _ := strings.Cut(state, ".")
	expiry, _, _ := strings.Cut(rest, ".")
	seconds, err := strconv.ParseInt(expiry, 10, 64)
	t := ticket{why, principalID, nonce, time.Unix(seconds, 0)}
	sealed := func(secret []byte) bool { return hmac.Equal([]byte(state), []byte(t.sealedBy(secret))) }
	switch {
	case err != nil || !slices.ContainsFunc(d.cfg.Keys.Accepted(), sealed):
		return ticket{}, errCeremonyInvalid
	case !d.cfg.Now().Before(t.expires):
		return ticket{}, errCeremonyExpired
	}
	return t, nil
}

// challenge is for a ceremony that is about no request.
func (t ticket) challenge() []byte {
	sum := sha256.Sum256([]byte(string(t.purpose) + t.nonce))
	return sum[:]
}

func (t ticket) spend(tx *store.Tx, now time.Time) error {
	fresh, err := tx.SpendNonce(t.nonce, t.expires, now)
	if err == nil && !fresh {
		return errCeremonyUsed
	}
	return err
}

func holder(who *identity.Principal) store.Holder {
	if who.Login != nil {
		return store.Holder{ID: who.ID}
	}
	return store.Holder{Name: who.Name, ID: who.ID}
}

// approver returns a holder who has a file as they are now, or nil if they are an approver no longer.
func (d *Desk) approver(h store.Holder) *identity.Principal {
	if who := d.cfg.Principals.Current(h.Name, h.ID); who.Need(identity.Approver) == nil {
		return who
	}
	return nil
}
