package storetest_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity/passkey"
	"github.com/writ/writ/internal/store"
)

func TestRequestsAreFoundEveryWay(t *testing.T) {
	r := fresh(t)
	r.open("a", "tool", "m")
	r.open("b", "tool", "m")
	r.open("c", "other", "m")
	r.open("d", "tool", "M")
	r.write(func(tx *store.Tx) {
		a := must(tx.Request("a"))
		a.Stage, a.ClauseNote = approval.Rejected, "nul \x00 and 日本語"
		tx.Log(event(""))
		must(0, tx.Put(a))
	})
	want(t, must(r.view.Request("a")).ClauseNote, "nul \x00 and 日本語")
	want(t, must(r.view.Request("A")), nil)
	want(t, must(r.view.CountLive("tool", "", now)), 2)
	want(t, must(r.view.CountLive("tool", "", now.Add(time.Hour))), 0)

	subject := approval.Subject{Caller: "other", MandateID: "m", OperationDigest: "op"}
	want(t, ids(r.view.History(subject, now.Add(time.Hour))), "[c]")
	want(t, ids(r.view.History(subject, now.Add(time.Hour+time.Microsecond))), "[]")
	want(t, ids(r.view.Changed([]string{"m"}, 1, 5)), "[b c a]")
	want(t, ids(r.view.Changed([]string{"m"}, 0, 2)), "[b]")

	for found, narrow := range map[string]func(*store.Filter){
		"[c b a]":   func(*store.Filter) {},
		"[d c b a]": func(f *store.Filter) { f.Mandates = []string{"m", "M"} },
		"[]":        func(f *store.Filter) { f.Mandates = nil },
		"[b]":       func(f *store.Filter) { f.ID = "b" },
		"[a]":       func(f *store.Filter) { f.Stage = approval.Rejected },
		"[c b]":     func(f *store.Filter) { f.LiveAt = now },
		"[b a]":     func(f *store.Filter) { f.Before = 2 },
		"[c]":       func(f *store.Filter) { f.Limit = 1 },
	} {
		f := store.Filter{Mandates: []string{"m"}, Before: math.MaxInt64, Limit: 10}
		narrow(&f)
		want(t, ids(r.view.Requests(f)), found)
	}
}

func TestLogKeepsEntriesContentsAndProofs(t *testing.T) {
	r, texts := fresh(t), []string{"", "nul \x00 ' \\ 日本語", strings.Repeat("x", 600<<10), "last"}
	for _, text := range texts {
		r.write(func(tx *store.Tx) { tx.Log(event(text)) })
	}
	written := must(r.view.Entries(0, 4, true))
	want(t, len(written), 3) // a page ends with the entry that fills it
	want(t, must(audit.ReadContent(written[1].Content)).Text, texts[1])
	contents := must(r.view.Contents([]int64{0, 1, 3, 99}))
	want(t, []any{len(contents), contents[1].Text, contents[3].Text}, []any{2, texts[1], "last"})
	want(t, len(must(r.view.Contents(nil))), 0)

	var tree audit.Tree
	for i, e := range must(r.view.Entries(0, 4, false)) {
		want(t, []any{e.Index, e.Content}, []any{i, ""})
		want(t, must(r.view.Hashes(e.Index)), tree.Append([]byte(e.Leaf)))
	}
	head := must(r.view.Head())
	want(t, must(at(t, r.address).view.Head()).Checkpoint(), audit.Checkpoint{LogID: head.LogID, Size: 4, Root: tree.Root()})
	_, err := r.view.Hashes(4)
	want(t, err, "entry 4 is missing from the audit log")
}

