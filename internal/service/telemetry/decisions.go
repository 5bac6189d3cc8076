package telemetry

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxQueuedDecisions = 1 << 15
	flushEvery         = 100 * time.Millisecond
	// closeWithin is how long a stuck file or collector may delay a stop.
	closeWithin = 2 * time.Second
)

// Decision is one line of the decision log.
type Decision struct {
	Time          time.Time `json:"time"`
	Caller        string    `json:"caller,omitempty"`
	Outcome       string    `json:"outcome"`
	Code          string    `json:"code,omitempty"`
	MandateID     string    `json:"mandate_id,omitempty"`
	Clause        string    `json:"clause,omitempty"`
	MandateDigest string    `json:"mandate_digest,omitempty"`
	ActionDigest  string    `json:"action_digest,omitempty"`
}

// DecisionLog appends JSON lines to a file. What the file cannot take in time is dropped and counted.
type DecisionLog struct {
	file       *os.File
	log        *slog.Logger
	stop, done chan struct{}
	dropped    atomic.Uint64

	mu     sync.Mutex
	queued []Decision
}

// OpenDecisionLog starts writing to the file, until Close.
func OpenDecisionLog(path string, log *slog.Logger) (*DecisionLog, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("opening the decision log: %w", err)
	}
	l := &DecisionLog{file: file, log: log, stop: make(chan struct{}), done: make(chan struct{}), queued: make([]Decision, 0, maxQueuedDecisions)}
	go l.run()
	return l, nil
}

// Add never waits for the file.
func (l *DecisionLog) Add(d Decision) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.queued) == maxQueuedDecisions {
		l.dropped.Add(1)
		return
	}
	l.queued = append(l.queued, d)
}

// Dropped is how many decisions may be missing from the file.
func (l *DecisionLog) Dropped() uint64 { return l.dropped.Load() }

// Close writes what is queued, unless the file is stuck.
func (l *DecisionLog) Close() error {
	close(l.stop)
	select {
	case <-l.done:
		return l.file.Close()
	case <-time.After(closeWithin):
		return errors.Join(errors.New("the decision log is stuck, and its last lines are lost"), l.file.Close())
	}
}

func (l *DecisionLog) run() {
	defer close(l.done)
	batch, out := make([]Decision, 0, maxQueuedDecisions), bufio.NewWriterSize(l.file, 64<<10)
	var reported uint64
	var reportedAt time.Time
	var cause error
	for last := false; !last; {
		select {
		case <-l.stop:
			last = true
		case <-time.After(flushEvery):
		}
		l.mu.Lock()
		batch, l.queued = l.queued, batch[:0]
		l.mu.Unlock()
		if err := write(out, batch); err != nil {
			l.dropped.Add(uint64(len(batch)))
			cause = err
			out.Reset(l.file)
			_ = out.WriteByte('\n') // ends a line that was cut short; the buffer is empty, so it cannot fail
		}
		if n := l.Dropped(); n > reported && (last || time.Since(reportedAt) > 10*time.Second) {
			l.log.Error("the decision log dropped lines", "lines", n-reported, "error", cmp.Or(cause, errors.New("the file is too slow")))
			reported, reportedAt, cause = n, time.Now(), nil
		}
	}
}

func write(out *bufio.Writer, batch []Decision) error {
	lines := json.NewEncoder(out)
	for i := range batch {
		if err := lines.Encode(&batch[i]); err != nil {
			return err
		}
	}
	return out.Flush()
}
