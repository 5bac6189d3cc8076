package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/writ/writ/internal/platform/loopback"
	"github.com/writ/writ/internal/store/locate"
)

// DefaultGRPCAddr is where a server listens, and a client dials, unless told otherwise.
const DefaultGRPCAddr = "127.0.0.1:50051"

// Config says how a Server runs. The zero value serves inline mandates on loopback.
type Config struct {
	// DataDir holds the keys, the principals and the embedded store. It is made on first use.
	// The default is ".writ".
	DataDir string
	// MandatesDir holds one .json or .yaml file for each mandate.
	MandatesDir string
	// KeepLastValid leaves a mandate's last valid version in use while its file is invalid. By default
	// the mandate answers error, since the old version may be looser. A removal ends it either way.
	KeepLastValid bool
	// Store is "sqlite:PATH" or a "postgres://" URL. The default is a file in DataDir.
	Store string

	// GRPCAddr is the host and port to listen on. Port 0 picks a free one, and a port alone is on loopback.
	GRPCAddr string
	// HTTPAddr is the same for HTTP, MCP and the pages. If it is empty, they are not served.
	HTTPAddr string
	// PublicURL is where browsers reach HTTPAddr, for approvers' links. On loopback, the default is
	// localhost at that port.
	PublicURL string
	// TLSCertFile and TLSKeyFile, both PEM, turn on TLS. They are reloaded when they change.
	TLSCertFile, TLSKeyFile string
	// TLSClientCAFile, in PEM, holds the CAs whose client certificates can identify callers.
	TLSClientCAFile string
	// IssuersFile, in JSON or YAML, lists the OpenID issuers of workloads, users and approvers. It is
	// reloaded when it changes.
	IssuersFile string
	// Insecure allows plaintext on an address other than loopback.
	Insecure bool
	// AllowAnonymous lets anyone use Validate and Check with inline mandates, as anyone on a
	// loopback listener may.
	AllowAnonymous bool

	// MaxTTL is the longest that a confirm token lasts. The default is 24 hours.
	MaxTTL time.Duration
	// Retention is how long previews, comments, reports and refusals are kept. The default is 90 days.
	Retention time.Duration
	// RecordRefusals keeps each Check that does not permit in the store, with its target but not its parameters.
	RecordRefusals bool
	// WebhooksFile, in JSON or YAML, lists the destinations that are told of new requests. New reads it.
	WebhooksFile string

	// RateLimit is how many calls a caller may make in a second, where a batch counts its checks.
	// The default is no limit.
	RateLimit int
	// MaxConnectionAge is when a client is asked to connect again. The default is 30 minutes.
	MaxConnectionAge time.Duration

	// DecisionLogFile, if set, gets a JSON line for each Check. Traces follow the OTEL_ variables.
	DecisionLogFile string
	// Logger gets the server's log. The default is slog.Default().
	Logger *slog.Logger
	// OnReady, if set, is called once the server is listening.
	OnReady func(Addresses)
}

// Addresses say where a running server is.
type Addresses struct {
	// GRPC and HTTP are each a host and port. HTTP is empty when it is not served.
	GRPC, HTTP string
	// PublicURL is empty when none was given or could be worked out.
	PublicURL string
	// Store names the store, with no password. LogID is the id of its audit log, which is the same on
	// all the servers that share a store.
	Store, LogID string
}

func (c Config) withDefaults() Config {
	c.DataDir = cmp.Or(c.DataDir, ".writ")
	c.Store = cmp.Or(c.Store, locate.Default(c.DataDir))
	c.GRPCAddr = withHost(cmp.Or(c.GRPCAddr, DefaultGRPCAddr))
	c.HTTPAddr = withHost(c.HTTPAddr)
	c.PublicURL = strings.TrimSuffix(c.PublicURL, "/")
	c.MaxTTL = cmp.Or(c.MaxTTL, 24*time.Hour)
	c.Retention = cmp.Or(c.Retention, 90*24*time.Hour)
	c.MaxConnectionAge = cmp.Or(c.MaxConnectionAge, 30*time.Minute)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	return c
}

// withHost puts a bare port on loopback, where ":8080" would be on every interface.
func withHost(addr string) string {
	if addr != "" && strings.Trim(addr, "0123456789") == "" {
		return "127.0.0.1:" + addr
	}
	return addr
}

func (c Config) checkAddr(flag, addr string) error {
	_, port, err := net.SplitHostPort(addr)
	if err == nil {
		_, err = net.DefaultResolver.LookupPort(context.Background(), "tcp", port)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s is %q: give a port up to 65535, such as 8080, or a host and port, such as 127.0.0.1:8080",
			flag, addr)
	case c.TLSCertFile == "" && !c.Insecure && !loopback.Is(addr):
		return fmt.Errorf("%s is not a loopback address, so it needs TLS (--tls-cert and --tls-key) or --insecure; "+
			"%s %s serves this machine alone", addr, flag, cmp.Or(port, "0"))
	}
	return nil
}

func (c Config) check() error {
	switch {
	case (c.TLSCertFile == "") != (c.TLSKeyFile == ""):
		return errors.New("TLS needs both a certificate and its key")
	case c.TLSClientCAFile != "" && c.TLSCertFile == "":
		return errors.New("client certificates need TLS: give --tls-cert and --tls-key too")
	case c.RateLimit < 0:
		return errors.New("the rate limit must not be negative")
	case c.MaxConnectionAge < 0:
		return errors.New("the maximum connection age must be positive")
	case c.Retention < 0:
		return errors.New("the retention must be positive")
	case c.MaxTTL < time.Second:
		return errors.New("the longest life of a token must be at least one second")
	}
	if err := c.checkAddr("--grpc-addr", c.GRPCAddr); err != nil {
		return err
	}
	if err := c.checkAddr("--http-addr", c.HTTPAddr); err != nil && c.HTTPAddr != "" {
		return err
	}
	if u, err := url.Parse(c.PublicURL); c.PublicURL != "" &&
		(err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || c.PublicURL != u.Scheme+"://"+u.Host) {
		return errors.New("the public URL must be a scheme and a host alone, such as https://writ.example.com")
	}
	return nil
}
