package issuer

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ/writ/internal/identity/issuer/issuertest"
)

type claims = issuertest.Claims

const threeUses = `issuers:
  - {name: cluster, url: "URL", audience: writ}
  - {name: customers, url: "URL", audience: app, users: {name_claim: email, claims: [tenant, n, email]}}
  - {name: staff, url: "URL", approvers: {client_id: console, grants: [{member_of: leads, mandates: [m]}]}}
`

// rig is a Set on a clock that the test moves.
type rig struct {
	*Set
	t     testing.TB
	ahead atomic.Int64
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// open takes the names and contents of other files in pairs.
func open(t testing.TB, url, text string, files ...string) *rig {
	r, path := &rig{t: t}, issuertest.File(t, strings.ReplaceAll(text, "URL", url))
	for i := 0; i < len(files); i += 2 {
		must(0, os.WriteFile(filepath.Join(filepath.Dir(path), files[i]), []byte(files[i+1]), 0o600))
	}
	now := func() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) }
	r.Set = must(Open(path, slog.New(slog.DiscardHandler), now))
	t.Cleanup(r.Close)
	return r
}

// pass moves the clock, and lets the fetches that are due finish.
func (r *rig) pass(d time.Duration) {
	r.ahead.Add(int64(d))
	r.Reload()
	r.fetches.Wait()
}

func (r *rig) write(name, text string) {
	must(0, os.WriteFile(filepath.Join(filepath.Dir(r.path), name), []byte(text), 0o600))
	r.Reload()
}

// want expects a refusal with those words, or none if they are empty.
func (r *rig) want(token string, use Use, words string) *Token {
	r.t.Helper()
	got, err := r.Verify(r.t.Context(), token, use)
	if (err == nil) != (words == "") || !strings.Contains(fmt.Sprint(err), words) {
		r.t.Fatalf("got the error %v, want %q", err, words)
	}
	for part := range strings.SplitSeq(token, ".") {
		if len(part) > 8 && strings.Contains(fmt.Sprint(err), part) {
			r.t.Errorf("the error holds the token: %v", err)
		}
	}
	return got
}

func TestRefusals(t *testing.T) {
	idp, other := issuertest.New(t), issuertest.New(t)
	r, now := open(t, idp.URL, threeUses), time.Now().Unix()
	good, encode := idp.Token("writ", "tool"), base64.RawURLEncoding.EncodeToString
	if got := r.want(good, ForWorkloads, ""); got.Subject != "tool" || got.Issuer.Name != "cluster" || got.User != nil {
		t.Errorf("got %+v", got)
	}
	parts, forged := strings.Split(good, "."), other.Key()
	payload := must(base64.RawURLEncoding.DecodeString(parts[1]))
	forged.KeyID = idp.Key().KeyID
	sign := func(algorithm jose.SignatureAlgorithm, key any, typ jose.ContentType, payload []byte) string {
		return issuertest.Sign(t, jose.SigningKey{Algorithm: algorithm, Key: key}, typ, payload)
	}
	for name, c := range map[string][2]string{
		"issuer":          {other.Token("writ", "tool"), "no known issuer"},
		"issuer's slash":  {idp.Token("writ", "tool", claims{"iss": idp.URL + "/"}), "no known issuer"},
		"audience":        {idp.Token("other", "tool"), "wrong audience"},
		"no audience":     {idp.Token("", "tool", claims{"aud": nil}), "wrong audience"},
		"empty audience":  {idp.Token("", "tool"), "wrong audience"},
		"signer":          {other.Token("writ", "tool", claims{"iss": idp.URL}), "does not publish"},
		"signer with kid": {sign(jose.ES256, forged, "JWT", payload), "wrong signature"},
		"payload":         {parts[0] + "." + encode(bytes.ReplaceAll(payload, []byte("tool"), []byte("root"))) + "." + parts[2], "wrong signature"},
		"HMAC":            {sign(jose.HS256, idp.JWKS(), "JWT", payload), "algorithm"},
		"none":            {encode([]byte(`{"alg":"none"}`)) + "." + parts[1] + ".", "algorithm"},
		"expired":         {idp.Token("writ", "tool", claims{"exp": now - 1}), "expired"},
		"endless":         {idp.Token("writ", "tool", claims{"exp": nil}), "no expiry"},
		"early":           {idp.Token("writ", "tool", claims{"nbf": now + 120}), "not valid yet"},
		"nobody":          {idp.Token("writ", ""), "no subject"},
		"other case":      {idp.Token("writ", "", claims{"sub": nil, "SUB": "tool"}), "no subject"},
		"two subjects":    {sign(jose.ES256, idp.Key(), "JWT", append([]byte(`{"sub":"root",`), payload[1:]...)), "not a signed JWT"},
		"logout":          {sign(jose.ES256, idp.Key(), "logout+jwt", payload), "another purpose"},
		"a user's":        {idp.Token("app", "tool"), "for users, and not for workloads"},
		"an ID token":     {idp.Token("console", "tool"), "for approvers, and not for workloads"},
		"two uses":        {idp.Token("", "tool", claims{"aud": []string{"app", "writ"}}), "more than one"},
		"long":            {idp.Token("writ", strings.Repeat("x", MaxTokenBytes)), "limit"},
		"empty":           {"", "not a signed JWT"},
	} {
		t.Run(name, func(t *testing.T) { (&rig{Set: r.Set, t: t}).want(c[0], ForWorkloads, c[1]) })
	}
	r.want(good, ForUsers, "for workloads, and not for users") // though its verdict is remembered
	r.want(sign(jose.ES256, idp.Key(), "at+jwt", payload), ForWorkloads, "")
	r.want(idp.Token("", "tool", claims{"aud": []string{"elsewhere", "writ"}, "nbf": now + 30}), ForWorkloads, "")
	r.ahead.Add(int64(time.Hour))
	r.want(good, ForWorkloads, "expired")
}

