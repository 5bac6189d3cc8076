//go:build unix

package pgtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// ServeTLS12 restarts the cluster with TLS, at most 1.2, and a certificate for that name. It returns the
// certificate's file, which is its own root.
func (c *Cluster) ServeTLS12(t testing.TB, name string) string {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	check(t, err)
	for file, block := range map[string]*pem.Block{
		"server.crt": {Type: "CERTIFICATE", Bytes: certificate}, "server.key": {Type: "PRIVATE KEY", Bytes: private},
	} {
		path := filepath.Join(c.dir, "data", file)
		check(t, os.WriteFile(path, pem.EncodeToMemory(block), 0o600))
		_, err := handOver(path)
		check(t, err)
	}
	check(t, c.exec(`ALTER SYSTEM SET ssl = on`))
	check(t, c.exec(`ALTER SYSTEM SET ssl_max_protocol_version = 'TLSv1.2'`))
	c.Restart()
	return filepath.Join(c.dir, "data", "server.crt")
}
