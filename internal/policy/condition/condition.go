// Package condition compiles and evaluates a clause's `when`, a CEL expression over an action, its parameters
// and who asks. Compiling and evaluating both have a fixed budget of work, a number is never rounded, and no
// error quotes the value of a parameter or a claim. A Condition is immutable and safe for concurrent use.
package condition

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"

	"github.com/writ/writ/internal/document/credential"
)

// Limits on one condition.
const (
	MaxBytes = 2048
	maxDepth = 32
)

// compileBudget bounds the work on all of a mandate's conditions, in units of about one byte of a
// short expression.
const compileBudget = 300_000

// ErrTooMany is the error for each condition past a Compiler's budget.
var ErrTooMany = errors.New("the mandate's `when` conditions are too many or too long to compile: " +
	"use other conditions where they will do, or split the mandate")

const variable = "parameters"

// environment is built on first use, so that a program without conditions does not pay for it.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(append(declarations(),
		cel.CrossTypeNumericComparisons(true),
		cel.ParserRecursionLimit(maxDepth),
		cel.ParserErrorRecoveryLimit(1),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	)...)
})

// Condition is a compiled expression.
type Condition struct {
	source  string
	program cel.Program
	// weight is the cost of starting an evaluation.
	weight int
	uses   uses
	reads  reads
	tree   ast.Expr
}

// ReadsAction reports whether the condition, which may be nil, reads the variable action.
func (c *Condition) ReadsAction() bool { return c != nil && c.reads.action }

// Names lists what it reads besides the parameters, such as user.tenant, in the order of its text.
func (c *Condition) Names() []string { return c.reads.names }

// ReadsTarget reports whether it reads action.target.
func (c *Condition) ReadsTarget() bool { return c.reads.target }

// Folds reports whether Holds and HoldsInAnySpelling can differ for it. It may be nil.
func (c *Condition) Folds() bool { return c != nil && c.reads.folds }

// Source returns the expression as it was written.
func (c *Condition) Source() string { return c.source }

// Compiler compiles the conditions of one mandate. The zero Compiler is ready.
type Compiler struct {
	spent int
	known map[string]*Condition
}

// Compile returns the same Condition for the same text. Its errors say how to mend the expression.
func (k *Compiler) Compile(source string) (*Condition, error) {
	if c := k.known[source]; c != nil {
		return c, nil
	}
	if len(source) > MaxBytes {
		return nil, fmt.Errorf("the condition is %d bytes, past the limit of %d: split it among several clauses", len(source), MaxBytes)
	}
	c, err := k.compile(source)
	if err != nil {
		return nil, err
	}
	if k.known == nil {
		k.known = map[string]*Condition{}
	}
	k.known[source] = c
	return c, nil
}

func (k *Compiler) spend(units int) error {
	if k.spent += units; k.spent > compileBudget {
		return ErrTooMany
	}
	return nil
}

func (k *Compiler) compile(source string) (*Condition, error) {
	if err := k.spend(parseCost(source)); err != nil {
		return nil, err
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	parsed, issues := env.Parse(source)
	if issues.Err() != nil {
		return nil, firstIssue(source, issues)
	}
	reads, err := bind(parsed.NativeRep(), source)
	if err != nil {
		return nil, err
	}
	patterns, err := k.vet(parsed.NativeRep(), reads.comparisons)
	if err != nil {
		return nil, err
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, firstIssue(source, issues)
	}
	if result := checked.OutputType(); result.Kind() != types.BoolKind && result.Kind() != types.DynKind {
		return nil, errors.New("the condition must be true or false: compare the value with something, as in `parameters.replicas <= 10`")
	}
	tree := checked.NativeRep()
	c := &Condition{source: source, weight: startCost + weight(tree.Expr()), uses: findUses(tree.Expr())}
	addTolls(tree)
	c.reads, c.tree = reads, tree.Expr()
	c.program, err = env.Program(checked, cel.CustomDecoratorV2(decorator{patterns, reads.comparisons}.decorate))
	return c, err
}

func firstIssue(source string, issues *cel.Issues) error {
	if _, secret := credential.InText(source); secret {
		return errors.New("the condition is not valid CEL")
	}
	first := issues.Errors()[0]
	message, _, _ := strings.Cut(first.Message, " (in container")
	message, _, _ = strings.Cut(message, " expecting {")
	switch {
	case strings.HasPrefix(message, "undeclared reference"):
		message += ": a condition has `parameters`, as in `parameters.replicas`, `action`, `user`, `caller`, " +
			"and CEL's standard functions"
	case strings.Contains(message, "recursion"):
		message = fmt.Sprintf("it nests more than %d levels deep", maxDepth)
	}
	place := ""
	if line, column := first.Location.Line(), first.Location.Column()+1; line > 0 && column > 0 {
		place = fmt.Sprintf(" at its line %d, column %d", line, column)
	}
	return fmt.Errorf("the condition is not valid CEL%s: %s", place, message)
}

// visit calls f on every node under e, children first.
func visit(e ast.Expr, f func(ast.Expr)) { ast.PostOrderVisit(e, ast.NewExprVisitor(f)) }
