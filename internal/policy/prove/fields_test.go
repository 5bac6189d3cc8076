package prove_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/writ/writ/internal/policy/condition"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/prove"
)

// fieldCases has, for each field of a clause, two clauses that differ in it alone. The first holds back some action
// that the second does not, so a prover that ignores the field misses a loosening.
var fieldCases = map[string][2]string{
	"Effect":                    {"deny kind: [file]", "escalate kind: [file]"},
	"Approval.Quorum":           {"escalate kind: [file] | quorum: 3", "escalate kind: [file] | quorum: 2"},
	"Approval.Group":            {"escalate kind: [file] | group: a", "escalate kind: [file] | group: b"},
	"Approval.ExcludeRequester": {"escalate kind: [file] | quorum: 2, exclude_requester: true", "escalate kind: [file] | quorum: 2"},
	"Approval.OnlyRequester":    {"escalate kind: [file] | only_requester: true", "escalate kind: [file] | quorum: 1"},
	"Match.Kinds":               {"deny kind: [file, process]", "deny kind: [process]"},
	"Match.Verbs":               denials("verb: [%s]", "a, b", "a"),
	"Match.Counterparties":      denials("counterparty: [%s]", "a, b", "a"),
	"Match.Agents":              denials("agent: [%s]", "a, b", "a"),
	"Match.Targets":             denials("target: [%s]", "/a, /b", "/a"),
	"Match.TargetPrefixes":      denials("target_prefix: [%s]", "/a/", "/a/b/"),
	"Match.TargetGlobs":         denials("target_glob: [%q]", "/a/*", "/a/*.md"),
	"Match.Commands":            denials("command: [%s]", "git", "git push"),
	"Match.MaxAmount.Value":     denials("max_amount: {value: %q, currency: USD}", "9", "5"),
	"Match.MaxAmount.Currency":  denials("max_amount: {value: '5', currency: %s}", "USD", "EUR"),
	"Match.When":                denials("when: %q", "parameters.n < 9", "parameters.n < 5"),
}

// labels are the fields that have no bearing on which clause decides. TestDiffOfBudgets covers Budgets.
var labels = []string{"ID", "Note", "Pos", "Budgets"}

func denials(format, wider, narrower string) [2]string {
	format = "deny kind: [file, process], " + format
	return [2]string{fmt.Sprintf(format, wider), fmt.Sprintf(format, narrower)}
}

// leaves returns the text of each field of a value by its path. It looks inside every struct with an exported field.
func leaves(path string, v reflect.Value) map[string]string {
	if slices.Contains(labels, path) {
		return nil
	}
	if v.Type() == reflect.TypeFor[*condition.Condition]() && !v.IsNil() {
		return map[string]string{path: v.Interface().(*condition.Condition).Source()}
	}
	kind := v.Kind()
	if kind == reflect.Pointer && v.IsNil() || kind == reflect.Slice && v.Len() == 0 {
		return leaves(path, reflect.Zero(v.Type().Elem()))
	} else if kind == reflect.Pointer {
		return leaves(path, v.Elem())
	}
	all := map[string]string{}
	switch {
	case kind == reflect.Slice:
		for i := range v.Len() {
			for name, text := range leaves(path, v.Index(i)) {
				all[name] += text + ","
			}
		}
	case kind == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(v.Type()), reflect.StructField.IsExported):
		for i := range v.NumField() {
			maps.Copy(all, leaves(strings.TrimPrefix(path+"."+v.Type().Field(i).Name, "."), v.Field(i)))
		}
	default:
		all[path] = fmt.Sprint(v)
	}
	return all
}

func TestTheProverHeedsEveryFieldOfAClause(t *testing.T) {
	const below = " ; permit kind: [file, process]"
	for field := range leaves("", reflect.ValueOf(mandate.Clause{})) {
		t.Run(field, func(t *testing.T) {
			pair, found := fieldCases[field]
			if !found {
				t.Fatal("teach this field to readClause, newSide and newAnalysis, and add it to fieldCases")
			}
			before, after := compile(t, pair[0]+below), compile(t, pair[1]+below)
			was, is := leaves("", reflect.ValueOf(before.Mandate().Clauses[0])), leaves("", reflect.ValueOf(after.Mandate().Clauses[0]))
			for name := range was {
				if (was[name] != is[name]) != (name == field) {
					t.Fatalf("the clauses must differ in this field alone, but %s is %s and then %s", name, was[name], is[name])
				}
			}
			if r := compare(t, before, after); r.Result != prove.Looser {
				t.Errorf("the change is %s", r.Result)
			}
			if !strings.HasPrefix(field, "Match.") {
				return
			}
			// A permit shadows a denial with the same match. This field is all that keeps it from doing so.
			permit := func(clause string) string { return strings.Replace(clause, "deny", "permit", 1) }
			if read(permit(pair[0]) + " ; " + pair[0]).Valid() {
				t.Error("a permit with the same match does not shadow the denial")
			}
			compile(t, permit(pair[1])+" ; "+pair[0])
		})
	}
}
