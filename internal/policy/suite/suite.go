// Package suite reads and runs a mandate's tests: actions, each with the answer that it should get.
// A mistake in a test is an error, never a denial that passes for the one that was meant.
package suite

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
)

// MaxBytes bounds a test file, and one line of a file of records.
const MaxBytes = 8 << 20

// IsTestFile reports whether a file is named NAME.test.yaml, .test.yml or .test.json.
func IsTestFile(name string) bool {
	name = strings.ToLower(name)
	ext := filepath.Ext(name)
	return slices.Contains([]string{".yaml", ".yml", ".json"}, ext) && strings.HasSuffix(name, ".test"+ext)
}

// Case is an action and the answer that it should get.
type Case struct {
	Name   string
	Line   int
	Action *action.Action
	// Now is the case's own time and Start its file's. Seen is a record's, which bears only on totals. Each may be nil.
	Now, Start, Seen *time.Time
	// Advance is how long after the case before it this one comes.
	Advance time.Duration
	// Repeat is how many times it is asked, where 0 is once.
	Repeat int
	// Approved has an escalation granted, and so charged.
	Approved bool
	Want     Answer
	// Notes is nil unless the case is a record.
	Notes *Notes
}

// Answer is a verdict as a test compares it: the Reason does not count, and an empty Code stands for any.
type Answer decide.Answer

func (a Answer) String() string {
	text := a.Outcome
	if a.Clause != "" {
		text += fmt.Sprintf(" by clause %q", a.Clause)
	}
	switch a.Code {
	case "", decide.CodeClause:
		return text
	case decide.CodeDefault:
		return text + " by default"
	}
	return text + " with code " + a.Code
}

// Problem is a mistake in a test.
type Problem struct {
	Pos     canonjson.Position
	Message string
}

func (p *Problem) Error() string { return p.Message }

// Result is how a case went.
type Result struct {
	Passed bool
	// NotReplayed says why a record has neither passed nor failed.
	NotReplayed string
	Got         Answer
	// ClauseLine is where the clause that decided stands in the mandate, or 0.
	ClauseLine int
}

// Runner runs cases under one valid mandate, and remembers which clauses they exercised.
type Runner struct {
	policy    *policy.Policy
	exercised map[*mandate.Clause]bool
}

// NewRunner returns a Runner for p, which must be valid.
func NewRunner(p *policy.Policy) *Runner {
	return &Runner{policy: p, exercised: map[*mandate.Clause]bool{}}
}

// Unexercised lists the clauses that have decided no part of any case, in the mandate's order.
func (r *Runner) Unexercised() (idle []*mandate.Clause) {
	clauses := r.policy.Mandate().Clauses
	for i := range clauses {
		if !r.exercised[&clauses[i]] {
			idle = append(idle, &clauses[i])
		}
	}
	return idle
}
