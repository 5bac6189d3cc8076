package server_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/cli"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/server"
)

// certify makes a certificate with those URIs and DNS names. With no issuer, it makes a CA.
func certify(issuer *tls.Certificate, life time.Duration, names ...string) *tls.Certificate {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, NotAfter: time.Now().Add(life),
		IsCA: issuer == nil, BasicConstraintsValid: true, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	for _, name := range names {
		if strings.Contains(name, "/") {
			template.URIs = append(template.URIs, must(url.Parse(name)))
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der := must(x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey))
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: must(x509.ParseCertificate(der))}
}

func certPEM(c *tls.Certificate) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Leaf.Raw}))
}

func keyPEM(c *tls.Certificate) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(c.PrivateKey))}))
}

// tlsRig is a server with mTLS, and one CA for both ends.
type tlsRig struct {
	*rig
	ca, own *tls.Certificate
}

func newTLSRig(t *testing.T) tlsRig {
	r := tlsRig{rig: newRig(t), ca: certify(nil, time.Hour)}
	r.own = certify(r.ca, time.Hour)
	r.write("ca.pem", "\ufeff"+strings.ReplaceAll(certPEM(r.ca), "\n", "\r\n"))
	r.write("cert.pem", certPEM(r.own))
	r.write("key.pem", keyPEM(r.own))
	r.cfg.TLSCertFile, r.cfg.TLSKeyFile, r.cfg.TLSClientCAFile = r.path("cert.pem"), r.path("key.pem"), r.path("ca.pem")
	r.start()
	return r
}

func (r tlsRig) showing(c *tls.Certificate) *tls.Config {
	cfg := &tls.Config{RootCAs: x509.NewCertPool()}
	cfg.RootCAs.AddCert(r.ca.Leaf)
	if c != nil {
		cfg.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return c, nil }
	}
	return cfg
}

// fetch returns the reply's body, or the error's text.
func (r tlsRig) fetch(c *tls.Certificate, key, method, path, body string) string {
	req := must(http.NewRequestWithContext(r.t.Context(), method, "https://"+r.addr.HTTP+path, strings.NewReader(body)))
	req.Header.Set("Content-Type", "application/json")
	if key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	transport := &http.Transport{TLSClientConfig: r.showing(c), ForceAttemptHTTP2: true}
	defer transport.CloseIdleConnections()
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	return string(must(io.ReadAll(resp.Body)))
}

func (r tlsRig) identify(name, san string) {
	check(identity.AddIdentified(r.cfg.DataDir, identity.Principal{Name: name, Role: identity.Caller, Mandates: []string{"m"}, Identity: san}))
}

func (r tlsRig) checkErr(ctx context.Context) error {
	return errOf(r.Check(ctx, &writv1.CheckRequest{MandateId: "m", ActionJson: readAction}))
}

func TestCertificatesAsCallers(t *testing.T) {
	const tool = "spiffe://example.org/tool"
	r := newTLSRig(t)
	r.identify("tool", tool)
	r.identify("host", "Host.Example")
	r.identify("twin", "twin.example")
	file := func(name string) string { return filepath.Join(r.cfg.DataDir, "principals", name+".json") }
	twin := string(must(os.ReadFile(file("twin"))))
	check(os.WriteFile(file("copy"), []byte(strings.Replace(twin, `"twin"`, `"copy"`, 1)), 0o600))
	check(os.WriteFile(file("boss"), []byte(strings.NewReplacer("twin", "boss", "caller", "approver").Replace(twin)), 0o600))
	r.waitForLog("share an identity")
	r.waitForLog("only a caller can have an identity")
	of := func(names ...string) *tls.Certificate { return certify(r.ca, time.Hour, names...) }
	arguments := `{"mandate_id":"m","action":` + readAction + `}`
	for name, c := range map[string]struct {
		cert  *tls.Certificate
		key   string
		opens bool
	}{
		"a URI":                 {of(tool), "", true},
		"a DNS name":            {of("other.example", "HOST.example"), "", true},
		"no certificate":        {nil, "", false},
		"an unknown name":       {of(tool + "/child"), "", false},
		"a URI like a DNS name": {of("//host.example"), "", false},
		"two callers":           {of(tool, "host.example"), "", false},
		"a shared identity":     {of("twin.example"), "", false},
		"shared and own":        {of("twin.example", "host.example"), "", false},
		"an approver":           {of("boss.example"), "", false},
		"a wrong key":           {of(tool), "writ_wrong", false},
		"another CA":            {certify(certify(nil, time.Hour), time.Hour, tool), "", false},
	} {
		ctx := t.Context()
		if c.key != "" {
			ctx = r.header("Bearer " + c.key)
		}
		r.dial(grpc.WithTransportCredentials(credentials.NewTLS(r.showing(c.cert))))
		if err := r.checkErr(ctx); (err == nil) != c.opens {
			t.Errorf("%s over gRPC: %v", name, err)
		}
		for path, body := range map[string]string{
			"/v1/check": arguments, "/mcp": `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"check_action","arguments":` + arguments + `}}`,
		} {
			if reply := r.fetch(c.cert, c.key, "POST", path, body); strings.Contains(reply, `"outcome":"permit"`) != c.opens {
				t.Errorf("%s at %s: %s", name, path, reply)
			}
		}
	}
	if page := r.fetch(nil, "", "GET", "/approvals", ""); !strings.Contains(page, "<html") {
		t.Errorf("a browser with no certificate got %s", page)
	}
}

