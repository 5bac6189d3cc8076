package store

import (
	"context"
	"slices"
	"sync"
)

const (
	// maxBatch is how many waiting writes share a commit, and so one sync of the disk.
	maxBatch = 64
	// shareBytes ends a party's share of one batch, so that large writes keep nobody waiting for long.
	shareBytes = 256 << 10
)

type job struct {
	Write
	ctx  context.Context
	fn   func(*Tx) error
	err  error
	done chan struct{}
}

// line is one party's waiting writes, oldest first.
type line struct {
	party string
	jobs  []*job
}

// queue serves parties in turn. If a caller has 500 writes waiting and an approver then rejects, the
// rejection is second in the next batch.
type queue struct {
	mu      sync.Mutex
	lines   []*line // none is empty
	running bool
	idle    sync.WaitGroup
}

// add starts drain unless that is running.
func (q *queue) add(j *job, drain func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := q.find(j.Party); i >= 0 {
		q.lines[i].jobs = append(q.lines[i].jobs, j)
	} else {
		q.lines = append(q.lines, &line{j.Party, []*job{j}})
	}
	if !q.running {
		q.running = true
		q.idle.Go(drain)
	}
}

func (q *queue) find(party string) int {
	return slices.IndexFunc(q.lines, func(l *line) bool { return l.party == party })
}

func (q *queue) remove(j *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := q.find(j.Party); i >= 0 {
		l := q.lines[i]
		if l.jobs = slices.DeleteFunc(l.jobs, func(other *job) bool { return other == j }); len(l.jobs) == 0 {
			q.lines = slices.Delete(q.lines, i, i+1)
		}
	}
}

// take returns the next batch. If there is none, drain must end.
func (q *queue) take() []*job {
	q.mu.Lock()
	defer q.mu.Unlock()
	var jobs []*job
	var served []*line // those that have had their share
	for bytes := map[*line]int{}; len(q.lines) > 0 && len(jobs) < maxBatch; {
		l := q.lines[0]
		j := l.jobs[0]
		q.lines, l.jobs, jobs = q.lines[1:], l.jobs[1:], append(jobs, j)
		switch bytes[l] += j.Bytes; {
		case len(l.jobs) == 0:
		case bytes[l] >= shareBytes:
			served = append(served, l)
		default:
			q.lines = append(q.lines, l)
		}
	}
	q.lines, q.running = append(q.lines, served...), len(jobs) > 0
	return jobs
}

// Waiting returns how many writes have yet to join a batch.
func (s *Store) Waiting() (n int) {
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	for _, l := range s.queue.lines {
		n += len(l.jobs)
	}
	return n
}
