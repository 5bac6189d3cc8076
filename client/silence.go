package client

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

// watchdog closes connections that have gone silent, so that gRPC dials again.
//
// With a patience of 3 s: a call begins at 0 s and nothing arrives. At 3 s the watchdog asks for the
// server's health. Any byte that arrives shows that the server is only slow, or waiting for a person.
// If none has by 6 s, the connection is closed. That happens even if the call gave up at 1 s.
//
// It asks with a call and not with an HTTP/2 ping, because a server with gRPC's default policy drops a
// client that pings more often than every five minutes.
type watchdog struct {
	patience time.Duration
	health   grpc_health_v1.HealthClient
	heard    atomic.Pointer[time.Time]
	// drops counts the times that silence has closed the connections.
	drops atomic.Int64
	conns sync.Map // of *watchedConn

	mu       sync.Mutex
	open     int
	lastCall time.Time
	timer    *time.Timer // nil while there is nothing to watch
}

// newWatchdog leaves a call a third of its time to try a new connection.
func newWatchdog(timeout time.Duration) *watchdog {
	w := &watchdog{patience: min(max(timeout/3, time.Second), 10*time.Second)}
	w.hear()
	return w
}

func (w *watchdog) hear() { w.heard.Store(new(time.Now())) }

func (w *watchdog) begin() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open++
	w.lastCall = time.Now()
	if w.timer == nil {
		w.lookAfter(w.lastCall)
	}
}

func (w *watchdog) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open--
}

func (w *watchdog) lookAfter(since time.Time) {
	w.timer = time.AfterFunc(time.Until(since.Add(w.patience)), func() { w.look(since) })
}

func (w *watchdog) look(since time.Time) {
	if heard := *w.heard.Load(); heard.After(since) {
		since = heard
	} else {
		w.probe(since)
		since = time.Now()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = nil
	if w.open > 0 || w.lastCall.After(since) {
		w.lookAfter(since)
	}
}

type probeKey struct{}

func (w *watchdog) probe(since time.Time) {
	ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), probeKey{}, true), w.patience)
	defer cancel()
	_, err := w.health.Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	if status.Code(err) != codes.DeadlineExceeded || w.heard.Load().After(since) {
		return
	}
	w.drops.Add(1)
	for conn := range w.conns.Range {
		_ = conn.(*watchedConn).Close() // it is given up either way
	}
}

// repeatable are the calls that are made again when silence cut them off. The two phases have their own retries.
var repeatable = map[string]bool{
	writv1.DecisionService_Preview_FullMethodName: true,
	writv1.DecisionService_GetKeys_FullMethodName: true,
}

// checkRetries is small, since a tool waits for them before it learns that a server is down.
const checkRetries = 3

// attempted reports whether req is a check that is charged once, however often it is sent.
func attempted(req any) bool {
	switch r := req.(type) {
	case *writv1.CheckRequest:
		return r.GetAttemptId() != ""
	case *writv1.CheckBatchRequest:
		return !slices.ContainsFunc(r.GetChecks(), func(item *writv1.CheckItem) bool { return item.GetAttemptId() == "" })
	}
	return false
}

// unary watches each call, and gives it a deadline.
func (w *watchdog) unary(timeout time.Duration) grpc.UnaryClientInterceptor {
	return func(
		ctx context.Context, method string, req, reply any,
		cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption,
	) error {
		if ctx.Value(probeKey{}) != nil {
			return invoke(ctx, method, req, reply, cc, opts...)
		}
		end := time.Now().Add(timeout)
		if r, ok := req.(interface{ GetWait() *durationpb.Duration }); ok {
			end = end.Add(max(r.GetWait().AsDuration(), 0))
		}
		ctx, cancel := context.WithDeadline(ctx, end)
		defer cancel()
		w.begin()
		defer w.end()
		drops := w.drops.Load()
		err := invoke(ctx, method, req, reply, cc, opts...)
		for n := 0; n < checkRetries && status.Code(err) == codes.Unavailable && attempted(req); n++ {
			select {
			case <-ctx.Done():
				return err
			case <-time.After(firstPause << n):
			}
			err = invoke(ctx, method, req, reply, cc, opts...)
		}
		if status.Code(err) == codes.Unavailable && w.drops.Load() != drops && repeatable[method] {
			return invoke(ctx, method, req, reply, cc, opts...)
		}
		return err
	}
}

func (w *watchdog) stream(
	ctx context.Context, desc *grpc.StreamDesc, cc *grpc.ClientConn,
	method string, open grpc.Streamer, opts ...grpc.CallOption,
) (grpc.ClientStream, error) {
	w.begin()
	stream, err := open(ctx, desc, cc, method, opts...)
	if err != nil {
		w.end()
		return nil, err
	}
	context.AfterFunc(stream.Context(), w.end)
	return stream, nil
}

// watchedTransport shows the watchdog each connection. A dialer could too, but would turn off gRPC's use of proxies.
type watchedTransport struct {
	credentials.TransportCredentials
	watchdog *watchdog
}

func (t watchedTransport) ClientHandshake(
	ctx context.Context, authority string, raw net.Conn,
) (net.Conn, credentials.AuthInfo, error) {
	conn := &watchedConn{raw, t.watchdog}
	t.watchdog.hear()
	t.watchdog.conns.Store(conn, nil)
	secured, info, err := t.TransportCredentials.ClientHandshake(ctx, authority, conn)
	if err != nil {
		t.watchdog.conns.Delete(conn)
	}
	return secured, info, err
}

func (t watchedTransport) Clone() credentials.TransportCredentials {
	return watchedTransport{t.TransportCredentials.Clone(), t.watchdog}
}

type watchedConn struct {
	net.Conn
	watchdog *watchdog
}

func (c *watchedConn) Read(into []byte) (int, error) {
	n, err := c.Conn.Read(into)
	if n > 0 {
		c.watchdog.hear()
	}
	return n, err
}

func (c *watchedConn) Close() error {
	c.watchdog.conns.Delete(c)
	return c.Conn.Close()
}
