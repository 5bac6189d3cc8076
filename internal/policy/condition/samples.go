package condition

import (
	"maps"
	"math"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
)

const maxSamples = 512

// uses is what a condition does with the parameters, the user and the caller.
type uses struct {
	// names are the fields that it spells.
	names map[string]bool
	// literals holds, for each dotted path that it reads, the values that it sets beside it.
	literals map[string][]ref.Val
	// simple is set when it only compares paths with literals, and joins that with &&, || and !.
	simple bool
	// parameters is set when it reads any.
	parameters bool
}

func findUses(e ast.Expr) uses {
	u := uses{names: map[string]bool{}, literals: map[string][]ref.Val{}}
	visit(e, func(e ast.Expr) {
		if u.parameters = u.parameters || e.AsIdent() == variable; e.Kind() == ast.SelectKind {
			u.names[e.AsSelect().FieldName()] = true
		}
	})
	u.simple = u.add(e)
	return u
}

// pathOf returns ".parameters.a.b" for parameters.a.b, and likewise for a claim or the caller. It returns "" for
// anything else.
func pathOf(e ast.Expr) string {
	root, names := selection(e)
	name := roots[root.AsIdent()]
	dotted := slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, ".") })
	if name == "" || dotted || (names == nil) != (name == "caller") {
		return ""
	}
	return "." + strings.Join(append([]string{name}, names...), ".")
}

// roots are the variables that samples vary, by the names that they have in a compiled tree.
var roots = map[string]string{variable: variable, userName: "user", claimsName: "user", callerName: "caller"}

// Sample is a value for each of parameters, user and caller.
type Sample struct {
	Parameters canonjson.Value
	User       *action.User
	Caller     string
}

// Apply gives an action the sample's values. The service wants the user's name in on_behalf_of.
func (s Sample) Apply(a *action.Action) {
	if a.Parameters, a.User, a.Caller, a.OnBehalfOf = s.Parameters, s.User, s.Caller, ""; s.User != nil {
		a.OnBehalfOf = s.User.Subject
	}
}

// sampleOf reads an object that has a member for some of the roots. A user with no sub gets the name.
func sampleOf(values canonjson.Value, name string) Sample {
	parameters, _ := values.Get(variable)
	s := Sample{Parameters: canonjson.Map(parameters.Members...)}
	if caller, _ := values.Get("caller"); caller.Kind == canonjson.String {
		s.Caller = caller.Text
	}
	if claims, found := values.Get("user"); found {
		// Every user has these two as texts, so a sample with another value for one stands for nobody.
		claims.Members = slices.DeleteFunc(slices.Clone(claims.Members), func(m canonjson.Member) bool {
			return (m.Name == "iss" || m.Name == "sub") && (m.Value.Kind != canonjson.String || m.Value.Text == "")
		})
		s.User, _ = action.SupposeUser(claims, name) // A sample that is too large for a user has none.
	}
	return s
}

// add records a test, and reports whether it is simple.
func (u *uses) add(e ast.Expr) bool {
	if path := pathOf(e); path != "" {
		u.literals[path] = append(u.literals[path], types.True, types.False)
		return true
	}
	name, operands := e.AsCall().FunctionName(), e.AsCall().Args()
	if name == operators.LogicalAnd || name == operators.LogicalOr || name == operators.LogicalNot {
		simple := true
		for _, operand := range operands {
			simple = u.add(operand) && simple
		}
		return simple
	}
	if e.AsCall().IsMemberFunction() {
		operands = append([]ast.Expr{e.AsCall().Target()}, operands...)
	}
	if len(operands) != 2 {
		return e.Kind() == ast.LiteralKind
	}
	subject, others := operands[0], operands[1:]
	if name == operators.In && others[0].Kind() == ast.ListKind {
		name, others = operators.Equals, others[0].AsList().Elements()
	} else if subject.Kind() == ast.LiteralKind {
		subject, others = operands[1], operands[:1]
	}
	path := pathOf(subject)
	if path == "" || subject.AsSelect().IsTestOnly() {
		return false
	}
	equality := name == operators.Equals || name == operators.NotEquals
	simple := equality || slices.Contains([]string{operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals}, name)
	for _, other := range others {
		literal := other.AsLiteral()
		u.literals[path] = append(u.literals[path], literal)
		_, isNumber := smallNumber(literal)
		_, isText := literal.(types.String)
		_, isBoolean := literal.(types.Bool)
		simple = simple && (isNumber || equality && (isText || isBoolean))
	}
	return simple
}

