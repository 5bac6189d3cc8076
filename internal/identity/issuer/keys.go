package issuer

import (
	"context"
	"crypto"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ/writ/internal/document"
)

const (
	// refreshEvery bounds how long a withdrawn key works, while its issuer can be reached.
	refreshEvery = 5 * time.Minute
	// keepFor bounds the same while it cannot.
	keepFor = 24 * time.Hour
	// retryEvery is the least time between two fetches, whatever asks for them.
	retryEvery = 5 * time.Second
	// fetchWithin bounds a fetch, and so the wait of a call that needs one.
	fetchWithin = 5 * time.Second

	minRSABits = 2048
	maxKeys    = 1000
)

// origin is all that an issuer's keys depend on. While it stays the same, they outlast a reload.
type origin struct {
	name, url, tokenFile string
	// ca and jwks are the files' content.
	ca, jwks  string
	approvers bool
}

// keys keeps what one issuer publishes.
type keys struct {
	set *Set
	origin
	client *http.Client
	// fetched is set if the issuer is asked for anything.
	fetched bool
	held    atomic.Pointer[held]

	mu sync.Mutex
	// flight is closed when the fetch under way ends. It is nil if there is none.
	flight  chan struct{}
	triedAt time.Time
	closed  bool
}

// held is what was last had, with the fault of any try since.
type held struct {
	keys      []key
	discovery *Discovery
	// until is zero for the keys of a file, which do not age.
	until time.Time
	fault error
}

type key struct {
	jose.JSONWebKey
	thumbprint string
}

func (h *held) usable(now time.Time) bool {
	return len(h.keys) > 0 && (h.until.IsZero() || now.Before(h.until))
}

func (h *held) has(thumbprint string) bool {
	return slices.ContainsFunc(h.keys, func(k key) bool { return k.thumbprint == thumbprint })
}

// keysOf returns keys even with an error. They then verify nothing.
func (s *Set) keysOf(e Entry, read func(path string) ([]byte, error)) (*keys, error) {
	k := &keys{set: s, origin: origin{name: e.Name, url: e.URL, tokenFile: e.TokenFile, approvers: e.Approvers != nil}}
	first, err := k.readFiles(e, read)
	if err != nil {
		k.held.Store(&held{fault: err})
		return k, err
	}
	if before := s.state.Load(); before != nil {
		for _, i := range before.all {
			if i.keys.fetched && i.keys.origin == k.origin {
				return i.keys, nil
			}
		}
	}
	k.fetched = e.JWKSFile == "" || k.approvers
	k.held.Store(first)
	return k, nil
}

func (k *keys) readFiles(e Entry, read func(path string) ([]byte, error)) (*held, error) {
	first := new(held)
	for _, file := range []struct {
		field, path string
		use         func(text []byte) error
	}{
		{"ca_file", e.CAFile, func(text []byte) (err error) {
			k.ca = string(text)
			k.client, err = clientTrusting(text)
			return err
		}},
		{"jwks_file", e.JWKSFile, func(text []byte) (err error) {
			k.jwks = string(text)
			if first.keys, err = parseKeys(text); err == nil && len(first.keys) == 0 {
				return errNoKeys
			}
			return err
		}},
	} {
		if file.path == "" {
			continue
		}
		text, err := read(file.path)
		if err == nil {
			text, err = document.Decode(text)
		}
		if err == nil {
			err = file.use(text)
		}
		if err != nil {
			k.client = &http.Client{Transport: refusing{}}
			return nil, fmt.Errorf("its %s %s cannot be used: %w", file.field, file.path, err)
		}
	}
	if k.client == nil {
		k.client = newClient(nil)
	}
	return first, nil
}

var errNoKeys = errors.New("it has no public signing key: RSA of 2048 bits or more, ECDSA or Ed25519")

// parseKeys passes over keys of other kinds and uses, as an issuer may publish any.
func parseKeys(text []byte) (usable []key, err error) {
	var set struct {
		Keys []jsontext.Value `json:"keys"`
	}
	if json.Unmarshal(text, &set) != nil || set.Keys == nil {
		return nil, errors.New(`it is not a JSON key set, which looks like {"keys": […]}`)
	}
	if len(set.Keys) > maxKeys {
		return nil, fmt.Errorf("it has %d keys, and the limit is %d", len(set.Keys), maxKeys)
	}
	for _, raw := range set.Keys {
		var k jose.JSONWebKey
		if k.UnmarshalJSON(raw) != nil || !k.IsPublic() || !k.Valid() || k.Use != "" && k.Use != "sig" {
			continue
		}
		if public, ok := k.Key.(*rsa.PublicKey); ok && public.N.BitLen() < minRSABits {
			continue
		}
		if thumbprint, err := k.Thumbprint(crypto.SHA256); err == nil {
			usable = append(usable, key{k, string(thumbprint)})
		}
	}
	return usable, nil
}

// tend starts a fetch if one is due.
func (k *keys) tend() {
	if k.held.Load().fault != nil {
		k.start(retryEvery)
	} else {
		k.start(refreshEvery)
	}
}

// renew waits for a fetch, unless the last is too recent, and returns what is held then.
func (k *keys) renew(ctx context.Context) *held {
	if flight := k.start(retryEvery); flight != nil {
		select {
		case <-flight:
		case <-ctx.Done():
		}
	}
	return k.held.Load()
}

// start begins a fetch if the last ended that long ago, and returns whichever is under way.
func (k *keys) start(after time.Duration) <-chan struct{} {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.flight != nil || !k.fetched || k.closed || k.set.now().Sub(k.triedAt).Abs() < after {
		return k.flight
	}
	k.flight = make(chan struct{})
	k.set.fetches.Go(func() {
		ctx, cancel := context.WithTimeout(k.set.ctx, fetchWithin)
		defer cancel()
		k.store(k.fetch(ctx))
		k.client.CloseIdleConnections()
		k.mu.Lock()
		defer k.mu.Unlock()
		close(k.flight)
		k.flight, k.triedAt = nil, k.set.now()
	})
	return k.flight
}

func (k *keys) store(next *held) {
	before := k.held.Swap(next)
	if slices.ContainsFunc(before.keys, func(old key) bool { return !next.has(old.thumbprint) }) {
		k.set.changes.Add(1)
	}
	switch {
	case k.set.ctx.Err() != nil:
	case next.fault != nil && before.fault == nil:
		k.set.log.Error("an issuer's keys cannot be fetched", "issuer", k.name, "error", next.fault)
	case next.fault == nil && before.fault != nil:
		k.set.log.Info("an issuer's keys can be fetched again", "issuer", k.name)
	}
}

// fetch keeps what was held if the issuer fails to answer. An answer with no keys withdraws them all.
func (k *keys) fetch(ctx context.Context) *held {
	next := *k.held.Load()
	discovery, err := k.discover(ctx)
	if err == nil {
		next.discovery = discovery
	}
	if err == nil && k.jwks == "" {
		var text []byte
		var published []key
		if text, err = k.get(ctx, discovery.JWKSURL); err == nil {
			if published, err = parseKeys(text); err == nil {
				next.keys, next.until = published, k.set.now().Add(keepFor)
			}
			if err == nil && len(published) == 0 {
				err = errNoKeys
			}
			if err != nil {
				err = fmt.Errorf("%s: %w", discovery.JWKSURL, err)
			}
		}
	}
	if next.fault = err; !next.usable(k.set.now()) {
		next.keys = nil
	}
	return &next
}

func (k *keys) close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.closed = true
	k.client.CloseIdleConnections()
}
