package activity_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/activity"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
)

var (
	token = "ghp_" + strings.Repeat("a1B2c3", 6)
	noon  = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)
)

// everywhere has the text in each field, also one that is added later, but for the server's own two.
func everywhere(text string) (f activity.Facts) {
	for _, field := range reflect.ValueOf(&f).Elem().Fields() {
		if field.Kind() == reflect.String {
			field.SetString(text)
		}
	}
	f.Outcome, f.Code = "deny", "clause"
	return f
}

func TestACredentialIsWithheldWhereverItStands(t *testing.T) {
	for _, before := range []int{0, activity.MaxText - 10, activity.MaxTarget - 10, 100_000} {
		if got := everywhere(strings.Repeat(" ", before) + token).Clean(); got != everywhere(activity.Withheld) {
			t.Errorf("after %d bytes: got %+v", before, got)
		}
	}
	for subject, want := range map[string]string{"curl": "curl", "/tmp/" + token[:20]: activity.Withheld} {
		if got := (activity.Facts{Target: "curl " + token, Subject: subject}).Clean(); got.Subject != want {
			t.Errorf("the subject %q became %q", subject, got.Subject)
		}
	}
}

func TestLongTextIsCutBetweenCharacters(t *testing.T) {
	for shift := range 4 {
		whole := strings.Repeat("x", shift) + strings.Repeat("𝄞", 1000)
		f := everywhere(whole).Clean()
		for text, limit := range map[string]int{f.Target: activity.MaxTarget, f.Agent: activity.MaxText} {
			kept, cut := strings.CutSuffix(text, "…")
			if !cut || len(text) > limit || len(text) < limit-3 || !utf8.ValidString(text) || !strings.HasPrefix(whole, kept) {
				t.Errorf("got %d bytes, for a limit of %d: %q", len(text), limit, text)
			}
		}
	}
	if got := everywhere("a\x00b\xffc").Clean(); got != everywhere("a\ufffdb\ufffdc") {
		t.Errorf("got %+v", got)
	}
}

func TestWhatARefusalIsRankedUnder(t *testing.T) {
	p := policy.Compile([]byte(`{"schema_version":"writ-1","mandate_id":"m","purpose":"A test.","default":"deny","clauses":[
		{"id":"fine","effect":"permit","match":{"kind":["process"],"command":["cd","echo"]}}]}`))
	for _, c := range [][4]string{
		{"file", "read", "/etc/passwd", "/etc/passwd"},
		{"process", "execute", "/usr/bin/curl x", "curl"},
		{"process", "execute", "cd /x && rm -r y", "rm"},
		{"process", "execute", "echo x > /etc/motd", "/etc/motd"},
		{"no such kind", "read", "/x", ""},
	} {
		a := action.Parse(fmt.Appendf(nil, `{"schema_version":"0.1-draft","requested_by":{"agent":"a"},
			"operation":{"kind":%q,"verb":%q,"target":%q},"justification":"Asked for."}`, c[0], c[1], c[2]))
		v := p.Decide(a, noon)
		if f := activity.Of(a, &v); [4]string{f.Kind, f.Verb, f.Target, f.Subject} != c {
			t.Errorf("%q: got %+v, since %s", c, f, v.Reason)
		}
	}
}

func TestTheSummaryIsTheSameInAnyOrder(t *testing.T) {
	row := func(clause, code, subject, target string, count int64) activity.Refusal {
		return activity.Refusal{First: noon, Last: noon, Count: count, Facts: activity.Facts{
			MandateID: "m", Clause: clause, Outcome: "deny", Code: code, Verb: "execute", Target: target, Subject: subject,
		}}
	}
	rows := []activity.Refusal{
		row("no-rm", "clause", "rm", "rm a", 2), row("no-rm", "clause", "rm", "rm b", 5), row("", "default", "rm", "rm c", 1),
		row("", "default", "curl", "curl x", 3), row("pay", "over_budget", "pay", "pay", 1), row("z", "clause", "z", "z", 1),
	}
	rows[3].Shadow = true
	const want = `13 refusals today, 3 of them in shadow runs.
4 more were dropped for lack of room, and are not shown.

COUNT  MANDATE  CLAUSE             ANSWER  EXAMPLE
7      m        no-rm              deny    execute rm b
4      m        (default)          deny    execute curl x
1      m        pay (over_budget)  deny    execute pay
1      (others)

COUNT  PROGRAM OR TARGET  EXAMPLE
8      rm                 execute rm b
3      curl               execute curl x
1      pay                execute pay
1      (others)
`
	for range 2 {
		var tally activity.Tally
		for _, r := range rows {
			tally.Add(r)
		}
		summary, got := tally.Summary(3), new(strings.Builder)
		summary.Dropped = 4
		if err := activity.PrintSummary(got, summary, " today"); err != nil || got.String() != want {
			t.Errorf("%v\n%s", err, got)
		}
		slices.Reverse(rows)
	}
}

func TestPrintedTextCannotSteerATerminal(t *testing.T) {
	r := activity.Refusal{Facts: everywhere("\x1b[2J\n\t\u202e\r"), Count: 1}
	var tally activity.Tally
	tally.Add(r)
	var out strings.Builder
	if activity.PrintSummary(&out, tally.Summary(1), "") != nil || activity.PrintRows(&out, []*writv1.Refusal{r.Proto()}, time.UTC) != nil {
		t.Fatal("printing failed")
	}
	if got := out.String(); strings.ContainsAny(got, "\x1b\t\u202e\r") || strings.Count(got, "\n") != 9 {
		t.Errorf("got %q", got)
	}
}

func TestCellsHaveEveryField(t *testing.T) {
	r := activity.Refusal{Facts: everywhere("x")}
	fields := r.Proto().ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		if name := string(fields.Get(i).Name()); activity.Columns[i] != name || activity.Cells(r.Proto())[i] == "" {
			t.Errorf("column %d is not %s, or is empty", i, name)
		}
	}
}
