package server_test

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/platform/folder"
	"github.com/writ/writ/server"
)

func (r *rig) logged(words string) int {
	return strings.Count(string(must(os.ReadFile(r.logFile))), words)
}

func TestKeepLastValid(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.cfg.KeepLastValid = true
	r.start().waitForSeries(`writ_mandate_stale{mandate="m"} 0`)
	r.write("m.json", "{")
	r.waitForSeries(`writ_mandate_stale{mandate="m"} 1`)
	r.waitForLog("its last valid version stays in use")
	r.soon("m", permit)
	check(os.Remove(r.path("m.json")))
	r.soon("m", broken)
}

func TestWarningsComeOnce(t *testing.T) {
	t.Parallel()
	none := newRig(t)
	none.cfg.MandatesDir = ""
	none.start().waitForLog("no --mandates folder was given")

	r := newRig(t, "suport")
	r.cfg.Retention = time.Hour
	check(os.Remove(r.path("m.json")))
	r.start()
	// Each of these changes takes a round of reloading, in which a warning could come again.
	for effect, want := range map[string]string{"permit": permit, "deny": deny} {
		check(folder.Replace(r.path("m.json"), []byte(mandateText("m", effect))))
		r.soon("m", want)
	}
	for _, words := range []string{
		"holds no .json, .yaml or .yml mandate", `\"caller\" holds the mandate \"suport\"`, "is below --max-ttl",
	} {
		if n := r.logged(words); n != 1 {
			t.Errorf("%s was logged %d times", words, n)
		}
	}
}

// New listens on nothing, so these addresses are never used.
func TestAMistakenAddressSaysWhatWouldWork(t *testing.T) {
	for _, addr := range []string{"localhost", "127.0.0.1", "80800", "http://localhost:8080", "localhost:8080/", "8080 "} {
		for _, cfg := range []server.Config{{GRPCAddr: addr, Insecure: true}, {HTTPAddr: addr}} {
			if _, err := server.New(cfg); err == nil || !strings.Contains(err.Error(), "such as 127.0.0.1:8080") {
				t.Errorf("%q: %v", addr, err)
			}
		}
	}
}

func TestACertificateOutsideItsDatesReplacesNoGoodOne(t *testing.T) {
	t.Parallel()
	r := newTLSRig(t)
	renew := func(from, until time.Duration) {
		template := *r.own.Leaf
		template.NotBefore, template.NotAfter = time.Now().Add(from), time.Now().Add(until)
		der := must(x509.CreateCertificate(rand.Reader, &template, r.ca.Leaf, r.own.Leaf.PublicKey, r.ca.PrivateKey))
		r.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	}
	served := func() *x509.Certificate {
		conn := must(tls.Dial("tcp", r.addr.HTTP, r.showing(nil)))
		defer conn.Close()
		return conn.ConnectionState().PeerCertificates[0]
	}
	r.waitForLog("renew it")
	for words, from := range map[string]time.Duration{"certificate expired at": -2 * time.Hour, "is not valid until": time.Hour} {
		renew(from, from+time.Hour)
		if r.waitForLog(words); !served().Equal(r.own.Leaf) {
			t.Errorf("%s: the good certificate was replaced", words)
		}
	}
	if metrics := r.fetch(nil, "", "GET", "/metrics", ""); !strings.Contains(metrics, "\nwrit_tls_certificate_expires_in_seconds 35") {
		t.Errorf("the metrics do not give the good certificate's hour:\n%s", metrics)
	}

	r.identify("tool", "tool.example")
	caller := certify(r.ca, time.Hour, "tool.example")
	admitted := func() bool {
		return strings.Contains(r.fetch(caller, "", "POST", "/v1/validate", `{"mandate_id":"m"}`), `"valid":true`)
	}
	r.waitUntil("the caller", admitted)
	r.write("ca.pem", certPEM(certify(nil, time.Hour)))
	r.waitUntil("the old CA to go in spite of the bad renewal", func() bool { return !admitted() })

	renew(3*time.Second, time.Hour)
	r.waitUntil("the next certificate's time to come", func() bool { return !served().Equal(r.own.Leaf) })
}
