package refusals

import (
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"github.com/writ/writ/internal/activity"
	"github.com/writ/writ/internal/store"
)

// maxQueued is the most rows that wait for the store, of all callers together.
const maxQueued = 2000

// queue holds refusals until they are written. Its lock is never held over work that grows with a request.
type queue struct {
	seed maphash.Seed

	mu sync.Mutex
	// rows is by a hash of the facts as they came, so that a repeat is counted without being cleaned or kept.
	rows map[uint64]*activity.Refusal
	// lines has each caller's hashes, the oldest first, and turns has those callers, the next to be served first.
	lines   map[string][]uint64
	turns   []string
	dropped map[store.Drop]int64
	// droppedEver is for the metric.
	droppedEver int64
}

func newQueue() *queue {
	return &queue{
		seed: maphash.MakeSeed(), rows: map[uint64]*activity.Refusal{}, lines: map[string][]uint64{},
		dropped: map[store.Drop]int64{},
	}
}

func (q *queue) add(f *activity.Facts, at time.Time) {
	type alike struct {
		activity.Facts
		window int64
	}
	hash := maphash.Comparable(q.seed, alike{*f, at.Unix() / int64(activity.Window/time.Second)})
	r := activity.Refusal{Facts: *f, First: at, Last: at, Count: 1}
	q.mu.Lock()
	done := q.counted(hash, &r)
	q.mu.Unlock()
	if done {
		return
	}
	kept := r
	kept.Facts = f.Clean()
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.counted(hash, &r) {
		return
	}
	if len(q.rows) >= maxQueued {
		q.dropFromLongest()
	}
	if len(q.lines[f.Caller]) == 0 {
		q.turns = append(q.turns, f.Caller)
	}
	q.rows[hash], q.lines[f.Caller] = &kept, append(q.lines[f.Caller], hash)
}

// counted deals with a refusal that gets no row: one that repeats another, or whose caller has its share of a full queue.
func (q *queue) counted(hash uint64, r *activity.Refusal) bool {
	if alike := q.rows[hash]; alike != nil {
		alike.Merge(r)
		return true
	}
	mine, callers := len(q.lines[r.Caller]), len(q.lines)
	if mine == 0 {
		callers++
	}
	if len(q.rows) < maxQueued || mine < maxQueued/callers {
		return false
	}
	q.drop(r)
	return true
}

// dropFromLongest never empties a line: the queue is full and some caller lacks its share, so the longest has more.
func (q *queue) dropFromLongest() {
	longest := slices.MaxFunc(q.turns, func(a, b string) int { return len(q.lines[a]) - len(q.lines[b]) })
	line := q.lines[longest]
	hash := line[len(line)-1]
	q.drop(q.rows[hash])
	delete(q.rows, hash)
	q.lines[longest] = line[:len(line)-1]
}

func (q *queue) drop(r *activity.Refusal) {
	q.dropped[store.DropOf(&r.Facts, r.First)] += r.Count
	q.droppedEver += r.Count
}

// take removes up to n rows, for which callers take turns, and the counts of what was dropped.
func (q *queue) take(n int) (rows []*activity.Refusal, dropped map[store.Drop]int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(rows) < n && len(q.turns) > 0 {
		caller := q.turns[0]
		line := q.lines[caller]
		rows, q.turns = append(rows, q.rows[line[0]]), q.turns[1:]
		if delete(q.rows, line[0]); len(line) == 1 {
			delete(q.lines, caller)
		} else {
			q.lines[caller], q.turns = line[1:], append(q.turns, caller)
		}
	}
	dropped, q.dropped = q.dropped, map[store.Drop]int64{}
	return rows, dropped
}

func (q *queue) sizes() (rows int, droppedEver int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.rows), q.droppedEver
}
