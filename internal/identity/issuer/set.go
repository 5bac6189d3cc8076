// Package issuer verifies the tokens of the OpenID issuers that the operator has listed. A token counts
// only for the one use that its issuer and audience are given, and only while its key is published.
// A file that cannot be read trusts nobody. No error or log line holds any part of a token.
package issuer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/writ/writ/internal/document/canonjson"
)

// remembered is how many verified tokens are kept, of workloads and of users each.
const remembered = 8192

// Set is the issuers as a running server knows them. It is safe for concurrent use. A nil Set has none.
type Set struct {
	path string
	log  *slog.Logger
	now  func() time.Time
	// ctx ends every fetch, and fetches counts those under way.
	ctx     context.Context
	cancel  context.CancelFunc
	fetches sync.WaitGroup

	state             atomic.Pointer[state]
	changes, failures atomic.Uint64

	mu    sync.Mutex
	files map[string]*followed
}

// state is one reading of the files. Verdicts go with it, so none outlives the rules that gave it.
type state struct {
	all      []*Issuer
	faults   []error
	verdicts map[Use]*lru.Cache[[sha256.Size]byte, *Token]
}

// Issuer is an entry with its keys. It must not be changed.
type Issuer struct {
	Entry
	set  *Set
	keys *keys
}

// Open reads an issuers file and the files that it names. It asks no issuer. Close must follow.
func Open(path string, log *slog.Logger, now func() time.Time) (*Set, error) {
	if strings.Contains(path, "://") {
		return nil, errors.New("the issuers setting takes the path of a file that lists issuers, not a URL")
	}
	s := &Set{path: path, log: log, now: now}
	first := s.load()
	if err := errors.Join(first.faults...); err != nil {
		return nil, err
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.state.Store(first)
	return s, nil
}

// Close ends the fetches that are under way.
func (s *Set) Close() {
	if s == nil {
		return
	}
	s.cancel()
	for _, i := range s.All() {
		i.keys.close()
	}
	s.fetches.Wait()
}

// All returns the issuers in the file's order.
func (s *Set) All() []*Issuer {
	if s == nil {
		return nil
	}
	return s.state.Load().all
}

// Named returns the issuer of that name, or nil.
func (s *Set) Named(name string) *Issuer {
	for _, i := range s.All() {
		if i.Name == name {
			return i
		}
	}
	return nil
}

// For returns the issuers that have a use.
func (s *Set) For(use Use) []*Issuer {
	return slices.DeleteFunc(slices.Clone(s.All()), func(i *Issuer) bool { return !i.Serves(use) })
}

// Changes grows whenever the issuers or their keys have changed.
func (s *Set) Changes() uint64 {
	if s == nil {
		return 0
	}
	return s.changes.Load()
}

// Failures is how often a file could not be loaded.
func (s *Set) Failures() uint64 { return s.failures.Load() }

// Concerns says which files cannot be used, and which issuers cannot be reached.
func (s *Set) Concerns() (concerns []string) {
	if s == nil {
		return nil
	}
	now := s.state.Load()
	for _, fault := range now.faults {
		concerns = append(concerns, "tokens and sign-ins are refused: "+fault.Error())
	}
	for _, i := range now.all {
		if held := i.keys.held.Load(); held.fault != nil && i.keys.fetched {
			effect := "its tokens are refused"
			if held.usable(s.now()) {
				effect = "those last fetched stay in use until " + held.until.UTC().Format(time.RFC3339)
			}
			concerns = append(concerns,
				fmt.Sprintf("the keys of the issuer %q cannot be fetched, so %s: %v", i.Name, effect, held.fault))
		}
	}
	return concerns
}

// Up reports whether the issuer's keys were had at the latest try.
func (i *Issuer) Up() bool {
	held := i.keys.held.Load()
	return held.fault == nil && held.usable(i.set.now())
}

// Poll takes in files that have changed and stood still, and starts the fetches that are due. It waits for none.
func (s *Set) Poll() { s.reload(true) }

// Reload is Poll, and takes the files as they are now.
func (s *Set) Reload() { s.reload(false) }

func (s *Set) reload(patient bool) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := false
	for f := range maps.Values(s.files) {
		changed = f.look(patient) || changed
	}
	// A secret's file is not followed, so a fault is tried again.
	if before := s.state.Load(); changed || len(before.faults) > 0 {
		if next := s.load(); changed || fmt.Sprint(next.faults) != fmt.Sprint(before.faults) {
			s.replace(before, next)
		}
	}
	for _, i := range s.All() {
		i.keys.tend()
	}
}

func (s *Set) replace(before, next *state) {
	s.state.Store(next)
	s.changes.Add(1)
	for _, old := range before.all {
		if !slices.ContainsFunc(next.all, func(i *Issuer) bool { return i.keys == old.keys }) {
			old.keys.close()
		}
	}
	for _, fault := range next.faults {
		s.failures.Add(1)
		s.log.Error("issuers not loaded, so their tokens and sign-ins are refused", "error", fault)
	}
	s.log.Info("issuers loaded", "count", len(next.all))
}

func (s *Set) load() *state {
	known := s.files
	s.files = map[string]*followed{}
	read := func(path string) ([]byte, error) {
		if s.files[path] == nil {
			if s.files[path] = known[path]; known[path] == nil {
				s.files[path] = follow(path)
			}
		}
		return s.files[path].read()
	}
	next := &state{verdicts: map[Use]*lru.Cache[[sha256.Size]byte, *Token]{}}
	for _, use := range []Use{ForWorkloads, ForUsers} {
		next.verdicts[use], _ = lru.New[[sha256.Size]byte, *Token](remembered) // only a size below 1 fails
	}
	var entries []Entry
	file, err := read(s.path)
	if err == nil {
		entries, err = parse(file, filepath.Dir(s.path))
	}
	if cause, ok := errors.AsType[*canonjson.Error](err); ok && cause.Pos.Line > 0 {
		next.faults = append(next.faults, fmt.Errorf("%s:%d:%d: %w", s.path, cause.Pos.Line, cause.Pos.Column, err))
	} else if err != nil {
		next.faults = append(next.faults, fmt.Errorf("%s: %w", s.path, err))
	}
	for _, e := range entries {
		i := &Issuer{Entry: e, set: s}
		if i.keys, err = s.keysOf(e, read); err == nil && e.Approvers != nil {
			_, err = i.ClientSecret()
		}
		if err != nil {
			next.faults = append(next.faults, fmt.Errorf("%s: the issuer %q: %w", s.path, e.Name, err))
		}
		// The entry stays, so that its audience is still known as not another use's.
		next.all = append(next.all, i)
	}
	return next
}

// ClientSecret reads the approvers' client secret as it is now. It is empty for a public client.
func (i *Issuer) ClientSecret() (string, error) {
	if i.Approvers.ClientSecretFile == "" {
		return "", nil
	}
	return readSecret("client_secret_file", i.Approvers.ClientSecretFile)
}
