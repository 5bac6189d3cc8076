// Package prove reasons about all actions at once. [Problems] finds the clauses of a mandate that do not do what they
// appear to do, and [Diff] finds what one mandate allows that another did not. Neither reports a fault without a
// witness: a whole action that shows it. What they can neither show nor rule out they call undecided.
//
// # The method
//
// Both ask one question many times: is there an action that meets these clauses, and none of those above them?
//
//	1  deny    verb: [write]        target_prefix: [/w/]
//	2  permit  verb: [read, write]  target_prefix: [/w/]
//	3  deny                         target_prefix: [/w/keys/]
//
// Clause 3 is shadowed if some action meets 2 and 3, and not 1. The answer takes four steps.
//
//  1. Read each clause into the model (clause.go). Its region (region.go) is what it matches once spellings are folded.
//  2. Ask the index (index.go) which clauses can overlap, so that the others are never looked at.
//  3. Try the corners (corners.go) of what the clauses share. Here that is read or write, under /w/keys/: two corners.
//     No condition says "not", so a clause that takes a corner takes every action that the corner stands for, and
//     if every corner is taken, that is a proof. Clause 1 takes the write, and nothing takes the read.
//  4. Write the corner that is left as an action (witness.go): read /w/keys/.
//
// Diff asks the same of a clause from each mandate. Suppose that the old mandate has clauses 1 and 2, and the new one
// only 2. An action is looser if it meets the new permit and the old denial, and nothing above either. The one corner
// is a write under /w/, nothing takes it, and the two engines confirm it: deny, then permit.
//
// Globs, commands and when have no finite list of corners. There the prover draws examples (glob.go, when.go and the
// two files of trials) and puts them to the engine, so a poor example can cost a proof but never makes a false report.
// No sample stands for the action itself, so a when that reads it proves something only against the same text.
//
// # Where the two differ
//
// Problems (dead*.go) compares folded forms, and what it finds makes a mandate invalid. Its trials are therefore part
// of the mandate format: one more could refuse a stored mandate, so a new finding has to be a warning. Diff (diff*.go)
// must miss no loosening in any spelling. It also tracks whether each clause is met literally, and may try anything.
//
// A target also has aliases, such as its path from the checkout or a URL without its query (route*.go). Diff follows
// them all. Problems first leaves them out, and then borrows Diff's search to warn of what they reveal (dead_alias.go).
// It does the same with the code that a command hides, as pwsh does (dead_hidden.go), and with the ways round a
// budget (dead_budget.go).
package prove

import "context"

// Work is counted in steps, each about one operation on 64 clauses of a set, so that no answer depends on the machine.
const (
	budget     = 2_200_000_000
	itemCost   = 60  // handling one clause, word or prefix by itself
	engineCost = 100 // one step of a decision's own budget
	// pollEvery is how many steps may pass between two looks at the context.
	pollEvery = 1 << 20
)

func parseCost(line string) int { return 100 * (itemCost + 2*len(line)) }

// prover holds the budget and the memory of one run.
type prover struct {
	ctx             context.Context
	left, untilPoll int
	// These sets are reused: what a lookup has gathered, and the clauses left before and after each word of a corner.
	gathered, start set
	levels          [wordCount]set
}

// spend charges the budget, and reports whether any is left. A context that has ended empties it.
func (p *prover) spend(steps int) bool {
	p.left -= steps
	if p.untilPoll -= steps; p.untilPoll < 0 {
		if p.untilPoll = pollEvery; p.ctx.Err() != nil {
			p.left = -1
		}
	}
	return p.left >= 0
}

// spent reports whether the run must stop. A search that it cuts short proves nothing.
func (p *prover) spent() bool { return p.left < 0 }