func TestIDTokens(t *testing.T) {
	idp := issuertest.New(t)
	staff := open(t, idp.URL, threeUses).Named("staff")
	if id := must(staff.VerifyID(t.Context(), idp.Token("console", "ana", claims{"nonce": "n"}))); id.Nonce != "n" {
		t.Errorf("got %+v", id)
	}
	for _, token := range []string{idp.Token("writ", "ana"), idp.Token("app", "ana"), idp.Token("console", "ana", claims{"azp": "x"})} {
		if _, err := staff.VerifyID(t.Context(), token); err == nil {
			t.Error("a token for another use signed in")
		}
	}
}

func TestUsers(t *testing.T) {
	idp := issuertest.New(t)
	r := open(t, idp.URL, threeUses)
	token := func(more claims) string { return idp.Token("app", "u1", claims{"email": "ana@example.com"}, more) }
	got := r.want(token(claims{"tenant": "acme", "n": int64(1<<53 + 1), "unlisted": 1}), ForUsers, "")
	want := `{"email":"ana@example.com","iss":"` + idp.URL + `","n":9007199254740993,"sub":"u1","tenant":"acme"}`
	if got.User.JSON() != want || got.UserName != "ana@example.com" {
		t.Errorf("got %s for %s", got.User.JSON(), got.UserName)
	}
	for mark, words := range map[string]string{`true`: "", `"true"`: "", `false`: "not verified", `"false"`: "not verified", `0`: "not verified"} {
		r.want(token(claims{"email_verified": jsontext.Value(mark)}), ForUsers, words)
	}
	r.want(token(claims{"email": nil}), ForUsers, "names the user")
	r.want(token(claims{"email": 7}), ForUsers, "names the user")
	r.want(token(claims{"tenant": strings.Repeat("x", 9000)}), ForUsers, "limit")

	bySubject := open(t, idp.URL, strings.Replace(threeUses, "name_claim: email, ", "", 1))
	if got := bySubject.want(token(claims{"email_verified": false}), ForUsers, ""); got.UserName != "u1" || strings.Contains(got.User.JSON(), "@") {
		t.Errorf("got %s for %s", got.User.JSON(), got.UserName)
	}
}

const oneIssuer = `issuers: [{name: cluster, url: "URL", audience: writ}]`

func with(fields string) string { return strings.Replace(oneIssuer, "}", ", "+fields+"}", 1) }

