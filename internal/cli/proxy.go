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

var errStdinTaken = errors.New("standard input is for MCP: give a file's name in place of -")

// proxyCmd takes no flag that loosens enforcement from the environment, which an agent may have set.
type proxyCmd struct {
	mcpServer
	Mandate   string        `env:"-" placeholder:"FILE" help:"A mandate in JSON or YAML, which needs no server. Nobody can then approve a call."`
	MandateID string        `name:"mandate-id" placeholder:"ID" help:"A mandate that the Writ server has loaded."`
	Map       string        `env:"-" placeholder:"FILE" help:"Gives tools their kinds, verbs and targets. \"writ proxy init\" drafts one; \"filesystem\" and \"git\" are built in."`
	AgentName string        `default:"mcp-client" env:"-" placeholder:"NAME" help:"The agent's name in actions; mcp-client by default."`
	Listen    string        `env:"-" placeholder:"HOST:PORT" help:"Serve Streamable HTTP at /mcp, in place of stdio. It needs --upstream."`
	Expose    bool          `env:"-" help:"Let --listen go beyond loopback, with no authentication and no TLS."`
	UserClaim string        `default:"sub" env:"-" placeholder:"CLAIM" help:"The claim that names the user in an HTTP client's writ-user-token; sub by default."`
	Wait      time.Duration `default:"45s" help:"How long a call waits for approval before it returns the link."`
	Shadow    string        `env:"-" placeholder:"FILE" help:"Enforce nothing, and append each decision to FILE as a case for \"writ test\"."`
	remote
}

func (c *proxyCmd) Run(ctx context.Context, t *terminal, k *kong.Context) error {
	if err := c.check(k); err != nil {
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
	if p.Local = c.Mandate != ""; p.Local {
		local, err := t.mandateToEnforce(ctx, c.Mandate)
		if err != nil {
			return err
		}
		p.Gate = enforce.Local(local)
	} else {
		conn, err := c.dial(ctx, t)
		if err != nil {
			return err
		}
		defer conn.Close()
		p.Gate = enforce.Remote(conn, c.MandateID)
	}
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
	endpoint, err := c.endpoint(ctx, t, p)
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

func (c *proxyCmd) check(k *kong.Context) error {
	switch {
	case c.Mandate == "" && c.MandateID == "", c.Mandate != "" && typed(k, "mandate-id"):
		return errors.New("give one of --mandate FILE and --mandate-id ID")
	case c.Listen != "" && c.Upstream == "":
		return errors.New("--listen needs --upstream: a stdio server has one client, so have each client start its own proxy")
	case c.Wait < 0:
		return errors.New("--wait cannot be negative")
	case c.Map == "-" || c.KeyFile == "-" || c.Mandate == "-":
		return errStdinTaken
	}
	return c.mcpServer.check()
}

func (c *proxyCmd) readMap(ctx context.Context, t *terminal) (m proxy.Map, err error) {
	var text []byte
	dir := ""
	switch c.Map {
	case "":
		return m, nil
	case "filesystem":
		text, dir = proxy.FilesystemMap, proxy.Folder(c.Command)
	case "git":
		if text, dir = proxy.GitMap, proxy.Top(proxy.Folder(c.Command)); dir == "" {
			return m, errors.New("--map git needs a command that ends in a repository, as in --repository DIR")
		}
	default:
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
	if m.File = c.Map; dir != "" {
		m = m.In(dir)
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
