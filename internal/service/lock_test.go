package service_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/locate"
	"github.com/writ/writ/internal/store/storetest"
)

func TestWhatChangesWhileAConfirmIsQueuedCounts(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*world)
		want   string
	}{
		"the mandate denies": {func(w *world) { w.setMandate(fmt.Sprintf(supportMandate, "deny")) }, "NOW_DENIED"},
		"the mandate ends":   {func(w *world) { w.pass(2 * time.Minute) }, "NOW_DENIED"},
		"the approver goes":  {func(w *world) { w.remove("ana") }, "APPROVAL_PENDING"},
		"a harmless edit":    {func(w *world) { w.setMandate(fmt.Sprintf(supportMandate, "permit")) }, "OK"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			p := w.approved("1")
			w.setMandate(fmt.Sprintf(supportMandate, "escalate") + "not_valid_after: '2030-01-01T00:01:00Z'\n")
			w.onClock(confirmUnderLock, func() { c.change(w) })
			w.want(outcome(w.confirm(p, "a")), c.want)
		})
	}
}

func TestAPendingConfirmTakesNoLock(t *testing.T) {
	w := newWorld(t)
	p := w.preview("1")
	must(w.request(p))
	var got string
	must(0, w.cfg.Store.Update(t.Context(), func(*store.Tx) error {
		got = outcome(w.confirm(p, "a"))
		return nil
	}))
	w.want(got, "APPROVAL_PENDING")
}

// Across a network, each call of Backend.Send is a round trip.
func TestEachWriteOfAFlowMakesTwoRoundTripsUnderTheLock(t *testing.T) {
	w := newWorld(t)
	address := locate.Default(t.TempDir())
	storetest.Open(t, address)
	db := must(sql.Open("sqlite3", strings.TrimPrefix(address, "sqlite:")))
	var trips []string
	send := func(ctx context.Context, conn *sql.Conn, statements []store.Statement) error {
		trips = append(trips, strings.Fields(statements[0].Query)[0]+"…"+strings.Fields(statements[len(statements)-1].Query)[0])
		for _, s := range statements {
			rows := must(conn.QueryContext(ctx, s.Query, s.Args...))
			for rows.Next() {
				s.Each(rows)
			}
			must(0, rows.Err())
			must(0, rows.Close()) //nolint:sqlclosecheck // the next statement needs the connection
		}
		return nil
	}
	w.cfg.Store = store.Open(store.Backend{Writer: db, Reader: db, Send: send})
	defer w.cfg.Store.Close()
	w.Service = service.New(w.cfg)

	p := w.preview("1")
	must(w.Approve(t.Context(), w.approver, &writv1.ApproveRequest{RequestId: must(w.request(p)).GetId()}))
	must(0, w.report(must(w.confirm(p, "a")), "a", true))
	const read, write = "SELECT…SELECT", "BEGIN…SELECT UPDATE…COMMIT"
	w.want(trips, []string{write, read, write, read, write, write})
}
