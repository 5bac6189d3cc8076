package activity

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

// Tally ranks the refusals that are added to it, in any order. The zero Tally is ready, and has no periods.
type Tally struct {
	all       group
	byClause  map[[3]string]*group
	bySubject map[string]*group

	start   time.Time
	step    time.Duration
	periods []*writv1.ActivityPeriod
}

type group struct {
	count, shadow int64
	example       *Refusal
}

// OverTime has the tally count in n periods too. It must come before Add.
func (t *Tally) OverTime(start time.Time, step time.Duration, n int) {
	t.start, t.step = start, step
	for at := start; len(t.periods) < n; at = at.Add(step) {
		t.periods = append(t.periods, &writv1.ActivityPeriod{Start: timestamppb.New(at)})
	}
}

// Add counts a refusal.
func (t *Tally) Add(r Refusal) {
	if t.byClause == nil {
		t.byClause, t.bySubject = map[[3]string]*group{}, map[string]*group{}
	}
	t.all.add(&r)
	groupOf(t.byClause, [3]string{r.MandateID, r.Clause, r.Code}).add(&r)
	if r.Subject != "" {
		groupOf(t.bySubject, r.Subject).add(&r)
	}
	if len(t.periods) > 0 {
		t.periods[min(max(int(r.First.Sub(t.start)/t.step), 0), len(t.periods)-1)].Refusals += r.Count
	}
}

func groupOf[K comparable](groups map[K]*group, key K) *group {
	g := groups[key]
	if g == nil {
		g = &group{}
		groups[key] = g
	}
	return g
}

func (g *group) add(r *Refusal) {
	if g.count += r.Count; r.Shadow {
		g.shadow += r.Count
	}
	if g.example == nil || cmp.Or(cmp.Compare(g.example.Count, r.Count), latestFirst(r, g.example)) < 0 {
		g.example = r
	}
}

// latestFirst breaks ties by text, so that the same refusals always give the same summary.
func latestFirst(a, b *Refusal) int {
	return cmp.Or(b.Last.Compare(a.Last), cmp.Compare(a.MandateID, b.MandateID), cmp.Compare(a.Clause, b.Clause),
		cmp.Compare(a.Code, b.Code), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Target, b.Target))
}

// Summary returns the counts, and at most limit groups of each ranking.
func (t *Tally) Summary(limit int) *writv1.GetActivityResponse {
	return &writv1.GetActivityResponse{
		Refusals: t.all.count, Shadow: t.all.shadow, Periods: t.periods,
		ByClause: commonest(t.byClause, limit), BySubject: commonest(t.bySubject, limit),
	}
}

func commonest[K comparable](groups map[K]*group, limit int) (top []*writv1.RefusalGroup) {
	ranked := slices.SortedFunc(maps.Values(groups), func(a, b *group) int {
		if a.count != b.count {
			return cmp.Compare(b.count, a.count)
		}
		return latestFirst(a.example, b.example)
	})
	for _, g := range ranked[:min(limit, len(ranked))] {
		top = append(top, &writv1.RefusalGroup{Count: g.count, Shadow: g.shadow, Example: g.example.Proto()})
	}
	return top
}
