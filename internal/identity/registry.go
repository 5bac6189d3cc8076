package identity

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/writ/writ/internal/identity/issuer"
	"github.com/writ/writ/internal/platform/folder"
)

// Registry is the principals as a running server knows them. It is safe for concurrent use.
type Registry struct {
	log     *slog.Logger
	issuers *issuer.Set
	now     func() time.Time
	index   atomic.Pointer[index]
	// early bounds the reloads that unknown keys can cause.
	early    *rate.Limiter
	failures atomic.Uint64
	changes  atomic.Uint64
	// frozen has the names of the approvers who are shut out.
	frozen atomic.Pointer[[]string]

	mu      sync.Mutex
	watcher *folder.Watcher[*Principal]
	// trouble is why the folder could not be read at the latest look.
	trouble error
	changed func()
}

// NewRegistry loads the principals of a data directory, with no issuers.
func NewRegistry(dataDir string, log *slog.Logger) *Registry {
	return NewRegistryWith(nil, dataDir, log)
}

// NewRegistryWith is NewRegistry for a server that has issuers. Poll and Reload follow those too.
func NewRegistryWith(issuers *issuer.Set, dataDir string, log *slog.Logger) *Registry {
	r := &Registry{log: log, issuers: issuers, now: time.Now, early: rate.NewLimiter(5, 20)}
	r.watcher = watch(dataDir, r.notLoaded)
	r.index.Store(&index{})
	r.Reload()
	return r
}

// Failures is how often a file or the folder could not be loaded.
func (r *Registry) Failures() uint64 { return r.failures.Load() }

// Changes grows whenever the principals or the issuers have changed.
func (r *Registry) Changes() uint64 { return r.changes.Load() + r.issuers.Changes() }

// OnChange has do called after each change, before there can be another. It must not reload, or ask for the Fault.
func (r *Registry) OnChange(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changed = do
}

// Issuers returns the issuers. With none it is nil, which is an empty Set.
func (r *Registry) Issuers() *issuer.Set { return r.issuers }

func (r *Registry) fault(message string, fields ...any) {
	r.failures.Add(1)
	r.log.Error(message, fields...)
}

func (r *Registry) notLoaded(err error) { r.fault("principal not loaded", "error", err) }

// All returns the principals by name. They must not be changed.
func (r *Registry) All() []*Principal { return r.index.Load().all }

// Fault is why the folder could not be read at the latest look, or nil.
func (r *Registry) Fault() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.trouble
}

// NoticeRenames has Poll take a renamed file at once, until stop is called.
func (r *Registry) NoticeRenames() (stop func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	stopWatcher := r.watcher.NoticeRenames()
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		stopWatcher()
	}
}

// Reload takes in the files as they are now.
func (r *Registry) Reload() {
	r.issuers.Reload()
	r.reload(r.watcher.Scan)
}

// Poll is Reload for a server. It leaves a file that is being edited in place until that has stood still.
func (r *Registry) Poll() {
	r.issuers.Poll()
	r.reload(r.watcher.Poll)
}

// noteTrouble counts every failed look at the folder, and logs only what is news.
func (r *Registry) noteTrouble(err error) {
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	before := r.trouble
	if r.trouble = cmp.Or(err, r.watcher.Hitch()); r.trouble != nil {
		r.failures.Add(1)
	}
	switch {
	case fmt.Sprint(r.trouble) == fmt.Sprint(before):
	case err != nil:
		r.log.Error("principals not loaded", "error", err)
	case r.trouble != nil:
		r.log.Error("the principals folder cannot be read for now, so unchanged principals stay in use", "error", r.trouble)
	default:
		r.log.Info("the principals folder can be read again")
	}
}

func (r *Registry) reload(scan func() (bool, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	changed, err := scan()
	if r.noteTrouble(err); changed || r.outdated(r.index.Load()) {
		r.index.Store(r.newIndex())
		r.changes.Add(1)
		if r.changed != nil {
			r.changed()
		}
	}
}

// ByKey returns the key's holder, or nil. A key that was added a moment ago is found.
func (r *Registry) ByKey(key string) *Principal {
	if p := r.holder(key); p != nil && !r.ended(p.keyUntil) {
		return p
	}
	return nil
}

// holder is ByKey, and also finds an old key that has ended.
func (r *Registry) holder(key string) *Principal {
	hash := sha256.Sum256([]byte(key))
	if p := r.index.Load().byKey[hash]; p != nil || !r.early.Allow() {
		return p
	}
	r.Poll()
	return r.index.Load().byKey[hash]
}

// ByInvitation returns the approver whose latest invitation that is, or nil. It may have expired or
// been used. One that was made or replaced a moment ago is taken in first.
func (r *Registry) ByInvitation(secret string) *Principal {
	if r.early.Allow() {
		r.Poll()
	}
	return r.index.Load().byInvitation[Hash(secret)]
}

// Current returns a principal as it is now, or nil if it was removed, even if its name was used again,
// or is a frozen approver.
func (r *Registry) Current(name, id string) *Principal {
	if p := r.index.Load().byName[name]; p != nil && p.ID == id && !r.isFrozen(p) {
		return p
	}
	return nil
}