func TestRotation(t *testing.T) {
	idp := issuertest.New(t)
	r, old := open(t, idp.URL, oneIssuer), idp.Token("writ", "tool")
	verdict := r.want(old, ForWorkloads, "")
	idp.Rotate()
	r.pass(retryEvery)
	r.want(idp.Token("writ", "tool"), ForWorkloads, "")
	r.want(old, ForWorkloads, "")
	idp.Withdraw()
	before := r.Changes()
	r.pass(refreshEvery)
	r.want(old, ForWorkloads, "does not publish")
	if r.Trusts(verdict) || r.Changes() == before {
		t.Error("a call under way would outlast its key")
	}
}

func TestAFloodOfUnknownKeysSharesOneFetch(t *testing.T) {
	idp, other := issuertest.New(t), issuertest.New(t)
	r := open(t, idp.URL, oneIssuer)
	for range 3 {
		var flood sync.WaitGroup
		for range 20 {
			other.Rotate()
			token := other.Token("writ", "tool", claims{"iss": idp.URL})
			flood.Go(func() {
				if _, err := r.Verify(t.Context(), token, ForWorkloads); err == nil {
					t.Error("a stranger's token passed")
				}
			})
		}
		flood.Wait()
	}
	if n := idp.Fetches.Load(); n != 1 {
		t.Errorf("the issuer was asked %d times", n)
	}
}

func TestAnIssuerThatIsDown(t *testing.T) {
	idp := issuertest.New(t)
	r := open(t, idp.URL, oneIssuer)
	down := func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusBadGateway); return true }
	lasting := idp.Token("writ", "tool", claims{"exp": time.Now().Add(48 * time.Hour).Unix()})
	idp.Before.Store(&down)
	if _, err := r.Verify(t.Context(), lasting, ForWorkloads); !errors.Is(err, ErrNoKeys) || r.All()[0].Up() {
		t.Fatal(err)
	}
	idp.Before.Store(nil)
	r.pass(retryEvery)

	// The fetch cannot end until the call has, so a call that waited for it would leave a fault.
	release := make(chan struct{})
	hung := func(http.ResponseWriter, *http.Request) bool { <-release; return false }
	idp.Before.Store(&hung)
	r.ahead.Add(int64(refreshEvery))
	r.Poll()
	r.want(lasting, ForWorkloads, "")
	if concerns := r.Concerns(); concerns != nil {
		t.Error("the call waited:", concerns)
	}
	close(release)
	r.fetches.Wait()

	idp.Before.Store(&down)
	r.pass(refreshEvery)
	r.want(lasting, ForWorkloads, "")
	if concerns := fmt.Sprint(r.Concerns()); !strings.Contains(concerns, "stay in use") || !strings.Contains(concerns, "502") {
		t.Error(concerns)
	}
	r.ahead.Add(int64(keepFor))
	r.want(lasting, ForWorkloads, "cannot get its issuer's keys")
}

func TestAPrivateCAAndABearer(t *testing.T) {
	idp := issuertest.NewTLS(t)
	guard := func(w http.ResponseWriter, r *http.Request) bool {
		sent := r.Header.Get("Authorization")
		if sent != "Bearer second" {
			http.Error(w, sent, http.StatusForbidden)
		}
		return sent != "Bearer second"
	}
	idp.Before.Store(&guard)
	token := idp.Token("writ", "tool")
	open(t, idp.URL, with("token_file: t"), "t", "second").want(token, ForWorkloads, "cannot get")
	r := open(t, idp.URL, with("ca_file: ca.pem, token_file: t"), "ca.pem", string(idp.CA()), "t", "first\n")
	r.want(token, ForWorkloads, "cannot get")
	if concerns := fmt.Sprint(r.Concerns()); !strings.Contains(concerns, "token_file") || strings.Contains(concerns, "Bearer first") {
		t.Error(concerns)
	}
	r.write("t", "\ufeffsecond\r\n")
	r.pass(retryEvery)
	r.want(token, ForWorkloads, "")
}

