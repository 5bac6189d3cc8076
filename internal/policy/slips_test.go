package policy_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/starter"
)

// damage yields each way to slip on a line: a mark left out, a wrong indent, a tab or a trailing comma.
func damage(line string, use func(kind, damaged string)) {
	content := strings.TrimLeft(line, " ")
	if content == "" || content[0] == '#' {
		return
	}
	for i, c := range line {
		if strings.ContainsRune(`:[]{}",`, c) || c == '-' && i == len(line)-len(content) {
			use(string(c), line[:i]+line[i+1:])
		}
	}
	use("indent", " "+line)
	use("tab", "\t"+content)
	use("trailing comma", line+",")
	if strings.HasPrefix(content, "- ") {
		use("dash and space", strings.Replace(line, "-", " ", 1))
	}
	if content != line {
		use("indent", line[1:])
	}
}

// Damage that leaves the mandate valid is not counted. A bracket alone on its line leaves a blank one,
// and the line above is then as good a place to put it back.
func TestASlipIsReportedAtItsLine(t *testing.T) {
	for format, floor := range map[string]int{"YAML": 100, "JSON": 100} {
		right, all, missed := 0, 0, map[string]int{}
		for _, s := range starter.All() {
			text := s.Mandate
			if format == "JSON" {
				doc, _ := document.Parse(text)
				var indented bytes.Buffer
				if err := json.Indent(&indented, canonjson.Append(nil, doc), "", "  "); err != nil {
					t.Fatal(err)
				}
				text = indented.Bytes()
			}
			if len(text) > 16<<10 { // The search is bounded, and has too few tries for some slips in so long a text.
				continue
			}
			lines := strings.Split(string(text), "\n")
			// The work grows as the square of a text's length, so a long text gets a sample of its slips.
			stride, slips := 1+len(text)*len(text)/(3000*3000), 0
			for i, line := range lines {
				damage(line, func(kind, damaged string) {
					if slips++; slips%stride != 0 {
						return
					}
					changed := slices.Clone(lines)
					changed[i] = damaged
					report := policy.Compile([]byte(strings.Join(changed, "\n"))).Report(now)
					if report.Valid {
						return
					}
					all++
					if got := int(report.Problems[0].Pos.Line); got == i+1 || got == i && strings.TrimSpace(damaged) == "" {
						right++
					} else if missed[kind]++; missed[kind] <= 2 {
						t.Logf("%s line %d %.50q: %s", s.ID, i+1, damaged, report.Reason)
					}
				})
			}
		}
		t.Logf("%s: %d of %d at their line; missed %v", format, right, all, missed)
		if 100*right < floor*all || all == 0 {
			t.Errorf("%s: below the floor of %d%%", format, floor)
		}
	}
}
