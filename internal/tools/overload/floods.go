package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
)

const (
	mandate = `{"schema_version":"0.2-draft","mandate_id":"m","purpose":"Overload.","default":"deny",` +
		`"clauses":[{"id":"c","effect":"permit","match":{"kind":["file"],"verb":["read"]}}]}`
	action = `{"schema_version":"0.1-draft","requested_by":{"agent":"a"},` +
		`"operation":{"kind":"file","verb":"read","target":"/w/x"},"justification":"Part of the task."}`
	// linger is how long a waiter, a watch or a slow reader stays before it hangs up.
	linger = 5 * time.Second
)

// A flood is one principal on one connection, making one call over and over.
type flood struct {
	name    string
	role    identity.Role
	workers int
	// overloads is set if the flood is meant to meet a limit. Otherwise it must never be refused.
	overloads bool
	call      func(context.Context, *grpc.ClientConn) error
}

func floods() []flood {
	large := &writv1.CheckRequest{MandateId: "m", ActionJson: strings.Repeat(" ", 15<<20)}
	batch := &writv1.CheckBatchRequest{MandateId: "m", OmitReceipt: true, Checks: slices.Repeat([]*writv1.CheckItem{{ActionJson: action}}, 1000)}
	check := func(req *writv1.CheckRequest) func(context.Context, *grpc.ClientConn) error {
		return func(ctx context.Context, conn *grpc.ClientConn) error {
			_, err := writv1.NewDecisionServiceClient(conn).Check(ctx, req)
			return err
		}
	}
	return []flood{
		{"checks", identity.Caller, 200, false, check(&writv1.CheckRequest{MandateId: "m", ActionJson: action})},
		{"large-messages", identity.Caller, 24, true, check(large)},
		{"waiters", identity.Caller, 1500, true, wait},
		{"watches", identity.Approver, 200, true, func(ctx context.Context, conn *grpc.ClientConn) error {
			return unread(ctx, conn, writv1.ApprovalService_WatchRequests_FullMethodName, &writv1.WatchRequestsRequest{})
		}},
		{"slow-readers", identity.Caller, 600, true, func(ctx context.Context, conn *grpc.ClientConn) error {
			return unread(ctx, conn, writv1.DecisionService_CheckBatch_FullMethodName, batch)
		}},
	}
}

func wait(ctx context.Context, conn *grpc.ClientConn) error {
	rpc := writv1.NewDecisionServiceClient(conn)
	shown, err := rpc.Preview(ctx, &writv1.PreviewRequest{MandateId: "m", ActionJson: action, Effects: &writv1.Effects{Summary: "Read it."}})
	if err == nil {
		_, err = rpc.RequestApproval(ctx, &writv1.RequestApprovalRequest{Preview: shown.GetPreview(), Wait: durationpb.New(linger)})
	}
	return err
}

// unread makes a call, and hangs up later with the reply unread.
func unread(ctx context.Context, conn *grpc.ClientConn, method string, req any) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, method)
	if err != nil {
		return err
	}
	_ = call.SendMsg(req) // RecvMsg has the cause of a failure
	if header, _ := call.Header(); header == nil {
		return call.RecvMsg(&writv1.GetKeysResponse{})
	}
	pause(ctx, linger)
	return nil
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// flood runs every flood until ctx ends.
func (s *server) flood(ctx context.Context) error {
	all := floods()
	errs := make([]error, len(all))
	var running sync.WaitGroup
	for i, f := range all {
		running.Go(func() { errs[i] = f.run(ctx, s) })
	}
	running.Wait()
	return errors.Join(errs...)
}

func (f flood) run(ctx context.Context, s *server) error {
	key, err := identity.Add(s.data, identity.Principal{Name: f.name, Role: f.role, Mandates: []string{"m"}})
	if err != nil {
		return err
	}
	pause(ctx, 1500*time.Millisecond) // for the server to load the principal
	conn, err := grpc.NewClient(s.grpcAddr, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(64<<10))
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+key)
	var mu sync.Mutex
	var unexpected error
	var working sync.WaitGroup
	counts := map[codes.Code]int{}
	for range f.workers {
		working.Go(func() {
			for err := f.call(ctx, conn); ctx.Err() == nil; err = f.call(ctx, conn) {
				code := status.Code(err)
				mu.Lock()
				if counts[code]++; code != codes.OK && (code != codes.ResourceExhausted || !f.overloads) {
					unexpected = fmt.Errorf("%s: %w", f.name, err)
				}
				mu.Unlock()
				if err != nil {
					pause(ctx, time.Second)
				}
			}
		})
	}
	working.Wait()
	fmt.Printf("%s: %v\n", f.name, counts)
	if counts[codes.OK] == 0 || f.overloads && counts[codes.ResourceExhausted] == 0 {
		return errors.Join(unexpected, fmt.Errorf("%s was never served, or never met a limit", f.name))
	}
	return unexpected
}
