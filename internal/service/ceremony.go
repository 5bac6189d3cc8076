package service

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

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/passkey"
	"github.com/writ/writ/internal/service/keyring"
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
)

var (
	errCeremonyInvalid = fail(codes.PermissionDenied, "this passkey prompt was not started here for this purpose: try again")
	errCeremonyExpired = fail(codes.PermissionDenied, "the passkey prompt has expired: try again")
	errCeremonyUsed    = fail(codes.PermissionDenied, "the passkey's answer was used once already: try again")
	errUnknownPasskey  = fail(codes.PermissionDenied, "that passkey is not enrolled for this: use another, or ask the operator for an invitation")
	errCopiedPasskey   = fail(codes.PermissionDenied, "the passkey's signature counter did not grow, so it may have been copied: tell the operator")
)

func refusedPasskey(err error) error {
	return fail(codes.PermissionDenied, "the passkey's answer was refused: %v", err)
}

func (s *Service) party() (*passkey.Party, error) {
	if _, err := s.signing(s.cfg.Now()); err != nil {
		return nil, err
	}
	party, err := passkey.NewParty(s.cfg.PublicURL)
	if err != nil {
		return nil, fail(codes.FailedPrecondition, "%v", err)
	}
	return party, nil
}

// ticket is what a ceremony's State holds.
type ticket struct {
	purpose purpose
	// principalID is empty for signing in, where the passkey says who it is.
	principalID string
	nonce       string
	expires     time.Time
}

func (s *Service) newTicket(why purpose, principalID string) ticket {
	return ticket{why, principalID, rand.Text(), s.cfg.Now().Add(passkey.Timeout)}
}

// seal gives a state that nothing accepts if the keys have gone since the ceremony began.
func (s *Service) seal(t ticket) string {
	keys, err := s.signing(s.cfg.Now())
	if err != nil {
		return ""
	}
	return t.sealedBy(keys)
}

func (t ticket) sealedBy(keys *keyring.Set) string {
	public := fmt.Sprintf("%s.%d", t.nonce, t.expires.Unix())
	mac := hmac.New(sha256.New, keys.Ceremony)
	fmt.Fprintf(mac, "%q %q %q", t.purpose, t.principalID, public)
	return public + "." + passkey.Encode(mac.Sum(nil))
}

// unseal accepts only the very text that seal gave for that purpose and principal.
func (s *Service) unseal(state string, why purpose, principalID string) (ticket, error) {
	nonce, rest, _ := strings.Cut(state, ".")
	expiry, _, _ := strings.Cut(rest, ".")
	seconds, err := strconv.ParseInt(expiry, 10, 64)
	t := ticket{why, principalID, nonce, time.Unix(seconds, 0)}
	sealed := func(keys *keyring.Set) bool { return hmac.Equal([]byte(state), []byte(t.sealedBy(keys))) }
	switch {
	case err != nil || !slices.ContainsFunc(s.cfg.Keys.Keys().Sets, sealed):
		return ticket{}, errCeremonyInvalid
	case !s.cfg.Now().Before(t.expires):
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

func holder(who *identity.Principal) store.Holder { return store.Holder{Name: who.Name, ID: who.ID} }

// approver returns a holder as it is now, or nil if it is an approver no longer.
func (s *Service) approver(h store.Holder) *identity.Principal {
	if who := s.cfg.Principals.Current(h.Name, h.ID); who.Need(identity.Approver) == nil {
		return who
	}
	return nil
}

// proof is a verified assertion. It allows nothing until a transaction redeems it.
type proof struct {
	ticket
	assertion *passkey.Assertion
	by        *identity.Principal
}

// prove checks a response before any write begins, so that strangers cannot hold up the writer.
func (s *Service) prove(v store.View, t ticket, challenge, response []byte) (*proof, error) {
	party, err := s.party()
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
	if key == nil || key.PartyID != party.ID() {
		return nil, errUnknownPasskey
	}
	by := s.approver(key.Holder)
	if by == nil {
		return nil, errUnknownPasskey
	}
	user := passkey.User{ID: by.ID, Credentials: []passkey.Credential{key.Credential}}
	if err := party.Verify(user, challenge, assertion); err != nil {
		return nil, refusedPasskey(err)
	}
	return &proof{t, assertion, by}, nil
}

// redeem spends the proof's nonce and advances its passkey's counter.
func (s *Service) redeem(tx *store.Tx, p *proof) error {
	if err := p.spend(tx, s.cfg.Now()); err != nil {
		return err
	}
	key, err := tx.Passkey(p.assertion.CredentialID())
	if err != nil {
		return err
	}
	if key == nil {
		return errUnknownPasskey
	}
	if !key.Advance(p.assertion) {
		s.cfg.Log.Warn("passkey refused: its signature counter did not grow", "approver", p.by.Name, "credential", passkey.Encode(key.ID))
		return errCopiedPasskey
	}
	return tx.UpdatePasskey(key.Credential)
}
