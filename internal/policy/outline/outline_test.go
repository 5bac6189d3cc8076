package outline_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/outline"
)

func outlined(t *testing.T, clauses, kind, target string) outline.Outline {
	t.Helper()
	p := policy.Compile([]byte("schema_version: writ-1\nmandate_id: m\npurpose: p\ndefault: deny\nclauses:\n" + clauses))
	o := outline.Of(p.Explain(action.Parse(fmt.Appendf(nil, `{"schema_version": "0.1-draft", "requested_by": {"agent": "a"},
		"operation": {"kind": %q, "verb": "read", "target": %q}, "justification": "j"}`, kind, target)), time.Now()))
	if len(o.Parts) == 0 {
		t.Fatal(o.Reason)
	}
	return o
}

func TestTheNearMissAmongTenThousandIsListed(t *testing.T) {
	var clauses strings.Builder
	for i := range 10_000 {
		verb := map[bool]string{false: "read", true: "write"}[i == 7777]
		fmt.Fprintf(&clauses, "- {id: c%d, effect: permit, match: {kind: [file], verb: [%s], target_prefix: [/%d/]}}\n", i, verb, i)
	}
	for _, n := range []string{"7777", "9999"} {
		part := outlined(t, clauses.String(), "file", "/"+n+"/a").Parts[0]
		if len(part.Clauses) != 25 || part.Omitted != 9975 || !slices.ContainsFunc(part.Clauses, func(c outline.Clause) bool { return c.ID == "c"+n }) {
			t.Errorf("c%s: got %v", n, part)
		}
	}
}

func TestLongTextsAreNotRepeatedForEveryPart(t *testing.T) {
	long := strings.Repeat("é", 10_000)
	o := outlined(t, "- {id: "+long+", note: "+long+", effect: permit, match: {kind: [process]}}", "process", strings.Repeat("a;", 500))
	if text, err := json.Marshal(o); err != nil || len(o.Parts) != 500 || len(text) > 1<<20 {
		t.Errorf("%d parts in %d bytes, %v", len(o.Parts), len(text), err)
	}
}
