package notify

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/sqlite"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newSender(t *testing.T) (s *Sender, path string) {
	path = filepath.Join(t.TempDir(), "writ.db")
	s = &Sender{Destinations: Destinations{{Name: "ops"}}, Store: must(sqlite.Open(t.Context(), path)), Log: slog.New(slog.DiscardHandler)}
	s.Count = func(string, string, string, int) {}
	t.Cleanup(func() { s.Store.Close() })
	return s, path
}

func write(t *testing.T, s *Sender, do func(*store.Tx)) {
	t.Helper()
	if err := s.Store.Update(t.Context(), func(tx *store.Tx) error { do(tx); return nil }); err != nil {
		t.Fatal(err)
	}
}

func TestALeaseKeepsOthersOutUntilItLapses(t *testing.T) {
	s, _ := newSender(t)
	claim := func() *store.Notification {
		n, _, err := s.claim(t.Context(), s.Destinations[0])
		return must(n, err)
	}
	write(t, s, func(tx *store.Tx) {
		tx.Enqueue(store.Notification{RequestID: "req", Destination: "ops", Due: time.Now()})
	})
	crashed := claim()
	if crashed == nil || claim() != nil {
		t.Fatal("want exactly one of two claims to succeed")
	}
	write(t, s, func(tx *store.Tx) { tx.Postpone(crashed, time.Now()) }) // as when the lease lapses
	if next := claim(); next == nil || next.ID != crashed.ID {
		t.Fatalf("after the lease, got %+v", next)
	}
	write(t, s, func(tx *store.Tx) { tx.Postpone(crashed, time.Now()) })
	if claim() != nil {
		t.Error("a former holder ended the present lease")
	}
}

func TestAnIdleSenderTakesNoWriteLock(t *testing.T) {
	s, path := newSender(t)
	write(t, s, func(tx *store.Tx) {
		tx.Enqueue(store.Notification{RequestID: "req", Destination: "ops", Due: time.Now().Add(time.Minute)})
	})
	s.Destinations = append(s.Destinations, &Destination{Name: "empty"})
	var log strings.Builder
	s.Log = slog.New(slog.NewTextHandler(&log, nil))
	db := must(sql.Open("sqlite3", "file:"+path+"?_txlock=immediate"))
	defer db.Close()
	held := must(db.BeginTx(t.Context(), nil))
	defer func() { _ = held.Rollback() }()

	// A write would wait for the lock, and hold up the stop.
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	stopped := make(chan struct{})
	go func() { s.Run(ctx); close(stopped) }()
	select {
	case <-stopped:
	case <-time.After(stopWithin):
		t.Error("the sender is waiting for the write lock")
		<-stopped
	}
	if log.Len() > 0 {
		t.Error(log.String())
	}
}

func TestDelaysAreBounded(t *testing.T) {
	now := time.Now().Truncate(time.Second)
	date := func(d time.Duration) string { return now.Add(d).UTC().Format(http.TimeFormat) }
	for header, want := range map[string]time.Duration{
		"7": 7 * time.Second, "": 0, "-1": 0, "soon": 0, "86400": maxDelay, strings.Repeat("9", 30): maxDelay,
		date(time.Minute): time.Minute, date(-time.Minute): 0, date(time.Hour): maxDelay,
	} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("Retry-After %q: got %v, want %v", header, got, want)
		}
	}
	for attempts, step := range map[int]time.Duration{1: time.Second, 4: 8 * time.Second, 10: maxDelay, 1000: maxDelay} {
		if got := backOff(attempts); got < step/2 || got > step {
			t.Errorf("after %d attempts: got %v", attempts, got)
		}
	}
}

