package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/prove"
)

const expiryField = "not_valid_after"

// Report is the result of validating a mandate.
type Report struct {
	Valid bool
	// Reason sums up the report, and counts the problems that are not listed.
	Reason string
	// Problems are the errors and then the warnings and then the advice, up to mandate.MaxProblems.
	Problems []mandate.Problem
	// Warnings counts those that are not advice, listed or not.
	Warnings int
	Clauses  int
	Expired  bool
}

// findings are the problems worth keeping, and the count of all.
type findings struct {
	listed           []mandate.Problem
	errors, warnings int
	// advice is kept apart, so that it never crowds a warning out of the list.
	advice []mandate.Problem
}

// IsAdvice reports whether a warning's code is for something that may well be meant. Any other warning says that a
// rule does not do, or may not do, what it seems to.
func IsAdvice(code string) bool {
	return code == "no_expiry" || code == "ambiguous_home" || code == prove.CodeException
}

func isError(problem mandate.Problem) bool { return !problem.Warning }

func newFindings(problems []mandate.Problem) findings {
	var f findings
	var warnings []mandate.Problem
	for _, problem := range problems {
		switch {
		case isError(problem):
			f.errors++
			f.listed = appendCapped(f.listed, problem)
		case IsAdvice(problem.Code):
			f.advice = append(f.advice, problem)
		default:
			f.warnings++
			warnings = appendCapped(warnings, problem)
		}
	}
	f.listed = appendCapped(f.listed, warnings...)
	return f
}

func appendCapped(listed []mandate.Problem, more ...mandate.Problem) []mandate.Problem {
	return append(listed, more[:min(len(more), mandate.MaxProblems-len(listed))]...)
}

func (f findings) firstError() string {
	first := f.listed[0]
	place := ""
	if first.Path != "" {
		place = " at " + first.Path
	}
	if first.Pos.Line > 0 {
		place += fmt.Sprintf(" (line %d, column %d)", first.Pos.Line, first.Pos.Column)
	}
	return fmt.Sprintf("the mandate is invalid: %s%s: %s", first.Code, place, first.Message)
}

// Report validates the mandate at the given time. The caller may change what it returns.
func (p *Policy) Report(now time.Time) Report {
	f := p.findings
	r := Report{Valid: p.Valid(), Clauses: p.clauses, Expired: p.expiry != nil && !now.Before(*p.expiry)}
	r.Problems = appendCapped(slices.Clone(f.listed), f.advice...)
	if r.Expired {
		f.warnings++
		// It goes first among the warnings, since it stops every action.
		r.Problems = appendCapped(nil, slices.Insert(r.Problems, min(f.errors, len(r.Problems)), p.expiredWarning())...)
	}
	r.Warnings = f.warnings
	switch {
	case !r.Valid:
		r.Reason = p.refusal.Reason
	case r.Expired:
		r.Reason = "the mandate is valid, but it has expired and denies every action"
	case p.mandate.NotValidBefore != nil && now.Before(*p.mandate.NotValidBefore):
		r.Reason = "the mandate is valid, but it denies every action until " +
			p.mandate.NotValidBefore.UTC().Format(time.RFC3339)
	default:
		r.Reason = "the mandate is valid"
	}
	if rest := f.errors + f.warnings + len(f.advice) - len(r.Problems); rest > 0 {
		r.Reason += fmt.Sprintf(" (%d problems are listed, and there are %d more)", len(r.Problems), rest)
	}
	return r
}

func (p *Policy) expiredWarning() mandate.Problem {
	return mandate.Problem{
		Warning: true, Code: decide.CodeExpired, Path: expiryField, Pos: p.expiryPos,
		Message: "the mandate expired at " + p.expiry.UTC().Format(time.RFC3339) +
			" and denies every action: set a later time to renew it",
	}
}
