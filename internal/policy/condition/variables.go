package condition

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
)

// Before it is checked, an expression has user, caller and each field of action renamed to a variable that no
// expression can spell. So each field has its own type, and a loop may still call its variable user or action.
const (
	userName     = "@user"
	claimsName   = "@claims" // user, as has() sees it: empty when there is none
	callerName   = "@caller"
	fieldPrefix  = "@action."
	testedPrefix = "@has."
)

// form says how a value is compared. Of two operands, the greater form counts.
type form uint8

const (
	asWritten form = iota
	asWord
	asTarget
	asAmount
)

// sense says what it does for the whole condition that two texts agree. Under a ! it hinders.
type sense int8

const (
	hinders sense = iota - 1
	unclear
	helps
)

// within returns the sense of an expression's operand.
func (s sense) within(e ast.Expr, operand int) sense {
	switch name := e.AsCall().FunctionName(); {
	case name == operators.LogicalNot:
		return -s
	case name == operators.LogicalAnd, name == operators.LogicalOr,
		operand > 0 && (name == operators.Conditional || e.Kind() == ast.ComprehensionKind):
		return s
	}
	return unclear
}

// manner is how one call compares.
type manner struct {
	form  form
	sense sense
}

const amountField = "amount"

// fields are those of the variable action. An empty text is absent.
var fields = map[string]struct {
	form form
	read func(*Meter) string
}{
	"kind":            {asWritten, func(m *Meter) string { return m.part.Kind.String() }},
	"verb":            {asWord, func(m *Meter) string { return m.part.Verb }},
	"target":          {asTarget, func(m *Meter) string { return m.part.Target }},
	"counterparty":    {asWord, func(m *Meter) string { return m.whole().Counterparty }},
	"agent":           {asWord, func(m *Meter) string { return m.whole().Agent }},
	"on_behalf_of":    {asWord, func(m *Meter) string { return m.whole().OnBehalfOf }},
	amountField:       {asWritten, (*Meter).amount},
	"amount.value":    {asAmount, (*Meter).amount},
	"amount.currency": {asWord, (*Meter).currency},
}

func declarations() []cel.EnvOption {
	object := cel.MapType(cel.StringType, cel.DynType)
	all := []cel.EnvOption{
		cel.Variable(variable, object), cel.Variable(userName, object), cel.Variable(claimsName, object),
		cel.Variable(callerName, cel.StringType),
	}
	for name, field := range fields {
		kind := cel.StringType
		if field.form == asAmount {
			kind = cel.DynType
		}
		all = append(all, cel.Variable(fieldPrefix+name, kind), cel.Variable(testedPrefix+name, cel.BoolType))
	}
	return all
}

var (
	errNoUser = errors.New("it reads `user`, and the call has no verified user")
	errField  = errors.New("`action` has only `kind`, `verb`, `target`, `counterparty`, `amount.value`, " +
		"`amount.currency`, `agent` and `on_behalf_of`: name one of them, as in `action.target`")
	errAmountUse = errors.New("`action.amount.value` can only be compared, as in `action.amount.value <= 49.99`")
)

// absentError names a field that the action lacks.
type absentError string

func (e absentError) Error() string {
	return fmt.Sprintf("it reads `action.%s`, which the action does not have", string(e))
}

// reads is what an expression needs besides the parameters.
type reads struct {
	user, action, target, amount bool
	// comparisons has each call that compares a field of action, by its id.
	comparisons map[int64]manner
	folds       bool
	// claims are the fields of user that it spells.
	claims map[string]bool
	names  []string
}

// binder renames the variables of a parsed tree in place.
type binder struct {
	reads
	err error
}

func bind(tree *ast.AST, source string) (reads, error) {
	b := binder{reads: reads{comparisons: map[int64]manner{}, claims: map[string]bool{}}}
	b.walk(ast.NavigateAST(tree), map[string]form{}, helps)
	if b.amount && b.err == nil {
		b.err = checkFractions(tree, []rune(source))
	}
	return b.reads, b.err
}

func rename(e ast.Expr, name string) { e.SetKindCase(ast.NewExprFactory().NewIdent(e.ID(), name)) }

