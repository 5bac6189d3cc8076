package proxy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/writ/writ/internal/enforce/proxy/message"
)

// maxFlights is how many requests may be open at once. Cancelled ones do not count.
const maxFlights = 1024

var (
	errCancelled = errors.New("not run, since the client cancelled it")
	errInFlight  = errors.New("a request with this id has not been answered yet")
	errBusy      = fmt.Errorf("more than %d requests are open", maxFlights)
)

// flight is a request that has not been answered.
type flight struct {
	key     string
	cancel  context.CancelCauseFunc
	outcome chan message.Outcome
	// Under the lock of flights.
	sent, cancelled bool
}

// flights holds the open requests. Several share a key only if their clients cannot be told apart.
type flights struct {
	mu    sync.Mutex
	byKey map[string][]*flight
	live  int
}

// open adds a request. The context ends when it is cancelled or closed.
func (fs *flights) open(ctx context.Context, key string, unique bool) (context.Context, *flight, error) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	switch {
	case unique && fs.byKey[key] != nil:
		return nil, nil, errInFlight
	case fs.live >= maxFlights:
		return nil, nil, errBusy
	case fs.byKey == nil:
		fs.byKey = map[string][]*flight{}
	}
	f := &flight{key: key, outcome: make(chan message.Outcome, 1)}
	ctx, f.cancel = context.WithCancelCause(ctx)
	fs.byKey[key] = append(fs.byKey[key], f)
	fs.live++
	return ctx, f, nil
}

// send marks a request as sent, unless its context has ended.
func (fs *flights) send(ctx context.Context, f *flight) error {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	err := context.Cause(ctx)
	f.sent = err == nil
	return err
}

// cancel leaves the key taken: a late reply must not pass for that of another request.
func (fs *flights) cancel(key string) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, f := range fs.byKey[key] {
		if !f.cancelled {
			f.cancelled = true
			fs.live--
			f.cancel(errCancelled)
		}
	}
}

// answer closes the sent request that a reply is for.
func (fs *flights) answer(key string, outcome func() message.Outcome) {
	fs.mu.Lock()
	var f *flight
	if list := fs.byKey[key]; list != nil && list[0].sent {
		f = list[0]
		fs.remove(f)
	}
	fs.mu.Unlock()
	if f != nil {
		f.outcome <- outcome()
		f.cancel(nil)
	}
}

func (fs *flights) close(f *flight) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.remove(f)
	f.cancel(nil)
}

func (fs *flights) remove(f *flight) {
	i := slices.Index(fs.byKey[f.key], f)
	if i < 0 {
		return
	}
	if fs.byKey[f.key] = slices.Delete(fs.byKey[f.key], i, i+1); len(fs.byKey[f.key]) == 0 {
		delete(fs.byKey, f.key)
	}
	if !f.cancelled {
		fs.live--
	}
}
