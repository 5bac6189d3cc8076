package diff

import (
	"regexp"
	"slices"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/condition"
)

// The most conditions that are sampled together, and the most samples that are replayed.
const maxWhens, maxSamples = 8, 16

var threshold = regexp.MustCompile(`^(parameters(?:\.\w+)+) *[<>]=? *-?\d{1,15}$`)

// failAlike reports whether two conditions, which may be nil, are sure to fail for the same parameters.
// Moving a threshold does not change where it fails.
func failAlike(a, b *condition.Condition) bool {
	if a == nil || b == nil {
		return false
	}
	if a.Source() == b.Source() {
		return true
	}
	x, y := threshold.FindStringSubmatch(a.Source()), threshold.FindStringSubmatch(b.Source())
	return x != nil && y != nil && x[1] == y[1]
}

// parameters takes the blockers whose other conditions a cell entails. It returns parameters that
// meet the needs and escape those blockers, or else reports whether it has proved that there are none.
func (s *search) parameters(needs []need, blockers []blocker) (escaping []canonjson.Value, blocked bool) {
	var whens []*condition.Condition
	for _, n := range needs {
		if n.Match.When != nil {
			whens = append(whens, n.Match.When)
		}
	}
	for _, b := range blockers {
		when := b.Match.When
		if when == nil || slices.ContainsFunc(needs, func(n need) bool {
			return n.Match.When != nil && (n.Match.When.Source() == when.Source() || n.fails && failAlike(n.Match.When, when))
		}) {
			return nil, true
		}
		if len(whens) < maxWhens {
			whens = append(whens, when)
		}
	}
	// A blocker that is false for some parameters is false for the sample that stands for them, and a need
	// that holds, holds. Only a failure may have no sample.
	samples, blocked := condition.Samples(whens...)
	var meter condition.Meter
	for _, sample := range samples {
		meter.Reset(sample)
		possible, exact := true, true
		for _, n := range needs {
			if n.Match.When != nil {
				holds, err := meter.Holds(n.Match.When)
				possible, exact = possible && (holds || n.fails), exact && (err != nil) == n.fails
			}
		}
		possible = possible && !slices.ContainsFunc(blockers, func(b blocker) bool {
			holds, err := meter.Holds(b.Match.When)
			return holds || err != nil
		})
		if !s.spend(100 + 10*len(blockers) + 20*meter.Spent()) {
			return nil, false
		}
		if blocked = blocked && !possible; possible && exact && len(escaping) < maxSamples {
			escaping = append(escaping, sample)
		}
	}
	return escaping, blocked
}
