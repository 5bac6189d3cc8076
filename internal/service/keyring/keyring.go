// Package keyring holds the service's secret keys. They come in generations of four, each for one
// purpose: the operator's signatures, signatures under inline mandates, confirm tokens, and passkey
// ceremonies. Every generation in the folder is accepted unless it is revoked, and one of them signs.
package keyring

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/writ/writ/internal/approval/token"
	"github.com/writ/writ/internal/platform/folder"
)

// Keys is what a ring held at one moment. It never changes.
type Keys struct {
	// Sets are the generations that are accepted and published, oldest first.
	Sets []*Set
	// Tokens are their token keys.
	Tokens []token.Key
	// Fingerprints include those of revoked generations, by which a store may still know the folder.
	Fingerprints []string
	// Revoked has the numbers of those generations.
	Revoked []int
}

func keysOf(generations []*Set) *Keys {
	k := new(Keys)
	for _, set := range generations {
		k.Fingerprints = append(k.Fingerprints, set.Fingerprint)
		if !set.Revoked() {
			k.Sets, k.Tokens = append(k.Sets, set), append(k.Tokens, set.Token)
		} else {
			k.Revoked = append(k.Revoked, set.ID)
		}
	}
	return k
}

// Signing returns the newest generation whose time has come. If none's has, as on a replica whose
// clock is behind, it returns the oldest. It returns nil if there is none at all.
func (k *Keys) Signing(now time.Time) *Set {
	for i, set := range slices.Backward(k.Sets) {
		if i == 0 || !now.Before(set.SignsFrom) {
			return set
		}
	}
	return nil
}

// Publishes reports whether an operator key with that id is still trusted.
func (k *Keys) Publishes(kid string) bool {
	return slices.ContainsFunc(k.Sets, func(set *Set) bool { return set.Operator.ID == kid })
}

// Ring follows the keys folder of a data directory. It is safe for concurrent use.
type Ring struct {
	keys atomic.Pointer[Keys]

	mu      sync.Mutex
	watcher *folder.Watcher[loaded]
	// seen holds, by fingerprint, every generation that was loaded. A revoked one stays revoked.
	seen map[string]*Set
}

// Open is Load, after Init if the folder holds no keys.
func Open(dataDir string) (*Ring, error) {
	// Of two servers that start together, one writes and both read.
	if _, err := Init(dataDir); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return Load(dataDir)
}

// Load reads the keys of a data directory. It writes nothing, and fails with ErrNoKeys if there are none.
func Load(dataDir string) (*Ring, error) {
	r := &Ring{watcher: watch(dataDir), seen: map[string]*Set{}}
	if err := r.Reload(); err != nil {
		return nil, err
	}
	return r, nil
}

// Keys returns the keys as they were last loaded.
func (r *Ring) Keys() *Keys { return r.keys.Load() }

// Reload reads the folder again. A generation whose file is damaged or gone is dropped, since that
// file may have been its revocation. The error names every fault, for as long as it lasts.
func (r *Ring) Reload() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	found, err := scan(r.watcher)
	faults := []error{err}
	known := func(set *Set) bool { return r.seen[set.Fingerprint] != nil }
	if len(r.seen) > 0 && len(found) > 0 && !slices.ContainsFunc(found, known) {
		found, faults = nil, append(faults, fmt.Errorf("%s now holds none of the generations that it held before, so none is used", r.watcher.Dir))
	}
	for _, set := range found {
		if !known(set) || !r.seen[set.Fingerprint].Revoked() {
			r.seen[set.Fingerprint] = set
		}
	}
	for i, set := range found {
		if first := r.seen[set.Fingerprint]; first.Revoked() && !set.Revoked() {
			found[i], faults = first, append(faults, fmt.Errorf("%s holds keys that were revoked, which stay unused", path(r.watcher.Dir, set.ID)))
		}
	}
	keys := keysOf(found)
	for _, fingerprint := range slices.Sorted(maps.Keys(r.seen)) {
		if set := r.seen[fingerprint]; !set.Revoked() && !slices.Contains(keys.Fingerprints, fingerprint) {
			faults = append(faults, fmt.Errorf("generation %d is out of use until its file is restored", set.ID))
		}
	}
	if len(keys.Sets) == 0 {
		faults = append(faults, errors.New("there is no key to sign with"))
	}
	r.keys.Store(keys)
	return errors.Join(faults...)
}
