package action

import (
	"strings"
	"testing"

	"github.com/writ/writ/internal/document/canonjson"
)

// Each text has a line break just before the place that is at fault.
func TestAFaultHasItsPlaceAndTheNearestName(t *testing.T) {
	for text, want := range map[string]string{
		edited(`"target"`, "\n"+`"traget"`):                       "field: did you mean `target`?",
		edited(`"file"`, "\n"+`"flie"`):                           "did you mean `file`?",
		edited(`{"agent":"a"}`, "\n{}"):                           "requested_by.agent is missing",
		edited(`"write"`, "\n7"):                                  "operation.verb must be text",
		edited(`"write"`, "\n?"):                                  "cannot be read at line 2",
		edited(`"/`, "\n\""+strings.Repeat("a", MaxTargetBytes)):  "past the limit",
		with(`"amount":{"currency":"USD","value":` + "\n\"-1\"}"): "operation.amount.value must be at most",
	} {
		f := Parse([]byte(text)).Fault
		if f == nil || f.Pos != (canonjson.Position{Line: 2, Column: 1}) || !strings.Contains(f.Reason, want) {
			t.Errorf("%.200s: got %+v, want %q", text, f, want)
		}
	}
}

func TestReadingASoundShapeAllocatesOnlyTheAmount(t *testing.T) {
	for text, want := range map[string]float64{plain: 0, with(`"amount":{"currency":"USD","value":"1"}`): 1} {
		a := Parse([]byte(text))
		if got := testing.AllocsPerRun(10, func() { a.Fault = a.readFields() }); got != want || a.Fault != nil {
			t.Errorf("%s: %v allocations, %v", text, got, a.Fault)
		}
	}
}
