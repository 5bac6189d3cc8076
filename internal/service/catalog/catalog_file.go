package catalog

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"time"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/policy"
)

// Large files take turns, to bound memory. Small ones have turns of their own, and so never queue behind them.
const (
	largeBytes  = 64 << 10
	largeAtOnce = 4
	smallAtOnce = 64
)

// oldVersionLasts is how long after a change was seen the old version may answer while the new one
// compiles. With up to a second to see the change and another to act, it is gone within five.
const oldVersionLasts = 2500 * time.Millisecond

// file is one mandate's file. Its Policy is nil until its first version has compiled.
type file struct {
	Entry
	// id is the mandate that it answers for, which an unreadable version cannot give.
	id        string
	compiling *compilation
	// outdatedAt is when the file was seen to differ from Policy, and is zero once that has been dealt with.
	outdatedAt time.Time
}

// compilation has its policy once done is closed, unless it was cancelled.
type compilation struct {
	cancel context.CancelFunc
	done   chan struct{}
	policy *policy.Policy
}

func (f *file) stopCompiling() {
	if f.compiling != nil {
		f.compiling.cancel()
		f.compiling = nil
	}
}

func unreadable(id string, err error) *policy.Policy {
	return policy.Broken(id, "unreadable", "the file cannot be read: "+err.Error())
}

// load starts to compile a file's new content, in place of any earlier content that is still compiling.
func (c *Catalog) load(name string, content []byte, err error, f *file) *file {
	if f == nil {
		f = &file{Entry: Entry{File: name}, id: strings.TrimSuffix(name, filepath.Ext(name))}
	} else if f.outdatedAt.IsZero() {
		f.outdatedAt = c.watcher.SeenAt(name)
	}
	f.stopCompiling()
	if err != nil {
		// No version is kept: a link to nothing, or a forbidden file, is as good as removed.
		c.install(f, unreadable(f.id, err), false)
		return f
	}
	ctx, cancel := context.WithCancel(context.Background())
	job, id, turns := &compilation{cancel: cancel, done: make(chan struct{})}, f.id, c.small
	if len(content) > largeBytes {
		turns = c.large
	}
	f.compiling = job
	c.compilers.Go(func() {
		defer close(job.done)
		select {
		case turns <- struct{}{}:
			defer func() { <-turns }()
		case <-ctx.Done():
			return
		}
		if text, err := document.Decode(content); err != nil {
			job.policy = unreadable(id, err)
		} else {
			job.policy, _ = policy.CompileContext(ctx, text) // once cancelled, it is never looked at
		}
	})
	return f
}

// collect puts a file's new version in use if it has compiled by the time that wait ends. If it has
// not, the old version may have to go first.
func (c *Catalog) collect(wait context.Context, f *file) (changed bool) {
	job := f.compiling
	if job == nil {
		return false
	}
	select {
	case <-job.done:
	case <-wait.Done():
	}
	select {
	case <-job.done:
		f.stopCompiling()
		c.install(f, job.policy, c.cfg.KeepLastValid)
		return true
	default:
	}
	if f.Policy == nil || f.outdatedAt.IsZero() || time.Since(f.outdatedAt) < oldVersionLasts {
		return false
	}
	const reason = "the file has changed, and its new version is still being compiled"
	if f.outdatedAt = (time.Time{}); c.cfg.KeepLastValid && f.Policy.Valid() {
		f.Kept = reason
		c.cfg.Log.Warn("mandate is slow to compile, and its last valid version stays in use", "mandate", f.id, "file", f.File)
	} else {
		f.Policy = policy.Broken(f.id, "unreadable", reason)
		c.cfg.Log.Warn("mandate is slow to compile, and answers error meanwhile", "mandate", f.id, "file", f.File)
	}
	return true
}

// install makes p the file's version, unless p is invalid and the last valid one may be kept.
func (c *Catalog) install(f *file, p *policy.Policy, mayKeep bool) {
	id, previous, report := cmp.Or(p.ID(), f.id), f.Policy, p.Report(time.Now())
	// A file that names another mandate has removed the one that it held.
	mayKeep = mayKeep && previous != nil && previous.Valid() && id == f.id
	f.id, f.Policy, f.Kept, f.outdatedAt = id, p, "", time.Time{}
	log := c.cfg.Log.With("mandate", id, "file", f.File)
	if report.Valid {
		log.Info("mandate loaded", "digest", p.Digest(), "clauses", report.Clauses, "expired", report.Expired)
		if previous == nil || previous.Digest() != p.Digest() {
			logWarnings(log, report)
		}
		return
	}
	c.failures.Add(1)
	first := report.Problems[0]
	log = log.With("line", first.Pos.Line, "code", first.Code, "reason", first.Message)
	if !mayKeep {
		log.Error("mandate is invalid, and answers error")
		return
	}
	f.Policy, f.Kept = previous, first.Message
	if first.Pos.Line > 0 {
		f.Kept = fmt.Sprintf("line %d: %s", first.Pos.Line, first.Message)
	}
	log.Error("mandate is invalid, and its last valid version stays in use", "digest", previous.Digest())
}

// maxLogged is how many of a mandate's warnings are logged. They come before its advice in a report.
const maxLogged = 10

func logWarnings(log *slog.Logger, report policy.Report) {
	for _, p := range report.Problems[:min(report.Warnings, maxLogged)] {
		log.Warn("mandate has a warning", "line", p.Pos.Line, "code", p.Code, "reason", p.Message)
	}
	if more := report.Warnings - maxLogged; more > 0 {
		log.Warn("mandate has more warnings: run writ validate", "more", more)
	}
}
