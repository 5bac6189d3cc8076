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
	key = p.newKey()
	if err := p.create(dataDir); err != nil {
		return "", err
	}
	return key, nil
}

func (p *Principal) create(dataDir string) error {
	p.Name, p.ID = norm.NFC.String(p.Name), newID()
	var err error
	if fileName(p.Name) != p.Name+".json" {
		var taken []string
		if taken, err = filesOf(dataDir, p.Name); len(taken) > 0 {
			err = fs.ErrExist
		}
	}
	if err == nil {
		err = p.save(path(dataDir, p.Name), folder.Create)
	}
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("a principal named %q exists; `writ principal rotate` gives it a new key", p.Name)
	}
	return err
}

func (p *Principal) save(file string, write func(path string, content []byte) error) error {
	if err := p.check(); err != nil {
		return err
	}
	content, err := json.Marshal(p, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return write(file, append(content, '\n'))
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
	files, err := filesOf(dataDir, norm.NFC.String(name))
	if err == nil && len(files) == 0 {
		return errNoPrincipal(dataDir, name)
	}
	for _, file := range files {
		err = errors.Join(err, folder.Remove(file))
	}
	return err
}

// lock keeps a principal from being removed between the reading and the rewriting of its file, which
// would bring it back.
func lock(dataDir, name string) (unlock func(), err error) {
	unlock, err = lockedfile.MutexAt(filepath.Join(dir(dataDir), ".lock")).Lock()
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
	fault := func(err error) { faults = append(faults, err) }
	w := watch(dataDir, fault)
	if _, err := w.Scan(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	all := loaded(w, fault)
	return all, errors.Join(faults...)
}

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
		Dir:      dir(dataDir),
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
		// A new principal, key or invitation works at once. Its JSON would not be valid if it were cut short.
		Whole: func(content []byte, previous *Principal) bool {
			var p Principal
			return json.Unmarshal(content, &p) == nil &&
				(previous == nil || previous.ID != p.ID || previous.KeyHash != p.KeyHash || previous.Invitation != p.Invitation)
		},
	}
}

func parse(file string, content []byte) (*Principal, error) {
	text, err := document.Decode(content)
	if err != nil {
		return nil, err
	}
	var p Principal
	if err := json.Unmarshal(text, &p, json.RejectUnknownMembers(true)); err != nil {
		return nil, err
	}
	if !isFileOf(file, p.Name) {
		return nil, fmt.Errorf("it holds %q, and must be named after that principal: %s", p.Name, fileName(p.Name))
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	slices.Sort(p.Mandates)
	return &p, nil
}

// loaded returns the principals by name. One that has two files is left out, or it could vote twice.
func loaded(w *folder.Watcher[*Principal], fault func(error)) (all []*Principal) {
	byName := map[string][]*Principal{}
	for _, p := range w.Values() {
		if p != nil {
			byName[p.Name] = append(byName[p.Name], p)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if len(byName[name]) > 1 {
			fault(fmt.Errorf("%q has more than one file: keep only one, such as %s", name, fileName(name)))
		} else {
			all = append(all, byName[name][0])
		}
	}
	return all
}
