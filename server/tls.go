package server

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/writ/writ/internal/document"
)

// certificates is the TLS configuration, in step with its files.
type certificates struct {
	cfg      *Config
	current  atomic.Pointer[tls.Config]
	failures atomic.Uint64
	// fault is why the latest reload failed, and is nil if it did not.
	fault atomic.Pointer[string]
	// loaded is the content of the files behind current.
	loaded [][]byte
}

// listenerConfig gives each new connection the files as they were last loaded.
func (c *certificates) listenerConfig() *tls.Config {
	return &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return c.current.Load(), nil }}
}

// reload keeps what it has if the files are unusable, as they are halfway through a renewal.
func (c *certificates) reload() {
	changed, err := c.load()
	if err != nil {
		c.failures.Add(1)
		if before := c.fault.Swap(new(err.Error())); before == nil || *before != err.Error() {
			c.cfg.Logger.Error("the TLS files are unusable, so the previous ones stay in use", "error", err)
		}
		return
	}
	if c.fault.Swap(nil) != nil || changed {
		c.cfg.Logger.Info("TLS files loaded", "expires", c.leaf().NotAfter)
	}
}

// leaf is the certificate that new connections are shown.
func (c *certificates) leaf() *x509.Certificate { return c.current.Load().Certificates[0].Leaf }

// checkDates returns why a client would refuse the certificate at that time, or nil.
func checkDates(leaf *x509.Certificate, now time.Time) error {
	switch {
	case now.After(leaf.NotAfter):
		return fmt.Errorf("the TLS certificate expired at %s", leaf.NotAfter.Format(time.RFC3339))
	case now.Before(leaf.NotBefore):
		return fmt.Errorf("the TLS certificate is not valid until %s", leaf.NotBefore.Format(time.RFC3339))
	}
	return nil
}

// concern is what is wrong with the certificate in use, or empty. Its renewal is overdue in the last
// tenth of its life, or the last two weeks if that is less.
func (c *certificates) concern(now time.Time) string {
	leaf := c.leaf()
	if err := checkDates(leaf, now); err != nil {
		return err.Error() + ", so clients refuse it"
	}
	if leaf.NotAfter.Sub(now) < min(leaf.NotAfter.Sub(leaf.NotBefore)/10, 14*24*time.Hour) {
		return "the TLS certificate expires at " + leaf.NotAfter.Format(time.RFC3339) + ": renew it"
	}
	return ""
}

func (c *certificates) load() (changed bool, err error) {
	var files [][]byte
	for _, path := range []string{c.cfg.TLSCertFile, c.cfg.TLSKeyFile, c.cfg.TLSClientCAFile} {
		content, err := readPEM(path)
		if err != nil {
			return false, fmt.Errorf("loading the TLS files: %w", err)
		}
		files = append(files, content)
	}
	if slices.EqualFunc(files, c.loaded, bytes.Equal) {
		return false, nil
	}
	pair, err := tls.X509KeyPair(files[0], files[1])
	if err == nil && pair.Leaf == nil { // a GODEBUG setting can leave it out
		pair.Leaf, err = x509.ParseCertificate(pair.Certificate[0])
	}
	if err != nil {
		return false, fmt.Errorf("loading the TLS certificate: %w", err)
	}
	next := &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}}
	if c.cfg.TLSClientCAFile != "" {
		// Browsers and holders of keys have no certificate. A resumed session could outlive its CA's removal.
		next.ClientAuth, next.ClientCAs, next.SessionTicketsDisabled = tls.VerifyClientCertIfGiven, x509.NewCertPool(), true
		if !next.ClientCAs.AppendCertsFromPEM(files[2]) {
			return false, fmt.Errorf("%s holds no PEM certificate", c.cfg.TLSClientCAFile)
		}
	}
	if err := checkDates(pair.Leaf, time.Now()); err != nil && c.loaded != nil && checkDates(c.leaf(), time.Now()) == nil {
		// The CAs are taken all the same, so that a bad renewal cannot put off the removal of one.
		next.Certificates = c.current.Load().Certificates
		if !bytes.Equal(files[2], c.loaded[2]) {
			c.current.Store(next)
			c.loaded[2] = files[2]
		}
		return false, fmt.Errorf("%s: %w", c.cfg.TLSCertFile, err)
	}
	c.current.Store(next)
	c.loaded = files
	return true, nil
}

// readPEM refuses a file whose last block is cut short, which would otherwise pass for a shorter chain.
func readPEM(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if content, err = document.Decode(content); err != nil {
		return nil, fmt.Errorf("%s is not PEM text: %w", path, err)
	}
	block, rest := pem.Decode(content)
	for block != nil {
		block, rest = pem.Decode(rest)
	}
	if bytes.Contains(rest, []byte("-----")) {
		return nil, fmt.Errorf("%s ends in the middle of a PEM block", path)
	}
	return content, nil
}
