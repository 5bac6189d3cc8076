package approval

import (
	"slices"
	"time"
)

// Wait is how long a request waited for its first answer, in seconds and rounded up to one of a few steps, so that
// waits can be counted. Its values are a stored format.
type Wait int64

// The values that are no time.
const (
	// Unanswered is a request that still waits, or that expired.
	Unanswered Wait = 0
	// TakenBack is one that its caller withdrew before any answer.
	TakenBack Wait = -1
	// AnsweredByLink is one that its first answer opened, from a preview's link. Nothing was stored while it waited.
	AnsweredByLink Wait = -2
)

const minute, hour, day = 60, 60 * 60, 24 * 60 * 60

// steps are times as people say them. Past the last, a wait is in whole days.
var steps = []Wait{
	1, 2, 3, 5, 10, 15, 20, 30, 45,
	minute, 90, 2 * minute, 3 * minute, 4 * minute, 5 * minute, 7 * minute, 10 * minute, 15 * minute, 20 * minute,
	30 * minute, 45 * minute,
	hour, 90 * minute, 2 * hour, 3 * hour, 4 * hour, 6 * hour, 8 * hour, 12 * hour, 18 * hour,
}

// Waited says how long the request waited for a person. Later answers, as in a quorum, do not change it.
func (r *Request) Waited() Wait {
	switch {
	case len(r.Answers) == 0 && r.Stage == Withdrawn:
		return TakenBack
	case len(r.Answers) == 0:
		return Unanswered
	case r.Answers[0].At.Equal(r.Created):
		return AnsweredByLink
	}
	// Between two replicas' clocks it may be negative, and then takes the first step.
	seconds := Wait((r.Answers[0].At.Sub(r.Created) + time.Second - 1) / time.Second)
	if i, _ := slices.BinarySearch(steps, seconds); i < len(steps) {
		return steps[i]
	}
	return (seconds + day - 1) / day * day
}

// Duration is for a wait that is a time.
func (w Wait) Duration() time.Duration { return time.Duration(w) * time.Second }
