// Package cli is the writ command, one file to a subcommand. Answers go to standard output and
// complaints to standard error. No failure exits 0, and text that others wrote reaches the terminal
// only through package display.
package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/internal/wire/display"
	"github.com/writ/writ/server"
)

type commands struct {
	Demo      demoCmd      `cmd:"" help:"Walk through an approval, with you as the approver."`
	Serve     serveCmd     `cmd:"" help:"Run the server."`
	Status    statusCmd    `cmd:"" help:"Show what a server runs. Exits 0 all is well, 1 something needs attention, 3 error."`
	Principal principalCmd `cmd:"" help:"Manage who may call, approve and audit."`
	Passkey   passkeyCmd   `cmd:"" help:"List and revoke approvers' passkeys."`
	Init      initCmd      `cmd:"" help:"Write a starter mandate and its tests."`
	Validate  validateCmd  `cmd:"" help:"Check mandates for mistakes. Exits 0 valid, 1 invalid, 3 error."`
	Check     checkCmd     `cmd:"" help:"Decide an action. Exits 0 permit, 1 deny, 2 escalate, 3 error."`
	Release   releaseCmd   `cmd:"" help:"Give a charge back to its budgets, for work that certainly did not happen."`
	Explain   explainCmd   `cmd:"" help:"Show how each clause stands to an action. Exits as check does."`
	Test      testCmd      `cmd:"" help:"Run mandates' tests. Exits 0 passed, 1 failed, 3 error."`
	Diff      diffCmd      `cmd:"" help:"Compare two mandates. Exits 0 nothing is looser, 1 something is, 2 undecided, 3 error."`
	Hook      hookAlone    `embed:""`
	Proxy     proxyCmd     `cmd:"" help:"Put an MCP server under a mandate."`
	ProxyInit proxyInitCmd `cmd:"" name:"proxy init" help:"Draft a map, a mandate and tests from an MCP server's tools."`
	Pending   pendingCmd   `cmd:"" help:"List the requests that wait for your answer."`
	Approve   approveCmd   `cmd:"" help:"Show a request, then approve it."`
	Reject    rejectCmd    `cmd:"" help:"Show a request, then reject it."`
	Settle    settleCmd    `cmd:"" help:"Record an outcome that the tool never reported."`
	Budgets   budgetsCmd   `cmd:"" help:"List the budgets' totals that are nearest their caps."`
	Activity  activityCmd  `cmd:"" help:"Rank and list what agents were refused."`
	Verify    verifyCmd    `cmd:"" help:"Verify a receipt or a grant offline. Exits 0 only for a live, matching permit or grant."`
	Keys      keysCmd      `cmd:"" help:"Make, rotate, revoke and export the server's keys."`
	Freeze    freezeCmd    `cmd:"" help:"Deny everything under a mandate or from a caller, or shut an approver out, within five seconds."`
	Unfreeze  unfreezeCmd  `cmd:"" help:"Lift a freeze."`
	Erase     eraseCmd     `cmd:"" help:"Erase the text of requests and charges for good. Every proof still holds."`
	Audit     auditCmd     `cmd:"" help:"Search, export and verify the audit log."`
	Backup    backupCmd    `cmd:"" help:"Copy the SQLite store while it runs."`
	Version   versionCmd   `cmd:"" help:"Print the version."`
}

// hookAlone spares the hook, which starts before every tool call, the cost of a parser for all commands.
type hookAlone struct {
	Hook hookCmd `cmd:"" help:"Decide a coding agent's tool call. Any failure exits 2, which blocks the tool. hook install sets it up."`
}

// exit is an exit status, returned as an error by a command that has already said why.
type exit int

const (
	exitNo       exit = 1
	exitEscalate exit = 2
	exitError    exit = 3
)

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Main runs the command line args, without the program's name, and returns the exit status.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	err := run(ctx, args, &terminal{in: bufio.NewReader(stdin), out: stdout, err: stderr})
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exit](err); ok {
		return int(status)
	}
	message := explain(err)
	if ctx.Err() != nil {
		message = "interrupted: " + message
	}
	fmt.Fprintln(stderr, "writ:", display.Text(message))
	return int(failureStatus(args))
}

func run(ctx context.Context, args []string, t *terminal) error {
	var grammar any = new(commands)
	if len(args) > 0 && args[0] == "hook" {
		grammar = new(hookAlone)
	}
	// As a subcommand, it would take the place of the proxy's own flags and arguments.
	if len(args) > 1 && args[0] == "proxy" && args[1] == "init" {
		args = append([]string{"proxy init"}, args[2:]...)
	}
	helped := false
	parser, err := kong.New(grammar,
		kong.Name("writ"),
		kong.Description("Writ decides what an AI agent may do, and has a person approve what cannot be undone."),
		kong.Writers(t.out, t.err),
		kong.Exit(func(int) { helped = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.DefaultEnvars("WRIT"),
		kong.Vars{"listen": server.DefaultGRPCAddr, "addr": client.DefaultAddr, "templates": strings.Join(starter.IDs(), ", ")},
		kong.PostBuild(ignoreEmptyVariables),
		kong.BindFor(ctx), kong.Bind(t),
	)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		_, _ = parser.Parse([]string{"--help"})
		return exitError
	}
	parsed, err := parser.Parse(args)
	switch {
	case helped:
		return nil
	case err != nil:
		return fmt.Errorf("%w (--help shows the usage)", err)
	}
	warnOfEmptyStore(t, parsed)
	return parsed.Run()
}

// ignoreEmptyVariables makes WRIT_X= mean "not set", as templates and compose files intend it.
// It also drops the name "-", which marks a flag with no variable and which kong would look up.
func ignoreEmptyVariables(k *kong.Kong) error {
	return kong.Visit(k.Model, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok {
			flag.Tag.Envs = slices.DeleteFunc(slices.Clone(flag.Tag.Envs), func(name string) bool {
				value, set := os.LookupEnv(name)
				return name == "-" || set && value == ""
			})
		}
		return next(nil)
	})
}

// typed reports whether a flag was on the command line, as opposed to in the environment.
func typed(k *kong.Context, name string) bool {
	return slices.ContainsFunc(k.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == name })
}
