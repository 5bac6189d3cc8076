package condition

import (
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
)

// MayRead reports whether the condition, which may be nil, may depend on that parameter. One that uses the
// parameters as a whole, or picks one by a name that it works out, may depend on any.
func (c *Condition) MayRead(parameter string) bool {
	if c == nil {
		return false
	}
	uses := 0
	visit(c.tree, func(e ast.Expr) {
		args := e.AsCall().Args()
		switch {
		case e.AsIdent() == variable:
			uses++
		case e.Kind() == ast.SelectKind:
			if s := e.AsSelect(); s.Operand().AsIdent() == variable && s.FieldName() != parameter {
				uses--
			}
		case e.AsCall().FunctionName() == operators.Index && args[0].AsIdent() == variable:
			if args[1].Kind() == ast.LiteralKind && args[1].AsLiteral().Value() != parameter {
				uses--
			}
		}
	})
	return uses > 0
}
