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
	"github.com/writ/writ/internal/policy/action"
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
	errClaim      = errors.New("a claim or a parameter is missing, or is not of the type that it needs")
	errOperation  = errors.New("an operation is not possible with these parameters")
)

// Meter evaluates conditions over one action within one Budget. It evaluates each at most once in a spelling,
// or once a part if it reads the action. The zero Meter has an empty action.
type Meter struct {
	action            *action.Action
	part              Part
	converted, claims ref.Val
	spent             int
	// partResults are those of the conditions that read the action.
	results, partResults map[question]result

	// spelling is that of the evaluation under way, and disagreed says that folding might undo it.
	spelling   spelling
	disagreed  bool
	lastFolded struct {
		form         form
		text, folded string
	}
}

// Part is a command or a redirected file of a command line, or else the whole action.
type Part struct {
	Kind         action.Kind
	Verb, Target string
}

type question struct {
	*Condition
	spelling spelling
}

type result struct {
	holds, disagreed bool
	err              error
}

// Reset starts a decision about an action, which may be nil. Null parameters count as an empty object.
func (m *Meter) Reset(a *action.Action) {
	if *m = (Meter{action: a}); a != nil {
		m.part = Part{a.Kind, a.Verb, a.Target}
	}
}

// Enter makes a part what the variable action stands for.
func (m *Meter) Enter(p Part) { m.part, m.partResults = p, nil }

// Spend charges for work, and reports whether it was within the Budget.
func (m *Meter) Spend(steps int) bool {
	m.spent += steps
	return m.spent <= Budget
}

// Spent returns the steps charged so far.
func (m *Meter) Spent() int { return m.spent }

// Holds evaluates a condition for a clause that lets an action through. It must hold as the action is written,
// and not merely because of how it is written: action.verb != 'delete' does not hold for DELETE.
// An error completes the sentence "it failed because".
func (m *Meter) Holds(c *Condition) (bool, error) {
	r := m.answer(c, literally)
	if r.holds && r.disagreed {
		r = m.answer(c, narrowly)
	}
	return r.holds, r.err
}

// HoldsInAnySpelling evaluates a condition for a clause that holds an action back: as written, or else folded.
func (m *Meter) HoldsInAnySpelling(c *Condition) (bool, error) {
	r := m.answer(c, literally)
	if !r.holds && r.err == nil && c.reads.folds {
		r = m.answer(c, widely)
	}
	return r.holds, r.err
}

// HeldAsWritten reports whether a condition that was just evaluated was true of the action as it is written.
func (m *Meter) HeldAsWritten(c *Condition) bool { return m.answer(c, literally).holds }

func (m *Meter) answer(c *Condition, s spelling) result {
	results := &m.results
	if c.reads.action {
		results = &m.partResults
	}
	r, known := (*results)[question{c, s}]
	if !known {
		m.spelling, m.disagreed = s, false
		r.holds, r.err = m.evaluate(c)
		if r.disagreed = m.disagreed; *results == nil {
			*results = map[question]result{}
		}
		(*results)[question{c, s}] = r
	}
	return r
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
	if absent, ok := errors.AsType[absentError](err); ok {
		return absent
	}
	for _, known := range []error{errInexact, errNoUser, errNotAmount} {
		if errors.Is(err, known) {
			return known
		}
	}
	switch {
	case missing && c.reads.claims[key] && !c.uses.parameters:
		return fmt.Errorf("it reads `%s`, which is missing from the user's claims", credential.Label(key))
	case missing && c.reads.claims[key]:
		return fmt.Errorf("it reads `%s`, which is missing from the claims or the parameters", credential.Label(key))
	case missing && c.uses.names[key]:
		return fmt.Errorf("it reads `%s`, which is missing from the parameters", credential.Label(key))
	case c.reads.user && (missing || strings.HasPrefix(err.Error(), "no such overload")):
		return errClaim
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
			v.converted = convert(&canonjson.Value{Kind: canonjson.Object, Members: v.whole().Parameters.Members})
		}
		return v.converted, true
	}
	value := v.resolve(name)
	return value, value != nil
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
