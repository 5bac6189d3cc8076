package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/writ/writ/internal/enforce/proxy"
)

// mcpServer is the flags that say which MCP server the proxy stands before.
type mcpServer struct {
	Name           string   `required:"" env:"-" placeholder:"SERVER" help:"The MCP server's name, as in the target mcp/SERVER/TOOL."`
	Upstream       string   `env:"-" placeholder:"URL" help:"An MCP server over Streamable HTTP, in place of a command."`
	UpstreamToken  string   `placeholder:"TOKEN" help:"The bearer token for --upstream. Prefer the variable."`
	UpstreamHeader []string `env:"-" sep:"none" placeholder:"HEADER" help:"A header for --upstream: 'Name: value'. For a secret, 'Name: env:VARIABLE', or @FILE with one on each line."`
	Command        []string `arg:"" optional:"" help:"After --, an MCP server over stdio."`
}

func (s *mcpServer) check() error {
	switch {
	case (len(s.Command) == 0) == (s.Upstream == ""):
		return errors.New("give one of -- COMMAND and --upstream URL")
	case s.Upstream == "" && s.UpstreamHeader != nil:
		return errors.New("--upstream-header needs --upstream: a stdio server takes its settings from its environment")
	}
	if _, err := proxy.Target(s.Name, "tool"); err != nil {
		return fmt.Errorf("--name: %w", err)
	}
	return nil
}

func (s *mcpServer) endpoint(ctx context.Context, t *terminal, p *proxy.Proxy) (*proxy.Endpoint, error) {
	var headers []proxy.Header
	for _, flag := range s.UpstreamHeader {
		file, inFile := strings.CutPrefix(flag, "@")
		if !inFile {
			h, err := readHeader(flag)
			if err != nil {
				return nil, fmt.Errorf("--upstream-header %w", err)
			}
			if headers = append(headers, h); h.IsSecret() && !h.Secret {
				line(t.err, "writ: warning: other users can see a command line: give a secret as 'Name: env:VARIABLE'")
			}
			continue
		}
		if file == "-" {
			return nil, errStdinTaken
		}
		text, err := t.readText(ctx, file, maxSmallFile)
		if err != nil {
			return nil, fmt.Errorf("--upstream-header: %w", err)
		}
		before := len(headers)
		for i, one := range strings.Split(string(text), "\n") {
			if one = strings.TrimSpace(one); one == "" || one[0] == '#' {
				continue
			}
			h, err := readHeader(one)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: a header %w", file, i+1, err)
			}
			h.Secret = true
			headers = append(headers, h)
		}
		if len(headers) == before {
			return nil, fmt.Errorf("%s holds no header", file)
		}
	}
	return p.NewEndpoint(s.Upstream, s.UpstreamToken, headers...)
}

// readHeader's errors quote nothing. A variable is not written ${NAME}, which a client's settings would fill in
// on the command line.
func readHeader(text string) (proxy.Header, error) {
	name, value, _ := strings.Cut(text, ":")
	h := proxy.Header{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value)}
	if h.Value == "" {
		return h, errors.New("must be written 'Name: value'")
	}
	if parts := regexp.MustCompile(`^(.* )?env:(\w+)$`).FindStringSubmatch(h.Value); parts != nil {
		secret := strings.TrimSpace(os.Getenv(parts[2]))
		if secret == "" {
			return h, errors.New("ends in env:VARIABLE, and that variable is empty or not set")
		}
		h.Value, h.Secret = parts[1]+secret, true
	}
	return h, nil
}
