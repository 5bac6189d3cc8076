package client

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/wire"
)

// ErrUnverified is wrapped by the error for a receipt or a grant that could be read and does not hold.
var ErrUnverified = errors.New("not verified")

func unverified(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnverified, fmt.Sprintf(format, args...))
}

// Verifier checks receipts and grants offline. It does not know what it has seen before, so a back end
// that must act only once keeps each grant's request id until the grant lapses.
type Verifier struct {
	Keys []Key
	// MandateID and MandateDigest name the mandate that has to have decided. One or both are required.
	MandateID, MandateDigest string
	// AllowInline also accepts a receipt under an inline mandate. Anyone can give such a mandate
	// any id, so this needs MandateDigest.
	AllowInline bool
	// GrantOnly refuses every receipt, since a permit involves no person.
	GrantOnly bool
	// Now is the clock. If nil, it is time.Now.
	Now func() time.Time
}

// Receipt returns nil only for a live permit for this action under the Verifier's mandate.
func (v Verifier) Receipt(r *writv1.Receipt, a AnyAction) error {
	read, fault := parse(a)
	if fault != nil {
		return errors.New(fault.Reason)
	}
	return v.receipt(r, read.digest, Permit)
}

// Grant returns nil only for a live grant for this action under the Verifier's mandate.
// It also compares the approved effects, unless effects is nil.
func (v Verifier) Grant(g *writv1.Grant, a AnyAction, effects *Effects) error {
	read, fault := parse(a)
	if fault != nil {
		return errors.New(fault.Reason)
	}
	return v.grant(g, read.digest, effects)
}

func (v Verifier) receipt(r *writv1.Receipt, actionDigest string, outcome Outcome) error {
	switch {
	case r == nil:
		return unverified("there is no receipt")
	case v.GrantOnly:
		return unverified("this is a receipt, which involves no person, and only a grant is accepted")
	case r.GetType() != receipt.ReceiptType && r.GetType() != receipt.SharedType:
		return unverified("its type is not %s or %s", receipt.ReceiptType, receipt.SharedType)
	}
	pure := wire.Receipt(r)
	signedBy := pure.Verify
	if root, ok := pure.Root(); ok {
		signedBy = func(key ed25519.PublicKey) bool { return rootSignedBy(key, root) }
	}
	if err := v.common(r, signedBy, actionDigest); err != nil {
		return err
	}
	if r.GetOutcome() != string(outcome) {
		return unverified("the receipt says %q, not %q", r.GetOutcome(), outcome)
	}
	return nil
}

func (v Verifier) grant(g *writv1.Grant, actionDigest string, effects *Effects) error {
	if g.GetType() != receipt.GrantType {
		return unverified("its type is not %s", receipt.GrantType)
	}
	v.AllowInline = false // No inline mandate ever leads to a grant.
	pure := wire.Grant(g)
	if err := v.common(g, pure.Verify, actionDigest); err != nil {
		return err
	}
	if effects != nil && g.GetEffectsDigest() != wire.Effects(effects.proto()).Digest() {
		return unverified("it approves other effects")
	}
	return nil
}

// signed is what a receipt and a grant share.
type signed interface {
	GetKid() string
	GetActionDigest() string
	GetMandateRef() string
	GetMandateDigest() string
	GetNotAfter() string
}

func (v Verifier) common(s signed, signedBy func(ed25519.PublicKey) bool, actionDigest string) error {
	switch {
	case v.MandateID == "" && v.MandateDigest == "":
		return errors.New("name the mandate to verify against, by its id or its digest")
	case v.AllowInline && v.MandateDigest == "":
		return errors.New("accepting inline receipts needs the mandate's digest, since an inline mandate can claim any id")
	}
	if err := v.signature(s.GetKid(), signedBy); err != nil {
		return err
	}
	now := time.Now
	if v.Now != nil {
		now = v.Now
	}
	notAfter, err := time.Parse(time.RFC3339, s.GetNotAfter())
	switch {
	case actionDigest == "" || s.GetActionDigest() != actionDigest:
		return unverified("it is for another action")
	case v.MandateID != "" && s.GetMandateRef() != v.MandateID:
		return unverified("it is under the mandate %q, not %q", s.GetMandateRef(), v.MandateID)
	case v.MandateDigest != "" && s.GetMandateDigest() != v.MandateDigest:
		return unverified("it is under a mandate with another digest")
	case err != nil:
		return unverified("its not_after is not a time")
	case !now().Before(notAfter):
		return unverified("it expired at %s", s.GetNotAfter())
	}
	return nil
}

func (v Verifier) signature(kid string, signedBy func(ed25519.PublicKey) bool) error {
	err := unverified("it is signed with the key %.64q, which is not among the trusted keys", kid)
	for _, key := range v.Keys {
		switch {
		case key.ID != kid:
		case !key.IsOperator() && (!v.AllowInline || key.Scope != receipt.ScopeInline):
			return unverified("it is signed with a key of scope %q, not an operator's: anyone can write an inline mandate", key.Scope)
		case len(key.Public) == ed25519.PublicKeySize && signedBy(key.Public):
			return nil
		default:
			err = unverified("its signature does not match: it was changed, or signed with another key")
		}
	}
	return err
}
