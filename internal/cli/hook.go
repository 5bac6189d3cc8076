package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/enforce/hook"
)

// hookCmd's own flags ignore the environment, which a project's settings or the agent may be able to set.
type hookCmd struct {
	Install     string `arg:"" optional:"" name:"install" help:"Say install to put the hook in the agent's settings."`
	Agent       string `env:"-" required:"" placeholder:"NAME" help:"The coding agent: claude-code, codex or gemini."`
	Mandate     string `env:"-" placeholder:"FILE" help:"A mandate in JSON or YAML, which needs no server. For install, ~/.writ/coding.yaml by default."`
	MandateID   string `env:"-" name:"mandate-id" placeholder:"ID" help:"A mandate that the server has loaded."`
	AutoAllow   bool   `env:"-" help:"Let a permit skip Claude Code's own prompt."`
	Shadow      string `env:"-" placeholder:"FILE" help:"Block nothing, and append each decision to this .jsonl file for writ test."`
	PrintConfig bool   `env:"-" help:"Print the settings that install this command."`
	remote
}

// failureStatus is the exit status for a failure of that command line, even one that does not parse.
// A host runs the tool after any status but hook.Block, and after 1 it shows a warning.
func failureStatus(args []string) exit {
	at := slices.Index(args, "hook")
	if at < 0 || at > 0 && !strings.HasPrefix(args[0], "-") {
		return exitError
	}
	if at+1 < len(args) && args[at+1] == "install" {
		return exitError
	}
	for i, arg := range args {
		file, joined := strings.CutPrefix(arg, "--shadow=")
		if joined && file != "" || i > 0 && args[i-1] == "--shadow" && arg != "" && arg[0] != '-' {
			return exitNo
		}
	}
	return hook.Block
}

func (c *hookCmd) Run(ctx context.Context, t *terminal) error {
	host, err := hook.Find(c.Agent)
	if err != nil {
		return err
	}
	installing := c.Install == "install"
	if c.Install != "" && !installing {
		return fmt.Errorf("unexpected argument %.40q: did you mean install?", c.Install)
	}
	if c.Mandate != "" && c.MandateID != "" || c.Mandate+c.MandateID == "" && (!installing || c.PrintConfig) {
		return errors.New("give one of --mandate FILE and --mandate-id ID")
	}
	if c.Timeout <= 0 {
		return errors.New("--timeout must be more than zero")
	}
	for _, file := range []*string{&c.Mandate, &c.Shadow, &c.KeyFile, &c.CACert, &c.ClientCert, &c.ClientKey} {
		if *file, err = expandHome(*file); err != nil {
			return err
		}
	}
	if c.PrintConfig {
		return c.printConfig(ctx, t, host)
	}
	if installing {
		return c.install(ctx, t, host)
	}
	debug.SetGCPercent(400) // A usual call then ends before its first collection.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	limit := min(c.Timeout, hook.MaxTime)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no decision within %s: the event did not end, or the server did not answer", limit))
	defer cancel()

	reply, err := await(ctx, func() (reply []byte, err error) {
		defer func() {
			if recover() != nil { // Its value could hold anything.
				err = errors.New("the hook panicked")
			}
		}()
		return c.answer(ctx, t, host)
	})
	if err != nil && c.Shadow == "" {
		reply = host.Refusal(explain(err))
	}
	if reply != nil {
		signal.Ignore(syscall.SIGPIPE)
		_, unwritten := t.out.Write(reply)
		err = cmp.Or(err, unwritten)
	}
	return err
}

func (c *hookCmd) answer(ctx context.Context, t *terminal, host *hook.Host) (_ []byte, failure error) {
	h := hook.Hook{Host: host, AutoAllow: c.AutoAllow, Shadow: c.Shadow != ""}
	defer func() {
		if h.Shadow && h.Gate == nil && failure != nil {
			failure = enforce.RecordFailure(c.Shadow, host.Name, failure)
		}
	}()
	event, err := t.readText(ctx, "-", hook.MaxEventBytes)
	if err != nil {
		return nil, err
	}
	if c.MandateID != "" {
		conn, err := c.dial(ctx, t)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		h.Gate = enforce.Remote(conn, c.MandateID)
	} else if h.Gate, err = c.local(ctx, t); err != nil {
		return nil, err
	}
	if h.Shadow {
		record, err := enforce.OpenRecord(c.Shadow)
		if err != nil {
			return nil, err
		}
		defer record.Close()
		h.Gate.Shadow(record)
	}
	return h.Answer(ctx, event)
}

func (c *hookCmd) local(ctx context.Context, t *terminal) (*enforce.Gate, error) {
	p, err := t.mandateToEnforce(ctx, c.Mandate)
	if err != nil {
		return nil, err
	}
	return enforce.Local(p), nil
}

// command returns the line that a host is to run.
func (c *hookCmd) command(ctx context.Context, t *terminal, host *hook.Host) (string, error) {
	self, err := ownPath()
	if err != nil {
		return "", err
	}
	words := []string{self, "hook", "--agent", c.Agent}
	files := [][2]string{{"--mandate", c.Mandate}, {"--shadow", c.Shadow}}
	if c.MandateID != "" {
		// The address is written out so that WRIT_ADDR cannot name another server.
		words = append(words, "--mandate-id", c.MandateID, "--addr", c.Addr)
		files = append(files, [][2]string{{"--key-file", c.KeyFile}, {"--ca-cert", c.CACert}, {"--client-cert", c.ClientCert}, {"--client-key", c.ClientKey}}...)
		if c.Insecure {
			words = append(words, "--insecure")
		}
	} else if _, err := c.local(ctx, t); err != nil {
		return "", err
	}
	for _, file := range files {
		if file[1] == "" {
			continue
		}
		path, err := filepath.Abs(file[1])
		if err != nil || file[1] == "-" {
			return "", fmt.Errorf("%s needs a file with a full path", file[0])
		}
		words = append(words, file[0], path)
	}
	if c.AutoAllow {
		words = append(words, "--auto-allow")
	}
	return host.Command(append(words, "--timeout", min(c.Timeout, hook.MaxTime).String()), c.Shadow == "")
}

// ownPath prefers the name on PATH, which outlives an upgrade where that is a link to one version's folder.
func ownPath() (string, error) {
	self, err := os.Executable()
	if named, errNamed := exec.LookPath("writ"); err == nil && errNamed == nil && filepath.IsAbs(named) {
		if behind, _ := filepath.EvalSymlinks(named); behind == self {
			return named, nil
		}
	}
	return self, err
}

func (c *hookCmd) printConfig(ctx context.Context, t *terminal, host *hook.Host) error {
	command, err := c.command(ctx, t, host)
	if err != nil {
		return err
	}
	line(t.err, "Merge this into %s, as writ hook install does. A repository can turn it off there: "+
		"docs/hosts.md says what holds.", host.SettingsFile())
	c.warnOfNoKey(t)
	_, err = t.out.Write(host.Config(command))
	return err
}

func (c *hookCmd) warnOfNoKey(t *terminal) {
	if c.MandateID != "" && c.KeyFile == "" && c.ClientCert == "" {
		line(t.err, "It holds no key: add --key-file, or the hook will need WRIT_KEY in the agent's environment.")
	}
}
