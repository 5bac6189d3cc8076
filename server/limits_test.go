package server_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/service/admit"
)

func batchOf(n int) *writv1.CheckBatchRequest {
	req := &writv1.CheckBatchRequest{MandateId: "m", OmitReceipt: true}
	for range n {
		req.Checks = append(req.Checks, &writv1.CheckItem{ActionJson: readAction})
	}
	return req
}

// openCall begins a unary call, and leaves the sending and the reading to the test.
func (r *rig) openCall(ctx context.Context, method string) grpc.ClientStream {
	return must(r.conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method))
}

func TestRateLimit(t *testing.T) { overEach(t, rateLimit) }

func rateLimit(t *testing.T, r *rig) {
	r.cfg.RateLimit = 20
	r.start()
	untilRefused := func(what string, allowed func() bool) {
		t.Helper()
		for range 500 {
			if !allowed() {
				return
			}
		}
		t.Errorf("%s was never refused", what)
	}
	untilRefused("anonymous HTTP", func() bool {
		code, _ := r.send(t.Context(), "POST", "/v1/validate", `{"mandate":{}}`)
		return code != http.StatusTooManyRequests
	})
	untilRefused("MCP", func() bool {
		code, _ := r.send(t.Context(), "POST", "/mcp", initialize)
		return code != http.StatusTooManyRequests
	})
	wantStatus(t, errOf(r.CheckBatch(r.caller, batchOf(20))), codes.OK, "")
	wantStatus(t, errOf(r.CheckBatch(r.caller, batchOf(20))), codes.ResourceExhausted, "rate limit")
	untilRefused("Check", func() bool { return r.answer("m") != "ResourceExhausted" })
	r.soon("m", permit)
	untilRefused("signing in", func() bool {
		code, _ := r.send(t.Context(), "POST", "/approvals/api/sign-in/begin", "{}")
		return code != http.StatusTooManyRequests
	})
}

func TestCallsInFlight(t *testing.T) {
	r := newRig(t).start()
	ctx, cancel := context.WithCancel(r.caller)
	defer cancel()
	for range 4 {
		for range 1024 {
			r.openCall(ctx, writv1.DecisionService_Check_FullMethodName)
		}
		r.dial()
	}
	r.waitForSeries(`writ_limit_held{limit="calls"} 4096`)
	r.soon("m", "ResourceExhausted")
	wantStatus(t, errOf(r.ListRequests(r.approver, &writv1.ListRequestsRequest{})), codes.OK, "")
	cancel()
	r.waitForSeries(`writ_limit_held{limit="calls"} 0`)
	r.soon("m", permit)
}

func TestLargeRequestsInFlight(t *testing.T) {
	r := newRig(t).start()
	var stalled []net.Conn
	for range 4 {
		conn := must(net.Dial("tcp", r.addr.HTTP))
		defer conn.Close()
		fmt.Fprintf(conn, "POST /v1/check HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", admit.MaxMessageBytes)
		stalled = append(stalled, conn)
	}
	r.waitForSeries(`writ_limit_held{limit="bytes"} 6.7108864e+07`)
	large := &writv1.ValidateRequest{MandateText: mandateText("m", "permit") + strings.Repeat(" ", 1<<20)}
	wantStatus(t, errOf(r.Validate(t.Context(), large)), codes.ResourceExhausted, "bytes of large messages")
	wantStatus(t, errOf(r.Validate(t.Context(), &writv1.ValidateRequest{MandateText: "{}"})), codes.OK, "")
	wantStatus(t, errOf(r.Validate(r.caller, large)), codes.OK, "")
	unsized := func() int {
		body := io.MultiReader(strings.NewReader(strings.Repeat(" ", 100<<10) + `{"mandate":{}}`))
		resp, err := http.Post("http://"+r.addr.HTTP+"/v1/validate", "application/json", body)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		return resp.StatusCode
	}
	if code := unsized(); code != http.StatusTooManyRequests {
		t.Errorf("a body of no stated length got %d", code)
	}
	for _, conn := range stalled {
		conn.Close()
	}
	r.waitForSeries(`writ_limit_held{limit="bytes"} 0`)
	if code := unsized(); code != http.StatusOK {
		t.Errorf("with room for it, it got %d", code)
	}
}

func TestUnreadRepliesCount(t *testing.T) {
	r := newRig(t).start(grpc.WithStaticStreamWindowSize(64 << 10))
	held := func() bool {
		runtime.GC()
		return !strings.Contains(r.scrape(), `writ_limit_held{limit="bytes"} 0`)
	}
	for _, end := range []func(grpc.ClientStream){
		func(call grpc.ClientStream) { check(call.RecvMsg(&writv1.CheckBatchResponse{})) },
		func(grpc.ClientStream) { r.conn.Close() },
	} {
		call := r.openCall(r.caller, writv1.DecisionService_CheckBatch_FullMethodName)
		check(call.SendMsg(batchOf(1000)))
		check(call.CloseSend())
		must(call.Header())
		if !held() {
			t.Error("an unread reply holds nothing")
		}
		end(call)
		r.waitUntil("the reply's release", func() bool { return !held() })
	}
}

