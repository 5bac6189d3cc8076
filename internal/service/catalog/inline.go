package catalog

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/semaphore"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/mandate"
)

// The cache's bounds. A compiled mandate takes at most some tens of times the size of its text.
const (
	maxInlineCount = 1024
	maxInlineBytes = 2 * mandate.MaxBytes
	// weightBytes makes a short text that compiles to much, as with aliases, count as a long one.
	weightBytes = 32
)

// A compile is slow once it has run for quickTurn, and slowPlaces of those run at once.
const (
	quickTurn  = 20 * time.Millisecond
	slowPlaces = 4
)

// Inline compiles inline mandates, and remembers the latest in memory. It is safe for concurrent use.
type Inline struct {
	// These places bound the memory and the processors that compiling can take from Check.
	quick, slow *semaphore.Weighted

	mu    sync.Mutex
	cache *simplelru.LRU[source, entry]
	bytes int
}

type entry struct {
	policy *policy.Policy
	bytes  int
}

// source tells text from a document's canonical JSON, since only the first has lines and columns.
type source struct {
	text       string
	positioned bool
}

// NewInline returns an empty cache.
func NewInline() *Inline {
	c := &Inline{quick: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))), slow: semaphore.NewWeighted(slowPlaces)}
	// The only error is for a size that is not positive.
	c.cache, _ = simplelru.NewLRU(maxInlineCount, func(_ source, e entry) { c.bytes -= e.bytes })
	return c
}

// Text compiles JSON or YAML. It fails only when ctx ends first.
func (c *Inline) Text(ctx context.Context, text string) (*policy.Policy, error) {
	return c.TextIf(ctx, text, func(int) error { return nil })
}

// TextIf is Text, and also fails if allow refuses the mandate's [mandate.Weight]. allow may be asked twice.
func (c *Inline) TextIf(ctx context.Context, text string, allow func(weight int) error) (*policy.Policy, error) {
	var weight int
	return c.get(ctx, source{text, true}, &weight, func(ctx context.Context) (*policy.Policy, error) {
		return policy.CompileIf(ctx, []byte(text), func(doc *canonjson.Value) error {
			weight = mandate.Weight(doc)
			return allow(weight)
		})
	})
}

// Document is like Text, for a mandate that came as a value.
func (c *Inline) Document(ctx context.Context, doc canonjson.Value) (*policy.Policy, error) {
	s := source{string(canonjson.Append(nil, doc)), false}
	return c.get(ctx, s, new(mandate.Weight(&doc)), func(ctx context.Context) (*policy.Policy, error) {
		return policy.CompileValueContext(ctx, doc)
	})
}

type compiler func(context.Context) (*policy.Policy, error)

// get reads weight only after compile has run.
func (c *Inline) get(ctx context.Context, s source, weight *int, compile compiler) (*policy.Policy, error) {
	if len(s.text) > mandate.MaxBytes {
		return compile(ctx) // refused at once
	}
	if p, ok := c.cached(s); ok {
		return p, nil
	}
	return c.inTurn(ctx, func(ctx context.Context) (*policy.Policy, error) {
		if p, ok := c.cached(s); ok {
			return p, nil
		}
		p, err := compile(ctx)
		// An invalid mandate may hold a credential, and is seldom sent twice.
		if err == nil && p.Valid() {
			c.remember(s, entry{p, min(max(len(s.text), *weight*weightBytes), mandate.MaxBytes)})
		}
		return p, err
	})
}

// inTurn starts every compile in a quick place, since size does not tell how long one will take. One that
// outlasts quickTurn moves to a slow place. If none is free, it stops, waits for one and starts again.
func (c *Inline) inTurn(ctx context.Context, compile compiler) (*policy.Policy, error) {
	if err := c.quick.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	attempt, stop := context.WithCancel(ctx)
	defer stop()
	moved := make(chan bool, 1)
	timer := time.AfterFunc(quickTurn, func() {
		found := c.slow.TryAcquire(1)
		if !found {
			stop()
		}
		c.quick.Release(1)
		moved <- found
	})
	leave := sync.OnceFunc(func() {
		if timer.Stop() {
			c.quick.Release(1)
		} else if <-moved {
			c.slow.Release(1)
		}
	})
	defer leave() // even after a panic
	if p, err := compile(attempt); err == nil || attempt.Err() == nil {
		return p, err
	}
	leave()
	if err := c.slow.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.slow.Release(1)
	return compile(ctx)
}

func (c *Inline) cached(s source) (*policy.Policy, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.cache.Get(s)
	return e.policy, ok
}

func (c *Inline) remember(s source, e entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cache.Contains(s) {
		return
	}
	c.cache.Add(s, e)
	for c.bytes += e.bytes; c.bytes > maxInlineBytes; {
		c.cache.RemoveOldest()
	}
}
