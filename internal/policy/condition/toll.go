package condition

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// CEL's own cost limit charges after the work, sees only the top level of nested values, and is for
// one evaluation. So each operand instead passes a toll, which charges the Meter beforehand. The
// tolls are calls with names that no expression can spell.
const (
	tollWhole   = "@whole"  // for what is compared, to any depth
	tollSearch  = "@search" // for what is searched: all of a list, and nothing of a map
	tollLength  = "@length" // for what is joined: the length of a list or a text
	tollPlain   = "@plain"  // for any other operand: the length of a text
	tollRange   = "@range"  // for what a loop goes over
	tollStep    = "@step"   // for one turn of a loop
	meterName   = "@meter"  // the variable that holds the Meter
	accumulator = "@result" // the variable in which a macro builds its result
)

// Costs, in steps.
const (
	startCost    = 8
	bytesPerStep = 16
	// patternSteps is how many times a byte can meet a part of a regular expression in one step.
	patternSteps = 8
)

// weight is the cost of evaluating each node of e once.
func weight(e ast.Expr) (steps int) {
	visit(e, func(e ast.Expr) {
		text, _ := e.AsLiteral().(types.String)
		bytes, _ := e.AsLiteral().(types.Bytes)
		steps += 1 + (len(text)+len(bytes))/bytesPerStep
	})
	return steps
}

// addTolls rewrites a checked tree in place.
func addTolls(tree *ast.AST) {
	factory, id := ast.NewExprFactory(), ast.MaxID(tree)
	next := func() int64 { id++; return id }
	wrap := func(name string, e ast.Expr, more ...ast.Expr) ast.Expr {
		if e.Kind() == ast.LiteralKind || e.AsIdent() == accumulator {
			return e
		}
		return factory.NewCall(next(), name, append([]ast.Expr{e}, more...)...)
	}
	visit(tree.Expr(), func(e ast.Expr) {
		switch e.Kind() {
		case ast.ComprehensionKind:
			loop := e.AsComprehension()
			cost := factory.NewLiteral(next(), types.Int(weight(loop.LoopStep())))
			e.SetKindCase(factory.NewComprehension(e.ID(), wrap(tollRange, loop.IterRange()), loop.IterVar(), loop.AccuVar(),
				loop.AccuInit(), loop.LoopCondition(), wrap(tollStep, loop.LoopStep(), cost), loop.Result()))
		case ast.CallKind:
			call := e.AsCall()
			args := slices.Clone(call.Args())
			for i := range args {
				if name := tollFor(call.FunctionName(), i); name != "" {
					args[i] = wrap(name, args[i])
				}
			}
			if call.IsMemberFunction() {
				e.SetKindCase(factory.NewMemberCall(e.ID(), call.FunctionName(), wrap(tollPlain, call.Target()), args...))
			} else {
				e.SetKindCase(factory.NewCall(e.ID(), call.FunctionName(), args...))
			}
		}
	})
}

func tollFor(function string, operand int) string {
	switch function {
	case operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Conditional, operators.NotStrictlyFalse:
		return ""
	case operators.Equals, operators.NotEquals:
		return tollWhole
	case operators.In:
		return []string{tollWhole, tollSearch}[operand]
	case operators.Index:
		return []string{"", tollPlain}[operand]
	case operators.Add:
		return tollLength
	}
	return tollPlain
}

// toll stands in for a call, and passes the value of its first operand through a function.
type toll struct {
	id      int64
	operand interpreter.InterpretableV2
	pass    func(*Meter, ref.Val) ref.Val
}

func (t *toll) ID() int64 { return t.id }

func (t *toll) Eval(vars interpreter.Activation) ref.Val { return t.Exec(interpreter.AsFrame(vars)) }

func (t *toll) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	meter, _ := frame.ResolveName(meterName)
	return t.pass(meter.(*Meter), t.operand.Exec(frame))
}

