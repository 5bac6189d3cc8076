package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/writ/writ/client"
)

// remote is the flags of every command that calls a server.
type remote struct {
	Addr       string        `default:"${addr}" placeholder:"HOST:PORT" help:"The server's address; ${addr} by default."`
	Key        string        `placeholder:"KEY" help:"Your key. Other users can see a command line, so prefer the variable or --key-file."`
	KeyFile    string        `placeholder:"FILE" help:"A file with your key or a workload's token, read for each call. It takes precedence over --key."`
	CACert     string        `name:"ca-cert" placeholder:"FILE" help:"Use TLS, and trust the CAs in this PEM file."`
	ClientCert string        `placeholder:"FILE" help:"Use TLS, and show this PEM certificate, which can stand in for a caller's key."`
	ClientKey  string        `placeholder:"FILE" help:"The private key of --client-cert, in PEM."`
	Insecure   bool          `help:"Use plain text for an address other than loopback."`
	Timeout    time.Duration `default:"10s" help:"How long to wait for each reply."`

	sharedSignature bool
}

func (r *remote) dial(ctx context.Context, t *terminal) (*client.Client, error) {
	if r.Timeout <= 0 {
		return nil, errors.New("--timeout must be more than zero")
	}
	cfg := client.Config{Addr: r.Addr, Key: r.Key, Insecure: r.Insecure, Timeout: r.Timeout, SharedSignature: r.sharedSignature}
	// Standard input and a pipe can be read only once.
	if info, err := os.Stat(r.KeyFile); r.KeyFile != "-" && (err != nil || info.Mode().IsRegular()) {
		cfg.KeyFile = r.KeyFile
	} else {
		key, err := t.readText(ctx, r.KeyFile, maxSmallFile)
		if err != nil {
			return nil, err
		}
		if cfg.Key = strings.TrimSpace(string(key)); cfg.Key == "" {
			return nil, fmt.Errorf("%s holds no key", fileName(r.KeyFile))
		}
	}
	if r.CACert != "" {
		pem, err := t.readText(ctx, r.CACert, maxSmallFile)
		if err != nil {
			return nil, err
		}
		cfg.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		if !cfg.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", fileName(r.CACert))
		}
	}
	if r.ClientCert != "" || r.ClientKey != "" {
		pair, err := r.certificate(ctx, t)
		if err != nil {
			return nil, err
		}
		cfg.TLS = cmp.Or(cfg.TLS, &tls.Config{})
		cfg.TLS.Certificates = []tls.Certificate{pair}
	}
	return client.Dial(cfg)
}

func (r *remote) certificate(ctx context.Context, t *terminal) (pair tls.Certificate, err error) {
	if r.ClientCert == "" || r.ClientKey == "" {
		return pair, errors.New("--client-cert and --client-key go together")
	}
	chain, err := t.readText(ctx, r.ClientCert, maxSmallFile)
	if err != nil {
		return pair, err
	}
	key, err := t.readText(ctx, r.ClientKey, maxSmallFile)
	if err != nil {
		return pair, err
	}
	if pair, err = tls.X509KeyPair(chain, key); err != nil {
		return pair, fmt.Errorf("loading the client certificate: %w", err)
	}
	return pair, nil
}

type callError interface {
	error
	GRPCStatus() *status.Status
}

// explain words an error for a person, with the next step where a failed call suggests one.
func explain(err error) string {
	call, ok := errors.AsType[callError](err)
	if !ok {
		return strings.ReplaceAll(err.Error(), "\n", "; ")
	}
	switch s := call.GRPCStatus(); s.Code() {
	case codes.Unavailable, codes.DeadlineExceeded:
		return "the server is not available; see that it runs, and that --addr and the TLS flags match it: " + s.Message()
	case codes.Unauthenticated:
		return s.Message() + " (the command reads its key from WRIT_KEY or --key-file)"
	default:
		return s.Message()
	}
}
