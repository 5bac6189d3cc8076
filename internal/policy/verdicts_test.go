package policy_test

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/writ/writ/internal/policy"
)

// A stored mandate that turns invalid denies every action, and one that turns valid lets a defeated denial through.
func TestMandatesKeepTheirVerdicts(t *testing.T) {
	corpus, err := os.ReadFile("testdata/verdicts.txt")
	if err != nil {
		t.Fatal(err)
	}
	counts := map[bool]int{}
	for line := range strings.Lines(string(corpus)) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		fields := strings.Split(line, "\t")
		text := f("schema_version: %s\nmandate_id: m\npurpose: Test.\ndefault: deny\nclauses:\n", fields[1])
		for i, clause := range fields[2:] {
			effect, match, _ := strings.Cut(clause, " ")
			text += f("- {id: c%d, effect: %s, match: {%s}}\n", i, effect, match)
		}
		report := policy.Compile([]byte(text)).Report(now)
		var errors []string
		for _, problem := range report.Problems {
			if !problem.Warning {
				errors = append(errors, problem.Code+"@"+problem.Path)
			}
		}
		if got := cmp.Or(strings.Join(errors, ","), "valid"); got != fields[0] || report.Valid != (got == "valid") {
			t.Errorf("got %s, want %s, for\n%s", got, fields[0], text)
		}
		counts[report.Valid]++
	}
	if counts[true] < 200 || counts[false] < 200 {
		t.Errorf("the corpus has shrunk to %d valid mandates and %d invalid ones", counts[true], counts[false])
	}
}
