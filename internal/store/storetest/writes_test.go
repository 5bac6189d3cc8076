package storetest_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/locate"
	"github.com/writ/writ/internal/store/storetest"
)

// together runs writes in one batch, by holding the writer until they have queued.
func (r replica) together(writes ...func(*store.Tx) error) []error {
	var group sync.WaitGroup
	errs, held := make([]error, len(writes)), make(chan struct{})
	group.Go(func() { r.write(func(*store.Tx) { close(held); time.Sleep(100 * time.Millisecond) }) })
	<-held
	for i, write := range writes {
		group.Go(func() { errs[i] = r.Update(r.t.Context(), write) })
	}
	group.Wait()
	return errs
}

func TestWritesAreSerialAcrossReplicas(t *testing.T) {
	first := fresh(t)
	replicas := []replica{first, at(t, first.address), at(t, first.address)}
	var group sync.WaitGroup
	for i := range 12 {
		group.Go(func() {
			for n := range 20 {
				id := fmt.Sprint(n)
				want(t, replicas[i%3].Update(t.Context(), func(tx *store.Tx) error {
					if found, err := tx.Request(id); found != nil || err != nil {
						return err
					}
					return opening(id, "tool", "m")(tx)
				}), nil)
			}
		})
	}
	group.Wait()
	want(t, first.size(), 20)
}

func TestAFailedWriteLeavesNothingAndHarmsNoOther(t *testing.T) {
	r := fresh(t)
	errs := r.together(
		opening("a", "tool", "m"),
		func(tx *store.Tx) error { return errors.Join(opening("b", "tool", "m")(tx), errors.New("no")) },
		func(tx *store.Tx) error { tx.Log(event("c")); panic("no") },
		func(tx *store.Tx) error { return tx.Put(&approval.Request{ID: "unlogged"}) },
		opening("e", "tool", "m"),
	)
	for i, err := range errs {
		want(t, []bool{err == nil, errors.Is(err, store.ErrUnavailable)}, []bool{i == 0 || i == 4, false})
	}
	want(t, []any{r.size(), must(r.view.CountLive("tool", "", now))}, "[2 2]")

	storetest.WithBrokenLog(t, r.address, func() {
		want(t, errors.Is(r.Update(t.Context(), opening("f", "tool", "m")), store.ErrUnavailable), true)
	})
	want(t, must(r.view.Request("f")), nil)
	r.open("f", "tool", "m")
}

func TestOddTextIsNoOutage(t *testing.T) {
	r := fresh(t)
	r.open("a", "tool", "m")
	var long strings.Builder // random, so that no index can compress it
	for long.Len() < 10_000 {
		long.WriteString(rand.Text())
	}
	for i, odd := range []string{"a\x00", "a\xff", "\xed\xa0\x80", long.String()} {
		read := func(v store.View) {
			want(t, must(v.Request(odd)), nil)
			want(t, must(v.Session(odd, now)), nil)
			want(t, must(v.CountLive(odd, "", now)), 0)
			want(t, ids(v.Requests(store.Filter{Mandates: []string{odd, "m"}, ID: "a", Before: math.MaxInt64, Limit: 1})), "[a]")
		}
		read(r.view)
		errs := r.together(func(tx *store.Tx) error { read(tx.View); return nil }, opening("b", "tool", odd), opening(fmt.Sprint(i), "tool", "m"))
		want(t, errs, []error{nil, store.ErrText, nil})
	}
	want(t, r.size(), 5)
}

func TestAWriteWakesItsSubscribers(t *testing.T) {
	r := fresh(t)
	one, cancelOne := r.Subscribe("a")
	defer cancelOne()
	all, cancelAll := r.Subscribe(store.AnyRequest)
	defer cancelAll()
	cancelled, cancel := r.Subscribe("a")
	cancel()
	for len(cancelled) > 0 {
		<-cancelled
	}
	r.open("a", "tool", "m")
	receives(t, one)
	receives(t, all)
	want(t, len(cancelled), 0)
}

func TestReplicasThatStartTogetherMigrateOnce(t *testing.T) {
	startTogether(t, storetest.Address(t))

	// As in an upgrade, goose has its table already. Making that is a race that it settles by itself.
	behind := storetest.Address(t)
	db := storetest.SQL(t, behind)
	must(db.ExecContext(t.Context(), `CREATE TABLE goose_db_version (id INTEGER, version_id BIGINT, is_applied BOOLEAN, tstamp TIMESTAMP DEFAULT CURRENT_TIMESTAMP)`))
	must(db.ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (0, true)`))
	startTogether(t, behind)
}

func startTogether(t *testing.T, address string) {
	var group sync.WaitGroup
	logs := make([]string, 4)
	for i := range logs {
		group.Go(func() {
			s, err := locate.Open(t.Context(), address)
			if want(t, err, nil); err == nil {
				defer s.Close()
				logs[i] = must(s.View(t.Context()).Head()).LogID
			}
		})
	}
	group.Wait()
	want(t, logs[1:], logs[:3])
}

func TestAStoreFromANewerVersionIsRefused(t *testing.T) {
	r := fresh(t)
	must(storetest.SQL(t, r.address).ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`))
	_, err := locate.Open(t.Context(), r.address)
	want(t, strings.Contains(fmt.Sprint(err), "schema version 999, from a newer version of Writ"), true)
}

func TestABackupUnderLoadIsOfOneMoment(t *testing.T) {
	r := fresh(t)
	r.open("first", "tool", "m")
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		for ctx.Err() == nil {
			r.open(rand.Text(), "tool", "m")
		}
	})
	defer writer.Wait()
	defer stop()
	acknowledged := r.size()
	restored := at(t, storetest.Restored(t, r.address))
	stop()

	var tree audit.Tree
	for page := must(restored.view.Entries(0, math.MaxInt64, false)); len(page) > 0; page = must(restored.view.Entries(tree.Size(), math.MaxInt64, false)) {
		for _, e := range page {
			tree.Append([]byte(e.Leaf))
		}
	}
	want(t, tree.Size() >= acknowledged, true)
	want(t, must(restored.view.Head()).Checkpoint(), audit.Checkpoint{LogID: must(r.view.Head()).LogID, Size: tree.Size(), Root: tree.Root()})
	want(t, must(restored.view.CountLive("tool", "", now)), tree.Size())
	restored.open("after", "tool", "m")
}

func BenchmarkWrite(b *testing.B) {
	s := storetest.Open(b, storetest.Address(b))
	write := func() { must(0, s.Update(b.Context(), opening(rand.Text(), "tool", "m"))) }
	b.Run("alone", func(b *testing.B) {
		for b.Loop() {
			write()
		}
	})
	b.Run("crowded", func(b *testing.B) {
		b.SetParallelism(32)
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				write()
			}
		})
	})
}