func TestAConnectionDoesNotOutliveItsCertificate(t *testing.T) {
	t.Parallel()
	r := newTLSRig(t)
	r.identify("tool", "tool.example")
	brief := certify(r.ca, 3*time.Second, "tool.example")
	r.dial(grpc.WithTransportCredentials(credentials.NewTLS(r.showing(brief))))
	wantStatus(t, r.checkErr(t.Context()), codes.OK, "")
	time.Sleep(time.Until(brief.Leaf.NotAfter) + time.Millisecond)
	wantStatus(t, r.checkErr(t.Context()), codes.Unauthenticated, "expired")
}

// Each connection must show its certificate afresh, so that a CA's removal counts at once.
func TestSessionsAreNotResumed(t *testing.T) {
	t.Parallel()
	r := newTLSRig(t)
	cfg := r.showing(certify(r.ca, time.Hour, "tool.example"))
	cfg.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	transport := &http.Transport{TLSClientConfig: cfg, DisableKeepAlives: true}
	for range 2 {
		resp, err := transport.RoundTrip(must(http.NewRequestWithContext(t.Context(), "GET", "https://"+r.addr.HTTP+"/healthz", nil)))
		check(err)
		resp.Body.Close()
		if resp.TLS.DidResume {
			t.Error("a session was resumed")
		}
	}
}

func TestIncompleteTLSIsRefused(t *testing.T) {
	r := newRig(t)
	own := certify(nil, time.Hour)
	r.write("cert.pem", certPEM(own))
	r.write("key.pem", keyPEM(own))
	cert, key := r.path("cert.pem"), r.path("key.pem")
	for name, c := range map[string]struct{ cert, key, ca, want string }{
		"a certificate alone": {cert, "", "", "both a certificate and its key"},
		"a key alone":         {"", key, "", "both a certificate and its key"},
		"a CA alone":          {"", "", cert, "client certificates need TLS"},
		"a key for a CA":      {cert, key, key, "holds no PEM certificate"},
	} {
		_, err := server.New(server.Config{TLSCertFile: c.cert, TLSKeyFile: c.key, TLSClientCAFile: c.ca})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheCommandWithACertificate(t *testing.T) {
	r := newTLSRig(t)
	own := certify(r.ca, time.Hour, "spiffe://example.org/tool")
	r.write("client.pem", certPEM(own)+keyPEM(own))
	for _, args := range [][]string{
		{"principal", "add", "tool", "--role", "caller", "--mandate", "m", "--identity", "spiffe://example.org/tool", "--data", r.cfg.DataDir},
		{
			"check", "--addr", r.addr.GRPC, "--mandate-id", "m", "--action", "-",
			"--ca-cert", r.path("ca.pem"), "--client-cert", r.path("client.pem"), "--client-key", r.path("client.pem"),
		},
	} {
		var out strings.Builder
		if code := cli.Main(t.Context(), args, strings.NewReader(readAction), &out, &out); code != 0 {
			t.Fatalf("%s exited %d: %s", args[0], code, &out)
		}
	}
}

func TestCertificatesReload(t *testing.T) {
	t.Parallel()
	r := newTLSRig(t)
	serves := func(c *tls.Certificate) bool {
		for _, addr := range []string{r.addr.GRPC, r.addr.HTTP} {
			conn := must(tls.Dial("tcp", addr, r.showing(nil)))
			conn.Close()
			if !conn.ConnectionState().PeerCertificates[0].Equal(c.Leaf) {
				return false
			}
		}
		return true
	}
	next := certify(r.ca, time.Hour)
	r.write("cert.pem", certPEM(next))
	r.waitForLog("does not match")
	r.write("cert.pem", certPEM(next)+certPEM(r.ca)[:100])
	r.write("key.pem", keyPEM(next))
	r.waitForLog("ends in the middle")
	if !serves(r.own) || strings.Contains(r.fetch(nil, "", "GET", "/metrics", ""), `writ_reload_failures_total{source="tls"} 0`) {
		t.Error("a half-written pair was used, or not counted")
	}
	r.write("cert.pem", certPEM(next))
	r.waitUntil("the new certificate", func() bool { return serves(next) })

	r.identify("tool", "tool.example")
	caller := certify(r.ca, time.Hour, "tool.example")
	admitted := func() bool {
		return strings.Contains(r.fetch(caller, "", "POST", "/v1/validate", `{"mandate_id":"m"}`), `"valid":true`)
	}
	r.waitUntil("the caller", admitted)
	r.write("ca.pem", certPEM(certify(nil, time.Hour)))
	r.waitUntil("the old CA to go", func() bool { return !admitted() })
}
