package condition

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
)

// Limits on one call of Steer: the drafts that it keeps, and the tests that it visits.
const maxDrafts, maxVisits = 8, 2000

// Steer returns changed copies of an action for which some conditions may hold and others may not, and the number of
// tests that it visited. It reads each condition backwards. For
//
//	action.target.startsWith('tenants/' + user.tenant + '/')
//
// it makes up a tenant, and then moves the target under it. These are guesses: only the engine can confirm one.
func Steer(a action.Action, holding, missing []*Condition) (guesses []action.Action, visits int) {
	s := &steering{}
	drafts := []draft{draftOf(&a)}
	// A later test may change a value that an earlier one built on, which the second round mends.
	for range 2 {
		for i, c := range slices.Concat(holding, missing) {
			next := each(drafts, func(d draft) []draft { return s.steer(c.tree, i < len(holding), d) })
			if next != nil {
				drafts = next
			}
		}
	}
	for _, d := range drafts {
		guesses = append(guesses, d.apply(a))
	}
	return guesses, s.visits
}

// draft is an object with a member for each variable, those of the enclosing loops included.
type draft struct{ canonjson.Value }

func texts(a *action.Action) map[string]*string {
	return map[string]*string{
		"verb": &a.Verb, "target": &a.Target, "counterparty": &a.Counterparty, "agent": &a.Agent,
		"on_behalf_of": &a.OnBehalfOf,
	}
}

func draftOf(a *action.Action) draft {
	d := draft{canonjson.Map(canonjson.Field(variable, a.Parameters))}
	d = d.set([]string{"action", "kind"}, canonjson.Text(a.Kind.String()))
	fields := texts(a)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if *fields[name] != "" {
			d = d.set([]string{"action", name}, canonjson.Text(*fields[name]))
		}
	}
	if a.Amount != nil {
		d = d.set([]string{"action", amountField, "value"}, numberOf(a.Amount.Value.String()))
		d = d.set([]string{"action", amountField, "currency"}, canonjson.Text(a.Amount.Currency))
	}
	if a.User != nil {
		d = d.set([]string{"user"}, a.User.Claims)
	}
	if a.Caller != "" {
		d = d.set([]string{"caller"}, canonjson.Text(a.Caller))
	}
	return d
}

func (d draft) apply(a action.Action) action.Action {
	person, _ := d.get([]string{"action", "on_behalf_of"})
	sampleOf(d.Value, person.Text).Apply(&a)
	for name, text := range texts(&a) {
		value, _ := d.get([]string{"action", name})
		*text = cmp.Or(value.Text, *text)
	}
	if _, found := d.get([]string{"action", amountField}); found {
		value, _ := d.get([]string{"action", amountField, "value"})
		currency, _ := d.get([]string{"action", amountField, "currency"})
		decimal, _ := action.ParseDecimal(value.Text) // Zero is as good a guess as any other.
		a.Amount = &action.Amount{Value: decimal, Currency: cmp.Or(currency.Text, "USD")}
	}
	return a
}

func (d draft) get(path []string) (value canonjson.Value, found bool) {
	value = d.Value
	for _, name := range path {
		if value, found = value.Get(name); !found {
			break
		}
	}
	return value, found
}

func (d draft) set(path []string, value canonjson.Value) draft {
	return draft{with(d.Value, path, value)}
}

// each gathers what a function makes of some drafts, up to the limit.
func each(drafts []draft, f func(draft) []draft) (all []draft) {
	for _, d := range drafts {
		if all = append(all, f(d)...); len(all) >= maxDrafts {
			return all[:maxDrafts]
		}
	}
	return all
}

// bare takes the tolls off an expression.
func bare(e ast.Expr) ast.Expr {
	tolls := []string{tollWhole, tollSearch, tollLength, tollPlain, tollRange, tollStep}
	for slices.Contains(tolls, e.AsCall().FunctionName()) {
		e = e.AsCall().Args()[0]
	}
	return e
}

func operandsOf(e ast.Expr) (operands []ast.Expr) {
	if e.AsCall().IsMemberFunction() {
		operands = append(operands, bare(e.AsCall().Target()))
	}
	for _, operand := range e.AsCall().Args() {
		operands = append(operands, bare(operand))
	}
	return operands
}

