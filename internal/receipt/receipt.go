// Package receipt signs and verifies receipts and grants. A signature covers the statement's type
// and all that it says, so one kind of statement never verifies as another.
package receipt

import (
	"crypto/ed25519"
	"time"

	"github.com/writ/writ/internal/document/canonjson"
)

// ReceiptType is the type of a Receipt with a signature of its own.
const ReceiptType = "hanria-receipt-v1"

// ReceiptLife is how long a receipt is valid, unless its mandate expires sooner.
const ReceiptLife = 15 * time.Minute

// Receipt is a signed decision.
type Receipt struct {
	Type          string `json:"type"`
	Kid           string `json:"kid"`
	Outcome       string `json:"outcome"`
	ActionDigest  string `json:"action_digest"`
	MandateDigest string `json:"mandate_digest"`
	MandateRef    string `json:"mandate_ref"`
	Clause        string `json:"clause,omitempty"`
	IssuedAt      string `json:"issued_at"`
	NotAfter      string `json:"not_after"`
	Signature     string `json:"signature"`
	// Salt and Path are only in a receipt of SharedType.
	Salt string `json:"salt,omitempty"`
	Path string `json:"path,omitempty"`
}

// Sign sets the receipt's type, key id and signature.
func (r *Receipt) Sign(s Signer) {
	r.Type, r.Kid = ReceiptType, s.ID
	var buf [512]byte
	r.Signature = s.sign(r.appendSigned(buf[:0]))
}

// Verify reports whether key signed this receipt. It does not look at what the receipt says.
func (r Receipt) Verify(key ed25519.PublicKey) bool {
	if root, ok := r.Root(); ok {
		return root.Verify(key)
	}
	return r.Type == ReceiptType && r.Path == "" && verify(key, r.appendSigned(nil), r.Signature)
}

// appendSigned writes the canonical JSON field by field, in sorted order, since every Check pays for it.
func (r *Receipt) appendSigned(dst []byte) []byte {
	field := func(prefix, value string) { dst = canonjson.AppendString(append(dst, prefix...), value) }
	dst = append(dst, r.Type...)
	field("\n"+`{"action_digest":`, r.ActionDigest)
	if r.Clause != "" {
		field(`,"clause":`, r.Clause)
	}
	field(`,"issued_at":`, r.IssuedAt)
	field(`,"kid":`, r.Kid)
	field(`,"mandate_digest":`, r.MandateDigest)
	field(`,"mandate_ref":`, r.MandateRef)
	field(`,"not_after":`, r.NotAfter)
	field(`,"outcome":`, r.Outcome)
	if r.Salt != "" {
		field(`,"salt":`, r.Salt)
	}
	field(`,"type":`, r.Type)
	return append(dst, '}')
}

// Window gives the issued_at and not_after of a statement made now. It ends after life, or at the
// mandate's expiry (which may be nil) where that is sooner and still ahead.
func Window(now time.Time, life time.Duration, expiry *time.Time) (issuedAt, notAfter string) {
	end := now.Add(life)
	if expiry != nil && expiry.After(now) && expiry.Before(end) {
		end = *expiry
	}
	return now.UTC().Format(time.RFC3339), end.UTC().Format(time.RFC3339)
}
