package catalog

import (
	"context"
	"runtime"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/mandate"
)

// The cache's bounds. A compiled mandate takes at most some tens of times the size of its text.
const (
	maxInlineCount = 1024
	maxInlineBytes = 2 * mandate.MaxBytes
)

// Inline compiles inline mandates, and remembers the latest in memory. It is safe for concurrent use.
type Inline struct {
	// compiling bounds the memory and the processors that compiling can take from Check.
	compiling chan struct{}

	mu    sync.Mutex
	cache *simplelru.LRU[source, *policy.Policy]
	bytes int
}

// source tells text from a document's canonical JSON, since only the first has lines and columns.
type source struct {
	text       string
	positioned bool
}

// NewInline returns an empty cache.
func NewInline() *Inline {
	c := &Inline{compiling: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))}
	// The only error is for a size that is not positive.
	c.cache, _ = simplelru.NewLRU(maxInlineCount, func(s source, _ *policy.Policy) { c.bytes -= len(s.text) })
	return c
}

// Text compiles JSON or YAML. It fails only when ctx ends first.
func (c *Inline) Text(ctx context.Context, text string) (*policy.Policy, error) {
	return c.get(ctx, source{text, true}, func() *policy.Policy { return policy.Compile([]byte(text)) })
}

// Document is like Text, for a mandate that came as a value.
func (c *Inline) Document(ctx context.Context, doc canonjson.Value) (*policy.Policy, error) {
	return c.get(ctx, source{string(canonjson.Append(nil, doc)), false}, func() *policy.Policy { return policy.CompileValue(doc) })
}

func (c *Inline) get(ctx context.Context, s source, compile func() *policy.Policy) (*policy.Policy, error) {
	if len(s.text) > mandate.MaxBytes {
		return compile(), nil // refused at once
	}
	if p, ok := c.cached(s); ok {
		return p, nil
	}
	select {
	case c.compiling <- struct{}{}:
		defer func() { <-c.compiling }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if p, ok := c.cached(s); ok {
		return p, nil
	}
	p := compile()
	// An invalid mandate may hold a credential, and is seldom sent twice.
	if p.Valid() {
		c.remember(s, p)
	}
	return p, nil
}

func (c *Inline) cached(s source) (*policy.Policy, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cache.Get(s)
}

func (c *Inline) remember(s source, p *policy.Policy) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cache.Contains(s) {
		return
	}
	c.cache.Add(s, p)
	for c.bytes += len(s.text); c.bytes > maxInlineBytes; {
		c.cache.RemoveOldest()
	}
}
