package prove

import (
	"regexp"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/condition"
)

// maxWhens is the most conditions that are sampled together.
const maxWhens = 8

// samples returns values to try on some conditions, which may be nil. When complete is set, any others
// behave as one of these does: for n <= 10, that takes a number on each side of 10.
func (p *prover) samples(whens ...*condition.Condition) (samples []condition.Sample, complete bool) {
	samples, complete = condition.Samples(whens...)
	for _, when := range whens {
		if when != nil {
			p.spend(len(when.Source()) * (2*itemCost + 16*len(samples)))
		}
	}
	return samples, complete
}

// evaluate runs a condition. A nil one holds. One that reads the action gets an empty one.
func (p *prover) evaluate(when *condition.Condition, sample condition.Sample) (holds, fails bool) {
	if when == nil || p.spent() {
		return when == nil, false
	}
	var meter condition.Meter
	var a action.Action
	sample.Apply(&a)
	meter.Reset(&a)
	holds, err := meter.Holds(when)
	p.spend(engineCost * meter.Spent())
	return holds, err != nil
}

func (p *prover) holds(when *condition.Condition, sample condition.Sample) bool {
	holds, _ := p.evaluate(when, sample)
	return holds
}

// compareWhens says whether the first implies the second, the reverse, and whether they provably never both hold.
func (p *prover) compareWhens(first, second *condition.Condition) (forward, backward truth, apart bool) {
	if first == second {
		return yes, yes, false
	}
	samples, complete := p.samples(first, second)
	unrefuted := max(maybe, truthOf(complete))
	forward, backward, apart = max(unrefuted, truthOf(second == nil)), max(unrefuted, truthOf(first == nil)), complete
	for _, sample := range samples {
		inFirst, inSecond := p.holds(first, sample), p.holds(second, sample)
		forward, backward = min(forward, truthOf(!inFirst || inSecond)), min(backward, truthOf(!inSecond || inFirst))
		apart = apart && (!inFirst || !inSecond)
	}
	// The clause's other conditions bear on what the action can be, so a sample does not show that the first is wider.
	if first.ReadsAction() || second.ReadsAction() {
		forward = max(forward, maybe)
	}
	return forward, backward, apart
}

var threshold = regexp.MustCompile(`^(parameters(?:\.\w+)+) *[<>]=? *-?\d{1,15}$`)

// failAlike reports whether two conditions, which may be nil, are sure to fail for the same parameters.
// Moving a threshold does not change where it fails.
func failAlike(first, second *condition.Condition) bool {
	if first == nil || second == nil {
		return false
	}
	if first.Source() == second.Source() {
		return true
	}
	x, y := threshold.FindStringSubmatch(first.Source()), threshold.FindStringSubmatch(second.Source())
	return x != nil && y != nil && x[1] == y[1]
}
