// Package policy is the one door to the decision core: it reads, validates and compiles a mandate,
// and decides actions under it. A Policy is never nil, is immutable and safe for concurrent use,
// and answers every action with an error unless its mandate is valid.
package policy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/lint"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/prove"
)

// Policy is a compiled mandate, or the reasons why it is not one.
type Policy struct {
	id, digest string
	clauses    int
	findings   findings
	expiry     *time.Time
	expiryPos  canonjson.Position
	// mandate and index are nil when the mandate is invalid, and refusal is then the only answer.
	mandate *mandate.Mandate
	index   *decide.Index
	refusal decide.Verdict
}

// Compile reads a mandate from JSON or YAML in UTF-8.
func Compile(text []byte) *Policy {
	p, _ := CompileContext(context.Background(), text) // It fails only when its context ends.
	return p
}

// CompileContext is Compile, and stops with ctx's error when ctx ends.
func CompileContext(ctx context.Context, text []byte) (*Policy, error) {
	return CompileIf(ctx, text, func(*canonjson.Value) error { return nil })
}

// CompileIf is CompileContext, and shows the parsed document to allow, whose error stops it.
func CompileIf(ctx context.Context, text []byte, allow func(*canonjson.Value) error) (*Policy, error) {
	return compileText(ctx, text, allow, true)
}

// CompileToEnforce is Compile for a process that starts for each decision. It finds the same errors, but for too_large
// from the search for them, and may leave warnings out.
func CompileToEnforce(text []byte) *Policy {
	p, _ := compileText(context.Background(), text, func(*canonjson.Value) error { return nil }, false)
	return p
}

func compileText(ctx context.Context, text []byte, allow func(*canonjson.Value) error, warn bool) (*Policy, error) {
	if len(text) > mandate.MaxBytes {
		return tooLarge(), nil
	}
	doc, err := document.ParseContext(ctx, text)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return unreadable(err), nil
	}
	if err := allow(&doc); err != nil {
		return nil, err
	}
	return compile(ctx, doc, canonjson.Digest("", doc), warn)
}

// CompileValue reads a mandate that has no text. The limit on size applies to its canonical JSON.
func CompileValue(doc canonjson.Value) *Policy {
	p, _ := CompileValueContext(context.Background(), doc) // It fails only when its context ends.
	return p
}

// CompileValueContext is CompileValue, and stops with ctx's error when ctx ends.
func CompileValueContext(ctx context.Context, doc canonjson.Value) (*Policy, error) {
	digest, size := canonjson.DigestAndSize("", doc)
	if size > mandate.MaxBytes {
		return tooLarge(), nil
	}
	return compile(ctx, doc, digest, true)
}

// Broken returns an invalid policy with one problem, for a mandate that could not be loaded.
func Broken(id, code, message string) *Policy {
	return broken(id, mandate.Problem{Code: code, Message: message})
}

func broken(id string, problem mandate.Problem) *Policy {
	p := &Policy{id: id}
	p.record([]mandate.Problem{problem})
	return p
}

func tooLarge() *Policy {
	return Broken("", decide.CodeTooLarge, fmt.Sprintf("the mandate is larger than %d MiB: split it, or shorten its lists", mandate.MaxBytes>>20))
}

func unreadable(err error) *Policy {
	problem := mandate.Problem{Code: decide.CodeUnreadable, Message: err.Error()}
	if cause, ok := errors.AsType[*canonjson.Error](err); ok {
		problem.Pos = cause.Pos
		if cause.TooLarge {
			problem.Code = decide.CodeTooLarge
		}
	}
	return broken("", problem)
}

func compile(ctx context.Context, doc canonjson.Value, digest string, warn bool) (*Policy, error) {
	m, problems := mandate.ReadContext(ctx, doc)
	p := &Policy{id: m.ID, digest: digest, clauses: len(m.Clauses), expiry: m.NotValidAfter}
	for _, member := range doc.Members {
		if member.Name == expiryField {
			p.expiryPos = member.Value.Pos
		}
	}
	var index *decide.Index
	if !slices.ContainsFunc(problems, isError) {
		if index = decide.Compile(m); warn || prove.MayBeShadowed(m) {
			problems = append(problems, prove.Problems(ctx, m, index)...)
			problems = append(problems, lint.Problems(doc, m)...)
		}
	}
	// A step that was stopped reports too_large, which says nothing about the mandate.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p.record(problems)
	if p.findings.errors == 0 {
		p.mandate, p.index = m, index
	}
	return p, nil
}

func (p *Policy) record(problems []mandate.Problem) {
	p.findings = newFindings(problems)
	if p.findings.errors > 0 {
		p.refusal = decide.Verdict{Outcome: decide.Error, Code: decide.CodeInvalidMandate, Reason: p.findings.firstError()}
	}
}

// Valid reports whether the mandate has no errors.
func (p *Policy) Valid() bool { return p.index != nil }

// ID returns the mandate_id, as far as it could be read.
func (p *Policy) ID() string { return p.id }

// Digest returns the mandate_digest, which is empty when the document could not be read.
func (p *Policy) Digest() string { return p.digest }

// Mandate returns the mandate, which must not be changed, or nil when it is invalid.
func (p *Policy) Mandate() *mandate.Mandate { return p.mandate }

// Decide answers an action at the given time.
func (p *Policy) Decide(a *action.Action, now time.Time) decide.Verdict {
	if !p.Valid() {
		return p.refusal
	}
	return p.index.Decide(a, now)
}

// DecideGrant is Decide for an action that goes before approvers. A permit then has the charges that an
// escalation would have.
func (p *Policy) DecideGrant(a *action.Action, now time.Time) decide.Verdict {
	if !p.Valid() {
		return p.refusal
	}
	return p.index.DecideGrant(a, now)
}

// Explain gives Decide's verdict, and how each clause stands to each part of the action.
func (p *Policy) Explain(a *action.Action, now time.Time) decide.Explanation {
	if !p.Valid() {
		return decide.Explained(p.refusal)
	}
	return p.index.Explain(a, now)
}

// Deciders gives Decide's verdict, and each clause that decided some part of the action.
func (p *Policy) Deciders(a *action.Action, now time.Time) (decide.Verdict, []*mandate.Clause) {
	if !p.Valid() {
		return p.refusal, nil
	}
	return p.index.Deciders(a, now)
}

// Diff finds what a change from one valid policy to another newly allows. Its answer does not depend on the date.
func Diff(ctx context.Context, before, after *Policy) (prove.Report, error) {
	if !before.Valid() || !after.Valid() {
		return prove.Report{}, errors.New("only valid mandates can be compared")
	}
	report := prove.Diff(ctx,
		prove.Compiled{Mandate: before.mandate, Engine: before.index},
		prove.Compiled{Mandate: after.mandate, Engine: after.index})
	return report, ctx.Err()
}
