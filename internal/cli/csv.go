package cli

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"

	"github.com/writ/writ/internal/wire/display"
)

// sheet writes CSV in which text stays text: in a spreadsheet no cell is a formula, and in a terminal none moves the cursor.
type sheet struct {
	w *csv.Writer
	// formula finds where a spreadsheet may see one begin. In much of Europe it splits cells at semicolons.
	formula *regexp.Regexp
}

// newSheet writes the header. flush must follow the last row.
func newSheet(w io.Writer, header ...string) *sheet {
	s := &sheet{csv.NewWriter(w), regexp.MustCompile(`(^|;)([\s\pZ"]*[-=+@－＝＋＠])`)}
	s.row(header...)
	return s
}

// row puts an apostrophe before what would be a formula.
func (s *sheet) row(cells ...string) {
	safe := make([]string, len(cells))
	for i, cell := range cells {
		if safe[i] = display.Text(cell); strings.ContainsAny(safe[i], "-=+@－＝＋＠") {
			safe[i] = s.formula.ReplaceAllString(safe[i], "$1'$2")
		}
	}
	_ = s.w.Write(safe) // flush has the error
}

func (s *sheet) flush() error {
	s.w.Flush()
	return s.w.Error()
}
