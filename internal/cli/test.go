package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/suite"
	"github.com/writ/writ/internal/wire/reply"
)

type testCmd struct {
	Paths   []string `arg:"" name:"path" help:"Test files (NAME.test.yaml or .test.json), records (.jsonl), or folders to search."`
	Mandate string   `placeholder:"FILE" help:"The mandate for .jsonl records. A test file names its own."`
	JUnit   string   `name:"junit" placeholder:"FILE" help:"Also write the results as JUnit XML."`
}

// maxIdleListed bounds the unexercised clauses that are named for one mandate.
const maxIdleListed = 20

// testRun is the state of one writ test.
type testRun struct {
	*terminal
	now   time.Time
	junit *suite.JUnit
	// mandates are in the order of their first use.
	mandates                 []*testedMandate
	passed, failed, problems int
	// changed and skipped are the records that failed, and those that could not be replayed.
	changed, skipped recordGroups
}

type testedMandate struct {
	path string
	file os.FileInfo
	// runner is nil when the mandate is invalid.
	runner *suite.Runner
	// tested is set once a test file has named it.
	tested bool
}

func (c *testCmd) Run(ctx context.Context, t *terminal, k *kong.Context) error {
	// A forgotten argument makes --junit take a test file's name.
	if c.JUnit == "-" || slices.Contains([]string{".yaml", ".yml", ".json", ".jsonl"}, strings.ToLower(filepath.Ext(c.JUnit))) {
		return errors.New("--junit takes the name of the report to write, such as report.xml")
	}
	files, err := testFiles(c.Paths, c.Mandate != "")
	if err != nil {
		return err
	}
	if typed(k, "mandate") && !slices.ContainsFunc(files, isRecords) {
		return errors.New("--mandate is for .jsonl records, and none was given: a test file names its own mandate")
	}
	r := &testRun{terminal: t, now: time.Now()}
	if c.JUnit != "" {
		r.junit = new(suite.JUnit)
	}
	for _, file := range files {
		if isRecords(file) {
			err = r.records(ctx, file, c.Mandate)
		} else {
			err = r.file(ctx, file)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if bad, ok := errors.AsType[*badContent](err); ok {
			err = errors.New(bad.message)
		}
		if err != nil {
			r.problem(file, &suite.Problem{Message: err.Error()})
		}
	}
	status := r.summarise()
	if c.JUnit != "" {
		if err := t.output(c.JUnit, r.junit.Write); err != nil {
			return err
		}
	}
	return status
}

func (r *testRun) file(ctx context.Context, path string) error {
	text, err := r.readText(ctx, path, suite.MaxBytes)
	if err != nil {
		return err
	}
	f, problems := suite.Parse(text)
	for _, problem := range problems {
		r.problem(path, problem)
	}
	if f == nil {
		return nil
	}
	mandatePath := filepath.FromSlash(f.Mandate)
	if !filepath.IsAbs(mandatePath) {
		mandatePath = filepath.Join(filepath.Dir(path), mandatePath)
	}
	m, err := r.mandate(ctx, mandatePath)
	if err != nil {
		return err
	}
	m.tested = true
	play := m.runner.Play(r.now)
	for i := 0; err == nil && i < len(f.Cases); i++ {
		r.run(path, m, play, f.Cases[i])
		err = ctx.Err()
	}
	return err
}

func (r *testRun) records(ctx context.Context, path, mandatePath string) error {
	m, err := r.mandate(ctx, mandatePath)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	err = errors.New("it has no records")
	play := m.runner.Play(r.now)
	for c, problem := range suite.Records(file) {
		if err = ctx.Err(); err != nil {
			break
		}
		if problem != nil {
			r.problem(path, problem)
		} else {
			r.run(path, m, play, c)
		}
	}
	return err
}

// mandate compiles each file once, so that all of its test files count together.
func (r *testRun) mandate(ctx context.Context, path string) (*testedMandate, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("its mandate cannot be read: %w", err)
	}
	i := slices.IndexFunc(r.mandates, func(m *testedMandate) bool { return os.SameFile(m.file, info) })
	if i < 0 {
		source, p, err := r.readMandate(ctx, path)
		if err != nil {
			return nil, fmt.Errorf("its mandate cannot be read: %w", err)
		}
		m := &testedMandate{path: path, file: info}
		if p.Valid() {
			m.runner = suite.NewRunner(p)
		} else {
			printProblems(r.err, path, source, reply.Validation(p, r.now).GetProblems())
		}
		i, r.mandates = len(r.mandates), append(r.mandates, m)
	}
	if r.mandates[i].runner == nil {
		return nil, fmt.Errorf("its mandate %s is invalid", path)
	}
	return r.mandates[i], nil
}

func (r *testRun) run(path string, m *testedMandate, play *suite.Play, c suite.Case) {
	result, problem := play.Run(c)
	if problem != nil {
		r.problem(path, problem)
		return
	}
	r.junit.AddResult(path, c, result)
	if result.NotReplayed != "" {
		r.skipped.add(result.NotReplayed, path, c)
		return
	}
	if result.Passed {
		r.passed++
		return
	}
	r.failed++
	place := ""
	if result.ClauseLine > 0 {
		place = fmt.Sprintf(" (%s:%d)", m.path, result.ClauseLine)
	}
	if c.Notes != nil {
		r.changed.add(fmt.Sprintf("%s to %s%s", c.Want, result.Got, place), path, c)
		return
	}
	line(r.out, "%s:%d: FAIL: %s", path, c.Line, c.Name)
	line(r.out, "  expected: %s", c.Want)
	line(r.out, "  got:      %s%s", result.Got, place)
	printProse(r.out, "  reason:   ", result.Got.Reason)
}

func (r *testRun) problem(path string, p *suite.Problem) {
	r.junit.AddProblem(path, p)
	if p.Pos.Line > 0 {
		path = fmt.Sprintf("%s:%d:%d", path, p.Pos.Line, p.Pos.Column)
	}
	if r.problems++; r.problems <= mandate.MaxProblems {
		line(r.err, "%s: error: %s", path, p.Message)
	}
}

func (r *testRun) summarise() error {
	r.changed.print(r.out, "%d changed from %s:", "FAIL: ", maxChangeLines)
	r.skipped.print(r.out, "%d could not be replayed, as %s:", "", maxSkippedLines)
	for _, m := range r.mandates {
		if m.runner == nil {
			continue
		}
		idle := m.runner.Unexercised()
		if !m.tested && len(idle) > 1 { // A week's records leave many clauses idle, and that is no fault.
			line(r.out, "%s: warning: no record exercises %d of its clauses, such as %q", m.path, len(idle), idle[0].ID)
			continue
		}
		for _, clause := range idle[:min(len(idle), maxIdleListed)] {
			line(r.out, "%s:%d: warning: no case exercises clause %q", m.path, clause.Pos.Line, clause.ID)
		}
		if more := len(idle) - maxIdleListed; more > 0 {
			line(r.out, "%s: warning: nor %d more", m.path, more)
		}
	}
	summary := fmt.Sprintf("%d passed, %d failed", r.passed, r.failed)
	if r.skipped.total > 0 {
		summary += fmt.Sprintf(", %d not replayed", r.skipped.total)
	}
	if r.problems > 0 {
		line(r.out, "%s, %s", summary, count(r.problems, "error", "errors"))
		return exitError
	}
	if line(r.out, "%s", summary); r.failed > 0 {
		return exitNo
	}
	return nil
}
