package receipt

import (
	"crypto/ed25519"
	"time"

	"github.com/writ/writ/internal/document/canonjson"
)

// GrantType is the type of a Grant.
const GrantType = "writ-grant-v1"

// GrantLife is how long a grant is valid, unless its mandate expires sooner.
const GrantLife = 5 * time.Minute

// Grant is signed leave to execute an approved action once.
type Grant struct {
	Type          string   `json:"type"`
	Kid           string   `json:"kid"`
	RequestID     string   `json:"request_id"`
	Caller        string   `json:"caller"`
	ActionDigest  string   `json:"action_digest"`
	EffectsDigest string   `json:"effects_digest"`
	MandateDigest string   `json:"mandate_digest"`
	MandateRef    string   `json:"mandate_ref"`
	Approvers     []string `json:"approvers"`
	IssuedAt      string   `json:"issued_at"`
	NotAfter      string   `json:"not_after"`
	Signature     string   `json:"signature"`
}

// Sign sets the grant's type, key id and signature.
func (g *Grant) Sign(s Signer) {
	g.Type, g.Kid = GrantType, s.ID
	g.Signature = s.sign(g.signed())
}

// Verify reports whether key signed this grant. It does not look at what the grant says.
func (g Grant) Verify(key ed25519.PublicKey) bool {
	return g.Type == GrantType && verify(key, g.signed(), g.Signature)
}

// Lapsed reports whether the grant's time is over.
func (g Grant) Lapsed(now time.Time) bool {
	end, err := time.Parse(time.RFC3339, g.NotAfter)
	return err != nil || !now.Before(end)
}

func (g *Grant) signed() []byte {
	text := func(name, value string) canonjson.Member { return canonjson.Field(name, canonjson.Text(value)) }
	return canonjson.Append([]byte(GrantType+"\n"), canonjson.Map(
		text("type", g.Type),
		text("kid", g.Kid),
		text("request_id", g.RequestID),
		text("caller", g.Caller),
		text("action_digest", g.ActionDigest),
		text("effects_digest", g.EffectsDigest),
		text("mandate_digest", g.MandateDigest),
		text("mandate_ref", g.MandateRef),
		canonjson.Field("approvers", canonjson.Texts(g.Approvers)),
		text("issued_at", g.IssuedAt),
		text("not_after", g.NotAfter),
	))
}