func TestDiscoveryLeadsNowhereElse(t *testing.T) {
	idp, other := issuertest.NewTLS(t), issuertest.New(t)
	configuration := func(issuer, keys string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"issuer":%q,"jwks_uri":%q}`, issuer, keys)
		}
	}
	for words, handler := range map[string]http.Handler{
		"redirect":         http.RedirectHandler(other.URL+"/keys", http.StatusFound),
		"must use https":   configuration(idp.URL, other.URL+"/keys"),
		"must be exactly":  configuration(other.URL, idp.URL+"/keys"),
		"not an OpenID":    http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }),
		"larger than the ": configuration(strings.Repeat("x", maxBytes), ""),
	} {
		before := func(w http.ResponseWriter, r *http.Request) bool { handler.ServeHTTP(w, r); return true }
		idp.Before.Store(&before)
		r := open(t, idp.URL, with("ca_file: ca.pem"), "ca.pem", string(idp.CA()))
		if r.pass(0); !strings.Contains(fmt.Sprint(r.Concerns()), words) || other.Fetches.Load() > 0 {
			t.Errorf("got %v, want %q", r.Concerns(), words)
		}
	}
}

func TestFilesAreFollowed(t *testing.T) {
	idp := issuertest.New(t)
	text := strings.ReplaceAll(with("jwks_file: keys"), "URL", idp.URL)
	r, old := open(t, "", text, "keys", string(idp.JWKS())), idp.Token("writ", "tool")
	verdict := r.want(old, ForWorkloads, "")
	for _, step := range [][3]string{
		{"issuers.yaml", strings.Replace(text, "audience: writ", "audience: other", 1), "wrong audience"},
		{"issuers.yaml", "issuers: [", "cannot read its issuers file"},
		{"issuers.yaml", text, ""},
		{"keys", "{", "cannot get"},
		{"keys", string(idp.JWKS()), ""},
		{"keys", string(issuertest.New(t).JWKS()), "does not publish"},
	} {
		before := r.Changes()
		r.write(step[0], step[1])
		r.want(old, ForWorkloads, step[2])
		if r.Changes() == before || r.Trusts(verdict) != (step[2] == "") || (r.Concerns() != nil) != strings.HasPrefix(step[2], "cannot") {
			t.Errorf("after %q: trusted %t, with %v", step, r.Trusts(verdict), r.Concerns())
		}
	}
	if r.Failures() != 2 || idp.Fetches.Load() != 0 {
		t.Errorf("%d failures and %d fetches", r.Failures(), idp.Fetches.Load())
	}
}

func TestOnlyStrongPublicSigningKeysCount(t *testing.T) {
	private := issuertest.New(t).Key()
	forEncryption := private.Public()
	forEncryption.Use = "enc"
	weak := must(rsa.GenerateKey(rand.Reader, 1024)) //nolint:gosec // it must be refused
	for _, k := range []jose.JSONWebKey{private, forEncryption, {Key: []byte("a shared secret")}, {Key: &weak.PublicKey}} {
		text := fmt.Appendf(nil, `{"keys":[%s,{"kty":"future"},%s]}`, must(k.MarshalJSON()), must(private.Public().MarshalJSON()))
		if got := must(parseKeys(text)); len(got) != 1 {
			t.Errorf("%d keys count beside a %T", len(got), k.Key)
		}
	}
}

func FuzzVerify(f *testing.F) {
	idp := issuertest.New(f)
	r := open(f, idp.URL, with("jwks_file: keys, users: {claims: [a]}"), "keys", string(idp.JWKS()))
	f.Add([]byte(`{"iss":"URL","aud":"writ","sub":"u","exp":9999999999,"a":[1e3]}`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		if _, err := r.Verify(t.Context(), string(payload), ForUsers); err == nil {
			t.Error("text that nobody signed passed")
		}
		payload = bytes.ReplaceAll(payload, []byte("URL"), []byte(idp.URL))
		signed := issuertest.Sign(t, jose.SigningKey{Algorithm: jose.ES256, Key: idp.Key()}, "JWT", payload)
		if got, err := r.Verify(t.Context(), signed, ForUsers); err == nil && (got.User.Issuer != idp.URL || got.User.Subject != got.Subject) {
			t.Errorf("got %+v", got.User)
		}
	})
}
