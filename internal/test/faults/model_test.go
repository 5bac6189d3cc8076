//go:build unix

package faults

import (
	"fmt"
	"math"
	"testing"

	"github.com/anishathalye/porcupine"
)

// step is a call that reads or changes a flow's request.
type step struct {
	verb    string
	attempt string
}

// The verbs. The last two are reads, made after the faults.
const (
	request   = "request"
	approve   = "approve"
	reject    = "reject"
	confirm   = "confirm"
	report    = "report"
	readStore = "read store"
	readLog   = "read log"
)

// The outcomes that are not a state's name.
const (
	ok          = "ok"
	unknown     = "unknown"
	alreadyUsed = "ALREADY_USED"
	rejected    = "REJECTED"
	pending     = "APPROVAL_PENDING"
	notHolder   = "FailedPrecondition"
)

// state is all that one flow's calls may depend on.
type state struct {
	opened, approved, rejected, reported bool
	holder                               string // the attempt that was granted
}

// apply is the specification: the answer that a step gets, and the state after it.
func (s state) apply(in step) (string, state) {
	switch {
	case in.verb == readStore:
		return s.name(), s
	case in.verb == readLog:
		return s.events(), s
	case in.verb == report && in.attempt != s.holder:
		return notHolder, s
	case in.verb == report:
		s.reported = true
	case in.verb == confirm && in.attempt == s.holder && !s.reported:
	case s.holder != "":
		return alreadyUsed, s
	case in.verb == request:
		s.opened = true
		return s.name(), s
	case in.verb == reject:
		s.opened, s.rejected = true, true
	case s.rejected:
		return rejected, s
	case in.verb == approve:
		s.opened, s.approved = true, true
	case !s.approved:
		return pending, s
	default:
		s.holder = in.attempt
	}
	return ok, s
}

func (s state) name() string {
	switch {
	case s.reported:
		return "STATE_SUCCEEDED"
	case s.holder != "":
		return "STATE_GRANTED"
	case s.rejected:
		return "STATE_REJECTED"
	case s.approved:
		return "STATE_APPROVED"
	case s.opened:
		return "STATE_PENDING"
	}
	return "NotFound"
}

// events is what the audit log holds of a flow in this state, apart from refusals.
func (s state) events() string {
	var events []string
	for i, happened := range []bool{s.opened, s.approved, s.rejected, s.holder != "", s.reported} {
		if happened {
			events = append(events, []string{"requested", "approved", "rejected", "granted", "succeeded"}[i])
		}
	}
	return fmt.Sprint(events)
}

var model = porcupine.Model{
	Init: func() any { return state{} },
	Step: func(before, in, out any) (bool, any) {
		want, after := before.(state).apply(in.(step))
		return out == unknown || out == want, after
	},
}

// history is one flow's steps. Flows share no state, so each is checked alone.
type history []porcupine.Operation

// add records a step. One with an unknown outcome never returns: it may take effect at any later
// time, and taking effect after the last read is the same as never. No step takes effect twice, so
// one such record stands for all its retries.
func (h *history) add(in step, outcome string, called, returned int64) {
	if outcome == unknown {
		returned = math.MaxInt64
		for i, op := range *h {
			if op.Input == in && op.Output == unknown {
				(*h)[i].Call = min(op.Call, called)
				return
			}
		}
	}
	*h = append(*h, porcupine.Operation{Input: in, Output: outcome, Call: called, Return: returned})
}

func (h history) possible() bool { return porcupine.CheckOperations(model, h) }

func (h history) String() (text string) {
	for _, op := range h {
		in := op.Input.(step)
		text += fmt.Sprintf("%d to %d: %s %s: %s\n", op.Call, op.Return, in.verb, in.attempt, op.Output)
	}
	return text
}

func TestModelRefusesBrokenPromises(t *testing.T) {
	type call struct{ verb, attempt, outcome string }
	approved, granted := call{approve, "", ok}, call{confirm, "a", ok}
	for name, c := range map[string]struct {
		possible bool
		calls    []call
	}{
		"a retry":                        {true, []call{approved, granted, granted, {confirm, "b", alreadyUsed}}},
		"a lost reply":                   {true, []call{approved, {confirm, "a", unknown}, {confirm, "b", alreadyUsed}}},
		"a lost call":                    {true, []call{approved, {confirm, "b", unknown}, granted}},
		"a late commit":                  {true, []call{{approve, "", unknown}, {confirm, "a", pending}, granted}},
		"a second grant":                 {false, []call{approved, granted, {confirm, "b", ok}}},
		"a grant after its report":       {false, []call{approved, granted, {report, "a", ok}, granted}},
		"a grant with no approval":       {false, []call{{request, "", unknown}, granted}},
		"a grant after a rejection":      {false, []call{approved, {reject, "", ok}, granted}},
		"an approval lost":               {false, []call{approved, {confirm, "a", pending}}},
		"a grant lost":                   {false, []call{approved, granted, {readStore, "", "STATE_APPROVED"}}},
		"a grant that is not in the log": {false, []call{approved, granted, {readLog, "", "[requested approved]"}}},
		"an unheard second grant":        {false, []call{approved, granted, {confirm, "b", unknown}, {readLog, "", "[requested approved granted granted]"}}},
	} {
		var h history
		for i, c := range c.calls {
			h.add(step{verb: c.verb, attempt: c.attempt}, c.outcome, int64(2*i), int64(2*i+1))
		}
		if h.possible() != c.possible {
			t.Errorf("%s: possible is %t", name, !c.possible)
		}
	}
}
