package client_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/test/conformance"
)

type vector struct {
	PublicKey       string `json:"public_key"`
	Action, Receipt json.RawMessage
}

func receiptVector(t testing.TB) vector {
	var all struct{ Receipt vector }
	if err := json.Unmarshal(conformance.Vectors, &all); err != nil {
		t.Fatal(err)
	}
	return all.Receipt
}

func at(minute int) func() time.Time {
	return func() time.Time { return time.Date(2026, 1, 1, 0, minute, 0, 0, time.UTC) }
}

func TestVerifierOnTheReceiptVector(t *testing.T) {
	vec := receiptVector(t)
	r, _, err := client.ParseSigned(vec.Receipt)
	if err != nil {
		t.Fatal(err)
	}
	digest := r.GetMandateDigest()
	for name, tc := range map[string]struct {
		change func(*client.Verifier)
		want   string
	}{
		"as it is":          {func(*client.Verifier) {}, "<nil>"},
		"by digest":         {func(v *client.Verifier) { v.MandateID, v.MandateDigest = "", digest }, "<nil>"},
		"inline, by digest": {func(v *client.Verifier) { v.Keys[0].Scope, v.AllowInline, v.MandateDigest = "inline", true, digest }, "<nil>"},
		"inline":            {func(v *client.Verifier) { v.Keys[0].Scope = "inline" }, "scope"},
		"inline, by id":     {func(v *client.Verifier) { v.Keys[0].Scope, v.AllowInline = "inline", true }, "digest"},
		"unknown scope":     {func(v *client.Verifier) { v.Keys[0].Scope, v.AllowInline, v.MandateDigest = "new", true, digest }, "scope"},
		"at its expiry":     {func(v *client.Verifier) { v.Now = at(15) }, "expired"},
		"by the real clock": {func(v *client.Verifier) { v.Now = nil }, "expired"},
		"other id":          {func(v *client.Verifier) { v.MandateID = "other" }, `not "other"`},
		"other digest":      {func(v *client.Verifier) { v.MandateDigest = "00" }, "another digest"},
		"no mandate":        {func(v *client.Verifier) { v.MandateID = "" }, "name the mandate"},
		"grant only":        {func(v *client.Verifier) { v.GrantOnly = true }, "only a grant"},
		"no keys":           {func(v *client.Verifier) { v.Keys = nil }, "trusted keys"},
		"short key":         {func(v *client.Verifier) { v.Keys[0].Public = []byte{1} }, "signature"},
	} {
		keys, err := client.ParseKeys(fmt.Appendf(nil, `{"keys": [{"kty": "OKP", "crv": "Ed25519", "kid": "test", "x": %q}, {"kty": "RSA"}]}`, vec.PublicKey))
		if err != nil {
			t.Fatal(err)
		}
		v := client.Verifier{Keys: keys, MandateID: "sandbox", Now: at(14)}
		tc.change(&v)
		if got := fmt.Sprint(v.Receipt(r, client.RawAction(vec.Action))); !strings.Contains(got, tc.want) {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func TestParseSignedRefusesWhatCouldBeReadTwoWays(t *testing.T) {
	good := string(receiptVector(t).Receipt)
	for text, want := range map[string]string{
		`{"outcome": "permit", "receipt": ` + good + `}`:       "<nil>",
		`{"outcome": "deny", "receipt": ` + good + `}`:         "disagree",
		`{"grant": {}, "receipt": ` + good + `}`:               "no field",
		`{"outcome": "permit"}`:                                "neither",
		`{"outcome": "deny",` + good[1:]:                       "repeated",
		`{"Outcome": "deny",` + good[1:]:                       "no field",
		`{"actionDigest": "00",` + good[1:]:                    "no field",
		strings.Replace(good, `"permit-workspace"`, `null`, 1): "must be text",
		strings.Replace(good, `"permit-workspace"`, `""`, 1):   "must be text",
		`{"type": "writ-grant-v1", "approvers": null}`:         "must be a list",
		good + good: "more follows",
	} {
		if _, _, err := client.ParseSigned([]byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40s: got %v, want %s", text, err, want)
		}
	}
}

func TestParseKeysNeverLosesAScope(t *testing.T) {
	key := fmt.Sprintf(`"kid": "test", "x": %q`, receiptVector(t).PublicKey)
	for _, scope := range []string{`"scope": "inline"`, `"Scope": "inline"`, `"scope": ["inline"]`, `"scope": null`, `"scope": "inline", "scope": "operator"`} {
		if keys, err := client.ParseKeys([]byte(`{"keys": [{` + key + `, ` + scope + `}]}`)); err == nil && keys[0].IsOperator() {
			t.Errorf("%s was read as an operator's key", scope)
		}
	}
}

func FuzzParse(f *testing.F) {
	vec := receiptVector(f)
	f.Add([]byte(vec.Receipt))
	f.Add([]byte(`{"type": "writ-grant-v1", "approvers": ["a"]}`))
	f.Add(fmt.Appendf(nil, `{"keys": [{"kid": "test", "x": %q, "scope": "inline"}]}`, vec.PublicKey))
	f.Fuzz(func(t *testing.T, text []byte) {
		if r, g, err := client.ParseSigned(text); (err == nil) != (r != nil || g != nil) || r != nil && g != nil {
			t.Errorf("got %v, %v, %v", r, g, err)
		}
		keys, err := client.ParseKeys(text)
		if (err == nil) != (len(keys) > 0) || err == nil && len(keys[0].Public) != 32 {
			t.Errorf("got %v, %v", keys, err)
		}
	})
}
