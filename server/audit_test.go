package server_test

import (
	"database/sql"
	"os"
	"slices"
	"testing"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

// ruleChanges follows every page, and gives the earliest first.
func (r *rig) ruleChanges() (changes []string) {
	for req := (&writv1.ListRuleChangesRequest{PageSize: 2}); ; {
		page := must(r.ListRuleChanges(r.auditor, req))
		for _, c := range page.GetChanges() {
			changes = slices.Insert(changes, 0, c.GetChange()+" "+c.GetName())
		}
		if req.PageToken = page.GetNextPageToken(); req.PageToken == "" {
			return changes
		}
	}
}

func TestAnAuditorSeesRequestsAndChangesToTheRules(t *testing.T) {
	overEach(t, func(t *testing.T, r *rig) {
		r.start()
		must(r.Approve(r.approver, &writv1.ApproveRequest{Preview: r.preview("Read it.")}))
		rows := must(r.Search(r.auditor, &writv1.SearchRequest{Agent: "a", MandateId: "m"})).GetRows()
		if len(rows) != 1 || rows[0].GetOutcome() != "approved" || !slices.Equal(rows[0].GetEntries(), []int64{5, 6}) {
			t.Errorf("found %v", rows)
		}
		r.write("m.json", mandateText("m", "deny"))
		want := []string{"added 1", "added m", "added approver", "added auditor", "added caller", "changed m"}
		r.waitUntil("the change's entry", func() bool { return slices.Equal(r.ruleChanges(), want) })
		r.stop()
		check(os.Remove(r.path("m.json")))
		if got := r.start().ruleChanges(); !slices.Equal(got, append(want, "removed m")) {
			t.Errorf("after a restart, the changes are %q", got)
		}
	})
}

func TestAChangeTakesEffectWhileItsEntryCannotBeWritten(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	db := must(sql.Open("sqlite3", "file:"+r.database()+"?_pragma=busy_timeout(10000)&_txlock=immediate"))
	defer db.Close()
	before, lock := r.ruleChanges(), must(db.Begin())
	r.write("m.json", mandateText("m", "deny"))
	r.soon("m", "OUTCOME_DENY")
	r.write("m.json", mandateText("m", "permit"))
	r.soon("m", "OUTCOME_PERMIT")
	if got := r.ruleChanges(); !slices.Equal(got, before) {
		t.Errorf("a locked store has the changes %q", got)
	}
	check(lock.Rollback())
	r.waitUntil("both entries", func() bool { return slices.Equal(r.ruleChanges(), append(before, "changed m", "changed m")) })
}