func smallNumber(v ref.Val) (f float64, ok bool) {
	switch v := v.(type) {
	case types.Int:
		f, ok = float64(v), true
	case types.Double:
		f, ok = float64(v), true
	}
	return f, ok && math.Abs(f) < 1<<50
}

// Samples returns values on which to try some conditions, of which any may be nil. When complete
// is set, any values make the conditions true and false as one of the samples does, except
// that they may make more of them fail.
func Samples(conditions ...*Condition) (all []Sample, complete bool) {
	complete = true
	literals := map[string][]ref.Val{}
	for _, c := range conditions {
		if c != nil {
			complete = complete && c.uses.simple && !c.reads.action
			for path, values := range c.uses.literals {
				literals[path] = append(literals[path], values...)
			}
		}
	}
	samples := []canonjson.Value{canonjson.Map()}
	paths := slices.Sorted(maps.Keys(literals))
	for i, path := range paths {
		if i+1 < len(paths) && strings.HasPrefix(paths[i+1], path+".") {
			complete = false
			continue
		}
		var grown []canonjson.Value
		for _, value := range candidates(literals[path]) {
			for _, sample := range samples[:min(len(samples), maxSamples-len(grown))] {
				grown = append(grown, with(sample, strings.Split(path, ".")[1:], value))
			}
		}
		if samples = append(grown, samples...); len(samples) >= maxSamples {
			samples, complete = samples[:maxSamples], false
		}
	}
	for _, values := range samples {
		s := sampleOf(values, "")
		_, hasUser := values.Get("user")
		all, complete = append(all, s), complete && hasUser == (s.User != nil)
	}
	return all, complete
}

// candidates returns the literals, a number in each gap between them, and a text that none equals.
func candidates(literals []ref.Val) (values []canonjson.Value) {
	var numbers []float64
	var texts []string
	for _, literal := range literals {
		if f, ok := smallNumber(literal); ok {
			numbers = append(numbers, f)
		} else if text, ok := literal.(types.String); ok {
			texts = append(texts, string(text))
		} else if _, ok := literal.(types.Bool); ok && values == nil {
			values = append(values, canonjson.Boolean(true), canonjson.Boolean(false))
		}
	}
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	for i, f := range numbers {
		around := []float64{f, f + 1}
		if i+1 < len(numbers) && numbers[i+1] <= f+1 {
			around[1] = (f + numbers[i+1]) / 2
		}
		if i == 0 {
			around = append(around, f-1)
		}
		for _, f := range around {
			value, _ := canonjson.Float(f) // A small number is never refused.
			values = append(values, value)
		}
	}
	other := "other"
	for slices.Contains(texts, other) {
		other += "s"
	}
	slices.Sort(texts)
	for _, text := range append(slices.Compact(texts), other) {
		values = append(values, canonjson.Text(text))
	}
	return values
}

// with returns a copy of an object with a value at a path.
func with(object canonjson.Value, path []string, value canonjson.Value) canonjson.Value {
	if len(path) == 0 {
		return value
	}
	inner, _ := object.Get(path[0])
	others := slices.DeleteFunc(slices.Clone(object.Members), func(m canonjson.Member) bool { return m.Name == path[0] })
	return canonjson.Map(append(others, canonjson.Field(path[0], with(inner, path[1:], value)))...)
}
