package catalog

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/writ/writ/internal/policy"
)

const inlineText = `{"schema_version":"writ-1","mandate_id":"m","purpose":"A test.","default":"deny",` +
	`"clauses":[{"id":"c","effect":"permit","match":{"kind":["file"]}}]}`

// The slow compiles end only when their callers leave, so a quick one that waited for them would hang.
func TestSlowCompilesHoldUpNoQuickOne(t *testing.T) {
	c := NewInline()
	ctx, leave := context.WithCancel(t.Context())
	var started, ended sync.WaitGroup
	for range 3 * slowPlaces {
		started.Add(1)
		start := sync.OnceFunc(started.Done)
		ended.Go(func() {
			_, err := c.inTurn(ctx, func(ctx context.Context) (*policy.Policy, error) {
				start()
				<-ctx.Done()
				return nil, ctx.Err()
			})
			if !errors.Is(err, context.Canceled) {
				t.Errorf("a slow one: %v", err)
			}
		})
	}
	started.Wait()
	if _, err := c.inTurn(t.Context(), func(context.Context) (*policy.Policy, error) { return nil, nil }); err != nil {
		t.Error(err)
	}
	leave()
	ended.Wait()
	if !c.slow.TryAcquire(slowPlaces) {
		t.Error("a place was not given back")
	}
}

func TestAStoppedCompileIsNoAnswerAndIsNotKept(t *testing.T) {
	c := NewInline()
	ctx, leave := context.WithCancel(t.Context())
	p, err := c.TextIf(ctx, inlineText, func(int) error { leave(); return nil })
	if p != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", p, err)
	}
	if p, err := c.Text(t.Context(), inlineText); err != nil || !p.Valid() {
		t.Errorf("afterwards: %v, %v", p, err)
	}
}
