package keyring

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"github.com/writ/writ/internal/platform/folder"
)

// List returns a folder's generations, oldest first. The error names each file that cannot be read.
func List(dataDir string) ([]*Set, error) { return scan(watch(dataDir)) }

// Signing returns which of those generations signs at that time, or nil.
func Signing(generations []*Set, now time.Time) *Set { return keysOf(generations).Signing(now) }

// Find returns the generation with that number, or with that id for its operator key.
func Find(generations []*Set, id string) (*Set, error) {
	i := slices.IndexFunc(generations, func(s *Set) bool { return id == strconv.Itoa(s.ID) || id == s.Kid() })
	if i < 0 {
		return nil, fmt.Errorf("there is no generation %q: \"writ keys list\" shows them", id)
	}
	return generations[i], nil
}

// Init makes the first generation. It fails with fs.ErrExist if the folder has one, and replaces no damaged file.
func Init(dataDir string) (*Set, error) {
	generations, err := List(dataDir)
	if len(generations) > 0 {
		return nil, fs.ErrExist
	} else if !errors.Is(err, ErrNoKeys) {
		return nil, err
	}
	set, err := create(dataDir, 1, time.Now())
	if err != nil {
		return nil, fmt.Errorf("making keys: %w", err)
	}
	return set, nil
}

// Discard takes back the generation that Init made, before anything has used it.
func Discard(dataDir string, set *Set) error { return folder.Remove(path(dir(dataDir), set.ID)) }

// Rotate adds a generation to a folder that has some.
func Rotate(dataDir string, signsFrom time.Time) (*Set, error) {
	generations, err := List(dataDir)
	if err != nil {
		return nil, err
	}
	return create(dataDir, generations[len(generations)-1].ID+1, signsFrom)
}

// Revoke destroys a generation's secrets. If it is the one that signs, a successor that signs at once
// is made first, so that there is always a key and signing never returns to an older one.
func Revoke(dataDir, id string, now time.Time) (revoked, successor *Set, err error) {
	generations, err := List(dataDir)
	if err != nil {
		return nil, nil, err
	}
	set, err := Find(generations, id)
	if err != nil || set.Revoked() {
		return set, nil, err
	}
	if set == Signing(generations, now) {
		if successor, err = Rotate(dataDir, now); err != nil {
			return nil, nil, err
		}
	}
	revoked, err = setFile{
		Format: format, SignsFrom: set.SignsFrom, RevokedAt: now.UTC(), Fingerprint: set.Fingerprint, OperatorPublic: set.OperatorPublic,
	}.save(dataDir, set.ID, folder.Replace)
	return revoked, successor, err
}
