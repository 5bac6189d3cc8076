package condition

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
)

// Budget is the work that one decision may do, in steps of about one operation on small values.
const Budget = 1_000_000

// ErrSpent is the failure of whatever runs past the Budget.
var ErrSpent = errors.New("the decision's limit on work was reached")

var (
	errInexact    = errors.New("a number is too large to compare exactly")
	errNotBoolean = errors.New("its result is not true or false")
	errType       = errors.New("a parameter is not of the type that it needs")
	errMissing    = errors.New("it reads a parameter that is missing")
	errOperation  = errors.New("an operation is not possible with these parameters")
)

// Meter evaluates conditions over one action's parameters, each at most once, within one Budget.
// The zero Meter has no parameters.
type Meter struct {
	parameters canonjson.Value
	converted  ref.Val
	spent      int
	results    map[*Condition]result
}

type result struct {
	holds bool
	err   error
}

// Reset starts a decision. Null parameters count as an empty object.
func (m *Meter) Reset(parameters canonjson.Value) { *m = Meter{parameters: parameters} }

// Spend charges for work, and reports whether it was within the Budget.
func (m *Meter) Spend(steps int) bool {
	m.spent += steps
	return m.spent <= Budget
}

// Spent returns the steps charged so far.
func (m *Meter) Spent() int { return m.spent }

// Holds evaluates a condition. An error completes the sentence "it failed because".
func (m *Meter) Holds(c *Condition) (bool, error) {
	r, known := m.results[c]
	if !known {
		r.holds, r.err = m.evaluate(c)
		if m.results == nil {
			m.results = map[*Condition]result{}
		}
		m.results[c] = r
	}
	return r.holds, r.err
}

func (m *Meter) evaluate(c *Condition) (bool, error) {
	if !m.Spend(c.weight) {
		return false, ErrSpent
	}
	value, _, err := c.program.Eval(variables{m})
	switch holds, isBoolean := value.(types.Bool); {
	case m.spent > Budget:
		return false, ErrSpent
	case err != nil:
		return false, c.cause(err)
	case !isBoolean:
		return false, errNotBoolean
	default:
		return bool(holds), nil
	}
}

// cause rewords CEL's error, which may quote a value. A key is named only if the condition spells it.
func (c *Condition) cause(err error) error {
	key, missing := strings.CutPrefix(err.Error(), "no such key: ")
	switch {
	case errors.Is(err, errInexact):
		return errInexact
	case missing && c.uses.names[key]:
		return fmt.Errorf("it reads `%s`, which is missing from the parameters", credential.Label(key))
	case missing:
		return errMissing
	case strings.HasPrefix(err.Error(), "no such overload"):
		return errType
	}
	return errOperation
}

type variables struct{ *Meter }

func (v variables) Parent() interpreter.Activation { return nil }

func (v variables) ResolveName(name string) (any, bool) {
	switch name {
	case meterName:
		return v.Meter, true
	case variable:
		if v.converted == nil {
			v.converted = convert(&canonjson.Value{Kind: canonjson.Object, Members: v.parameters.Members})
		}
		return v.converted, true
	}
	return nil, false
}

func convert(v *canonjson.Value) ref.Val {
	switch v.Kind {
	case canonjson.Bool:
		return types.Bool(v.Text == "true")
	case canonjson.String:
		return types.String(v.Text)
	case canonjson.Number:
		return number(v.Text)
	case canonjson.Array:
		items := make([]ref.Val, len(v.Items))
		for i := range items {
			items[i] = convert(&v.Items[i])
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case canonjson.Object:
		members := make(map[ref.Val]ref.Val, len(v.Members))
		for i := range v.Members {
			members[types.String(v.Members[i].Name)] = convert(&v.Members[i].Value)
		}
		return types.NewRefValMap(types.DefaultTypeAdapter, members)
	}
	return types.NullValue
}

// number gives an integer past 64 bits a value that no toll lets through.
func number(text string) ref.Val {
	if strings.ContainsAny(text, ".e") {
		f, _ := strconv.ParseFloat(text, 64)
		return types.Double(f)
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Int(n)
	}
	return types.Double(math.NaN())
}
