package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// expansions finds the commands within words, any of which may be nil.
func (s *script) expansions(words ...*syntax.Word) {
	for _, word := range words {
		if word != nil {
			s.wordParts(word.Parts, false)
		}
	}
}

func (s *script) wordParts(parts []syntax.WordPart, quoted bool) {
	defer s.leave()
	if !s.enter() {
		return
	}
	for i, part := range parts {
		s.checkExpansion(parts, i, quoted)
		switch node := part.(type) {
		case *syntax.Lit:
			s.checkLiteral(node.Value, quoted)
		case *syntax.SglQuoted:
		case *syntax.DblQuoted:
			s.wordParts(node.Parts, true)
		case *syntax.CmdSubst:
			if node.TempFile || node.ReplyVar {
				s.fail(errUnsupported)
			}
			if node.Backquotes {
				s.checkBackquotes(node)
			}
			s.substitution(node, node.Stmts)
		case *syntax.ProcSubst:
			s.substitution(node, node.Stmts)
		case *syntax.ArithmExp:
			s.arithmetic(node, node.X)
		case *syntax.ParamExp:
			s.parameter(node)
		default: // also an extended glob: unless bash has them switched on, !(x) runs x
			s.fail(errUnsupported)
		}
	}
}

func (s *script) substitution(node syntax.Node, list []*syntax.Stmt) {
	outer, here := s.end, s.here
	s.end = offset(node.End())
	s.statements(list)
	s.end, s.here = outer, here
}

func (s *script) parameter(node *syntax.ParamExp) {
	if node.Param == nil || node.Flags != nil || node.NestedParam != nil || len(node.Subscripts)+len(node.Modifiers) > 0 {
		s.fail(errUnsupported)
		return
	}
	if name := node.Param.Value; s.knows && madeOf(name, "_") && !isNumber(name) {
		s.reads(name, true)
	}
	if node.Excl { // the value is taken for a name, which may have a subscript
		s.runsText(s.source(node))
	}
	if all, ok := node.Index.(*syntax.Word); !ok || all.Lit() != "@" && all.Lit() != "*" {
		s.arithmetic(node, node.Index)
	}
	if node.Slice != nil {
		s.arithmetic(node, node.Slice.Offset, node.Slice.Length)
	}
	if node.Repl != nil {
		s.operand(node.Repl.Orig)
		s.operand(node.Repl.With)
	}
	if node.Exp == nil {
		return
	}
	switch op, word := node.Exp.Op, node.Exp.Word; {
	case op == syntax.AssignUnset || op == syntax.AssignUnsetOrNull:
		s.assigns(node.Param.Value)
	case op == syntax.OtherParamOps && (word == nil || !slices.Contains(strings.Fields("Q E A K a k U u L"), word.Lit())):
		s.runsText(s.source(node))
	}
	s.operand(node.Exp.Word)
}

func (s *script) operand(word *syntax.Word) {
	if word != nil {
		s.checkOperand(word)
		s.expansions(word)
	}
}

// arithmetic walks the expressions of a node. Bash evaluates a variable's value as an expression in turn,
// and runs the substitutions in its subscripts, so anything but numbers may run any command.
func (s *script) arithmetic(node syntax.Node, exprs ...syntax.ArithmExpr) {
	constant := true
	for _, expr := range exprs {
		constant = s.constant(expr) && constant
	}
	if !constant {
		s.runsText(s.source(node))
	}
}

// constant walks an expression and reports whether it has only numbers.
func (s *script) constant(expr syntax.ArithmExpr) bool {
	defer s.leave()
	if !s.enter() {
		return false
	}
	switch node := expr.(type) {
	case nil:
		return true
	case *syntax.Word:
		s.expansions(node)
		return isNumeric(node.Parts)
	case *syntax.BinaryArithm:
		left, right := s.constant(node.X), s.constant(node.Y)
		return left && right
	case *syntax.UnaryArithm:
		return s.constant(node.X)
	case *syntax.ParenArithm:
		return s.constant(node.X)
	}
	s.fail(errUnsupported)
	return false
}

// isNumeric reports whether a word is sure to be a number.
func isNumeric(parts []syntax.WordPart) bool {
	if len(parts) != 1 {
		return false
	}
	switch node := parts[0].(type) {
	case *syntax.Lit:
		return isNumber(node.Value)
	case *syntax.DblQuoted:
		return isNumeric(node.Parts)
	case *syntax.ParamExp:
		return node.Length || node.Short && node.Param != nil && slices.Contains([]string{"?", "#", "$"}, node.Param.Value)
	}
	return false
}

// test walks the inside of [[ ]].
func (s *script) test(expr syntax.TestExpr) {
	defer s.leave()
	if !s.enter() {
		return
	}
	switch node := expr.(type) {
	case *syntax.Word:
		s.expansions(node)
	case *syntax.ParenTest:
		s.test(node.X)
	case *syntax.UnaryTest:
		if node.Op == syntax.TsVarSet || node.Op == syntax.TsRefVar {
			if name, ok := node.X.(*syntax.Word); !ok || !madeOf(name.Lit(), "_") {
				s.runsText(s.source(node))
			}
		}
		s.test(node.X)
	case *syntax.BinaryTest:
		switch node.Op {
		case syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr:
			left, leftIsWord := node.X.(*syntax.Word)
			right, rightIsWord := node.Y.(*syntax.Word)
			if !leftIsWord || !rightIsWord {
				s.fail(errUnsupported)
				return
			}
			s.arithmetic(node, left, right)
		default:
			s.test(node.X)
			s.test(node.Y)
		}
	default:
		s.fail(errUnsupported)
	}
}
