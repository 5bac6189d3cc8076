package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/writ/writ/internal/enforce/proxy"
	"github.com/writ/writ/internal/enforce/proxy/draft"
	"github.com/writ/writ/internal/platform/loopback"
)

type proxyInitCmd struct {
	mcpServer
	Out     string        `env:"-" default:"." placeholder:"FOLDER" help:"Where to write SERVER.map.yaml, SERVER.yaml and SERVER.test.yaml."`
	Base    string        `env:"-" placeholder:"FOLDER" help:"Where the server's files are. By default, the folder at the end of its command, or else this one."`
	Timeout time.Duration `env:"-" default:"2m" help:"How long the server may take to start and list its tools."`
}

func (c *proxyInitCmd) Run(ctx context.Context, t *terminal) error {
	if err := c.check(); err != nil {
		return err
	}
	toolMap, mandate, tests := draft.FileNames(c.Name)
	paths := []string{filepath.Join(c.Out, toolMap), filepath.Join(c.Out, mandate), filepath.Join(c.Out, tests)}
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s exists, so nothing was written: give another --name or --out", path)
		}
	}
	s, err := c.describe(ctx, t)
	if err != nil {
		return err
	}
	d, err := draft.New(s, time.Now())
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.Out, 0o750); err != nil {
		return err
	}
	for i, text := range [][]byte{d.Map, d.Mandate, d.Tests} {
		if err := writeNew(paths[i], text); err != nil {
			for _, written := range paths[:i] {
				err = errors.Join(err, os.Remove(written))
			}
			return err
		}
	}
	c.report(t, d, paths)
	return nil
}

func (c *proxyInitCmd) describe(ctx context.Context, t *terminal) (s draft.Server, err error) {
	s.Name = c.Name
	if u, err := url.Parse(c.Upstream); c.Upstream == "" || err == nil && loopback.Is(u.Host) {
		if s.Folder, err = filepath.Abs(cmp.Or(c.Base, proxy.Folder(c.Command))); err != nil {
			return s, err
		}
		if info, err := os.Stat(s.Folder); err != nil || !info.IsDir() {
			return s, fmt.Errorf("--base: %s is not a folder", s.Folder)
		}
	} else if c.Base != "" {
		return s, errors.New("--base is for a server on this machine")
	}
	said, stderr := io.Pipe()
	var printing sync.WaitGroup
	defer printing.Wait()
	defer stderr.Close()
	printing.Go(func() {
		for lines := bufio.NewScanner(said); lines.Scan(); {
			line(t.err, "server: %s", lines.Text())
		}
		_, _ = io.Copy(io.Discard, said) // after a line that is too long
	})
	// What the proxy would log comes back as an error too.
	p := &proxy.Proxy{Name: c.Name, Logf: func(string, ...any) {}}
	var upstream proxy.Upstream
	if c.Upstream == "" {
		upstream = proxy.Command(c.Command, stderr)
	} else if endpoint, err := c.endpoint(ctx, t, p); err != nil {
		return s, err
	} else {
		upstream = endpoint.Upstream()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("none came within %s: see --timeout", c.Timeout))
	defer cancel()
	s.OwnName, s.Tools, err = p.List(ctx, upstream)
	return s, err
}

func (c *proxyInitCmd) report(t *terminal, d *draft.Draft, paths []string) {
	line(t.out, "Wrote the map %s, the mandate %s and its tests %s.", paths[0], paths[1], paths[2])
	if len(d.Permitted) > 0 {
		line(t.out, "  Permitted: %s", strings.Join(d.Permitted, ", "))
	}
	if len(d.Escalated) > 0 {
		line(t.out, "  Needs approval: %s", strings.Join(d.Escalated, ", "))
	}
	for _, name := range d.Left {
		line(t.out, "  Denied, as a mandate cannot name it: %.60q", name)
	}
	if d.Folder != "" {
		line(t.out, "  Files: those in %s, but for secrets such as .env", d.Folder)
	}
	line(t.out, "These rest on the server's own word, so read them. Then run:")
	line(t.out, "  %s", shellLine([]string{"writ", "test", paths[2]}))
	// The server's URL, headers and command may each hold a secret.
	rest := "-- COMMAND..."
	if c.Upstream != "" {
		rest = "--upstream URL"
	}
	line(t.out, "  %s %s",
		shellLine([]string{"writ", "proxy", "--name", c.Name, "--mandate", paths[1], "--map", paths[0]}), rest)
}
