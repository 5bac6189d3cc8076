package identity

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/writ/writ/internal/platform/folder"
)

// OldKey is a key that has been replaced, and works until a set time.
type OldKey struct {
	Hash  string    `json:"sha256"`
	Until time.Time `json:"until"`
}

// Rotate gives a principal a fresh key and returns it. No earlier key works past until. The id stays,
// and with it the principal's requests, approvals and passkeys.
func Rotate(dataDir, name string, now, until time.Time) (key string, err error) {
	err = change(dataDir, name, func(p *Principal) error {
		if p.KeyHash == "" {
			return fmt.Errorf("%s has no key to rotate; --leaked ends what was done with its other credentials", p.Name)
		}
		earlier := append(p.OldKeys, OldKey{p.KeyHash, until}) //nolint:gocritic // OldKeys is made again below
		p.OldKeys = nil
		for _, old := range earlier {
			if old.Until.After(until) {
				old.Until = until
			}
			if old.Until.After(now) {
				p.OldKeys = append(p.OldKeys, OldKey{old.Hash, old.Until.UTC()})
			}
		}
		key = p.newKey()
		return nil
	})
	return key, err
}

// Renew makes a principal another one with the same name and rights, as if it were removed and added
// again. It returns that one, and its key, which is empty if it had none before.
func Renew(dataDir, name string) (renewed *Principal, key string, err error) {
	err = change(dataDir, name, func(p *Principal) error {
		if p.ID, p.OldKeys, p.Invitation = newID(), nil, (Invitation{}); p.KeyHash != "" {
			key = p.newKey()
		}
		renewed = p
		return nil
	})
	return renewed, key, err
}

func (p *Principal) newKey() string {
	key := keyPrefix + NewSecret()
	p.KeyHash = Hash(key)
	return key
}

// change rewrites a principal's file, whole or not at all.
func change(dataDir, name string, edit func(*Principal) error) error {
	if err := checkName(name); err != nil {
		return err
	}
	unlock, err := lock(dataDir, name)
	if err != nil {
		return err
	}
	defer unlock()
	files, err := filesOf(dataDir, norm.NFC.String(name))
	if len(files) == 0 {
		return cmp.Or(err, errNoPrincipal(dataDir, name))
	} else if len(files) > 1 {
		return errors.New(name + " has more than one file: keep only one, such as " + fileName(name))
	}
	content, err := os.ReadFile(files[0])
	if err != nil {
		return err
	}
	p, err := parse(filepath.Base(files[0]), content)
	if err != nil {
		return fmt.Errorf("%s: %w", files[0], err)
	}
	if err := edit(p); err != nil {
		return err
	}
	return p.save(files[0], folder.Replace)
}
