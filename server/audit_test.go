package server_test

import (
	"os"
	"slices"
	"testing"
	"time"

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
		for end := time.Now().Add(20 * time.Second); !slices.Equal(r.ruleChanges(), want); time.Sleep(20 * time.Millisecond) {
			if time.Now().After(end) {
				t.Fatalf("the changes are %q", r.ruleChanges())
			}
		}
		r.stop()
		check(os.Remove(r.path("m.json")))
		if got := r.start().ruleChanges(); !slices.Equal(got, append(want, "removed m")) {
			t.Errorf("after a restart, the changes are %q", got)
		}
	})
}
