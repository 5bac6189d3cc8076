package keyring

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/writ/writ/internal/approval/token"
	"github.com/writ/writ/internal/platform/folder"
	"github.com/writ/writ/internal/receipt"
)

const (
	format       = 1
	maxFileBytes = 4 << 10
)

var (
	fileName = regexp.MustCompile(`^[1-9][0-9]{0,8}\.json$`)
	// ErrNoKeys says that a folder has no key file at all.
	ErrNoKeys = errors.New("there are no keys")
)

// Set is one generation of keys. A revoked one has no secrets.
type Set struct {
	// ID is the number in its file's name.
	ID                   int
	SignsFrom, RevokedAt time.Time
	// Fingerprint names all four keys without revealing any. It begins with the operator key's id.
	Fingerprint    string
	OperatorPublic ed25519.PublicKey

	Operator, Inline receipt.Signer
	Token            token.Key
	// Ceremony authenticates the state that a browser holds while a passkey answers.
	Ceremony []byte
}

// Revoked reports whether the generation was revoked.
func (s *Set) Revoked() bool { return !s.RevokedAt.IsZero() }

// Kid is the operator key's id.
func (s *Set) Kid() string {
	kid, _, _ := strings.Cut(s.Fingerprint, "-")
	return kid
}

// setFile is a stored format. Revoking puts the last three fields in place of the secrets.
type setFile struct {
	Format         int       `json:"format"`
	SignsFrom      time.Time `json:"signs_from"`
	OperatorSeed   []byte    `json:"operator_seed,omitempty"`
	InlineSeed     []byte    `json:"inline_seed,omitempty"`
	TokenSecret    []byte    `json:"token_secret,omitempty"`
	CeremonySecret []byte    `json:"ceremony_secret,omitempty"`

	RevokedAt      time.Time `json:"revoked_at,omitzero"`
	Fingerprint    string    `json:"fingerprint,omitempty"`
	OperatorPublic []byte    `json:"operator_public,omitempty"`
}

func dir(dataDir string) string { return filepath.Join(dataDir, "keys") }

func path(keysDir string, id int) string { return filepath.Join(keysDir, strconv.Itoa(id)+".json") }

func (f setFile) save(dataDir string, id int, write func(path string, content []byte) error) (*Set, error) {
	content, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return nil, err
	}
	if err := write(path(dir(dataDir), id), append(content, '\n')); err != nil {
		return nil, err
	}
	return parse(id, content)
}

func create(dataDir string, id int, signsFrom time.Time) (*Set, error) {
	secret := func() []byte {
		b := make([]byte, ed25519.SeedSize)
		rand.Read(b)
		return b
	}
	return setFile{
		Format: format, SignsFrom: signsFrom.UTC(),
		OperatorSeed: secret(), InlineSeed: secret(), TokenSecret: secret(), CeremonySecret: secret(),
	}.save(dataDir, id, folder.Create)
}

var errDamaged = errors.New("the key file is damaged: restore it from a backup")

// parse drops the decoder's own error, which could quote a secret.
func parse(id int, content []byte) (*Set, error) {
	var f setFile
	switch err := json.Unmarshal(content, &f); {
	case err != nil:
		return nil, errDamaged
	case f.Format > format:
		return nil, fmt.Errorf("the key file has format %d, from a newer version of Writ", f.Format)
	case !f.RevokedAt.IsZero():
		if f.Fingerprint == "" || len(f.OperatorPublic) != ed25519.PublicKeySize {
			return nil, errDamaged
		}
		return &Set{ID: id, SignsFrom: f.SignsFrom, RevokedAt: f.RevokedAt, Fingerprint: f.Fingerprint, OperatorPublic: f.OperatorPublic}, nil
	case len(f.OperatorSeed) != ed25519.SeedSize || len(f.InlineSeed) != ed25519.SeedSize ||
		len(f.TokenSecret) != ed25519.SeedSize || len(f.CeremonySecret) != ed25519.SeedSize:
		return nil, errDamaged
	}
	tokenSum, ceremonySum := sha256.Sum256(f.TokenSecret), sha256.Sum256(f.CeremonySecret)
	s := &Set{
		ID: id, SignsFrom: f.SignsFrom,
		Operator: receipt.NewSigner(f.OperatorSeed),
		Inline:   receipt.NewSigner(f.InlineSeed),
		Token:    token.Key{ID: [4]byte(tokenSum[:]), Secret: f.TokenSecret},
		Ceremony: f.CeremonySecret,
	}
	s.OperatorPublic = s.Operator.Public()
	s.Fingerprint = fmt.Sprintf("%s-%s-%x-%x", s.Operator.ID, s.Inline.ID, s.Token.ID, ceremonySum[:4])
	return s, nil
}

type loaded struct {
	set *Set
	err error
}

func watch(dataDir string) *folder.Watcher[loaded] {
	return &folder.Watcher[loaded]{
		Dir: dir(dataDir), Wants: fileName.MatchString, MaxBytes: maxFileBytes,
		Load: func(name string, content []byte, err error, _ loaded) loaded {
			if err != nil {
				return loaded{err: err}
			}
			id, _ := strconv.Atoi(strings.TrimSuffix(name, ".json")) // fileName matched
			set, err := parse(id, content)
			return loaded{set, err}
		},
	}
}

// scan returns the generations that can be read, oldest first, and what is wrong with the rest.
func scan(w *folder.Watcher[loaded]) ([]*Set, error) {
	changed, err := w.Scan()
	if changed { // The listing may be older than a revocation that was read, and lack its successor.
		_, err = w.Scan()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading keys: %w", err)
	}
	files := w.Values()
	if len(files) == 0 {
		return nil, fmt.Errorf("%w in %s", ErrNoKeys, w.Dir)
	}
	var sets []*Set
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if f := files[name]; f.err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", filepath.Join(w.Dir, name), f.err))
		} else {
			sets = append(sets, f.set)
		}
	}
	slices.SortFunc(sets, func(a, b *Set) int { return cmp.Compare(a.ID, b.ID) })
	return sets, errors.Join(faults...)
}
