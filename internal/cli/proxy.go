package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/alecthomas/kong"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/enforce/proxy"
	"github.com/writ/writ/internal/platform/loopback"
)

// proxyCmd takes no flag that loosens enforcement from the environment, which an agent may have set.
type proxyCmd struct {
	Name          string        `required:"" env:"-" placeholder:"SERVER" help:"The MCP server's name, as in the target mcp/SERVER/TOOL."`
	MandateID     string        `required:"" name:"mandate-id" placeholder:"ID" help:"A mandate that the Writ server has loaded."`
	Map           string        `env:"-" placeholder:"FILE" help:"Gives tools their kinds, verbs and targets; \"filesystem\" is built in."`
	AgentName     string        `default:"mcp-client" env:"-" placeholder:"NAME" help:"The agent's name in actions; mcp-client by default."`
	Upstream      string        `env:"-" placeholder:"URL" help:"An MCP server over Streamable HTTP, in place of a command."`
	UpstreamToken string        `placeholder:"TOKEN" help:"The bearer token for --upstream. Prefer the variable."`
	Listen        string        `env:"-" placeholder:"HOST:PORT" help:"Serve Streamable HTTP at /mcp, in place of stdio. It needs --upstream."`
	Expose        bool          `env:"-" help:"Let --listen go beyond loopback, with no authentication and no TLS."`
	UserClaim     string        `default:"sub" env:"-" placeholder:"CLAIM" help:"The claim that names the user in an HTTP client's writ-user-token; sub by default."`
	Wait          time.Duration `default:"45s" help:"How long a call waits for approval before it returns the link."`
	Shadow        string        `env:"-" placeholder:"FILE" help:"Enforce nothing, and append each decision to FILE as a case for \"writ test\"."`
	Command       []string      `arg:"" optional:"" help:"After --, an MCP server over stdio."`
	remote
}

func (c *proxyCmd) Run(ctx context.Context, t *terminal, k *kong.Context) error {
	if err := c.check(); err != nil {
		return err
	}
	p := &proxy.Proxy{
		Name: c.Name, Agent: c.AgentName, UserClaim: c.UserClaim, Wait: c.Wait, Shadow: typed(k, "shadow"),
		Logf: func(format string, args ...any) { line(t.err, "writ: "+format, args...) },
	}
	var err error
	if p.Map, err = c.readMap(ctx, t); err != nil {
		return err
	}
	conn, err := c.dial(ctx, t)
	if err != nil {
		return err
	}
	defer conn.Close()
	p.Gate = enforce.Remote(conn, c.MandateID)
	if p.Shadow {
		record, err := enforce.OpenRecord(c.Shadow)
		if err != nil {
			return fmt.Errorf("--shadow: %w", err)
		}
		defer record.Close()
		p.Gate.Shadow(record)
		p.Logf("--shadow is on: nothing is enforced")
	}
	if c.Upstream == "" {
		return p.ServeStdio(ctx, t.in, t.out, proxy.Command(c.Command, t.err))
	}
	endpoint, err := p.NewEndpoint(c.Upstream, c.UpstreamToken)
	if err != nil {
		return err
	}
	if c.Listen == "" {
		return p.ServeStdio(ctx, t.in, t.out, endpoint.Upstream())
	}
	l, err := c.listen(ctx)
	if err != nil {
		return err
	}
	p.Logf("listening on http://%s%s", l.Addr(), proxy.Path)
	return p.Serve(ctx, l, endpoint)
}

func (c *proxyCmd) check() error {
	switch {
	case (len(c.Command) == 0) == (c.Upstream == ""):
		return errors.New("give one of -- COMMAND and --upstream URL")
	case c.Listen != "" && c.Upstream == "":
		return errors.New("--listen needs --upstream: a stdio server has one client, so have each client start its own proxy")
	case c.Wait < 0:
		return errors.New("--wait cannot be negative")
	case c.Map == "-" || c.KeyFile == "-":
		return errors.New("standard input is for MCP: give a file's name in place of -")
	}
	if _, err := enforce.MCPTarget(c.Name, "tool"); err != nil {
		return fmt.Errorf("--name: %w", err)
	}
	return nil
}

func (c *proxyCmd) readMap(ctx context.Context, t *terminal) (m proxy.Map, err error) {
	text := proxy.FilesystemMap
	if c.Map == "" {
		return m, nil
	} else if c.Map != "filesystem" {
		if text, err = t.readText(ctx, c.Map, maxSmallFile); err != nil {
			return m, err
		}
	}
	if m, err = proxy.ParseMap(text); err != nil {
		if cause, ok := errors.AsType[*canonjson.Error](err); ok && cause.Pos.Line > 0 {
			return m, fmt.Errorf("%s:%d:%d: %w", c.Map, cause.Pos.Line, cause.Pos.Column, err)
		}
		return m, fmt.Errorf("%s: %w", c.Map, err)
	}
	return m, nil
}

func (c *proxyCmd) listen(ctx context.Context) (net.Listener, error) {
	host, port, err := net.SplitHostPort(c.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen must be HOST:PORT: %w", err)
	}
	if host = cmp.Or(host, "127.0.0.1"); !loopback.Is(host) && !c.Expose {
		return nil, errors.New("--listen is beyond loopback, where anyone could call tools under your key: add --expose if you mean that")
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
}
