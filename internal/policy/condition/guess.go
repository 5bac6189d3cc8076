package condition

import (
	"math/big"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"

	"github.com/writ/writ/internal/document/canonjson"
)

// This file has the values that Steer works with. It follows CEL only roughly, as nothing rests on it.

// anyText is what a witness also has in place of a glob's *, so that the two tend to agree.
var anyText = canonjson.Text("example")

// maxGuessBytes keeps a text that is joined to itself from growing without end.
const maxGuessBytes = 4096

func numberOf(text string) canonjson.Value {
	return canonjson.Value{Kind: canonjson.Number, Text: text}
}

func listOf(items ...canonjson.Value) canonjson.Value {
	return canonjson.Value{Kind: canonjson.Array, Items: items}
}

func textOfSize(size canonjson.Value) canonjson.Value {
	n, _ := strconv.Atoi(size.Text)
	return canonjson.Text(strings.Repeat("x", min(max(n, 0), maxGuessBytes)))
}

func literalOf(e ast.Expr) (value canonjson.Value, ok bool) {
	switch v := e.AsLiteral().(type) {
	case types.String:
		return canonjson.Text(string(v)), true
	case types.Bool:
		return canonjson.Boolean(bool(v)), true
	case types.Int:
		return numberOf(strconv.FormatInt(int64(v), 10)), true
	case types.Double:
		value, _ = canonjson.Float(float64(v)) // A literal is always finite.
		return value, true
	}
	return value, false
}

// valueOf works out an operand, and adds to the draft a filler for each value that it lacks.
func valueOf(e ast.Expr, filler canonjson.Value, d draft) (value canonjson.Value, filled draft, known bool) {
	if value, known = literalOf(e); known {
		return value, d, true
	}
	if path, tested := placeOf(e); path != nil && !tested {
		if value, known = d.get(path); known && len(value.Text) <= maxGuessBytes {
			return value, d, true
		}
		return filler, d.set(path, filler), true
	}
	function, operands := e.AsCall().FunctionName(), operandsOf(e)
	if e.Kind() == ast.ListKind || function == overloads.Size {
		operands, filler = append(operands, e.AsList().Elements()...), anyText
	}
	items := make([]canonjson.Value, len(operands))
	known = true
	for i, operand := range operands {
		var ok bool
		items[i], d, ok = valueOf(bare(operand), filler, d)
		known = known && ok
	}
	switch {
	case e.Kind() == ast.ListKind:
		return listOf(items...), d, known
	case function == overloads.Size:
		return numberOf(strconv.Itoa(utf8.RuneCountInString(items[0].Text) + len(items[0].Items))), d, known
	case function == operators.Add && items[0].Kind == canonjson.String:
		return canonjson.Text(items[0].Text + items[1].Text), d, known && len(items[0].Text) <= maxGuessBytes
	}
	return value, d, false
}

func ratioOf(v canonjson.Value) (*big.Rat, bool) {
	if v.Kind != canonjson.Number {
		return nil, false
	}
	return new(big.Rat).SetString(v.Text)
}

// guess says whether a comparison is likely to hold.
func guess(function string, values [2]canonjson.Value) bool {
	x, y := values[0], values[1]
	switch function {
	case operators.In:
		return slices.ContainsFunc(y.Items, func(item canonjson.Value) bool {
			return guess(operators.Equals, [2]canonjson.Value{x, item})
		})
	case overloads.StartsWith:
		return strings.HasPrefix(x.Text, y.Text)
	case overloads.EndsWith:
		return strings.HasSuffix(x.Text, y.Text)
	case overloads.Contains:
		return strings.Contains(x.Text, y.Text)
	case overloads.Matches:
		matched, _ := regexp.MatchString(y.Text, x.Text) // The pattern has been vetted.
		return matched
	}
	first, isNumber := ratioOf(x)
	if second, bothNumbers := ratioOf(y); isNumber && bothNumbers {
		return suits(function, first.Cmp(second))
	}
	return x.Kind == y.Kind && suits(function, strings.Compare(x.Text, y.Text))
}

// replacements returns values to try on one side of a comparison, those that keep most of the present one first.
func replacements(function string, values [2]canonjson.Value, side int) (all []canonjson.Value) {
	own, other := values[side], values[1-side]
	switch number, isNumber := ratioOf(other); {
	case function == operators.In && side == 1:
		return []canonjson.Value{listOf(append(slices.Clone(own.Items), other)...), listOf()}
	case function == operators.In:
		all = slices.Clone(other.Items)
	case function == overloads.Matches:
		if parsed, err := syntax.Parse(other.Text, syntax.Perl); err == nil {
			all = append(all, canonjson.Text(instance(parsed)))
		}
	case function == overloads.StartsWith && side == 0:
		all = append(all, canonjson.Text(other.Text+own.Text[strings.LastIndexByte(own.Text, '/')+1:]))
	case (function == overloads.EndsWith || function == overloads.Contains) && side == 0:
		all = append(all, canonjson.Text(own.Text+other.Text))
	case isNumber:
		whole := new(big.Int).Quo(number.Num(), number.Denom())
		above, below := new(big.Int).Add(whole, big.NewInt(1)), new(big.Int).Sub(whole, big.NewInt(1))
		all = append(all, other, numberOf(above.String()), numberOf(below.String()))
	case other.Kind == canonjson.Bool:
		all = append(all, other, canonjson.Boolean(other.Text != "true"))
	default:
		all = append(all, other)
	}
	return append(all, canonjson.Text(own.Text+"-other"), canonjson.Text("other"), canonjson.Text("!"))
}

// instance returns a short text that a regular expression matches.
func instance(re *syntax.Regexp) (text string) {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "x"
	case syntax.OpCharClass:
		for _, r := range slices.Concat([]rune("a1A"), re.Rune) {
			for i := 0; i < len(re.Rune); i += 2 {
				if re.Rune[i] <= r && r <= re.Rune[i+1] {
					return string(r)
				}
			}
		}
	case syntax.OpAlternate, syntax.OpPlus, syntax.OpCapture:
		return instance(re.Sub[0])
	case syntax.OpRepeat:
		return strings.Repeat(instance(re.Sub[0]), re.Min)
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			text += instance(sub)
		}
	default:
	}
	return text
}
