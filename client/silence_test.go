package client_test

import (
	"context"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
)

// cable passes bytes to a server. After silence, the connections that it has pass nothing, and stay open.
type cable struct {
	addr            string
	dials, silenced atomic.Int64
}

func (c *cable) silence() { c.silenced.Store(c.dials.Load()) }

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func layCable(t *testing.T, server string) *cable {
	listener := listenOnLoopback(t)
	c := &cable{addr: listener.Addr().String()}
	pass := func(number int64, to, from net.Conn) {
		_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
			if number <= c.silenced.Load() {
				return len(data), nil
			}
			return to.Write(data)
		}), from)
		if number <= c.silenced.Load() {
			<-t.Context().Done()
		}
		to.Close()
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", server)
			if err != nil {
				near.Close()
				continue
			}
			number := c.dials.Add(1)
			go pass(number, near, far)
			go pass(number, far, near)
		}
	}()
	return c
}

func listenOnLoopback(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

var lookUp = client.Action{Agent: "a", Kind: "administrative", Verb: "get_user", Target: "users/1", Justification: "Why."}

func TestACheckOutlivesAConnectionThatWentSilentWhileIdle(t *testing.T) {
	t.Parallel()
	s := start(t)
	line := layCable(t, s.Addr)
	c := dial(t, client.Config{Addr: line.addr, Key: s.CallerKey})
	for range 2 {
		if err := c.Check(t.Context(), "support", lookUp).Err(); err != nil {
			t.Fatal(err)
		}
		line.silence()
	}
}

func TestCallsThatGiveUpEarlyStillLeadToANewConnection(t *testing.T) {
	t.Parallel()
	s := start(t)
	line := layCable(t, s.Addr)
	c := dial(t, client.Config{Addr: line.addr, Key: s.CallerKey, Timeout: 300 * time.Millisecond})
	for range 2 {
		for end := time.Now().Add(20 * time.Second); !c.Check(t.Context(), "support", lookUp).Permitted(); {
			if time.Now().After(end) {
				t.Fatal("the client did not dial again")
			}
		}
		line.silence()
	}
}

func TestAWatchEndsWhenItsConnectionGoesSilent(t *testing.T) {
	t.Parallel()
	line := layCable(t, start(t).Addr)
	c := dial(t, client.Config{Addr: line.addr, Timeout: time.Second})
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	stream, err := grpc_health_v1.NewHealthClient(c.Conn()).Watch(ctx, &grpc_health_v1.HealthCheckRequest{})
	for err == nil {
		_, err = stream.Recv()
		line.silence()
	}
	if status.Code(err) != codes.Unavailable {
		t.Fatal(err)
	}
}

// slowApprover holds each wait until it is told to answer. It has grpc-go's default policy on pings,
// as the first release of the server has, and no health service.
type slowApprover struct {
	writv1.UnimplementedDecisionServiceServer
	asked, probed, answer chan struct{}
}

func (a *slowApprover) RequestApproval(
	ctx context.Context, _ *writv1.RequestApprovalRequest,
) (*writv1.RequestApprovalResponse, error) {
	a.asked <- struct{}{}
	select {
	case <-a.answer:
	case <-ctx.Done():
	}
	return &writv1.RequestApprovalResponse{Request: &writv1.Request{Id: "answered"}}, nil
}

func TestAWaitKeepsALiveConnectionAndLeavesASilentOne(t *testing.T) {
	t.Parallel()
	a := &slowApprover{asked: make(chan struct{}, 99), probed: make(chan struct{}, 99), answer: make(chan struct{})}
	srv := grpc.NewServer(grpc.UnknownServiceHandler(func(any, grpc.ServerStream) error {
		a.probed <- struct{}{}
		return status.Error(codes.ResourceExhausted, "even a refusal is a sign of life")
	}))
	writv1.RegisterDecisionServiceServer(srv, a)
	listener := listenOnLoopback(t)
	go func() { _ = srv.Serve(listener) }()
	t.Cleanup(srv.Stop)
	line := layCable(t, listener.Addr().String())
	c := dial(t, client.Config{Addr: line.addr, Timeout: 4 * time.Second})

	answered := make(chan struct{})
	go func() {
		if r, err := c.RequestApproval(t.Context(), &client.Preview{}, time.Hour); err == nil && r.GetId() == "answered" {
			close(answered)
		}
	}()
	await := func(event chan struct{}, what string) {
		select {
		case <-event:
		case <-time.After(20 * time.Second):
			t.Fatal("there was no " + what)
		}
	}
	await(a.asked, "wait")
	for range 5 { // The server would drop the client at the fourth ping.
		await(a.probed, "probe")
	}
	if line.dials.Load() != 1 || len(a.asked) != 0 {
		t.Fatal("a live connection was given up")
	}
	line.silence()
	await(a.asked, "second wait")
	close(a.answer)
	await(answered, "answer")
}

func TestDialAsksDNSForNoServiceConfig(t *testing.T) {
	t.Parallel()
	deaf, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer deaf.Close()
	var asked atomic.Bool
	go func() {
		for query := make([]byte, 512); ; {
			if _, _, err := deaf.ReadFrom(query); err != nil {
				return
			}
			asked.CompareAndSwap(false, strings.Contains(string(query), "_grpc_config"))
		}
	}()
	s := start(t)
	// The address of localhost comes from the hosts file, but its TXT record would not.
	addr := "dns://" + deaf.LocalAddr().String() + "/" + strings.Replace(s.Addr, "127.0.0.1", "localhost", 1)
	c := dial(t, client.Config{Addr: addr, Key: s.CallerKey, Insecure: true})
	if err := c.Check(t.Context(), "support", lookUp).Err(); err != nil || asked.Load() {
		t.Fatalf("asked for a TXT record: %v; error: %v", asked.Load(), err)
	}
}
