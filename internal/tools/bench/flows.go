package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/ncruces/go-sqlite3/driver"
	"golang.org/x/sys/unix"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/tools/bench/workload"
)

// sqlite sets whole two-phase flows beside the commits that the same disk takes one at a time.
func (b *bench) sqlite(ctx context.Context) error {
	flows, err := b.flows(ctx, "SQLite", "", 1)
	if err != nil {
		return err
	}
	// The store's own driver and durability.
	db, err := driver.Open("file:" + filepath.Join(b.dir, "commits.db") + "?_pragma=journal_mode(wal)&_pragma=synchronous(full)")
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, `CREATE TABLE rows (id INTEGER PRIMARY KEY, n INTEGER)`); err != nil {
		return err
	}
	insert, err := db.PrepareContext(ctx, `INSERT INTO rows (n) VALUES (?)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	commits := &contender{name: "Single-row commits", weight: 8, load: func(ctx context.Context, calls int) (timing, error) {
		return drive(ctx, 1, upTo(calls), func(ctx context.Context, n int) error {
			_, err := insert.ExecContext(ctx, n)
			return err
		})
	}}
	if err := b.race(ctx, flows, commits); err != nil {
		return err
	}
	heading("Two-phase flows on SQLite")
	flowTable(flows)
	goals(atLeast(fmt.Sprintf("Flows a second against the disk's %s single-row commits", number(commits.rate.median())),
		flows.rate.median()/commits.rate.median(), 1.0/3))
	return nil
}

func (b *bench) postgres(ctx context.Context) error {
	pg, err := b.startPostgres()
	if err != nil {
		return err
	}
	var contenders []*contender
	for _, replicas := range []int{1, 3} {
		url, err := pg.database()
		if err != nil {
			return err
		}
		c, err := b.flows(ctx, "PostgreSQL", url, replicas)
		if err != nil {
			return err
		}
		contenders = append(contenders, c)
	}
	if err := b.race(ctx, contenders...); err != nil {
		return err
	}
	heading("Two-phase flows on PostgreSQL")
	flowTable(contenders...)
	goals(noGoal("Flows a second with three replicas against one, all on the same cores", contenders[1].rate.median()/contenders[0].rate.median()))
	return nil
}

func (b *bench) flows(ctx context.Context, name, store string, replicas int) (*contender, error) {
	w, err := b.startOnDisk(ctx, b.writ, store, replicas)
	if err != nil {
		return nil, err
	}
	return &contender{name: name, servers: w.replicas, weight: 15, load: func(ctx context.Context, calls int) (timing, error) {
		first := b.fresh(calls)
		return drive(ctx, inFlight, upTo(calls), func(ctx context.Context, n int) error { return w.flow(ctx, first+n) })
	}}, nil
}

// startOnDisk starts a server whose store is to be measured.
func (b *bench) startOnDisk(ctx context.Context, program, store string, replicas int) (*writ, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(b.dir, &disk); err != nil {
		return nil, err
	}
	if disk.Type == unix.TMPFS_MAGIC {
		return nil, errors.New("temporary files are in memory here, where nothing is durable: set TMPDIR to a folder on a disk")
	}
	return b.startProgram(ctx, program, sandbox(2), store, replicas, manyPending/approval.MaxLiveRequests)
}

func previewRequest(n int) *writv1.PreviewRequest {
	a := workload.Last(2)
	a.Target += fmt.Sprint(".", n)
	return &writv1.PreviewRequest{
		MandateId: mandateID, Action: typed(a), Effects: &writv1.Effects{Summary: "Overwrite " + a.Target, State: "v1"},
	}
}

// flow makes a preview and then the four writes. Each call goes to the next replica.
func (w *writ) flow(ctx context.Context, n int) error {
	caller := withKey(ctx, w.callerKey)
	previewed, err := w.decisions(n).Preview(caller, previewRequest(n))
	if err != nil {
		return err
	}
	preview, attempt := previewed.GetPreview(), fmt.Sprintf("attempt-%016d", n)
	opened, err := w.decisions(n+1).RequestApproval(caller, &writv1.RequestApprovalRequest{Preview: preview})
	if err != nil {
		return err
	}
	id, approvals := opened.GetRequest().GetId(), writv1.NewApprovalServiceClient(w.replicas[(n+2)%len(w.replicas)].conn)
	if _, err := approvals.Approve(withKey(ctx, w.approverKey), &writv1.ApproveRequest{RequestId: id}); err != nil {
		return err
	}
	if _, err := w.decisions(n+3).Confirm(caller, &writv1.ConfirmRequest{Preview: preview, AttemptId: attempt}); err != nil {
		return err
	}
	_, err = w.decisions(n+4).Report(caller, &writv1.ReportRequest{RequestId: id, AttemptId: attempt, Succeeded: true})
	return err
}

func flowTable(contenders ...*contender) {
	var rows [][]string
	for _, c := range contenders {
		rows = append(rows, []string{
			c.name, count(len(c.servers)), number(c.rate.median()), c.rate.spread(), duration(c.cpu.median()), duration(c.p50.median()), duration(c.p99.median()),
		})
	}
	table("Store | Replicas | Flows a second | Spread | Writ's CPU a flow | p50 | p99", rows)
}
