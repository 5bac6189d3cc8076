package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ/writ/internal/enforce/proxy/message"
)

const (
	maxListedTools = 2000
	// These introduce the proxy to a server of 2025-11-25 or before, and to one of 2026-07-28.
	hello = `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"writ","version":"1"}}`
	meta  = `{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},` +
		`"io.modelcontextprotocol/clientInfo":{"name":"writ","version":"1"}}`
)

// List asks a server for its tools, and for its name, which may be empty. It calls none of them.
func (p *Proxy) List(ctx context.Context, upstream Upstream) (server string, tools []message.Tool, err error) {
	requests, in := io.Pipe()
	out, replies := io.Pipe()
	served := make(chan struct{})
	go func() {
		defer close(served)
		err := p.ServeStdio(ctx, requests, replies, upstream)
		if err == nil {
			err = context.Cause(ctx)
		}
		if err == nil {
			err = errors.New("the MCP server ended before it had listed its tools")
		}
		_, _ = requests.CloseWithError(err), replies.CloseWithError(err)
	}()
	defer func() { _, _, _ = in.Close(), out.Close(), <-served }()

	c := &lister{in: in, out: bufio.NewReader(out)}
	params := map[string]any{}
	reply, refused := c.ask(message.Initialize, []byte(hello))
	if server = reply.ServerName(); refused == nil {
		c.send(`{"jsonrpc":"2.0","method":%q}`, message.Initialized)
	} else {
		params["_meta"] = jsontext.Value(meta)
	}
	for pages := 0; pages < maxListedTools && len(tools) <= maxListedTools; pages++ {
		text, err := json.Marshal(params)
		if err == nil {
			reply, err = c.ask(message.ListTools, text)
		}
		if err != nil && refused != nil {
			return "", nil, refused
		} else if err != nil {
			return "", nil, err
		}
		page, ok := reply.Tools()
		if !ok {
			return "", nil, errors.New("the MCP server's reply to tools/list is not a list of tools")
		}
		if tools = append(tools, page.Tools...); page.NextCursor == "" && len(tools) <= maxListedTools {
			return server, tools, nil
		}
		params["cursor"] = page.NextCursor
	}
	return "", nil, fmt.Errorf("the MCP server lists more than %d tools or pages", maxListedTools)
}

// lister is a client that has one request open at a time.
type lister struct {
	in  io.Writer
	out *bufio.Reader
	id  int
}

// send leaves a failure for the next read to find.
func (c *lister) send(format string, args ...any) { _, _ = fmt.Fprintf(c.in, format+"\n", args...) }

func (c *lister) ask(method string, params []byte) (message.Reply, error) {
	c.id++
	// It is sent beside the reading, since a server may be held up by what it has yet to say.
	go c.send(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.id, method, params)
	for {
		line, err := message.Line(c.out, message.MaxBytes)
		if err != nil {
			return message.Reply{}, fmt.Errorf("no reply to %s: %w", method, err)
		}
		if reply := message.ReadReply(line); reply.Key == fmt.Sprint(c.id) {
			if reply.Outcome() == message.Failed {
				return reply, fmt.Errorf("%s failed: %.300s", method, reply.Complaint())
			}
			return reply, nil
		}
		if m, err := message.Read(line); err == nil && m.ID != nil && m.Method == "ping" {
			go c.send(`{"jsonrpc":"2.0","id":%s,"result":{}}`, m.ID)
		}
	}
}