// walk returns the form of an expression's value. loops has the form of each loop variable that is in scope.
func (b *binder) walk(e ast.NavigableExpr, loops map[string]form, s sense) (result form) {
	root, path := selection(e)
	if f, local := loops[root.AsIdent()]; local {
		return f
	}
	switch root.AsIdent() {
	case "action":
		return b.field(e, strings.Join(path, "."))
	case "user":
		if b.user = true; path != nil {
			b.names = append(b.names, "user."+path[0])
		}
		for _, name := range path {
			b.claims[name] = true
		}
		if rename(root, userName); len(path) == 1 && e.AsSelect().IsTestOnly() {
			rename(root, claimsName)
		}
		return asWritten
	case "caller":
		b.names = append(b.names, "caller")
		rename(root, callerName)
		return asWritten
	}
	name := e.AsCall().FunctionName()
	for i, child := range e.Children() {
		result = max(result, b.walk(child, loops, s.within(e, i)))
		if e.Kind() == ast.ComprehensionKind && i == 0 { // The first child is what the loop goes over.
			loops = maps.Clone(loops)
			loops[e.AsComprehension().IterVar()] = result
		}
	}
	if !isOrder(name) && !slices.Contains(textComparisons, name) {
		return result
	}
	if result == asAmount || result != asWritten && !isOrder(name) {
		if name == operators.NotEquals {
			s = -s
		}
		b.comparisons[e.ID()], b.folds = manner{result, s}, b.folds || result != asAmount
	}
	return asWritten
}

var textComparisons = []string{
	operators.Equals, operators.NotEquals, operators.In,
	overloads.StartsWith, overloads.EndsWith, overloads.Contains, overloads.Matches,
}

func isOrder(function string) bool {
	return function == operators.Less || function == operators.LessEquals ||
		function == operators.Greater || function == operators.GreaterEquals
}

// selection splits a.b.c, or has(a.b.c), into a and the names that follow it.
func selection(e ast.Expr) (root ast.Expr, path []string) {
	for ; e.Kind() == ast.SelectKind && (path == nil || !e.AsSelect().IsTestOnly()); e = e.AsSelect().Operand() {
		path = slices.Insert(path, 0, e.AsSelect().FieldName())
	}
	return e, path
}

func (b *binder) field(e ast.NavigableExpr, name string) form {
	field, known := fields[name]
	tested := e.AsSelect().IsTestOnly()
	if b.action = true; !known || name == amountField && !tested {
		b.err = errField
		return asWritten
	}
	if b.names = append(b.names, "action."+name); tested {
		rename(e, testedPrefix+name)
		return asWritten
	}
	if field.form == asAmount {
		function := ""
		if parent, found := e.Parent(); found {
			function = parent.AsCall().FunctionName()
		}
		if !isOrder(function) && !slices.Contains(textComparisons[:3], function) {
			b.err = errAmountUse
		}
	}
	b.target, b.amount = b.target || field.form == asTarget, b.amount || field.form == asAmount
	rename(e, fieldPrefix+name)
	return field.form
}

var writtenFraction = regexp.MustCompile(`^[-\s]*(\d*\.?\d+(?:[eE][-+]?\d{1,3})?)`)

// checkFractions refuses a number that the parser has rounded, since an amount would be compared with another.
func checkFractions(tree *ast.AST, source []rune) (err error) {
	visit(tree.Expr(), func(e ast.Expr) {
		parsed, isFraction := e.AsLiteral().(types.Double)
		if !isFraction {
			return
		}
		at, _ := tree.SourceInfo().GetOffsetRange(e.ID())
		written, ok := new(big.Rat), false
		if found := writtenFraction.FindStringSubmatch(string(source[min(int(at.Start), len(source)):])); found != nil {
			_, ok = written.SetString(found[1])
		}
		kept, _ := new(big.Rat).SetString(strings.TrimPrefix(strconv.FormatFloat(float64(parsed), 'f', -1, 64), "-"))
		if !ok || kept == nil || written.Cmp(kept) != 0 {
			err = errors.New("a number has too many digits to be exact: put it in quotes to compare an amount with it")
		}
	})
	return err
}

var noAction action.Action

func (m *Meter) whole() *action.Action {
	if m.action == nil {
		return &noAction
	}
	return m.action
}

func (m *Meter) amount() string {
	if a := m.whole().Amount; a != nil {
		return a.Value.String()
	}
	return ""
}

func (m *Meter) currency() string {
	if a := m.whole().Amount; a != nil {
		return a.Currency
	}
	return ""
}

// resolve returns the value of a renamed variable, or nil.
func (m *Meter) resolve(name string) ref.Val {
	switch user := m.whole().User; {
	case name == callerName:
		return types.String(m.whole().Caller)
	case name == userName && user == nil:
		return types.WrapErr(errNoUser)
	case name == claimsName && user == nil:
		return convert(&canonjson.Value{Kind: canonjson.Object})
	case name == userName || name == claimsName:
		if m.claims == nil {
			m.claims = convert(&user.Claims)
		}
		return m.claims
	}
	if name, tested := strings.CutPrefix(name, testedPrefix); tested {
		return types.Bool(fields[name].read(m) != "")
	}
	name, isField := strings.CutPrefix(name, fieldPrefix)
	if !isField {
		return nil
	}
	if text := fields[name].read(m); text != "" || name == "target" {
		return types.String(text)
	}
	return types.WrapErr(absentError(name))
}
