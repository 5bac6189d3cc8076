package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/activity"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/locate"
	"github.com/writ/writ/internal/store/storetest"
	"github.com/writ/writ/server/servertest"
)

// auditor types the commands at the top of docs/activity.md. A server cannot be set back, so the past is put in its store.
type auditor struct {
	t      *testing.T
	server *servertest.Server
	db     *store.Store
	// today is the last midnight, in a zone where it is now about noon, so that no day ends during a test.
	today time.Time
}

func newAuditor(t *testing.T) *auditor {
	t.Parallel()
	zone, err := time.LoadLocation(fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12))
	if err != nil {
		t.Fatal(err)
	}
	s := servertest.Start(t)
	year, month, day := time.Now().In(zone).Date()
	return &auditor{t, s, storetest.Open(t, locate.Default(s.DataDir)), time.Date(year, month, day, 0, 0, 0, 0, zone)}
}

// ask runs the command beside a question in a shell, and wants the whole of its output to match.
func (a *auditor) ask(question, want string) {
	page, err := os.ReadFile("../../docs/activity.md")
	row := regexp.MustCompile(`\| ` + regexp.QuoteMeta(question) + " \\| `(.*)` \\|").FindSubmatch(page)
	if row == nil {
		a.t.Fatalf("the docs have no command for %q: %v", question, err)
	}
	cmd := exec.CommandContext(a.t.Context(), "sh", "-c", string(row[1]))
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "TZ=" + a.today.Location().String(),
		"WRIT_ADDR=" + a.server.Addr, "WRIT_KEY=" + a.server.AuditorKey,
	}
	var notes strings.Builder
	cmd.Stderr = &notes
	out, err := cmd.Output()
	if got := strings.Join(strings.Fields(string(out)), " "); err != nil || !regexp.MustCompile("^"+want+"$").MatchString(got) {
		a.t.Errorf("%s gave %v:\n%s%s", row[1], err, out, notes.String())
	}
}

func TestTheDocsTellWhatWasDeniedYesterday(t *testing.T) {
	a := newAuditor(t)
	refused := func(ago time.Duration, clause, target string) *activity.Refusal {
		at := a.today.Add(-ago)
		return &activity.Refusal{First: at, Last: at, Count: 1, Facts: activity.Facts{
			Caller: "tool", MandateID: "sandbox", Clause: clause, Outcome: "deny", Code: "clause", Verb: "read",
			Target: target, Subject: target,
		}}
	}
	if _, err := a.db.AddRefusals(t.Context(), store.NewRefusalBatch([]*activity.Refusal{
		refused(24*time.Hour+time.Second, "too-early", "/a"), refused(24*time.Hour, "no-keys", "/id_rsa"),
		refused(time.Hour, "no-system", "/etc"), refused(time.Second, "no-keys", "/id_rsa"), refused(0, "too-late", "/b"),
	}, nil)); err != nil {
		t.Fatal(err)
	}
	a.ask("What was denied yesterday, and why?", `3 refusals .* EXAMPLE `+
		`2 sandbox no-keys deny read /id_rsa 1 sandbox no-system deny read /etc COUNT .* EXAMPLE `+
		`2 /id_rsa read /id_rsa 1 /etc read /etc`)
}

func TestTheDocsTellWhoApprovedLastMonthsDeletions(t *testing.T) {
	a := newAuditor(t)
	end := a.today.AddDate(0, 0, 1-a.today.Day())
	start := end.AddDate(0, -1, 0)
	if err := a.db.Update(t.Context(), func(tx *store.Tx) error {
		for _, r := range []struct {
			at                    time.Time
			agent, verb, approver string
		}{
			{start.Add(-time.Second), "support-agent", "delete_user", "too-early"},
			{start, "support-agent", "delete_user", "ana"},
			{start.Add(time.Hour), "another-agent", "delete_user", "other-agent"},
			{start.Add(2 * time.Hour), "support-agent", "undelete", "other-verb"},
			{end.Add(-time.Second), "support-agent", "s3:DeleteBucket", "bo"},
			{end, "support-agent", "delete_user", "too-late"},
		} {
			e := audit.Event{
				At: r.at, RequestID: "req_" + r.approver, Agent: r.agent, Verb: r.verb, Actor: r.approver,
				Subject: approval.Subject{Caller: "tool", MandateID: "support"},
			}
			e.Content.ActionJSON = string(starter.Action(starter.Support))
			for _, e.What = range []string{audit.Requested, audit.Approved, audit.Granted, audit.Succeeded} {
				tx.Log(e)
				e.Content = audit.Content{}
			}
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	a.ask("Every deletion by this agent last month, and who approved?", `TIME .* APPROVED BY .* ENTRIES `+
		`\S+ 23:59:59 \S+ support-agent s3:DeleteBucket users/42 succeeded bo tool support req_bo [\d, ]+ `+
		`\S+ 00:00:00 \S+ support-agent delete_user users/42 succeeded ana tool support req_ana [\d, ]+`)
}
