package identity

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rogpeppe/go-internal/lockedfile"
	"golang.org/x/text/unicode/norm"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/platform/folder"
)

const (
	keyPrefix    = "writ_"
	maxFileBytes = 1 << 20
)

// Add stores a new principal and returns its key, which is kept nowhere.
func Add(dataDir string, p Principal) (key string, err error) {
	key = keyPrefix + NewSecret()
	p.KeyHash = Hash(key)
	if err := p.create(dataDir); err != nil {
		return "", err
	}
	return key, nil
}

func (p *Principal) create(dataDir string) error {
	p.Name, p.ID = norm.NFC.String(p.Name), rand.Text()
	err := p.save(dataDir, folder.Create)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("a principal named %q exists; remove it first to give it a new key", p.Name)
	}
	return err
}

func (p *Principal) save(dataDir string, write func(path string, content []byte) error) error {
	if err := p.check(); err != nil {
		return err
	}
	content, err := json.Marshal(p, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return write(path(dataDir, p.Name), append(content, '\n'))
}

// Remove deletes a principal. Its key, passkeys and sessions stop working, and its unused approvals stop counting.
func Remove(dataDir, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	unlock, err := lock(dataDir, name)
	if err != nil {
		return err
	}
	defer unlock()
	err = folder.Remove(path(dataDir, norm.NFC.String(name)))
	if errors.Is(err, fs.ErrNotExist) {
		return errNoPrincipal(dataDir, name)
	}
	return err
}

// lock keeps a principal from being removed between the reading and the rewriting of its file, which
// would bring it back.
func lock(dataDir, name string) (unlock func(), err error) {
	unlock, err = lockedfile.MutexAt(filepath.Join(dataDir, "principals", ".lock")).Lock()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNoPrincipal(dataDir, name)
	}
	return unlock, err
}

func errNoPrincipal(dataDir, name string) error {
	return fmt.Errorf("there is no principal named %q in %s", name, dataDir)
}

// List returns the principals by name. The error names each file that cannot be read.
func List(dataDir string) ([]*Principal, error) {
	var faults []error
	w := watch(dataDir, func(err error) { faults = append(faults, err) })
	if _, err := w.Scan(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return loaded(w), errors.Join(faults...)
}

func path(dataDir, name string) string { return filepath.Join(dataDir, "principals", name+".json") }

// NewSecret returns 256 random bits as URL-safe text.
func NewSecret() string {
	var secret [32]byte
	rand.Read(secret[:])
	return base64.RawURLEncoding.EncodeToString(secret[:])
}

// Hash is the form in which a secret is stored: its SHA-256, in hex.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func watch(dataDir string, fault func(error)) *folder.Watcher[*Principal] {
	return &folder.Watcher[*Principal]{
		Dir:      filepath.Dir(path(dataDir, "")),
		Wants:    func(name string) bool { return strings.HasSuffix(name, ".json") },
		MaxBytes: maxFileBytes,
		Load: func(name string, content []byte, err error, _ *Principal) *Principal {
			var p *Principal
			if err == nil {
				p, err = parse(name, content)
			}
			if err != nil {
				fault(fmt.Errorf("principal file %q: %w", name, err))
			}
			return p
		},
		// A new principal or invitation works at once. Its JSON would not be valid if it were cut short.
		Whole: func(content []byte, previous *Principal) bool {
			var p Principal
			return json.Unmarshal(content, &p) == nil && (previous == nil || previous.ID != p.ID || previous.Invitation != p.Invitation)
		},
	}
}

func parse(fileName string, content []byte) (*Principal, error) {
	text, err := document.Decode(content)
	if err != nil {
		return nil, err
	}
	var p Principal
	if err := json.Unmarshal(text, &p, json.RejectUnknownMembers(true)); err != nil {
		return nil, err
	}
	if norm.NFC.String(fileName) != p.Name+".json" {
		return nil, fmt.Errorf("it holds %q, and must be named after that principal", p.Name)
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	slices.Sort(p.Mandates)
	return &p, nil
}

func loaded(w *folder.Watcher[*Principal]) []*Principal {
	all := slices.DeleteFunc(slices.Collect(maps.Values(w.Values())), func(p *Principal) bool { return p == nil })
	slices.SortFunc(all, func(a, b *Principal) int { return strings.Compare(a.Name, b.Name) })
	return all
}