// placeOf returns where in a draft an expression's value is, or nil. tested is set for has().
func placeOf(e ast.Expr) (path []string, tested bool) {
	root, names := selection(e)
	name := root.AsIdent()
	if field, isTest := strings.CutPrefix(name, testedPrefix); isTest {
		return strings.Split("action."+field, "."), true
	}
	switch operands := operandsOf(root); {
	case strings.HasPrefix(name, fieldPrefix):
		return strings.Split(name[1:], "."), false
	case name != "":
		path = []string{cmp.Or(roots[name], "@"+name)}
	case root.AsCall().FunctionName() == operators.Index:
		key, isLiteral := literalOf(operands[1])
		if path, _ = placeOf(operands[0]); path == nil || !isLiteral || key.Kind != canonjson.String {
			return nil, false
		}
		path = append(path, key.Text)
	default:
		return nil, false
	}
	return append(path, names...), e.AsSelect().IsTestOnly()
}

type steering struct{ visits int }

// steer returns drafts for which a test may be as wanted.
func (s *steering) steer(e ast.Expr, want bool, d draft) []draft {
	if s.visits++; s.visits > maxVisits {
		return []draft{d}
	}
	e = bare(e)
	if path, tested := placeOf(e); path != nil {
		switch _, found := d.get(path); {
		case !tested:
			return []draft{d.set(path, canonjson.Boolean(want))}
		case found == want:
			return []draft{d}
		case want:
			return []draft{d.set(path, anyText)}
		}
		return nil
	}
	if e.Kind() == ast.ComprehensionKind {
		return s.loop(e.AsComprehension(), want, d)
	}
	operands := operandsOf(e)
	then := func(e ast.Expr, want bool) func(draft) []draft {
		return func(d draft) []draft { return s.steer(e, want, d) }
	}
	switch function := e.AsCall().FunctionName(); {
	case function == operators.LogicalNot:
		return s.steer(operands[0], !want, d)
	case function == operators.LogicalAnd && want, function == operators.LogicalOr && !want:
		return each(s.steer(operands[0], want, d), then(operands[1], want))
	case function == operators.LogicalAnd, function == operators.LogicalOr:
		return append(s.steer(operands[0], want, d), s.steer(operands[1], want, d)...)
	case function == operators.Conditional:
		return append(each(s.steer(operands[0], true, d), then(operands[1], want)),
			each(s.steer(operands[0], false, d), then(operands[2], want))...)
	case function == operators.NotEquals:
		return steerComparison(operators.Equals, operands, !want, d)
	case isOrder(function) || slices.Contains(textComparisons, function):
		return steerComparison(function, operands, want, d)
	}
	return []draft{d}
}

// loop steers all() and exists() by one item: of a list that is written out, or else as the only one in its list.
func (s *steering) loop(loop ast.ComprehensionExpr, want bool, d draft) (all []draft) {
	step := bare(loop.LoopStep())
	if name := step.AsCall().FunctionName(); name != operators.LogicalAnd && name != operators.LogicalOr {
		return []draft{d}
	}
	test, item := operandsOf(step)[1], []string{"@" + loop.IterVar()}
	list, d, found := valueOf(bare(loop.IterRange()), canonjson.Value{Kind: canonjson.Array}, d)
	path, _ := placeOf(bare(loop.IterRange()))
	if !found {
		return []draft{d}
	}
	if path == nil {
		for _, value := range list.Items {
			all = append(all, s.steer(test, want, d.set(item, value))...)
		}
		return all
	}
	if len(list.Items) > 0 {
		d = d.set(item, list.Items[0])
	}
	for _, steered := range s.steer(test, want, d) {
		value, _ := steered.get(item)
		all = append(all, steered.set(path, listOf(value)))
	}
	return all
}

// steerComparison leaves a draft alone if it is as wanted, and otherwise changes either side to suit the other.
func steerComparison(function string, operands []ast.Expr, want bool, d draft) (all []draft) {
	var values [2]canonjson.Value
	for side, operand := range operands {
		filler := anyText
		other, isLiteral := literalOf(operands[1-side])
		if function == operators.In && side == 1 {
			filler = listOf()
		} else if isOrder(function) || isLiteral && other.Kind == canonjson.Number {
			filler = numberOf("1")
		}
		var known bool
		if values[side], d, known = valueOf(operand, filler, d); !known {
			return []draft{d}
		}
	}
	if guess(function, values) == want {
		return []draft{d}
	}
	for side, operand := range operands {
		sized := operand.AsCall().FunctionName() == overloads.Size
		if sized {
			operand = operandsOf(operand)[0]
		}
		path, _ := placeOf(operand)
		if path == nil || slices.Equal(path, []string{"action", "kind"}) {
			continue
		}
		for _, candidate := range replacements(function, values, side) {
			changed := values
			if changed[side] = candidate; guess(function, changed) != want {
				continue
			}
			if sized {
				candidate = textOfSize(candidate)
			}
			all = append(all, d.set(path, candidate))
			break
		}
	}
	return all
}
