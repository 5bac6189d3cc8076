// Package issuertest is an OpenID issuer for tests. It publishes keys on loopback, and mints tokens.
package issuertest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
)

// Claims are a token's. A nil value leaves a claim out.
type Claims = map[string]any

// Issuer is safe for concurrent use. Its configuration names /authorize and /token, which a test may add to Mux.
type Issuer struct {
	*httptest.Server
	Mux *http.ServeMux
	// Fetches counts the requests for its keys.
	Fetches atomic.Int64
	// Before, if set, sees each request first, and reports whether it has answered.
	Before atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]

	t  testing.TB
	mu sync.Mutex
	// The last of keys signs.
	keys []jose.JSONWebKey
}

// New starts an issuer on plain HTTP, until the test ends.
func New(t testing.TB) *Issuer { return start(t, httptest.NewServer) }

// NewTLS is New under a private CA.
func NewTLS(t testing.TB) *Issuer { return start(t, httptest.NewTLSServer) }

func start(t testing.TB, serve func(http.Handler) *httptest.Server) *Issuer {
	i := &Issuer{Mux: http.NewServeMux(), t: t}
	i.Rotate()
	i.Mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(i.must(json.Marshal(Claims{
			"issuer": i.URL, "jwks_uri": i.URL + "/keys",
			"authorization_endpoint": i.URL + "/authorize", "token_endpoint": i.URL + "/token",
		})))
	})
	i.Mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		i.Fetches.Add(1)
		_, _ = w.Write(i.JWKS())
	})
	i.Server = serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if before := i.Before.Load(); before == nil || !(*before)(w, r) {
			i.Mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(i.Close)
	return i
}

func (i *Issuer) must(bytes []byte, err error) []byte {
	if err != nil {
		i.t.Error(err)
	}
	return bytes
}

// CA is the certificate of an issuer from NewTLS, in PEM.
func (i *Issuer) CA() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.Certificate().Raw})
}

// Rotate signs with a fresh key from now on. The earlier ones stay published.
func (i *Issuer) Rotate() {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	i.must(nil, err)
	i.mu.Lock()
	defer i.mu.Unlock()
	i.keys = append(i.keys, jose.JSONWebKey{Key: private, KeyID: rand.Text(), Algorithm: "ES256", Use: "sig"})
}

// Withdraw stops publishing every key but the one that signs.
func (i *Issuer) Withdraw() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.keys = i.keys[len(i.keys)-1:]
}

// Key is the private key that signs.
func (i *Issuer) Key() jose.JSONWebKey {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.keys[len(i.keys)-1]
}

// JWKS is the published key set.
func (i *Issuer) JWKS() []byte {
	i.mu.Lock()
	defer i.mu.Unlock()
	var set jose.JSONWebKeySet
	for _, k := range i.keys {
		set.Keys = append(set.Keys, k.Public())
	}
	return i.must(json.Marshal(set))
}

// Token mints a token that lasts an hour. The claims in more are added, or take the place of those.
func (i *Issuer) Token(audience, subject string, more ...Claims) string {
	now := time.Now()
	claims := Claims{"iss": i.URL, "aud": audience, "sub": subject, "iat": now.Unix(), "exp": now.Add(time.Hour).Unix()}
	for _, m := range more {
		maps.Copy(claims, m)
	}
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	return Sign(i.t, jose.SigningKey{Algorithm: jose.ES256, Key: i.Key()}, "JWT", i.must(json.Marshal(claims)))
}

// Sign makes a token of any key, type and payload.
func Sign(t testing.TB, key jose.SigningKey, typ jose.ContentType, payload []byte) (token string) {
	var signed *jose.JSONWebSignature
	signer, err := jose.NewSigner(key, new(jose.SignerOptions).WithType(typ))
	if err == nil {
		signed, err = signer.Sign(payload)
	}
	if err == nil {
		token, err = signed.CompactSerialize()
	}
	if err != nil {
		t.Error(err)
	}
	return token
}

// File writes an issuers file in a folder of its own, and returns its path.
func File(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "issuers.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
