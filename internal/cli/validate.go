package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/wire"
	"github.com/writ/writ/internal/wire/reply"
)

type validateCmd struct {
	Files  []string `arg:"" name:"file" help:"Mandates in JSON or YAML; - is standard input."`
	JSON   bool     `name:"json" help:"Print one JSON object a file, each on a line."`
	Strict bool     `help:"Also exit 1 on a warning, unless it is only advice."`
}

func (c *validateCmd) Run(ctx context.Context, t *terminal) error {
	var worst exit
	for _, path := range c.Files {
		text, p, err := t.readMandate(ctx, path)
		if err != nil {
			line(t.err, "writ: %v", err)
			worst = exitError
			if !c.JSON {
				continue
			}
			// The lines of output stay in step with the files.
			p = policy.Broken("", "unreadable", err.Error())
		}
		now := time.Now()
		report := reply.Validation(p, now)
		warned := c.Strict && report.GetValid() && p.Report(now).Warnings > 0
		if !report.GetValid() || warned {
			worst = max(worst, exitNo)
		}
		if !c.JSON {
			printProblems(t.out, fileName(path), text, report.GetProblems())
			line(t.out, "%s: %s", fileName(path), verdict(report))
			if warned {
				line(t.out, "%s: --strict refuses its warnings, other than advice", fileName(path))
			}
		} else if err := t.printJSON(wire.ValidationJSON(report)); err != nil {
			return err
		}
	}
	if worst != 0 {
		return worst
	}
	return nil
}

// verdict does not repeat the first problem, as the report's reason does, unless that also counts unlisted ones.
func verdict(report *writv1.ValidateResponse) string {
	if report.GetValid() || len(report.GetProblems()) >= mandate.MaxProblems {
		return report.GetReason()
	}
	return "the mandate is invalid"
}

// readMandate fails only for a file that cannot be read at all. Bad content is an invalid policy.
func (t *terminal) readMandate(ctx context.Context, path string) ([]byte, *policy.Policy, error) {
	return t.compileFile(ctx, path, policy.Compile)
}

func (t *terminal) compileFile(
	ctx context.Context, path string, compile func([]byte) *policy.Policy,
) ([]byte, *policy.Policy, error) {
	text, err := t.readText(ctx, path, mandate.MaxBytes)
	if bad, ok := errors.AsType[*badContent](err); ok {
		return nil, policy.Broken("", bad.code, bad.message), nil
	}
	if err != nil {
		return nil, nil, err
	}
	return text, compile(text), nil
}

// mandateToEnforce returns a valid mandate, or the first reason why the file is not one.
func (t *terminal) mandateToEnforce(ctx context.Context, path string) (*policy.Policy, error) {
	_, p, err := t.compileFile(ctx, path, policy.CompileToEnforce)
	if err != nil {
		return nil, err
	}
	if !p.Valid() {
		return nil, fmt.Errorf("%s: %s (writ validate shows more)", fileName(path), p.Report(time.Now()).Reason)
	}
	return p, nil
}
