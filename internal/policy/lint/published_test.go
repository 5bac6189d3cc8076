package lint_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/policy/lint"
	"github.com/writ/writ/internal/policy/mandate"
)

var fenced = regexp.MustCompile("(?s)```(?:yaml|json)\n(.*?)```")

// mandatesIn returns every mandate in a decoded JSON document, at any depth.
func mandatesIn(v any) (found []string) {
	switch v := v.(type) {
	case object:
		if v["clauses"] != nil {
			return []string{marshal(v)}
		}
		for _, member := range v {
			found = append(found, mandatesIn(member)...)
		}
	case []any:
		for _, item := range v {
			found = append(found, mandatesIn(item)...)
		}
	}
	return found
}

func TestTheProjectsOwnMandatesRaiseNothing(t *testing.T) {
	const head = "schema_version: writ-1\nmandate_id: m\npurpose: p\ndefault: deny\n"
	for _, pattern := range []string{
		"*.md", "docs/*.md", "internal/policy/starter/files/*.yaml", "internal/test/conformance/cases.json",
	} {
		paths, _ := filepath.Glob("../../../" + pattern)
		checked := 0
		for _, path := range paths {
			file, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var decoded any
			_ = json.Unmarshal(file, &decoded) // Only the conformance cases are JSON.
			texts := append(mandatesIn(decoded), string(file))
			for _, block := range fenced.FindAllStringSubmatch(string(file), -1) {
				texts = append(texts, block[1], head+block[1], head+"clauses:\n"+block[1])
			}
			for _, text := range texts {
				doc, err := document.Parse([]byte(text))
				m, problems := mandate.Read(doc)
				for _, p := range problems {
					if !p.Warning {
						m = nil
					}
				}
				if err != nil || m == nil {
					continue
				}
				checked++
				for _, p := range lint.Problems(doc, m) {
					// The conformance cases show on purpose what a missing field does.
					if p.Code != "skippable" || !strings.HasSuffix(path, ".json") {
						t.Errorf("%s: %s", path, p.Message)
					}
				}
			}
		}
		if checked == 0 && pattern != "*.md" {
			t.Errorf("no mandate in %s", pattern)
		}
	}
}
