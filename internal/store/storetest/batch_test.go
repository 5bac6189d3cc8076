package storetest_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/storetest"
)

type queued struct {
	store.Write
	fn func(*store.Tx) error
}

// batched queues the writes in order behind one that holds the writer, so that they share batches.
func (r replica) batched(writes ...queued) []error {
	var group sync.WaitGroup
	errs, held, release := make([]error, len(writes)), make(chan struct{}), make(chan struct{})
	group.Go(func() { r.write(func(*store.Tx) { close(held); <-release }) })
	<-held
	for i, w := range writes {
		group.Go(func() { errs[i] = r.Apply(r.t.Context(), w.Write, w.fn) })
		for r.Waiting() <= i {
			time.Sleep(50 * time.Microsecond)
		}
	}
	close(release)
	group.Wait()
	return errs
}

// randomWrites each note all that they read, and then open, change or fail to change a request.
func randomWrites(seed uint64, seen *[]string) (writes []queued) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range 60 {
		id, nonce, kind := fmt.Sprint(random.IntN(8)), fmt.Sprint(random.IntN(20)), random.IntN(8)
		subject := approval.Subject{Caller: fmt.Sprint("c", random.IntN(2)), MandateID: "m", OperationDigest: fmt.Sprint(random.IntN(2))}
		since, expires := now.Add(time.Duration(random.IntN(3))*time.Hour), now.Add(time.Duration(random.IntN(4))*time.Hour)
		keys := []store.Key{store.RequestKey(id), store.HistoryKey(subject, since), store.LiveKey(subject.Caller, "", now), store.NonceKey(nonce)}
		keys = slices.DeleteFunc(keys, func(store.Key) bool { return random.IntN(10) == 0 })
		writes = append(writes, queued{store.Write{Keys: keys}, func(tx *store.Tx) error {
			r, line := must(tx.Request(id)), fmt.Sprint(must(tx.CountLive(subject.Caller, "", now)), must(tx.SpendNonce(nonce, expires, now)))
			for _, h := range append(must(tx.History(subject, since)), r) {
				if h != nil {
					line += fmt.Sprint(" ", h.ID, h.Stage, len(h.Answers))
				}
			}
			*seen = append(*seen, line)
			switch entry := tx.Log(event(id)); {
			case r == nil:
				r = &approval.Request{ID: id, Subject: subject, Stage: approval.Open, Expires: expires, Entry: entry}
			case kind < 2:
				r.Stage = []approval.Stage{approval.Rejected, approval.Open}[kind]
			default:
				r.Answers = append(r.Answers, approval.Answer{Entry: entry})
			}
			if err := tx.Put(r); err != nil || kind < 7 {
				return err
			}
			return errors.New("refused")
		}})
	}
	return writes
}

func TestWritesInABatchSeeWhatTheyWouldOneByOne(t *testing.T) {
	for seed := range uint64(4) {
		var alone, together []string
		var errs []error
		one, other := fresh(t), fresh(t)
		for _, w := range randomWrites(seed, &alone) {
			errs = append(errs, one.Update(t.Context(), w.fn))
		}
		want(t, other.batched(randomWrites(seed, &together)...), errs)
		want(t, strings.Join(together, "\n"), strings.Join(alone, "\n"))
		want(t, other.size(), one.size())
	}
}

func (r replica) setRecord(id, record string) {
	must(storetest.SQL(r.t, r.address).ExecContext(r.t.Context(), `UPDATE requests SET record = $1 WHERE id = $2`, record, id))
}

func (r replica) record(id string) (record string) {
	must(0, storetest.SQL(r.t, r.address).QueryRowContext(r.t.Context(), `SELECT record FROM requests WHERE id = $1`, id).Scan(&record))
	return record
}

func answering(id string) queued {
	return queued{store.Write{Keys: []store.Key{store.RequestKey(id)}}, func(tx *store.Tx) error {
		r, err := tx.Request(id)
		if err != nil {
			return err
		}
		r.Answers = append(r.Answers, approval.Answer{Approver: "bo", Entry: tx.Log(event(id))})
		return tx.Put(r)
	}}
}

func TestAnUnreadableRecordFailsOnlyTheWritesThatNeedIt(t *testing.T) {
	r := fresh(t)
	r.open("bad", "tool", "m")
	r.open("good", "tool", "m")
	for record, cause := range map[string]string{
		`{"id":`: "unreadable", `{"id":7}`: "unreadable", `{}`: "no id", `{"id":"bad","needs_version":999}`: "needs version 999",
	} {
		r.setRecord("bad", record)
		errs := r.batched(answering("good"), answering("bad"), queued{fn: answering("bad").fn}, answering("good"))
		want(t, []any{errs[0], errs[3]}, "[<nil> <nil>]")
		for _, err := range errs[1:3] {
			want(t, errors.Is(err, store.ErrUnavailable) && strings.Contains(err.Error(), cause), true)
		}
		want(t, r.record("bad"), record)
	}
	want(t, len(must(r.view.Request("good")).Answers), 8)
}

func TestARewrittenRecordKeepsWhatANewerVersionAdded(t *testing.T) {
	r := fresh(t)
	r.open("a", "tool", "m")
	r.batched(answering("a"))
	r.setRecord("a", strings.NewReplacer(`{"id"`, `{"later":{"n":12345678901234567890},"id"`, `"approver":`, `"via":"sso","approver":`).Replace(r.record("a")))
	want(t, r.batched(answering("a"), answering("a")), "[<nil> <nil>]")
	record := r.record("a")
	want(t, []int{strings.Count(record, `"later":{"n":12345678901234567890}`), strings.Count(record, `"via":"sso"`), strings.Count(record, `"bo"`)}, "[1 1 3]")
}

func TestALaterMigrationCanStopThisVersionsWritesAndNotItsReads(t *testing.T) {
	r := fresh(t)
	r.open("a", "tool", "m")
	must(storetest.SQL(t, r.address).ExecContext(t.Context(), `UPDATE log_state SET needs_version = 999`))
	err := r.Update(t.Context(), opening("b", "tool", "m"))
	want(t, errors.Is(err, store.ErrUnavailable) && strings.Contains(err.Error(), "upgrade this server"), true)
	want(t, []any{r.size(), must(r.view.Request("a")).ID}, "[1 a]")
}

func TestOnePartysBacklogDoesNotHoldUpAnother(t *testing.T) {
	r := fresh(t)
	var order []string
	by := func(party string, bytes int) queued {
		return queued{store.Write{Party: party, Bytes: bytes}, func(*store.Tx) error { order = append(order, party); return nil }}
	}
	for _, bytes := range []int{0, 1 << 20} {
		order = nil
		r.batched(append(slices.Repeat([]queued{by("tool", bytes)}, 100), by("ana", 0))...)
		want(t, slices.Index(order, "ana"), 1)
	}
}
