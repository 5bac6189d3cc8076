// Package catalog holds compiled mandates: the operator's, in step with their folder, and the inline
// ones that were used lately. A file that turns invalid makes its mandate invalid, unless the operator
// chose to keep the last valid version. No version outlives its file, and no change waits for another
// file to compile.
package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/writ/writ/internal/platform/folder"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/mandate"
)

// together is how long Poll lets files compile, so that quick changes to several take effect as one.
const together = 100 * time.Millisecond

// Config says where a catalog's mandates are. With no Dir it is empty.
type Config struct {
	Dir string
	Log *slog.Logger
	// KeepLastValid leaves a mandate's last valid version in use while its file is invalid or compiling.
	KeepLastValid bool
}

// Catalog is the operator's mandates. Reading it is safe for concurrent use and never waits for a
// reload. Only one of Reload, Poll and Close may run at a time.
type Catalog struct {
	cfg      Config
	current  atomic.Pointer[snapshot]
	failures atomic.Uint64

	watcher folder.Watcher[*file]
	files   map[string]*file
	// small and large hold a token for each file of that size that is compiling.
	small, large chan struct{}
	compilers    sync.WaitGroup
}

// Status is the catalog at one moment. It must not be changed.
type Status struct {
	// Mandates are by id.
	Mandates map[string]Entry
	// Pending names the files whose latest content is not in use yet: it is being written or compiled.
	Pending []string
	// Fault is why the folder could not be read at the latest look, or nil.
	Fault error
}

// Entry is a mandate as it is served.
type Entry struct {
	// Policy is what answers, and may be invalid.
	Policy *policy.Policy
	// File is the name of its file.
	File string
	// Kept is empty unless Policy is a last valid version. It then says why the file is not in use.
	Kept string
}

type snapshot struct {
	Status
	byID map[string]*policy.Policy
}

// Open loads a folder of mandates as they are. With no folder the catalog is empty.
func Open(dir string, log *slog.Logger) (*Catalog, error) {
	c := newCatalog(Config{Dir: dir, Log: log})
	if _, err := c.update(context.Background(), c.watcher.Scan); err != nil {
		return nil, fmt.Errorf("reading the mandates folder: %w", err)
	}
	return c, nil
}

// Follow is Open for a server: it waits for files that are being written. Poll then keeps it in step.
func Follow(ctx context.Context, cfg Config) (*Catalog, error) {
	c := newCatalog(cfg)
	for {
		_, err := c.update(ctx, c.watcher.Poll)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			c.Close()
			return nil, fmt.Errorf("reading the mandates folder: %w", err)
		}
		if len(c.Status().Pending) == 0 {
			return c, nil
		}
		time.Sleep(together)
	}
}

func newCatalog(cfg Config) *Catalog {
	c := &Catalog{cfg: cfg, small: make(chan struct{}, smallAtOnce), large: make(chan struct{}, largeAtOnce)}
	const utf16Growth = 2
	c.watcher = folder.Watcher[*file]{
		Dir: cfg.Dir, Wants: isMandate, MaxBytes: utf16Growth * (mandate.MaxBytes + 2), Load: c.load,
		// Unlike YAML, JSON that is cut short is never valid.
		Whole: func(content []byte, previous *file) bool { return previous == nil && json.Valid(content) },
	}
	c.current.Store(&snapshot{})
	return c
}

// isMandate leaves out the tests that are kept beside mandates.
func isMandate(name string) bool {
	name = strings.ToLower(name)
	return slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(name)) && !strings.Contains(name, ".test.")
}

// Close stops what is compiling. The mandates can still be read.
func (c *Catalog) Close() {
	for _, f := range c.files {
		f.stopCompiling()
	}
	c.compilers.Wait()
}

// NoticeRenames has Poll take a renamed file at once, until stop is called.
func (c *Catalog) NoticeRenames() (stop func()) { return c.watcher.NoticeRenames() }

// Get returns the mandate with that id, which may be invalid, or nil.
func (c *Catalog) Get(id string) *policy.Policy { return c.current.Load().byID[id] }

// All returns the mandates by id. The map must not be changed.
func (c *Catalog) All() map[string]*policy.Policy { return c.current.Load().byID }

// Status returns what is served, and how that differs from the folder.
func (c *Catalog) Status() Status { return c.current.Load().Status }

// Failures is how often a file or the folder could not be loaded.
func (c *Catalog) Failures() uint64 { return c.failures.Load() }

// Reload takes in the files as they are now, however long they take to compile, and reports whether
// anything had changed.
func (c *Catalog) Reload() bool { return c.reload(context.Background(), c.watcher.Scan) }

// Poll is Reload for a server, to be called every second. It leaves a file that may be half written, or
// is slow to compile, to a later call.
func (c *Catalog) Poll() bool {
	ctx, cancel := context.WithTimeout(context.Background(), together)
	defer cancel()
	return c.reload(ctx, c.watcher.Poll)
}

func (c *Catalog) reload(wait context.Context, scan func() (bool, error)) bool {
	before := c.Status().Fault
	changed, err := c.update(wait, scan)
	fault := c.Status().Fault
	if fault != nil {
		c.failures.Add(1)
	}
	switch {
	case fmt.Sprint(fault) == fmt.Sprint(before):
	case err != nil:
		c.cfg.Log.Error("the mandates folder cannot be read, so no mandate is loaded", "error", err)
	case fault != nil:
		c.cfg.Log.Error("the mandates folder cannot be read for now, so unchanged mandates stay in use", "error", fault)
	default:
		c.cfg.Log.Info("the mandates folder can be read again")
	}
	return changed
}

// update scans, lets files compile until wait ends, and publishes what is ready.
func (c *Catalog) update(wait context.Context, scan func() (bool, error)) (changed bool, err error) {
	if c.cfg.Dir == "" {
		return false, nil
	}
	changed, err = scan()
	files := c.watcher.Values()
	for name, f := range c.files {
		if files[name] == nil {
			f.stopCompiling()
			c.cfg.Log.Info("mandate's file is gone", "mandate", f.id, "file", name)
		}
	}
	c.files = files
	next := *c.current.Load()
	next.Pending, next.Fault = c.watcher.Waiting(), cmp.Or(err, c.watcher.Hitch())
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		changed = c.collect(wait, files[name]) || changed
		if files[name].compiling != nil {
			next.Pending = append(next.Pending, name)
		}
	}
	slices.Sort(next.Pending)
	next.Pending = slices.Compact(next.Pending)
	if changed {
		next.Mandates, next.byID = c.index(names)
	}
	c.current.Store(&next)
	return changed, err
}

func (c *Catalog) index(names []string) (map[string]Entry, map[string]*policy.Policy) {
	entries, byID := map[string]Entry{}, map[string]*policy.Policy{}
	for _, name := range names {
		id, entry := c.files[name].id, c.files[name].Entry
		if entry.Policy == nil {
			continue
		}
		if other, taken := entries[id]; taken {
			message := fmt.Sprintf("the files %q and %q have the same mandate_id: remove or rename one", other.File, name)
			c.fault("mandate is invalid, and answers error", "mandate", id, "reason", message)
			entry = Entry{Policy: policy.Broken(id, "duplicate_id", message), File: name}
		}
		entries[id], byID[id] = entry, entry.Policy
	}
	return entries, byID
}

func (c *Catalog) fault(message string, fields ...any) {
	c.failures.Add(1)
	c.cfg.Log.Error(message, fields...)
}
