package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// hook times the whole process that a coding agent starts before each tool, beside the first release's. Each
// has its own `coding` starter, and its own server.
func (b *bench) hook(ctx context.Context) error {
	oldLocal, oldRemote, err := b.hooks(ctx, "The first release", filepath.Join(b.bin, firstRelease))
	if err != nil {
		return err
	}
	local, remote, err := b.hooks(ctx, "Writ", b.writ)
	if err != nil {
		return err
	}
	contenders := []*contender{oldLocal, local, oldRemote, remote}
	if err := b.race(ctx, contenders...); err != nil {
		return err
	}
	var rows [][]string
	for _, c := range contenders {
		rows = append(rows, []string{c.name, duration(c.p50.median()), c.p50.spread(), duration(c.cpu.median())})
	}
	heading("The hook")
	table("Whole process | p50 | Spread | Its CPU", rows)
	goals(
		atMost("The whole hook process against the first release's, with `--mandate`", local.p50.over(oldLocal.p50), 0.5),
		atMost("The same with `--mandate-id`", remote.p50.over(oldRemote.p50), 0.5),
	)
	return nil
}

func (b *bench) hooks(ctx context.Context, name, program string) (local, remote *contender, err error) {
	if program, err = filepath.Abs(program); err != nil {
		return nil, nil, err
	}
	home, err := os.MkdirTemp(b.dir, "home")
	if err != nil {
		return nil, nil, err
	}
	checkout, mandate, keyFile := filepath.Join(home, "project"), filepath.Join(home, "coding.yaml"), filepath.Join(home, "caller.key")
	if err := os.Mkdir(checkout, 0o700); err != nil {
		return nil, nil, err
	}
	if out, err := exec.CommandContext(ctx, program, "init", "--template", "coding", mandate).CombinedOutput(); err != nil {
		return nil, nil, fmt.Errorf("%s init: %w: %s", program, err, out)
	}
	starter, err := os.ReadFile(mandate)
	if err != nil {
		return nil, nil, err
	}
	text := strings.ReplaceAll(string(starter), "/workspace/project", checkout)
	if err := os.WriteFile(mandate, []byte(text), 0o600); err != nil {
		return nil, nil, err
	}
	w, err := b.startProgram(ctx, program, map[string]string{"coding": text}, "", 1, 0)
	if err != nil {
		return nil, nil, err
	}
	if err := os.WriteFile(keyFile, []byte(w.callerKey), 0o600); err != nil {
		return nil, nil, err
	}
	return hookWith(name, program, checkout, "--mandate", mandate),
		hookWith(name, program, checkout, "--mandate-id", "coding", "--addr", w.replicas[0].addr, "--key-file", keyFile), nil
}

// hookWith runs one hook after another, each of which must permit `git log | head -3` by saying nothing.
func hookWith(name, program, checkout string, flags ...string) *contender {
	var cpu time.Duration
	run := func(ctx context.Context, tool, input string) (string, error) {
		cmd := exec.CommandContext(ctx, program, append([]string{"hook", "--agent", "claude-code"}, flags...)...)
		cmd.Dir, cmd.Env = checkout, []string{"HOME=" + filepath.Dir(checkout)}
		cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":"PreToolUse","cwd":%q,"tool_name":%q,"tool_input":%s}`, checkout, tool, input))
		out, err := cmd.CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("%w: %s", err, out)
		}
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		return string(out), nil
	}
	return &contender{
		name: fmt.Sprintf("%s, `%s`", name, flags[0]), weight: 100,
		otherCPU: func() (time.Duration, error) { return cpu, nil },
		agree: func(ctx context.Context) error {
			out, err := run(ctx, "Read", `{"file_path":".env"}`)
			if err == nil && !strings.Contains(out, "no-secrets") {
				err = fmt.Errorf("reading .env was not refused as a secret: %s", out)
			}
			return err
		},
		load: func(ctx context.Context, calls int) (timing, error) {
			return drive(ctx, 1, upTo(calls), func(ctx context.Context, _ int) error {
				out, err := run(ctx, "Bash", `{"command":"git log | head -3"}`)
				if err == nil && out != "" {
					err = fmt.Errorf("the command was not permitted: %s", out)
				}
				return err
			})
		},
	}
}
