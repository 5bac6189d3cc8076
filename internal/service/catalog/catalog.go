// Package catalog holds compiled mandates: the operator's, in step with their folder, and the inline
// ones that were used lately. A file that turns invalid makes its mandate invalid. The old version
// never lives on.
package catalog

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/platform/folder"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/mandate"
)

// Catalog is the operator's mandates. Get is safe for concurrent use and never waits for a reload.
type Catalog struct {
	log      *slog.Logger
	watcher  folder.Watcher[loaded]
	byID     atomic.Pointer[map[string]*policy.Policy]
	failures atomic.Uint64
}

// loaded is a file's mandate and the id that it answers for, which an unreadable file cannot give.
type loaded struct {
	id     string
	policy *policy.Policy
}

// Open loads a folder of mandates. With no folder the catalog is empty.
func Open(dir string, log *slog.Logger) (*Catalog, error) {
	c := &Catalog{log: log}
	const utf16Growth = 2
	c.watcher = folder.Watcher[loaded]{Dir: dir, Wants: isMandate, MaxBytes: utf16Growth * (mandate.MaxBytes + 2), Load: c.load}
	c.byID.Store(&map[string]*policy.Policy{})
	if _, err := c.scan(); err != nil {
		return nil, fmt.Errorf("reading the mandates folder: %w", err)
	}
	return c, nil
}

// Get returns the mandate with that id, which may be invalid, or nil.
func (c *Catalog) Get(id string) *policy.Policy { return (*c.byID.Load())[id] }

// All returns the mandates by id. The map must not be changed.
func (c *Catalog) All() map[string]*policy.Policy { return *c.byID.Load() }

// Failures is how often a file or the folder could not be loaded.
func (c *Catalog) Failures() uint64 { return c.failures.Load() }

// Reload takes in what has changed on disk, and reports whether anything had. Only one may run at a time.
func (c *Catalog) Reload() bool {
	changed, err := c.scan()
	if err != nil {
		c.fault("the mandates folder cannot be read, so no mandate is loaded", "error", err)
	}
	return changed
}

func (c *Catalog) fault(message string, fields ...any) {
	c.failures.Add(1)
	c.log.Error(message, fields...)
}

func (c *Catalog) scan() (changed bool, err error) {
	if c.watcher.Dir == "" {
		return false, nil
	}
	if changed, err = c.watcher.Scan(); !changed {
		return false, err
	}
	files := c.watcher.Values()
	byID, firstFile := map[string]*policy.Policy{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		f := files[name]
		if other, taken := firstFile[f.id]; taken {
			message := fmt.Sprintf("the files %q and %q have the same mandate_id: remove or rename one", other, name)
			c.fault("mandate is invalid, and answers error", "mandate", f.id, "reason", message)
			f.policy = policy.Broken(f.id, "duplicate_id", message)
		}
		byID[f.id], firstFile[f.id] = f.policy, name
	}
	c.byID.Store(&byID)
	return true, err
}

// isMandate leaves out the tests that are kept beside mandates.
func isMandate(name string) bool {
	name = strings.ToLower(name)
	return slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(name)) && !strings.Contains(name, ".test.")
}

func (c *Catalog) load(name string, content []byte, err error, previous loaded) loaded {
	fallbackID := cmp.Or(previous.id, strings.TrimSuffix(name, filepath.Ext(name)))
	if err == nil {
		content, err = document.Decode(content)
	}
	var p *policy.Policy
	if err != nil {
		p = policy.Broken(fallbackID, "unreadable", "the file cannot be read: "+err.Error())
	} else {
		p = policy.Compile(content)
	}
	id := cmp.Or(p.ID(), fallbackID)
	if report := p.Report(time.Now()); report.Valid {
		c.log.Info("mandate loaded", "mandate", id, "file", name, "digest", p.Digest(), "clauses", report.Clauses, "expired", report.Expired)
		if previous.policy == nil || previous.policy.Digest() != p.Digest() {
			c.logWarnings(id, name, report)
		}
	} else {
		first := report.Problems[0]
		c.fault("mandate is invalid, and answers error", "mandate", id, "file", name, "line", first.Pos.Line, "code", first.Code, "reason", first.Message)
	}
	return loaded{id, p}
}

// maxLogged is how many of a mandate's warnings are logged. They come before its advice in a report.
const maxLogged = 10

func (c *Catalog) logWarnings(id, file string, report policy.Report) {
	for _, p := range report.Problems[:min(report.Warnings, maxLogged)] {
		c.log.Warn("mandate has a warning", "mandate", id, "file", file, "line", p.Pos.Line, "code", p.Code, "reason", p.Message)
	}
	if more := report.Warnings - maxLogged; more > 0 {
		c.log.Warn("mandate has more warnings: run writ validate", "mandate", id, "file", file, "more", more)
	}
}
