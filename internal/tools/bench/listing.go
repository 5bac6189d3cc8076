package main

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
)

// The numbers of pending requests that are compared.
const fewPending, manyPending = 1000, 10_000

// listing shows how the cost of reading every pending request grows with their number.
func (b *bench) listing(ctx context.Context) error {
	pg, err := b.startPostgres()
	if err != nil {
		return err
	}
	ways := []struct {
		name string
		read func(*writ, context.Context, int) error
	}{{"`ListRequests`", (*writ).listPending}, {"A watch's first pass", (*writ).watchPending}}
	var rows, ratios [][]string
	for _, store := range []string{"SQLite", "PostgreSQL"} {
		var contenders []*contender
		for _, pending := range []int{fewPending, manyPending} {
			var url string
			var database func() (time.Duration, error)
			if store != "SQLite" {
				if url, err = pg.database(); err != nil {
					return err
				}
				if database, err = b.backendCPU(ctx, url); err != nil {
					return err
				}
			}
			w, err := b.startOnDisk(ctx, b.writ, url, 1)
			if err != nil {
				return err
			}
			if _, err := b.openRequests(ctx, w, pending); err != nil {
				return err
			}
			for _, way := range ways {
				contenders = append(contenders, &contender{
					name: way.name, servers: w.replicas, otherCPU: database, weight: 1,
					// Both sizes read as many requests in a round, and so meet as many garbage collections.
					load: func(ctx context.Context, _ int) (timing, error) {
						return drive(withKey(ctx, w.approverKey), 1, upTo(manyPending/pending),
							func(ctx context.Context, _ int) error { return way.read(w, ctx, pending) })
					},
				})
			}
		}
		if err := b.race(ctx, contenders...); err != nil {
			return err
		}
		for i, way := range ways {
			few, many := contenders[i], contenders[len(ways)+i]
			rows = append(rows, []string{store, way.name, duration(few.cpu.median()), duration(many.cpu.median())})
			ratios = append(ratios, atMost(
				fmt.Sprintf("%s on %s: CPU with 10,000 pending against 1,000", way.name, store), cpuRatio(many, few), 12))
		}
	}
	heading("Reading every pending request")
	table("Store | Read | CPU of Writ and the database: 1,000 pending | 10,000", rows)
	goals(ratios...)
	return nil
}

// opened is a pending request, and the key of its caller.
type opened struct {
	key     string
	preview *writv1.Preview
}

// openRequests leaves n requests pending, from as few callers as the limit on each allows.
func (b *bench) openRequests(ctx context.Context, w *writ, n int) ([]opened, error) {
	requests, first := make([]opened, n), b.fresh(n)
	_, err := drive(ctx, 4*inFlight, upTo(n), func(ctx context.Context, i int) error {
		key := w.otherKeys[i/approval.MaxLiveRequests]
		request := previewRequest(first + i)
		request.Ttl = durationpb.New(time.Hour)
		previewed, err := w.decisions(0).Preview(withKey(ctx, key), request)
		if err != nil {
			return err
		}
		requests[i] = opened{key, previewed.GetPreview()}
		_, err = w.decisions(0).RequestApproval(withKey(ctx, key), &writv1.RequestApprovalRequest{Preview: previewed.GetPreview()})
		return err
	})
	return requests, err
}

func (w *writ) listPending(ctx context.Context, want int) error {
	approvals, got := writv1.NewApprovalServiceClient(w.replicas[0].conn), 0
	for request := (&writv1.ListRequestsRequest{State: writv1.State_STATE_PENDING}); ; {
		page, err := approvals.ListRequests(ctx, request)
		if err != nil {
			return err
		}
		got += len(page.GetRequests())
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" {
			break
		}
	}
	if got != want {
		return fmt.Errorf("%d of %d pending requests were listed", got, want)
	}
	return nil
}

func (w *writ) watchPending(ctx context.Context, want int) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := writv1.NewApprovalServiceClient(w.replicas[0].conn).WatchRequests(ctx, &writv1.WatchRequestsRequest{})
	if err != nil {
		return err
	}
	for seen := map[string]bool{}; len(seen) < want; {
		reply, err := stream.Recv()
		if err != nil {
			return err
		}
		seen[reply.GetRequest().GetId()] = true
	}
	return nil
}
