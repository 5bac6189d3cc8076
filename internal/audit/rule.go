package audit

import "github.com/writ/writ/internal/document/canonjson"

// The kinds of Rule.
const (
	MandateRule   = "mandate"
	PrincipalRule = "principal"
	IssuerRule    = "issuer"
	KeysRule      = "keys"
)

// Rule names one thing that a server goes by, and that its operator can change.
type Rule struct{ Kind, Name string }

// Settings are what a rule says, for a leaf. The zero value is that of a rule which is not in effect.
type Settings []canonjson.Member

// Text adds members from names and values in turn, and leaves out the empty ones.
func (s Settings) Text(pairs ...string) Settings { return append(s, texts(pairs...)...) }

// List adds a list unless it is empty.
func (s Settings) List(name string, values []string) Settings {
	if len(values) == 0 {
		return s
	}
	return s.With(name, canonjson.Texts(values))
}

// With adds any member.
func (s Settings) With(name string, v canonjson.Value) Settings {
	return append(s, canonjson.Field(name, v))
}

// Value is the settings as an object.
func (s Settings) Value() canonjson.Value { return canonjson.Map(s...) }

// JSON is the text that a Leaf has for the settings.
func (s Settings) JSON() string {
	if len(s) == 0 {
		return ""
	}
	return string(canonjson.Append(nil, s.Value()))
}
