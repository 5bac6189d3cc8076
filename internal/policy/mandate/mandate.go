// Package mandate turns a document into a Mandate, or into the list of everything that is wrong
// with it. Every object is closed, because an ignored condition would widen a permit.
package mandate

import (
	"time"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/condition"
)

// Limits on a mandate and on what is reported about it.
const (
	MaxBytes    = 4 << 20
	MaxClauses  = 20_000
	MaxProblems = 100
	MaxWindow   = 366 * 24 * time.Hour
	MaxQuorum   = 100
)

// Version is a version of the mandate format.
type Version uint8

// The versions.
const (
	Draft Version = iota
	Writ1
)

var versionNames = []string{Draft: "0.2-draft", Writ1: "writ-1"}

// String returns the version as a mandate's schema_version has it.
func (v Version) String() string { return versionNames[v] }

// Effect is what a clause does. The effects are ordered from the strictest, and the zero value denies.
type Effect uint8

// The effects.
const (
	Deny Effect = iota
	Escalate
	Permit
)

var effectNames = []string{Deny: "deny", Escalate: "escalate", Permit: "permit"}

func (e Effect) String() string { return effectNames[e] }

// Mandate is an operator's ordered clauses, with their text as it was written.
type Mandate struct {
	Version Version
	ID      string
	Purpose string
	Default Effect
	// NotValidBefore is nil when the mandate has no start, and NotValidAfter when it never expires.
	NotValidBefore, NotValidAfter *time.Time
	RequiresHuman                 action.Kinds
	// ExpandPermits lets a permit's ./ and ~/ stand for an action's checkout and home, as a restriction's always do.
	ExpandPermits bool
	// KnowPrograms has a command read by the table of programs, so that the files in its arguments are parts.
	KnowPrograms bool
	// AskAbout has what is escalated, and would otherwise be denied because it cannot be judged.
	AskAbout Doubts
	Budgets  []Budget
	Clauses  []Clause
}

// Doubts is a set of reasons for which an action cannot be judged.
type Doubts uint8

// The doubts.
const (
	UnknownPath Doubts = 1 << iota
	UnclearCommand
	Credential
)

// DoubtNames lists each doubt's name, in order.
var DoubtNames = []string{"unknown_path", "unclear_command", "credential"}

// Has reports whether the set has a doubt.
func (d Doubts) Has(doubt Doubts) bool { return d&doubt != 0 }

// Budget caps what the clauses that name it may allow within a rolling window.
type Budget struct {
	ID string
	// MaxTotal caps the sum of the actions' amounts. Where it is nil, MaxCount caps their number.
	MaxTotal *action.Amount
	MaxCount int64
	Window   time.Duration
	// Per has the names, such as counterparty or user.tenant, whose values each have a total of their own.
	Per []string
	// Over is Deny or Escalate.
	Over Effect
}

// Clause gives an effect to the actions that meet all of its conditions.
type Clause struct {
	ID     string
	Effect Effect
	Note   string
	Match  Match
	// Approval is nil when any one approver will do.
	Approval *Approval
	// Budgets point into the mandate's.
	Budgets []*Budget
	Pos     canonjson.Position
}

// Approval says who must approve an action that its clause decides.
type Approval struct {
	// Quorum is how many different approvers it takes, at least 1.
	Quorum int
	// Group is empty when an approver of any group counts.
	Group string
	// ExcludeRequester bars the person in the action's on_behalf_of.
	ExcludeRequester bool
	// OnlyRequester counts nobody but the action's verified user.
	OnlyRequester bool
}

// Match holds a clause's conditions. A nil one holds for every action.
type Match struct {
	Kinds          action.Kinds
	Verbs          []string
	Counterparties []string
	TargetPrefixes []string
	MaxAmount      *action.Amount
	// The rest are only in a Writ1 mandate.
	Agents, Targets, TargetGlobs, Commands []string
	When                                   *condition.Condition
}

// Problem is one thing that is wrong with a mandate, or worth a second look.
type Problem struct {
	// Warning is set when the problem leaves the mandate valid.
	Warning bool
	Code    string
	// Path is the place in the document, such as clauses[1].match.verb[0].
	Path    string
	Pos     canonjson.Position
	Message string
	// Witness is the canonical JSON of an action that shows a shadowed clause.
	Witness string
}
