package proxy

import (
	"maps"
	"slices"
	"sync"

	"github.com/writ/writ/internal/enforce/proxy/message"
)

// listing follows the replies to a client's tools/list. A name in the map that no tool has is likely a slip,
// which leaves the real tool without its actions.
type listing struct {
	mu     sync.Mutex
	had    map[string]bool
	warned bool
}

func (p *Proxy) listed(reply message.Reply) {
	l := &p.listing
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.warned || len(p.Map.tools) == 0 {
		return
	}
	page, ok := reply.Tools()
	if l.had == nil {
		l.had = map[string]bool{}
	}
	for _, tool := range page.Tools {
		if p.Map.tools[tool.Name] != nil {
			l.had[tool.Name] = true
		}
	}
	if l.warned = ok && page.NextCursor == ""; !l.warned {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(p.Map.tools)) {
		if !l.had[name] {
			p.Logf("%s:%d: warning: the server has no tool %.100q", p.Map.File, p.Map.lines[name], name)
		}
	}
}
