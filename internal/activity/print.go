package activity

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/wire"
	"github.com/writ/writ/internal/wire/display"
)

// The most characters of a name and of an example in a summary, which has to fit a screen.
const nameWidth, exampleWidth = 32, 56

// PrintSummary prints the two rankings. period completes "12 refusals", as in " since Monday".
func PrintSummary(w io.Writer, s *writv1.GetActivityResponse, period string) error {
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if s.GetRefusals() == 1 {
		fmt.Fprint(t, "1 refusal", period)
	} else {
		fmt.Fprint(t, s.GetRefusals(), " refusals", period)
	}
	if s.GetShadow() > 0 {
		fmt.Fprintf(t, ", %d of them in shadow runs", s.GetShadow())
	}
	fmt.Fprintln(t, ".")
	if s.GetDropped() > 0 {
		fmt.Fprintf(t, "%d more were dropped for lack of room, and are not shown.\n", s.GetDropped())
	}
	ranking := func(heading string, groups []*writv1.RefusalGroup, cells func(*writv1.Refusal) []string) {
		if len(groups) == 0 {
			return
		}
		fmt.Fprint(t, "\nCOUNT\t", heading, "\tEXAMPLE\n")
		rest := s.GetRefusals()
		for _, g := range groups {
			fmt.Fprint(t, g.GetCount(), "\t")
			for _, cell := range cells(g.GetExample()) {
				fmt.Fprint(t, shorten(cell, nameWidth), "\t")
			}
			fmt.Fprintln(t, shorten(Example(g.GetExample()), exampleWidth))
			rest -= g.GetCount()
		}
		if rest > 0 {
			fmt.Fprintf(t, "%d\t(others)\n", rest)
		}
	}
	ranking("MANDATE\tCLAUSE\tANSWER", s.GetByClause(), func(r *writv1.Refusal) []string {
		return []string{Mandate(r), Why(r), wire.Word(r.GetOutcome())}
	})
	ranking("PROGRAM OR TARGET", s.GetBySubject(), func(r *writv1.Refusal) []string { return []string{r.GetSubject()} })
	return t.Flush()
}

// PrintRows prints a line for each refusal, with its time in that zone and its target whole.
func PrintRows(w io.Writer, rows []*writv1.Refusal, zone *time.Location) error {
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(t, "TIME\tCOUNT\tCALLER\tAGENT\tMANDATE\tCLAUSE\tANSWER\tACTION")
	for _, r := range rows {
		fmt.Fprint(t, r.GetFirstTime().AsTime().In(zone).Format("2006-01-02 15:04:05 MST"), "\t", r.GetCount(), "\t")
		answer := wire.Word(r.GetOutcome())
		if r.GetShadow() {
			answer += " (shadow)"
		}
		for _, cell := range []string{r.GetCaller(), r.GetAgent(), Mandate(r), Why(r), answer} {
			fmt.Fprint(t, shorten(cmp.Or(cell, "-"), nameWidth), "\t")
		}
		fmt.Fprintln(t, display.Text(Example(r)))
	}
	return t.Flush()
}

// Mandate names a refusal's mandate. Like Why and Example, it needs package display.
func Mandate(r *writv1.Refusal) string { return cmp.Or(r.GetMandateId(), "(inline)") }

// Why names the clause that refused, and the code if that says more, as in "pay (over_budget)" and "(default)".
func Why(r *writv1.Refusal) string {
	if r.GetCode() == "clause" {
		return r.GetClause()
	}
	return strings.TrimSpace(r.GetClause() + " (" + r.GetCode() + ")")
}

// Example words the action that was refused.
func Example(r *writv1.Refusal) string {
	if r.GetVerb()+r.GetTarget() == "" {
		return "(an action that could not be read)"
	}
	text := strings.TrimSpace(r.GetVerb() + " " + r.GetTarget())
	if r.GetAmount() != "" {
		text += ", " + r.GetAmount()
	}
	if r.GetCounterparty() != "" {
		text += ", with " + r.GetCounterparty()
	}
	return text
}

func shorten(text string, width int) string {
	if runes := []rune(display.Text(text)); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return display.Text(text)
}

// Columns heads the cells that Cells gives.
var Columns = strings.Fields(`first_time last_time count caller agent session user mandate_id clause outcome code
	kind verb target subject counterparty amount shadow`)

// Cells returns every field of a refusal as text, for a CSV file.
func Cells(r *writv1.Refusal) []string {
	return []string{
		r.GetFirstTime().AsTime().Format(time.RFC3339), r.GetLastTime().AsTime().Format(time.RFC3339),
		strconv.FormatInt(r.GetCount(), 10), r.GetCaller(), r.GetAgent(), r.GetSession(), r.GetUser(),
		r.GetMandateId(), r.GetClause(), wire.Word(r.GetOutcome()), r.GetCode(), r.GetKind(), r.GetVerb(),
		r.GetTarget(), r.GetSubject(), r.GetCounterparty(), r.GetAmount(), strconv.FormatBool(r.GetShadow()),
	}
}