func TestWaitersAndWatches(t *testing.T) { overEach(t, waitersAndWatches) }

func waitersAndWatches(t *testing.T, r *rig) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	r.start()
	defer r.conn.Close()
	wait := &writv1.RequestApprovalRequest{Preview: r.preview("Read it."), Wait: durationpb.New(time.Hour)}
	ended := make(chan error, 1000)
	for i := range cap(ended) {
		go func() { ended <- errOf(r.RequestApproval(r.caller, wait)) }()
		if i%250 == 249 {
			r.waitForSeries(fmt.Sprint(`writ_limit_held{limit="waiters"} `, i+1), `writ_limit_held{limit="writes"} 0`)
		}
	}
	wantStatus(t, errOf(r.RequestApproval(r.caller, &writv1.RequestApprovalRequest{Preview: wait.GetPreview(), Wait: durationpb.New(1)})),
		codes.ResourceExhausted, "waiting for an answer")
	r.soon("m", permit)
	watching, cancel := context.WithCancel(r.approver)
	defer cancel()
	watch := func() error { return errOf(must(r.WatchRequests(watching, &writv1.WatchRequestsRequest{})).Recv()) }
	for range 64 {
		check(watch())
	}
	wantStatus(t, watch(), codes.ResourceExhausted, "watches")
	r.waitForSeries(`writ_limit_refusals_total{limit="streams"} 1`, `writ_limit_refusals_total{limit="waiters"} 1`)
	r.stop()
	for range cap(ended) {
		check(<-ended)
	}
}

func TestConnectionsInAll(t *testing.T) {
	r := newRig(t).start()
	var last net.Conn
	for range 4096 {
		last = must(net.Dial("tcp", r.addr.GRPC))
		defer last.Close()
		must(last.Read(make([]byte, 1))) // the server's settings show that it was accepted
	}
	ctx, cancel := context.WithTimeout(r.caller, 200*time.Millisecond)
	defer cancel()
	if _, err := r.GetKeys(ctx, &writv1.GetKeysRequest{}); status.Code(err) != codes.DeadlineExceeded {
		t.Errorf("a connection past the limit got %v", err)
	}
	last.Close()
	r.soon("m", permit)
}

func TestConnectionAgeSparesAWait(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.cfg.MaxConnectionAge = 200 * time.Millisecond
	r.start()
	wait := &writv1.RequestApprovalRequest{Preview: r.preview("Read it."), Wait: durationpb.New(2 * time.Second)}
	wantStatus(t, errOf(r.RequestApproval(r.caller, wait)), codes.OK, "")
	if r.conn.GetState() == connectivity.Ready {
		t.Error("the connection was not retired")
	}
	r.soon("m", permit)

	conn := must(net.Dial("tcp", r.addr.HTTP))
	defer conn.Close()
	r.scrape() // by now the first connection has been accepted
	time.Sleep(2 * r.cfg.MaxConnectionAge)
	fmt.Fprint(conn, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
	check(conn.SetDeadline(time.Now().Add(5 * time.Second)))
	if reply, err := io.ReadAll(conn); err != nil || !strings.Contains(string(reply), "200 OK") {
		t.Errorf("an old HTTP connection gave %s, %v", reply, err)
	}
}

func TestKeylessFloodSparesKeysAndProbes(t *testing.T) {
	r := newRig(t).start()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for range 4 {
		for range 1024 {
			must(grpc_health_v1.NewHealthClient(r.conn).Watch(ctx, &grpc_health_v1.HealthCheckRequest{}))
		}
		r.dial()
	}
	r.waitForSeries(`writ_limit_held{limit="open_streams"} 4096`)
	check(errOf(r.GetKeys(t.Context(), &writv1.GetKeysRequest{})))
	check(errOf(grpc_health_v1.NewHealthClient(r.conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})))

	for range 4 {
		for range 1024 {
			r.openCall(ctx, writv1.DecisionService_GetKeys_FullMethodName)
		}
		r.dial()
	}
	r.waitForSeries(`writ_limit_held{limit="key_lookups"} 4096`)
	wantStatus(t, errOf(r.GetKeys(t.Context(), &writv1.GetKeysRequest{})), codes.ResourceExhausted, "public keys")
	check(errOf(r.GetKeys(r.caller, &writv1.GetKeysRequest{})))
	if code, _ := r.send(r.caller, "GET", "/.well-known/jwks.json", ""); code != http.StatusOK {
		t.Errorf("the key set gave %d", code)
	}
}

func TestKeysAreNotRateLimited(t *testing.T) {
	r := newRig(t)
	r.cfg.RateLimit = 1
	r.start()
	for range 20 {
		check(errOf(r.GetKeys(r.caller, &writv1.GetKeysRequest{})))
	}
}
