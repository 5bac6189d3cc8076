package audit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity/passkey"
	"github.com/writ/writ/internal/identity/passkey/passkeytest"
)

// Each log here is whole and signed, as one would be that its operator had rewritten.
func TestVerifyChecksAssertions(t *testing.T) {
	const site = "https://writ.example"
	party, device := must(passkey.NewParty(site)), passkeytest.New(site)
	subject := approval.Subject{Caller: "tool", MandateID: "support", ActionDigest: "aa", EffectsDigest: "ee"}
	challenge := passkey.ApprovalChallenge("nonce", subject)
	enrol := func(a *passkeytest.Authenticator) *passkey.Credential {
		user := passkey.User{ID: "1", Name: "ann"}
		return new(must(party.Enrol(user, challenge, a.Create(must(party.CreationOptions(user, challenge))))))
	}
	enrolled := Event{What: Enrolled, Actor: "ann", ActorID: "1", Credential: enrol(device)}
	approved := func(edit func(*Event), misbehave func(*passkeytest.Authenticator)) Event {
		a := *device
		if misbehave != nil {
			misbehave(&a)
		}
		evidence := must(passkey.ParseAssertion(a.Get(must(party.RequestOptions(nil, challenge))))).Evidence()
		e := Event{What: Approved, Actor: "ann", ActorID: "1", Subject: subject, Assertion: &Assertion{evidence, "nonce"}}
		if edit != nil {
			edit(&e)
		}
		return e
	}
	verify := func(events ...Event) (listed []string, _ Summary, _ error) {
		var log []Entry
		for i, e := range events {
			log = append(log, e.Entry(int64(i)))
		}
		text, _ := export(ours, log)
		summary, err := Verify(strings.NewReader(text), Options{Keys: keys, Approval: func(a Approval) { listed = append(listed, a.CredentialID) }})
		return listed, summary, err
	}

	good := approved(nil, nil)
	listed, got, err := verify(enrolled, good, Event{What: Approved})
	if err != nil || got.ByPasskey != 1 || got.ByKey != 1 || strings.Join(listed, ",") != passkey.Encode(device.CredentialID)+"," {
		t.Fatalf("got %q, %+v, %v", listed, got, err)
	}
	otherKey := enrolled
	otherKey.Credential = enrol(passkeytest.New(site))
	otherKey.Credential.ID = device.CredentialID
	for name, c := range map[string]struct {
		log   []Event
		fault string
	}{
		"action":         {[]Event{enrolled, approved(func(e *Event) { e.ActionDigest = "ab" }, nil)}, "challenge"},
		"effects":        {[]Event{enrolled, approved(func(e *Event) { e.EffectsDigest = "ef" }, nil)}, "challenge"},
		"caller":         {[]Event{enrolled, approved(func(e *Event) { e.Caller = "other" }, nil)}, "challenge"},
		"mandate":        {[]Event{enrolled, approved(func(e *Event) { e.MandateID = "other" }, nil)}, "challenge"},
		"nonce":          {[]Event{enrolled, approved(func(e *Event) { e.Assertion.Nonce = "other" }, nil)}, "challenge"},
		"actor":          {[]Event{enrolled, approved(func(e *Event) { e.Actor = "bo" }, nil)}, "not enrolled"},
		"namesake":       {[]Event{enrolled, approved(func(e *Event) { e.ActorID = "2" }, nil)}, "not enrolled"},
		"emptied":        {[]Event{enrolled, approved(func(e *Event) { e.Assertion = &Assertion{} }, nil)}, "not enrolled"},
		"unverified":     {[]Event{enrolled, approved(nil, func(a *passkeytest.Authenticator) { a.Unverified = true })}, "does not prove"},
		"origin":         {[]Event{enrolled, approved(nil, func(a *passkeytest.Authenticator) { a.Origin = "https://other.example" })}, "another site"},
		"another key":    {[]Event{otherKey, good}, "signature"},
		"enrolled later": {[]Event{good, enrolled}, "not enrolled"},
		"enrolled twice": {[]Event{otherKey, enrolled, good}, "enrolled before"},
	} {
		if _, _, err := verify(c.log...); !strings.Contains(fmt.Sprint(err), c.fault) {
			t.Errorf("%s: got %v, want %q", name, err, c.fault)
		}
	}
}
