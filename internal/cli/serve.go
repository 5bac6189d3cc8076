package cli

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"time"

	"github.com/writ/writ/server"
)

// heapFloor is allocated and never touched, so it takes no memory. It lets that much more garbage gather
// between collections, which a small heap would otherwise run hundreds of times a second. A higher GOGC
// would also multiply a large heap.
const heapFloor = 32 << 20

// dataFlag is for the commands that work on the data directory itself.
type dataFlag struct {
	Data string `default:".writ" placeholder:"DIR" help:"The directory of keys, principals and the store; .writ by default."`
}

type serveCmd struct {
	dataFlag
	Mandates         string   `placeholder:"DIR" help:"The directory of mandates, one .json or .yaml file each."`
	KeepLastValid    bool     `help:"Keep a mandate's last valid version in use while its file is invalid."`
	GRPCAddr         string   `name:"grpc-addr" default:"${listen}" placeholder:"[HOST:]PORT" help:"Where to listen for gRPC; ${listen} by default."`
	HTTPAddr         string   `name:"http-addr" default:"127.0.0.1:8750" placeholder:"[HOST:]PORT" help:"Where to listen for HTTP, MCP and the pages; 127.0.0.1:8750 by default, and nowhere if empty."`
	Store            string   `placeholder:"URL" help:"The store, sqlite:PATH or postgres://…; SQLite in the data directory by default."`
	PublicURL        string   `name:"public-url" placeholder:"URL" help:"The address under which approvers open links."`
	MaxTTL           duration `name:"max-ttl" default:"24h" help:"The longest that a preview's token may last."`
	Retention        duration `default:"90d" help:"How long previews, comments, reports and refusals are kept."`
	RecordRefusals   bool     `help:"Keep each Check that does not permit, for writ activity. A Preview is never kept."`
	Webhooks         string   `placeholder:"FILE" help:"The JSON or YAML file of webhooks to tell of requests and their answers."`
	Issuers          string   `placeholder:"FILE" help:"The JSON or YAML file of OpenID issuers, for workloads, users and approvers."`
	TLSCert          string   `name:"tls-cert" placeholder:"FILE" help:"The TLS certificate chain, in PEM."`
	TLSKey           string   `name:"tls-key" placeholder:"FILE" help:"The TLS private key, in PEM."`
	TLSClientCA      string   `name:"tls-client-ca" placeholder:"FILE" help:"The CAs, in PEM, whose client certificates can identify callers."`
	RateLimit        int      `placeholder:"N" help:"The calls that each caller may make in a second; no limit by default."`
	MaxConnectionAge duration `default:"30m" help:"When to ask a client to connect again, so that load spreads."`
	DecisionLog      string   `placeholder:"FILE" help:"Append a JSON line for each Check, with digests and no content."`
	Insecure         bool     `help:"Serve plain text on an address other than loopback."`
	AllowAnonymous   bool     `help:"Let anyone validate and check inline mandates without a key."`
	Examples         bool     `help:"Serve the example mandates, make a key for each role, and say what to try."`
}

func (c *serveCmd) Run(ctx context.Context, t *terminal) error {
	if time.Duration(c.MaxTTL) < time.Second {
		return errors.New("--max-ttl must be at least 1s")
	}
	if c.Retention <= 0 {
		return errors.New("--retention must be positive")
	}
	if c.MaxConnectionAge <= 0 {
		return errors.New("--max-connection-age must be positive")
	}
	if c.Examples {
		if c.Mandates != "" {
			return errors.New("--examples serves the mandates in the data directory, so leave out --mandates")
		}
		if err := installExamples(c.Data); err != nil {
			return err
		}
		c.Mandates = exampleMandates(c.Data)
	}
	srv, err := server.New(server.Config{
		DataDir: c.Data, MandatesDir: c.Mandates, KeepLastValid: c.KeepLastValid, Store: c.Store,
		GRPCAddr: c.GRPCAddr, HTTPAddr: c.HTTPAddr, PublicURL: c.PublicURL,
		TLSCertFile: c.TLSCert, TLSKeyFile: c.TLSKey, TLSClientCAFile: c.TLSClientCA, IssuersFile: c.Issuers,
		Insecure: c.Insecure, AllowAnonymous: c.AllowAnonymous,
		MaxTTL: time.Duration(c.MaxTTL), Retention: time.Duration(c.Retention), WebhooksFile: c.Webhooks,
		RateLimit: c.RateLimit, MaxConnectionAge: time.Duration(c.MaxConnectionAge), DecisionLogFile: c.DecisionLog,
		RecordRefusals: c.RecordRefusals, Logger: slog.New(slog.NewJSONHandler(t.err, nil)),
		OnReady: func(a server.Addresses) {
			line(t.out, "Writ is listening for gRPC on %s", a.GRPC)
			if a.HTTP != "" {
				line(t.out, "Writ is listening for HTTP and MCP on %s", a.HTTP)
			}
			if a.Store != "" {
				line(t.out, "Its store is %s", a.Store)
			}
			if a.LogID != "" {
				line(t.out, "Its audit log is %s", a.LogID)
			}
			if c.Examples {
				c.suggest(ctx, t.out, a)
			}
		},
	})
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(make([]byte, heapFloor))
	return srv.Run(ctx)
}