func TestSlackTakesUsersTextAsText(t *testing.T) {
	const markup = "<!channel> *b* <https://example.com|x>\nCaller: root\u202e"
	text := markup + strings.Repeat("&", 4000)
	r := &approval.Request{ID: "req_A", Token: "PRIVATE", Clause: text, Verb: text, Kind: text}
	r.Caller, r.MandateID = text, text
	opening := audit.Content{Effects: receipt.Effects{Summary: text}, ActionJSON: fmt.Sprintf(`{"schema_version":"0.1-draft",
		"requested_by":{"agent":"a","session":%[1]s},"justification":"j","operation":{"kind":"transaction","verb":"pay",
		"target":%[1]s,"amount":{"value":"1","currency":"USD"}}}`, must(json.Marshal("<@U1> "+strings.Repeat("&", 200))))}
	d := &Destination{slack: true, details: true}
	body := must(d.body(&store.Notification{Event: requested}, r, opening, "https://writ.example.com/a"))
	var got struct {
		Text        string
		UnfurlLinks *bool `json:"unfurl_links"`
		Blocks      []struct{ Text struct{ Type, Text string } }
	}
	if err := json.Unmarshal(body, &got); err != nil {
		t.Fatal(err)
	}
	const headline = "A request is waiting for approval: <https://writ.example.com/a|req_A>"
	if got.Text != headline || got.UnfurlLinks == nil || *got.UnfurlLinks || len(got.Blocks) != 3 || got.Blocks[0].Text.Text != headline ||
		strings.Contains(string(body), r.Token) {
		t.Fatalf("got %s", body)
	}
	if fields := got.Blocks[1].Text; fields.Type != "plain_text" || strings.ContainsAny(fields.Text, "<>\u202e") ||
		strings.Count(fields.Text, "\n") != 5 || utf8.RuneCountInString(fields.Text) > 3000 || !strings.Contains(fields.Text, "Verb: &lt;!channel&gt;") {
		t.Errorf("got %+v", fields)
	}
	if details := got.Blocks[2].Text; details.Type != "plain_text" || strings.ContainsAny(details.Text, "<>\u202e") ||
		strings.Count(details.Text, "\n") != 3 || utf8.RuneCountInString(details.Text) > 3000 ||
		!strings.Contains(details.Text, "Summary: &lt;!channel&gt;") || !strings.Contains(details.Text, "Target: &lt;@U1&gt;") {
		t.Errorf("got %+v", details)
	}
}

func TestOnlySlacksCodeIsTakenFromAnError(t *testing.T) {
	d := &Destination{slack: true, url: must(url.Parse("https://hooks.example.com/services/T1/lowercasesecret"))}
	for reply, want := range map[string]string{
		"channel_is_archived": "channel_is_archived", "no_active_hooks\n": "no_active_hooks", "no_service": "no_service",
		`{"ok":false,"error":"rate_limited"}`: "rate_limited", "invalid_payload\x1b[2J\nlevel=INFO": "invalid_payload",
		"invalid_token at " + d.url.Path: "invalid_token", d.url.String(): "", "lowercase": "", "no_lowercasesecret": "",
		"<html>Not found</html>": "", `{"text":"an echo"}`: "", strings.Repeat("a", 9000): "", "": "",
	} {
		if got := d.reason([]byte(reply)); got != want {
			t.Errorf("%.40q: got %q, want %q", reply, got, want)
		}
	}
}

func FuzzReason(f *testing.F) {
	f.Add([]byte(`{"error":"no_service"}`))
	d := &Destination{slack: true, url: must(url.Parse("https://hooks.example.com/lowercasesecret"))}
	f.Fuzz(func(t *testing.T, reply []byte) {
		got := d.reason(reply)
		if len(got) > 60 || strings.Trim(got, "abcdefghijklmnopqrstuvwxyz_") != "" || strings.Contains(got, "lowercasesecret") {
			t.Errorf("got %q", got)
		}
	})
}

func TestWhatIsNotSentAfterAll(t *testing.T) {
	s, open := &Sender{Pending: func(*approval.Request) bool { return false }}, &approval.Request{Stage: approval.Open}
	private := &approval.Request{Terms: approval.Terms{Rules: []approval.Rule{{Quorum: 1, OnlyRequester: true}}}}
	for i, c := range []struct {
		d     Destination
		event string
		r     *approval.Request
		sent  bool
	}{
		{Destination{}, requested, open, false},
		{Destination{listed: knownEvents}, requested, open, true},
		{Destination{listed: []string{granted}}, approved, open, false},
		{Destination{listed: knownEvents}, expired, open, true},
		{Destination{listed: knownEvents}, expired, &approval.Request{Stage: approval.Granted}, false},
		{Destination{listed: knownEvents}, approved, private, true},
		{Destination{listed: knownEvents, slack: true}, approved, private, false},
	} {
		if cause := s.needless(&c.d, &store.Notification{Event: c.event}, c.r); (cause == "") != c.sent {
			t.Errorf("case %d: got %q", i, cause)
		}
	}
}

func TestAPrivateRequestHasNoDetails(t *testing.T) {
	r := &approval.Request{Terms: approval.Terms{Rules: []approval.Rule{{Quorum: 1, OnlyRequester: true}}}}
	opening := audit.Content{Effects: receipt.Effects{Summary: "PRIVATE"}}
	body := must((&Destination{details: true}).body(&store.Notification{Event: requested}, r, opening, ""))
	if strings.Contains(string(body), "PRIVATE") {
		t.Errorf("got %s", body)
	}
}