func TestPasskeys(t *testing.T) {
	r, ana := fresh(t), store.Holder{Name: "ana", ID: "1"}
	add := func(id byte, party, invitation string) {
		r.write(func(tx *store.Tx) {
			must(0, tx.AddPasskey(store.Passkey{Credential: passkey.Credential{ID: []byte{id}, PartyID: party}, Holder: ana}, invitation))
		})
	}
	// Their ids are spelled aA, BA and _A, which a language's collation orders otherwise than bytes.
	add(104, "here", "i1")
	add(4, "here", "i2")
	add(252, "here", "i3")
	add(0, "elsewhere", "i4")
	var order []byte
	for _, c := range must(r.view.Credentials(ana, "here")) {
		order = append(order, c.ID...)
	}
	want(t, order, []byte{4, 252, 104})
	want(t, must(r.view.Credentials(store.Holder{Name: "ana", ID: "2"}, "here")), "[]")

	r.write(func(tx *store.Tx) { must(0, tx.UpdatePasskey(passkey.Credential{ID: []byte{4}, Counter: 7})) })
	p := must(r.view.Passkey([]byte{4}))
	want(t, []any{p.Holder, p.Counter, must(r.view.Passkey([]byte{104})).Counter}, []any{ana, 7, 0})
	want(t, must(r.view.Passkey([]byte{5})), nil)
	want(t, []bool{must(r.view.InvitationUsed("i1")), must(r.view.InvitationUsed("I1"))}, "[true false]")
}

func TestSessionsAndNonces(t *testing.T) {
	r, ana, later := fresh(t), store.Holder{Name: "ana", ID: "1"}, now.Add(time.Hour)
	r.write(func(tx *store.Tx) {
		tx.AddSession("ended", store.Session{Holder: ana}, later, now)
		tx.AddSession("kept", store.Session{Holder: ana}, later, now)
	})
	r.write(func(tx *store.Tx) { tx.EndSession("ended") })
	want(t, must(r.view.Session("kept", now)), &store.Session{Holder: ana})
	want(t, must(r.view.Session("kept", later)), nil)
	want(t, must(r.view.Session("ended", now)), nil)
	r.write(func(tx *store.Tx) { tx.AddSession("next", store.Session{Holder: ana}, later.Add(time.Hour), later) })
	want(t, must(r.view.Session("kept", now)), nil) // swept

	spend := func(nonce string, at time.Time) (first bool) {
		r.write(func(tx *store.Tx) { first = must(tx.SpendNonce(nonce, at, at)) })
		return first
	}
	want(t, []bool{spend("n", now), spend("other", later), spend("n", later)}, "[true true false]")
	want(t, []bool{spend("sweeps", later.Add(time.Second)), spend("n", later)}, "[true true]")
}

func TestOutbox(t *testing.T) {
	r := fresh(t)
	r.write(func(tx *store.Tx) {
		tx.Enqueue(store.Notification{RequestID: "late", Destination: "ops", Due: now.Add(time.Second)})
		tx.Enqueue(store.Notification{RequestID: "early", Destination: "ops", Due: now})
		tx.Enqueue(store.Notification{RequestID: "early", Destination: "gone", Due: now})
	})
	next := func() *store.Notification { return must(r.view.NextNotification("ops")) }
	first := next()
	want(t, []any{first.RequestID, first.Attempts, first.Due.UTC()}, []any{"early", 0, now})
	r.write(func(tx *store.Tx) { tx.Lease(first, now.Add(time.Minute)) })
	want(t, next().RequestID, "late")
	r.write(func(tx *store.Tx) { tx.Dequeue(must(tx.NextNotification("ops"))) })

	second := next()
	r.write(func(tx *store.Tx) { tx.Lease(second, now.Add(2*time.Minute)) })
	r.write(func(tx *store.Tx) { tx.Postpone(second, now.Add(time.Hour)); tx.Postpone(first, now) })
	want(t, []any{next().Attempts, next().Due.UTC()}, []any{2, now.Add(time.Hour)})

	stray := must(r.view.StrayNotifications([]string{"ops", "\x00"}, now.Add(2*time.Hour), 10))
	want(t, []any{len(stray), stray[0].Destination}, "[1 gone]")
	want(t, must(r.view.StrayNotifications(nil, now, 10)), "[]")
	want(t, len(must(r.view.StrayNotifications(nil, now.Add(2*time.Hour), 1))), 1)
	want(t, must(r.view.NextNotification("none")), nil)
}
