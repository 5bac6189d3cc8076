package passkey_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity/passkey"
	"github.com/writ/writ/internal/identity/passkey/passkeytest"
)

var (
	user      = passkey.User{ID: "1", Name: "ann"}
	challenge = passkey.ApprovalChallenge("nonce", approval.Subject{Caller: "tool", MandateID: "support", ActionDigest: "aa", EffectsDigest: "ee"})
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// The value is from sha256sum, by the recipe in docs/audit.md.
func TestApprovalChallengeIsAsDocumented(t *testing.T) {
	if string(challenge) != "b85abf4f91d97d67007863fe2eae46715da37088e3399b14194dc496428491b4" {
		t.Errorf("got %s", challenge)
	}
}

func TestPartySaysWhyAURLCannotHavePasskeys(t *testing.T) {
	for url, why := range map[string]string{
		"": "--public-url", "http://127.0.0.1:8750": "IP address", "https://[::1]": "IP address", "http://writ.example": "https",
		"http://notlocalhost": "https", "writ.example": "scheme and a host", "https://writ.example/x": "scheme and a host",
	} {
		if _, err := passkey.NewParty(url); !strings.Contains(fmt.Sprint(err), why) {
			t.Errorf("%q: got %v, want %q", url, err, why)
		}
	}
}

func TestPartyKnowsTheOriginAsABrowserSpellsIt(t *testing.T) {
	for url, origin := range map[string]string{
		"http://localhost:8750": "http://localhost:8750", "https://Writ.Example:443": "https://writ.example",
		"https://bücher.example:8443": "https://xn--bcher-kva.example:8443",
	} {
		party, device := must(passkey.NewParty(url)), passkeytest.New(origin)
		creation, request := must(party.CreationOptions(user, challenge)), must(party.RequestOptions(nil, challenge))
		if required := []byte(`"userVerification":"required"`); !bytes.Contains(creation, required) || !bytes.Contains(request, required) {
			t.Errorf("the browser is not asked to verify the user: %s, %s", creation, request)
		}
		credential := must(party.Enrol(user, challenge, device.Create(creation)))
		if err := must(passkey.ParseAssertion(device.Get(request))).Evidence().Check(credential, challenge); err != nil {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestAnAssertionCannotFillTheLog(t *testing.T) {
	if _, err := passkey.ParseAssertion(passkeytest.New(strings.Repeat("a", 5000)).Get([]byte(`{}`))); !strings.Contains(fmt.Sprint(err), "too large") {
		t.Errorf("got %v", err)
	}
}

// An entry for one with none would keep the audit log from verifying, for good.
func TestACredentialNeedsAnID(t *testing.T) {
	party, device := must(passkey.NewParty("https://writ.example")), passkeytest.New("https://writ.example")
	device.CredentialID = nil
	response := bytes.ReplaceAll(device.Create(must(party.CreationOptions(user, challenge))), []byte(`d":""`), []byte(`d":"AAAA"`))
	if c, err := party.Enrol(user, challenge, response); err == nil {
		t.Errorf("enrolled %+v", c)
	}
}

// Whatever the server accepts, an auditor must accept too.
func FuzzResponse(f *testing.F) {
	party, device := must(passkey.NewParty("https://writ.example")), passkeytest.New("https://writ.example")
	created := device.Create(must(party.CreationOptions(user, challenge)))
	holder := user
	holder.Credentials = []passkey.Credential{must(party.Enrol(user, challenge, created))}
	f.Add(created)
	f.Add(device.Get(must(party.RequestOptions(nil, challenge))))
	f.Fuzz(func(t *testing.T, response []byte) {
		_, _ = party.Enrol(user, challenge, response)
		if a, err := passkey.ParseAssertion(response); err == nil && party.Verify(holder, challenge, a) == nil {
			if err := a.Evidence().Check(holder.Credentials[0], challenge); err != nil {
				t.Error(err)
			}
		}
	})
}
