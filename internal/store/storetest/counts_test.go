package storetest_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/storetest"
)

var onlyRequester = approval.Terms{Rules: []approval.Rule{{Quorum: 1, OnlyRequester: true}}}

// livesOf stores requests of four days, and takes each through some changes.
func livesOf(r replica, random *rand.Rand) (all []*approval.Request) {
	for round := range 4 {
		r.write(func(tx *store.Tx) {
			for i := range 40 {
				created := now.Add(-time.Duration(random.Int64N(int64(96 * time.Hour))))
				q := &approval.Request{
					ID: fmt.Sprint(round, "-", i), Subject: approval.Subject{MandateID: fmt.Sprint("m", random.IntN(3))},
					Stage: approval.Open, Created: created.In(time.FixedZone("", 19800)),
					Expires: created.Add(24 * time.Hour), Entry: tx.Log(event("")),
				}
				all = append(all, q)
				must(0, tx.Put(q))
			}
			for range 50 {
				q := all[random.IntN(len(all))]
				switch random.IntN(7) {
				case 0:
					q.Stage = approval.Withdrawn
				case 1:
					q.Terms = onlyRequester
				case 2:
					q.Terms = approval.Terms{}
				default:
					waited := time.Duration(random.IntN(4)) * 50 * time.Second
					q.Answers = append(q.Answers, approval.Answer{At: q.Created.Add(waited)})
				}
				tx.Log(event(""))
				must(0, tx.Put(q))
			}
		})
	}
	return all
}

func TestCountsAgreeWithTheRequests(t *testing.T) {
	r, random := fresh(t), rand.New(rand.NewPCG(1, 2))
	all := livesOf(r, random)
	compare := func(r replica) {
		for range 60 {
			since := now.Add(-time.Duration(random.IntN(100)) * time.Hour)
			until := since.Add(time.Duration(1+random.IntN(80)) * time.Hour)
			p := store.Period{
				Everything: random.IntN(3) == 0, Mandates: []string{"m0", "m1"}, Private: random.IntN(2) == 0,
				Since: since.Add(time.Minute), Until: until.Add(-time.Minute),
			}
			first, end, err := r.view.EntriesOf(p)
			must(0, err)
			c := store.RequestCounts{Opened: map[int64]int64{}, Waits: map[approval.Wait]int64{}}
			for _, q := range all {
				if q.Created.Before(since) || !q.Created.Before(until) ||
					!p.Everything && q.MandateID == "m2" || !p.Private && q.Terms.Private() {
					continue
				}
				want(t, first <= q.Entry && q.Entry < end, true)
				c.Opened[q.Created.Truncate(time.Hour).UnixMicro()]++
				switch {
				case q.Waited() != approval.Unanswered:
					c.Waits[q.Waited()]++
				case q.Live(now):
					c.Waiting++
				default:
					c.Expired++
				}
			}
			want(t, must(r.view.CountRequests(p, now)), c)
		}
	}
	compare(r)

	// The store as the migration leaves one that had requests. One of them is damaged.
	r.open("damaged", "c", "m0")
	for _, statement := range []string{
		`UPDATE requests SET record = '{"id":', stage = 'failed' WHERE id = 'damaged'`,
		`DELETE FROM request_counts`, `INSERT INTO request_counts VALUES ('uncounted', '', 0, 0, 0, 0, 0, 0)`,
	} {
		must(storetest.SQL(t, r.address).ExecContext(t.Context(), statement))
	}
	at(t, r.address)
	compare(at(t, r.address)) // and a second opening counts nothing again
}
