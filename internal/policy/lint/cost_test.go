package lint_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/lint"
	"github.com/writ/writ/internal/policy/mandate"
)

// BenchmarkShare sets the checks beside the whole of compiling 10,000 clauses.
func BenchmarkShare(b *testing.B) {
	var clauses []string
	for i := range 10_000 {
		clauses = append(clauses, fmt.Sprintf(`{"id":"c%d","effect":"%s","match":`+
			`{"kind":["file"],"verb":["read","write"],"target_prefix":["/w/p%[1]d/"]}}`, i, mandate.Effect(i%3)))
	}
	text := []byte(`{"schema_version":"writ-1","mandate_id":"m","purpose":"p","default":"deny","clauses":[` +
		strings.Join(clauses, ",") + "]}")
	doc, _ := document.Parse(text)
	m, _ := mandate.Read(doc)
	b.Run("compile", func(b *testing.B) {
		for b.Loop() {
			policy.Compile(text)
		}
	})
	b.Run("lint", func(b *testing.B) {
		for b.Loop() {
			lint.Problems(doc, m)
		}
	})
}
