package enforce

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/writ/writ/client"
)

// ErrNotWithdrawn is wrapped by an error when an abandoned call's request may still be in the inbox.
var ErrNotWithdrawn = errors.New("its request could not be withdrawn")

// waiters counts the sendings of each call, as they all find the same requests.
type waiters struct {
	mu     sync.Mutex
	byCall map[string]*waiting
}

type waiting struct {
	// sendings is under the lock of waiters.
	sendings int
	// leaving is held during a withdrawal, so that a sending that comes then opens a request of its own.
	leaving sync.Mutex
}

// join counts a sending until it calls leave, which runs last if no other is left.
func (ws *waiters) join(call string) (leave func(last func())) {
	ws.mu.Lock()
	if ws.byCall == nil {
		ws.byCall = map[string]*waiting{}
	}
	w := ws.byCall[call]
	if w == nil {
		w = &waiting{}
		ws.byCall[call] = w
	}
	w.sendings++
	ws.mu.Unlock()
	w.leaving.Lock()
	defer w.leaving.Unlock()

	return func(last func()) {
		w.leaving.Lock()
		defer w.leaving.Unlock()
		ws.mu.Lock()
		alone := w.sendings == 1
		ws.mu.Unlock()
		if alone {
			last()
		}
		ws.mu.Lock()
		defer ws.mu.Unlock()
		if w.sendings--; w.sendings == 0 {
			delete(ws.byCall, call)
		}
	}
}

// withdraw outlives ctx, whose end is the cause for it. A request that has been granted stays so.
func (g *Gate) withdraw(ctx context.Context, steps []step) (failure error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTime)
	defer cancel()
	for _, s := range steps {
		if s.requestID == "" {
			continue
		}
		if _, err := g.client.Withdraw(ctx, s.requestID); err != nil && !refused(err) {
			failure = fmt.Errorf("%w: %w", ErrNotWithdrawn, err)
		}
	}
	return failure
}

func refused(err error) bool {
	_, is := errors.AsType[*client.Refusal](err)
	return is
}

// lingering returns a context that ends a little after ctx.
func lingering(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(releaseTime, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}
