package condition

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/target"
)

// spelling is how one evaluation compares the action's texts. Folding applies to both sides of a comparison:
// were the target alone folded, no respelling would ever meet startsWith('Secrets/'), or a claim in upper case.
//
// Each comparison chooses by its sense, rather than all at once. Take a denial of /secret/ but for /secret/public/.
// As written, //secret/PUBLIC/a is not under the first, and folded it is under the second, so it would pass both ways.
type spelling uint8

const (
	literally spelling = iota
	// widely gives each comparison whichever of its literal and folded answers helps the condition to hold.
	widely
	// narrowly folds only where that hinders it, or may.
	narrowly
)

// foldedBytesPerStep prices folding, which may decode a text several times.
const foldedBytesPerStep = 2

var errNotAmount = errors.New("it compares the amount with something that is not a number")

// comparison stands in for a call that compares a field of the action.
type comparison struct {
	id       int64
	function string
	manner
	left, right interpreter.InterpretableV2
	pattern     pattern // for matches
}

func (c *comparison) ID() int64 { return c.id }

func (c *comparison) Eval(vars interpreter.Activation) ref.Val {
	return c.Exec(interpreter.AsFrame(vars))
}

func (c *comparison) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	meter, _ := frame.ResolveName(meterName)
	m, left, right := meter.(*Meter), c.left.Exec(frame), c.right.Exec(frame)
	switch {
	case types.IsError(left):
		return left
	case types.IsError(right):
		return right
	case c.function != operators.In:
		result := c.compare(m, c.function, left, right)
		if agree, ok := result.(types.Bool); ok && c.function == operators.NotEquals {
			return !agree
		}
		return result
	}
	items, ok := m.inOrder(right).(traits.Lister)
	if !ok {
		return types.NoSuchOverloadErr()
	}
	for all := items.Iterator(); all.HasNext() == types.True; {
		if found := c.compare(m, operators.Equals, left, all.Next()); found != types.False {
			return found
		}
	}
	return types.False
}

// compare answers != as it does ==.
func (c *comparison) compare(m *Meter, function string, left, right ref.Val) ref.Val {
	if c.form == asAmount {
		return compareAmounts(m, function, left, right)
	}
	x, isText := left.(types.String)
	y, bothText := right.(types.String)
	if !isText || !bothText {
		if function != operators.Equals && function != operators.NotEquals {
			return types.NoSuchOverloadErr()
		}
		return c.equalItems(m, left, right)
	}
	agree := c.agree(m, function, string(x), string(y))
	doubtful := !agree && c.sense != helps
	m.disagreed = m.disagreed || doubtful
	settled := agree && c.sense == helps || !agree && c.sense == hinders
	if m.spelling == widely && !settled || m.spelling == narrowly && doubtful {
		agree = c.agreeFolded(m, function, string(x), string(y))
	}
	return types.Bool(agree)
}

// equalItems looks inside lists and maps, as in [action.verb, action.target] == ['read', 'a'].
func (c *comparison) equalItems(m *Meter, left, right ref.Val) ref.Val {
	x, isContainer := left.(interface {
		traits.Indexer
		traits.Sizer
	})
	if !isContainer || left.Type() != right.Type() || x.Size() != right.(traits.Sizer).Size() {
		return types.Equal(left, right)
	}
	keys, _ := m.inOrder(left).(traits.Lister)
	for i := range x.Size().(types.Int) {
		key := ref.Val(i)
		if left.Type() == types.MapType {
			key = keys.Get(i)
		}
		if c.compare(m, operators.Equals, x.Get(key), right.(traits.Indexer).Get(key)) != types.True {
			return types.False
		}
	}
	return types.True
}

func (c *comparison) agree(m *Meter, function, text, other string) bool {
	switch function {
	case overloads.StartsWith:
		return strings.HasPrefix(text, other)
	case overloads.EndsWith:
		return strings.HasSuffix(text, other)
	case overloads.Contains:
		return strings.Contains(text, other)
	case overloads.Matches:
		return c.pattern.match(m, types.String(text)) == types.True
	}
	return text == other
}

func (c *comparison) agreeFolded(m *Meter, function, text, other string) bool {
	whole := m.foldSubject(c.form, text)
	m.charge(1 + len(other)/foldedBytesPerStep)
	switch {
	case function == operators.Equals || function == operators.NotEquals:
		return whole == fold(c.form, other)
	case function == overloads.Matches:
		spellings := []string{whole}
		if c.form == asTarget {
			spellings = target.Plain(whole)
		}
		caseless := pattern{Regexp: c.pattern.caseless, size: c.pattern.size}
		matches := func(s string) bool { return caseless.match(m, types.String(s)) == types.True }
		return slices.ContainsFunc(spellings, matches)
	case c.form == asWord:
		return c.agree(m, function, whole, string(target.AppendCaseless(nil, other)))
	}
	piece, kept := target.FoldPiece(other, function == overloads.StartsWith, function == overloads.EndsWith)
	if !kept {
		return c.agree(m, function, text, other)
	}
	if piece == "/" && function == overloads.Contains {
		whole = whole[:max(len(whole)-1, min(len(whole), 1))] // Folding ends every target with one.
	}
	return c.agree(m, function, whole, piece) || c.agree(m, function, target.JoinQuery(whole), piece)
}

func fold(f form, text string) string {
	if f == asWord {
		return string(target.AppendWord(nil, text))
	}
	return target.FoldText(text)
}

// foldSubject remembers one text, since clause after clause compares the same target.
func (m *Meter) foldSubject(f form, text string) string {
	m.charge(len(text) / bytesPerStep)
	if last := &m.lastFolded; last.form != f || last.text != text {
		m.charge(len(text) / foldedBytesPerStep)
		last.form, last.text, last.folded = f, text, fold(f, text)
	}
	return m.lastFolded.folded
}

// compareAmounts reads both sides as decimals. A fraction counts as the shortest decimal that stands for it,
// which is the one that was written.
func compareAmounts(m *Meter, function string, left, right ref.Val) ref.Val {
	m.charge(startCost)
	x, xNegative, xOK := decimalOf(left)
	y, yNegative, yOK := decimalOf(right)
	order := x.Compare(y)
	switch {
	case !xOK || !yOK:
		return types.WrapErr(errNotAmount)
	case xNegative: // The amount, which is on the other side, never is.
		order = -1
	case yNegative:
		order = 1
	}
	return types.Bool(suits(function, order))
}

// suits reports whether the result of a three-way comparison suits an operator. Any other than the four means ==.
func suits(function string, order int) bool {
	switch function {
	case operators.Less:
		return order < 0
	case operators.LessEquals:
		return order <= 0
	case operators.Greater:
		return order > 0
	case operators.GreaterEquals:
		return order >= 0
	}
	return order == 0
}

func decimalOf(v ref.Val) (d action.Decimal, negative, ok bool) {
	var text string
	switch v := v.(type) {
	case types.String:
		text = string(v)
	case types.Int:
		text = strconv.FormatInt(int64(v), 10)
	case types.Uint:
		text = strconv.FormatUint(uint64(v), 10)
	case types.Double:
		if !inexact(v) {
			text = strconv.FormatFloat(float64(v), 'f', -1, 64)
		}
	}
	text, negative = strings.CutPrefix(text, "-")
	d, ok = action.ParseDecimal(text)
	return d, negative && d != action.Decimal{}, ok
}
