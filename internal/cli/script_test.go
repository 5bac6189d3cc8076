package cli_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/cli"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/server/servertest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"writ": func() {
		os.Exit(cli.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}})
}

// Each script starts with the starters' files, such as sandbox.yaml and sandbox.json.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) (err error) {
			env.Values["t"] = env.T()
			for _, id := range starter.IDs() {
				err = errors.Join(err,
					os.WriteFile(filepath.Join(env.WorkDir, id+".yaml"), starter.Mandate(id), 0o600),
					os.WriteFile(filepath.Join(env.WorkDir, id+".json"), starter.Action(id), 0o600))
			}
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "server": startServer, "request": request, "confirm": confirm,
			"replace": replace, "repeat": repeat, "windows": windows, "private": private,
			"eventually": eventually, "signs": signs, "capture": capture, "charge": charge, "examples": examples,
		},
	})
}

// exits STATUS ARG... runs writ and wants that exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if status := run(ts, args[1:]...); status != args[0] {
		ts.Fatalf("exit status %s, want %s", status, args[0])
	}
}

// capture NAME PATTERN sets a variable to the pattern's group in the last standard output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if found == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], found[1])
}

// eventually STATUS ARG... is exits, for a change that the server has yet to take in.
func eventually(ts *testscript.TestScript, _ bool, args []string) {
	await(ts, func() bool { return run(ts, args[1:]...) == args[0] })
}

// signs KEYS waits until the server signs with one of those keys.
func signs(ts *testscript.TestScript, _ bool, args []string) {
	await(ts, func() bool {
		return run(ts, "audit", "export", "--key", ts.Getenv("AUDITOR"), "--out", "signs.log") == "0" &&
			run(ts, "audit", "verify", "signs.log", "--keys", args[0]) == "0"
	})
}

func await(ts *testscript.TestScript, done func() bool) {
	for end := time.Now().Add(20 * time.Second); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			ts.Fatalf("it never happened")
		}
	}
}

func run(ts *testscript.TestScript, args ...string) string {
	status, err := 0, ts.Exec("writ", args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	return strconv.Itoa(status)
}

// server starts a server with the starters, and sets $WRIT_ADDR, $DATA, $MANDATES, $CALLER, $APPROVER and $AUDITOR.
func startServer(ts *testscript.TestScript, _ bool, _ []string) {
	s := servertest.Start(ts.Value("t").(testing.TB), ts.ReadFile("sandbox.yaml"), ts.ReadFile("support.yaml"))
	ts.Setenv("WRIT_ADDR", s.Addr)
	ts.Setenv("CALLER", s.CallerKey)
	ts.Setenv("APPROVER", s.ApproverKey)
	ts.Setenv("AUDITOR", s.AuditorKey)
	ts.Setenv("DATA", s.DataDir)
	ts.Setenv("MANDATES", s.MandatesDir)
}

func tool(ts *testscript.TestScript, actionFile, effectsFile string) (*client.Client, *client.Tool[int, []byte]) {
	c, err := client.Dial(client.Config{Addr: ts.Getenv("WRIT_ADDR"), Key: ts.Getenv("CALLER")})
	ts.Check(err)
	ts.Defer(func() { c.Close() })
	plan := client.Plan{Action: client.RawAction(ts.ReadFile(actionFile))}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(effectsFile)), &plan.Effects))
	return c, client.NewTool(c, starter.Support,
		func(context.Context, int) (client.Plan, error) { return plan, nil },
		func(_ context.Context, _ int, a client.Approved) ([]byte, error) {
			if ts.Getenv("NO_REPORT") != "" {
				return nil, client.ErrOutcomeUnknown
			}
			return json.Marshal(a.Grant)
		})
}

// request ACTION EFFECTS asks for approval, and sets $ID and $TOKEN.
func request(ts *testscript.TestScript, _ bool, args []string) {
	c, t := tool(ts, args[0], args[1])
	p, err := t.Preview(context.Background(), 0)
	ts.Check(err)
	r, err := c.RequestApproval(context.Background(), p, 0)
	ts.Check(err)
	ts.Setenv("ID", r.GetId())
	ts.Setenv("TOKEN", p.Token)
}

// confirm ACTION EFFECTS confirms $TOKEN, and prints the grant or the refusal.
func confirm(ts *testscript.TestScript, _ bool, args []string) {
	_, t := tool(ts, args[0], args[1])
	out, err := t.Confirm(context.Background(), 0, ts.Getenv("TOKEN"))
	if err != nil {
		out = []byte(err.Error())
	}
	_, err = ts.Stdout().Write(out)
	ts.Check(err)
}

// charge EXPORT sets $CHARGE to the id of its first charge.
func charge(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv("CHARGE", regexp.MustCompile(`chg_\w+`).FindString(ts.ReadFile(args[0])))
}

// replace FROM TO OLD NEW copies a file with one change.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[2]) {
		ts.Fatalf("%s has no %q", args[0], args[2])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(strings.Replace(text, args[2], args[3], 1)), 0o600))
}

// repeat FILE TEXT COUNT writes a long file.
func repeat(ts *testscript.TestScript, _ bool, args []string) {
	n, err := strconv.Atoi(args[2])
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Repeat(args[1], n)), 0o600))
}

// windows FILE... saves files again as PowerShell's > does, in UTF-16 with CRLF.
func windows(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		var file []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + strings.ReplaceAll(ts.ReadFile(name), "\n", "\r\n"))) {
			file = append(file, byte(unit), byte(unit>>8))
		}
		ts.Check(os.WriteFile(ts.MkAbs(name), file, 0o600))
	}
}

// private FILE wants mode 0600.
func private(ts *testscript.TestScript, _ bool, args []string) {
	info, err := os.Stat(ts.MkAbs(args[0]))
	ts.Check(err)
	if info.Mode().Perm() != 0o600 {
		ts.Fatalf("%s has mode %v", args[0], info.Mode())
	}
}
