package enforce

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/wire/attempt"
)

// ErrTurnedAway is for a function under Approved to wrap in a NotRunError when the tool refused the asker's
// credential. A verified user may then send the call again under the same grants, while those last.
var ErrTurnedAway = errors.New("the tool refused the credential, and did not run")

// execution is one attempt at a call's approved steps.
type execution struct {
	// key is the same for every sending of one call by one asker.
	key     string
	answer  Answer
	steps   []step
	attempt string

	// These are set once it has been turned away.
	charges []string
	lapse   *time.Timer
	ends    time.Time
}

// unused holds the executions that were turned away. Whoever takes one out has it alone.
type unused struct {
	mu    sync.Mutex
	byKey map[string]*execution
}

func (u *unused) take(key string, only *execution) *execution {
	u.mu.Lock()
	defer u.mu.Unlock()
	e := u.byKey[key]
	if e == nil || only != nil && e != only {
		return nil
	}
	delete(u.byKey, key)
	e.lapse.Stop()
	return e
}

// keep reports whether there was room for e, on which it calls lapsed when the grants end.
func (u *unused) keep(e *execution, lapsed func()) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byKey[e.key] != nil {
		return false
	}
	if u.byKey == nil {
		u.byKey = map[string]*execution{}
	}
	if e.ends.IsZero() {
		e.ends = time.Now().Add(receipt.GrantLife)
	}
	u.byKey[e.key], e.lapse = e, time.AfterFunc(time.Until(e.ends), lapsed)
	return true
}

func newExecution(answer Answer, steps []step) *execution {
	key := steps[0].plan.Effects.State + steps[0].preview.UserJSON
	return &execution{key: key, answer: answer, steps: steps, attempt: rand.Text()}
}

// resume runs do under the grants of an earlier sending of fresh's call that was turned away, if the server
// gives them again. It reports whether it called do.
func (g *Gate) resume(ctx context.Context, fresh *execution, do func(context.Context) error) (called bool, err error) {
	e := g.unused.take(fresh.key, nil)
	if e == nil {
		return false, nil
	}
	if !covered(fresh.answer, e.answer) {
		return false, g.giveUp(ctx, e)
	}
	_, err = g.execute(ctx, e, func(ctx context.Context) error {
		called = true
		return do(ctx)
	})
	if called {
		return true, err
	}
	return false, g.giveUp(ctx, e)
}

// execute confirms the steps and calls do. The grants' charges stand if it ran, or may yet run.
func (g *Gate) execute(ctx context.Context, e *execution, do func(context.Context) error) (ran bool, _ error) {
	var turnedAway error
	// The previews bind the user, whose token may have expired during the wait.
	ctx = attempt.With(client.WithUserToken(ctx, ""), e.attempt)
	charges, err, unreported := g.confirm(ctx, e.steps, func(ctx context.Context) error {
		err := do(ctx)
		_, notRun := errors.AsType[NotRunError](err)
		if ran = !notRun; notRun && errors.Is(err, ErrTurnedAway) && e.steps[0].preview.UserJSON != "" {
			turnedAway = err
			return client.ErrOutcomeUnknown // A report would end the attempt.
		}
		return err
	})
	switch {
	case turnedAway != nil:
		if e.charges == nil {
			e.charges = charges
		}
		lapsed := func() {
			if g.unused.take(e.key, e) != nil {
				_ = g.giveUp(ctx, e) // Nobody is left to tell, and the history then shows the outcome as unknown.
			}
		}
		if g.unused.keep(e, lapsed) {
			return false, turnedAway
		}
		return false, errors.Join(turnedAway, g.giveUp(ctx, e))
	case !ran:
		err = errors.Join(err, g.release(ctx, charges))
	}
	return ran, errors.Join(err, unreported)
}

// giveUp reports that an execution which was turned away never ran, and gives its charges back.
func (g *Gate) giveUp(ctx context.Context, e *execution) (failure error) {
	ctx, cancel := context.WithTimeout(client.WithUserToken(context.WithoutCancel(ctx), ""), releaseTime)
	defer cancel()
	for _, s := range e.steps {
		if err := g.client.Report(ctx, s.handle, false, ErrTurnedAway.Error()); err != nil && !refused(err) {
			failure = fmt.Errorf("%w: %w", client.ErrUnreported, err)
		}
	}
	return errors.Join(failure, g.release(ctx, e.charges))
}

// GiveUp ends every grant that is kept for another try. It is for a program that is about to stop.
func (g *Gate) GiveUp(ctx context.Context) (failure error) {
	g.unused.mu.Lock()
	keys := slices.Collect(maps.Keys(g.unused.byKey))
	g.unused.mu.Unlock()
	for _, key := range keys {
		if e := g.unused.take(key, nil); e != nil {
			failure = errors.Join(failure, g.giveUp(ctx, e))
		}
	}
	return failure
}
