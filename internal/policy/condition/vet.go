package condition

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
)

// Limits on a regular expression: its text, and its size with each repetition written out.
const (
	maxPatternBytes = 256
	maxPatternSize  = 1000
)

const maxTypeDepth = 8

type pattern struct {
	*regexp.Regexp
	size int
	// caseless is for a text of the action when it is folded.
	caseless *regexp.Regexp
}

// patterns holds an expression's regular expressions by the id of the call that uses each.
type patterns map[int64]pattern

// vet refuses what could round, read the machine's files, or take unbounded work to check or run.
func (k *Compiler) vet(tree *ast.AST, comparisons map[int64]manner) (found patterns, err error) {
	found = patterns{}
	nodes := 0
	visit(tree.Expr(), func(e ast.Expr) {
		if nodes++; err == nil {
			err = k.vetNode(e, found, comparisons[e.ID()].form != asWritten)
		}
	})
	depth := typeDepth(ast.NavigateAST(tree))
	if depth > maxTypeDepth {
		return nil, fmt.Errorf("its lists, maps and loops could build a value more than %d levels deep: simplify it", maxTypeDepth)
	}
	// The type checker's work grows with the square of the size, and with both kinds of depth.
	height := ast.Heights(tree)[tree.Expr().ID()]
	return found, cmp.Or(err, k.spend(nodes*nodes/32+nodes*depth*depth/4+nodes*height*height/64))
}

// parseCost charges each byte for the brackets around it, since the parser looks ahead from each.
func parseCost(source string) (units int) {
	depth := 0
	for i := range len(source) {
		switch source[i] {
		case '(', '[', '{':
			depth = min(depth+1, maxDepth)
		case ')', ']', '}':
			depth = max(depth-1, 0)
		}
		units += max(depth, 1)
	}
	return units
}

// typeDepth is at least the nesting of any value that e builds.
func typeDepth(e ast.NavigableExpr) (depth int) {
	for _, child := range e.Children() {
		if e.Kind() == ast.ComprehensionKind {
			depth += typeDepth(child)
		} else {
			depth = max(depth, typeDepth(child))
		}
	}
	if len(e.Children()) > 0 && (e.Kind() == ast.ListKind || e.Kind() == ast.MapKind) {
		depth++
	}
	return depth
}

func (k *Compiler) vetNode(e ast.Expr, found patterns, folds bool) (err error) {
	switch e.Kind() {
	case ast.LiteralKind:
		if inexact(e.AsLiteral()) {
			return errors.New("a number with a point or an exponent is not exact from 2^53 on: write it as an integer")
		}
	case ast.StructKind:
		return errors.New("a condition cannot build a message: use a map, a list or a plain value")
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			if entry.AsMapEntry().Key().Kind() != ast.LiteralKind {
				return errors.New("a map's keys must be written out, as in `{'a': 1}`")
			}
		}
	case ast.CallKind:
		name, args := e.AsCall().FunctionName(), e.AsCall().Args()
		if strings.HasPrefix(name, "get") && len(args) > 0 {
			return errors.New("a time zone depends on the machine: leave it out, and compare in UTC")
		}
		if name == overloads.Matches && len(args) > 0 {
			found[e.ID()], err = k.pattern(args[len(args)-1], folds)
		}
	}
	return err
}

func (k *Compiler) pattern(e ast.Expr, folds bool) (pattern, error) {
	text, written := e.AsLiteral().(types.String)
	if !written {
		return pattern{}, errors.New("the pattern of `matches` must be written out in quotes")
	}
	tooLarge := fmt.Errorf("the pattern of `matches` is past %d bytes, or %d with its repetitions written out: shorten it", maxPatternBytes, maxPatternSize)
	if len(text) > maxPatternBytes {
		return pattern{}, tooLarge
	}
	if err := k.spend(classCost(string(text))); err != nil {
		return pattern{}, err
	}
	parsed, err := syntax.Parse(string(text), syntax.Perl)
	if cause, ok := errors.AsType[*syntax.Error](err); ok {
		return pattern{}, fmt.Errorf("the pattern of `matches` is not valid RE2: %s", cause.Code)
	} else if err != nil {
		return pattern{}, err
	}
	size := patternSize(parsed)
	if size > maxPatternSize {
		return pattern{}, tooLarge
	}
	if err := k.spend(size * (1 + strings.Count(strings.ToLower(string(text)), `\p`))); err != nil {
		return pattern{}, err
	}
	p := pattern{size: size}
	if p.Regexp, err = regexp.Compile(string(text)); err != nil || !folds {
		return p, err
	}
	if err := k.spend(size + classCost("(?i)"+string(text))); err != nil {
		return pattern{}, err
	}
	p.caseless, err = regexp.Compile("(?i)" + string(text))
	return p, err
}

// classCost prices the classes that are slow to parse: Unicode's, and wide ranges without regard to case.
func classCost(text string) int {
	cost := 100 * strings.Count(strings.ToLower(text), `\p`)
	if strings.Contains(text, "(?") && (strings.Contains(text, `\x{`) || len(text) != len([]rune(text))) {
		cost += 4000 * strings.Count(text, "-")
	}
	return cost
}

// patternSize stops counting soon after maxPatternSize, so that it cannot overflow.
func patternSize(re *syntax.Regexp) int {
	size := 1
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, sub := range re.Sub {
		size += patternSize(sub)
	}
	if re.Op == syntax.OpRepeat {
		size = 1 + (size-1)*max(re.Min, re.Max, 1)
	}
	return min(size, maxPatternSize+1)
}
