// Package client calls a Writ server and checks what it signs.
//
// Start with [Dial]. Before an ordinary action, call [Client.Check] and go ahead only if the decision
// is [Decision.Permitted]. For an action that cannot be undone, make a [Tool] with [NewTool]: its
// Preview says what would happen, and its Confirm executes once, after a person has approved.
// To call for a signed-in user, pass a context from [WithUserToken].
// A back end that is handed a receipt or a grant checks it offline with a [Verifier].
//
// Everything here fails closed. No failure reads as a permit, and a permit or a grant counts only
// when its signature covers the very action that was sent.
package client

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/platform/loopback"
)

// DefaultAddr is where a server listens unless told otherwise.
const DefaultAddr = "127.0.0.1:50051"

const (
	defaultTimeout = 10 * time.Second
	// A page of requests or of audit entries can pass gRPC's default of 4 MiB.
	maxReplyBytes = 64 << 20
)

// Config says how to reach a server. The zero Config takes its address and key from the environment.
type Config struct {
	// Addr is HOST:PORT. If empty, it is $WRIT_ADDR, or else DefaultAddr.
	Addr string
	// Key is the principal's key. If empty, it is $WRIT_KEY.
	Key string
	// KeyFile holds the key or a workload's token, and takes precedence over Key. It is read for each call,
	// so it may be renewed at any time. If there is neither a file nor a key, it is $WRIT_KEY_FILE.
	KeyFile string
	// TLS sets a private CA or a client certificate, and turns TLS on for a loopback address too.
	// If nil, loopback is reached in plain text and any other address by TLS with the system's CAs.
	TLS *tls.Config
	// Insecure uses plain text for any address. Whoever is on the network can then read the key and tokens.
	Insecure bool
	// Timeout bounds each call, apart from the time spent waiting for a person. The default is 10s.
	Timeout time.Duration
	// Keys pins the keys that may sign. If nil, the client asks the server, and trusts its answer for a minute.
	Keys []Key
	// SharedSignature asks for receipts that share one signature with the answers that are ready with them,
	// which costs a busy server less. Whoever is handed such a receipt needs a verifier that knows its type.
	SharedSignature bool
}

// Client is a connection to a server. It is safe for concurrent use.
type Client struct {
	conn   *grpc.ClientConn
	rpc    writv1.DecisionServiceClient
	pinned bool
	shared bool

	mu   sync.RWMutex
	keys []Key
	// fetched is when the server was asked for keys, by the wall clock, which also runs while a machine sleeps.
	fetched time.Time
}

// Dial returns a client. It connects on first use, and again whenever the connection breaks or goes silent.
func Dial(cfg Config) (*Client, error) {
	addr := cmp.Or(cfg.Addr, os.Getenv("WRIT_ADDR"), DefaultAddr)
	switch {
	case cfg.Insecure && cfg.TLS != nil:
		return nil, errors.New("both TLS and insecure plain text were asked for: choose one")
	case strings.HasPrefix(addr, "http://"), strings.HasPrefix(addr, "https://"):
		return nil, errors.New("the server's address is a URL: give HOST:PORT, such as " + DefaultAddr)
	}
	key, err := newBearer(cfg)
	if err != nil {
		return nil, err
	}
	transport := credentials.NewTLS(cfg.TLS)
	if cfg.TLS == nil && (cfg.Insecure || loopback.Is(addr)) {
		transport = insecure.NewCredentials()
	}
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 100*time.Millisecond, 3*time.Second
	timeout := cmp.Or(cfg.Timeout, defaultTimeout)
	watch := newWatchdog(timeout)
	conn, err := grpc.NewClient(addr,
		grpc.WithTransportCredentials(watchedTransport{transport, watch}),
		grpc.WithPerRPCCredentials(key),
		grpc.WithUnaryInterceptor(watch.unary(timeout)),
		grpc.WithStreamInterceptor(watch.stream),
		// Routers forget idle connections without a word, so one is not kept for long.
		grpc.WithIdleTimeout(time.Minute),
		// This rare ping is for a connection that takes no new calls, which the watchdog's probe cannot reach.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 6 * time.Minute}),
		// Or the first call waits for a DNS TXT lookup, which some resolvers never answer.
		grpc.WithDisableServiceConfig(),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: defaultTimeout}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReplyBytes)),
	)
	if err != nil {
		return nil, fmt.Errorf("the server's address: %w", err)
	}
	watch.health = grpc_health_v1.NewHealthClient(conn)
	return &Client{
		conn: conn, rpc: writv1.NewDecisionServiceClient(conn), shared: cfg.SharedSignature,
		pinned: cfg.Keys != nil, keys: slices.Clone(cfg.Keys),
	}, nil
}

// Conn returns the connection, which sends the key, for use with the generated stubs.
// Nothing that comes back through it is verified.
func (c *Client) Conn() grpc.ClientConnInterface { return c.conn }

// Close ends the connection.
func (c *Client) Close() error { return c.conn.Close() }
