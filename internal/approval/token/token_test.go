package token

import (
	"regexp"
	"strings"
	"testing"
	"time"
)

var (
	key    = Key{ID: [4]byte{1}, Secret: []byte("a secret for these tests")}
	claims = Claims{Audience{"tool", "id", "support"}, "action", "effects", time.UnixMicro(1_800_000_000_000_001), time.UnixMicro(1_800_000_900_000_002), "user"}
	issued = Issue(key, Nonce{7}, claims)
)

func opens(text string) bool {
	_, ok := Open([]Key{key}, text, claims.Audience)
	return ok
}

func TestTokenCarriesItsClaims(t *testing.T) {
	if !regexp.MustCompile(`^\w[\w-]{0,127}$`).MatchString(issued) || issued == Issue(key, Nonce{8}, claims) {
		t.Errorf("%q must be short, URL-safe and different for each nonce", issued)
	}
	got, ok := Open([]Key{{ID: [4]byte{2}}, key}, issued, claims.Audience)
	if !ok || !got.Issued().Equal(claims.Issued) || !got.Expires().Equal(claims.Expires) {
		t.Fatalf("got %+v, %v", got, ok)
	}
	if !got.ForAction("action") || !got.ForEffects("effects") || got.ForAction("effects") || got.ForEffects("action") {
		t.Error("the token is not bound to exactly its action and its effects")
	}
}

func TestATokenIsForOneUserOrForNone(t *testing.T) {
	nobody := claims
	nobody.UserDigest = ""
	with, _ := Open([]Key{key}, issued, claims.Audience)
	without, ok := Open([]Key{key}, Issue(key, Nonce{7}, nobody), claims.Audience)
	if !with.ForUser("user") || with.ForUser("other") || with.ForUser("") || !ok || !without.ForUser("") || without.ForUser("user") {
		t.Error("a token is not bound to exactly its user")
	}
}

func TestAnyChangeIsRefused(t *testing.T) {
	for i := range len(issued) + 1 {
		for c := range 256 {
			before, char, after := issued[:i], string([]byte{byte(c)}), issued[min(i+1, len(issued)):]
			for _, text := range []string{before + char + after, before + char + issued[i:], before + after} {
				if text != issued && opens(text) {
					t.Fatalf("%q opens", text)
				}
			}
		}
	}
}

func TestOnlyItsAudienceAndKeyOpenIt(t *testing.T) {
	for _, to := range []Audience{
		{"other", "id", "support"}, {"tool", "id", "other"}, {"tool", "other", "support"}, {"tool", "", "support"},
		{"tools", "id", "upport"}, {"support", "id", "tool"}, {},
	} {
		if _, ok := Open([]Key{key}, issued, to); ok {
			t.Errorf("it opens for %+v", to)
		}
	}
	if _, ok := Open([]Key{{key.ID, []byte("another secret")}}, issued, claims.Audience); ok {
		t.Error("it opens with another secret")
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(issued, claims.Caller, claims.MandateID)
	f.Add(prefix+strings.Repeat("\n", len(issued)-len(prefix)), "", "")
	f.Fuzz(func(t *testing.T, text, caller, mandate string) {
		to := Audience{caller, "id", mandate}
		if _, ok := Open([]Key{key}, text, to); ok != (text == issued && to == claims.Audience) {
			t.Errorf("opened: %v", ok)
		}
	})
}