// decorator puts the tolls and the comparisons of the action's fields into a program.
type decorator struct {
	patterns    patterns
	comparisons map[int64]manner
}

func (d decorator) decorate(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := node.(interpreter.InterpretableCall)
	if !ok {
		return node, nil
	}
	if how := d.comparisons[call.ID()]; how.form != asWritten {
		return &comparison{call.ID(), call.Function(), how, call.Args()[0], call.Args()[1], d.patterns[call.ID()]}, nil
	}
	var pass func(*Meter, ref.Val) ref.Val
	switch name := call.Function(); name {
	case tollWhole, tollSearch, tollLength, tollPlain:
		pass = func(m *Meter, v ref.Val) ref.Val {
			if !m.weigh(v, name) {
				return types.WrapErr(errInexact)
			}
			return v
		}
	case tollRange:
		pass = (*Meter).inOrder
	case tollStep:
		cost := int(call.Args()[1].(interpreter.InterpretableConst).Value().(types.Int))
		pass = func(m *Meter, v ref.Val) ref.Val { m.charge(cost); return v }
	case overloads.Matches:
		pass = d.patterns[call.ID()].match
	default:
		return node, nil
	}
	return &toll{call.ID(), call.Args()[0], pass}, nil
}

func (p pattern) match(m *Meter, v ref.Val) ref.Val {
	text, ok := v.(types.String)
	if !ok {
		return types.MaybeNoSuchOverloadErr(v)
	}
	m.charge((len(text) + 1) * p.size / patternSteps)
	return types.Bool(p.MatchString(string(text)))
}

// charge ends the evaluation when the budget is spent. An error value would not, since `||` can drop one.
func (m *Meter) charge(steps int) {
	if !m.Spend(steps) {
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: ErrSpent.Error()})
	}
}

// inexact reports whether v is a double that may stand for more than one integer. Below that, CEL
// compares an integer with a double exactly.
func inexact(v ref.Val) bool {
	d, ok := v.(types.Double)
	return ok && !(math.Abs(float64(d)) < 1<<53)
}

// weigh charges for an operand, and reports whether all that will be read of it is exact.
func (m *Meter) weigh(v ref.Val, toll string) (exact bool) {
	exact = !inexact(v)
	switch v := v.(type) {
	case types.String:
		m.charge(len(v) / bytesPerStep)
	case types.Bytes:
		m.charge(len(v) / bytesPerStep)
	case traits.Lister:
		if toll == tollPlain {
			break
		}
		size := v.Size().(types.Int)
		m.charge(2 * int(size))
		for i := types.Int(0); toll != tollLength && i < size; i++ {
			exact = m.weigh(v.Get(i), tollWhole) && exact
		}
	case traits.Mapper:
		if toll != tollWhole {
			break
		}
		m.charge(8 * (1 + int(v.Size().(types.Int))))
		for keys := v.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			exact = m.weigh(key, tollWhole) && m.weigh(v.Get(key), tollWhole) && exact
		}
	}
	return exact
}

// inOrder turns a map into its sorted keys, so that a loop gives the same result each time.
func (m *Meter) inOrder(v ref.Val) ref.Val {
	mapping, ok := v.(traits.Mapper)
	if !ok {
		return v
	}
	m.charge(16 * (1 + int(mapping.Size().(types.Int))))
	var keys []ref.Val
	for all := mapping.Iterator(); all.HasNext() == types.True; {
		keys = append(keys, all.Next())
		m.weigh(keys[len(keys)-1], tollPlain)
	}
	slices.SortFunc(keys, func(x, y ref.Val) int {
		if order := cmp.Compare(x.Type().TypeName(), y.Type().TypeName()); order != 0 {
			return order
		}
		if text, ok := x.(types.String); ok {
			return cmp.Compare(text, y.(types.String))
		}
		return cmp.Compare(fmt.Sprint(x.Value()), fmt.Sprint(y.Value()))
	})
	return types.NewRefValList(types.DefaultTypeAdapter, keys)
}
