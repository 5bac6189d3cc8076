package storetest_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/storetest"
)

func decimal(text string) (s budget.Sum) {
	must(0, s.UnmarshalText([]byte(text)))
	return s
}

func charging(id string, at time.Time, charges ...budget.Charge) queued {
	return queued{store.Write{Keys: store.TotalKeys("m", charges, at)}, func(tx *store.Tx) error {
		return tx.AddCharge(&store.Charge{ID: id, MandateID: "m", At: at, Entry: tx.Log(event(id))}, must(tx.Uses("m", charges, at)))
	}}
}

func releasing(id string, at time.Time) queued {
	return queued{fn: func(tx *store.Tx) error { return tx.Release(id, at) }}
}

func (r replica) used(c budget.Charge, at time.Time) budget.Sum {
	return must(r.view.Uses("m", []budget.Charge{c}, at))[0].Before
}

func (r replica) rows(table string) (n int) {
	must(0, storetest.SQL(r.t, r.address).QueryRowContext(r.t.Context(), `SELECT count(*) FROM `+table).Scan(&n))
	return n
}

func TestTotalsAgreeWithAPlainList(t *testing.T) {
	r, random := fresh(t), rand.New(rand.NewPCG(1, 0))
	b := &mandate.Budget{ID: "b", MaxCount: 10, Window: 10 * time.Second, Per: []string{"target"}}
	type charged struct {
		budget.Charge
		at       time.Time
		released bool
	}
	var all []charged
	at := now
	for range 150 {
		// A batch is at one time, and its rows take a microsecond each.
		at = at.Add(time.Duration(1+random.IntN(4)*random.IntN(4)) * time.Second).Add(time.Millisecond)
		var writes []queued
		for range 1 + random.IntN(4) {
			if i := len(all) - 1 - random.IntN(12); i >= 0 && random.IntN(3) == 0 {
				all[i].released, writes = true, append(writes, releasing(fmt.Sprint(i), at))
				continue
			}
			c := budget.Charge{Budget: b, Per: []string{fmt.Sprint(random.IntN(2))}, Amount: decimal(fmt.Sprintf("%d.%02d", random.IntN(6), random.IntN(100)))}
			all, writes = append(all, charged{c, at, false}), append(writes, charging(fmt.Sprint(len(all)), at, c))
		}
		probe := []budget.Charge{{Budget: b, Per: []string{"0"}, Amount: budget.Count(7)}}
		var inBatch []budget.Use
		writes = append(writes, queued{store.Write{Keys: store.TotalKeys("m", probe, at)}, func(tx *store.Tx) (err error) {
			inBatch, err = tx.Uses("m", probe, at)
			return err
		}})
		want(t, r.batched(writes...), make([]error, len(writes)))

		var list budget.Memory
		for _, c := range all {
			if !c.released {
				list.Charge([]budget.Charge{c.Charge}, c.at)
			}
		}
		want(t, inBatch[0].Before, list.Uses(probe, at)[0].Before)
		later := at.Add(time.Duration(random.IntN(12))*time.Second + 500*time.Microsecond)
		got, expected := must(r.view.Uses("m", probe, later))[0], list.Uses(probe, later)[0]
		r.FindRoom(t.Context(), "m", []*budget.Use{&got}, later)
		want(t, []any{got.Before, got.Room.Truncate(time.Millisecond).UTC()}, []any{expected.Before, expected.Room})
	}
	if rows := r.rows("spending") + r.rows("totals"); rows > 30 {
		t.Errorf("%d rows are left of %d charges", rows, len(all))
	}
}

func TestAChargeCountsForExactlyItsWindow(t *testing.T) {
	r := fresh(t)
	c := budget.Charge{Budget: &mandate.Budget{ID: "b", Window: time.Second}, Amount: decimal("0.1")}
	r.batched(charging("a", now, c, budget.Charge{Budget: &mandate.Budget{ID: "other", Window: time.Hour}, Amount: decimal("5")}))
	want(t, []budget.Sum{r.used(c, now.Add(time.Second-time.Microsecond)), r.used(c, now.Add(time.Second))}, "[0.1 0]")

	// A replica whose clock is behind still adds to the total.
	r.batched(charging("b", now.Add(-time.Minute), c), charging("c", now.Add(-time.Minute), c))
	want(t, r.used(c, now), "0.3")
}

func TestALongerWindowCountsWhatIsStillKept(t *testing.T) {
	r := fresh(t)
	short := budget.Charge{Budget: &mandate.Budget{ID: "b", Window: 10 * time.Second}, Amount: decimal("1")}
	long := budget.Charge{Budget: &mandate.Budget{ID: "b", Window: time.Hour}}
	r.batched(charging("swept", now, short), charging("kept", now.Add(5*time.Second), short), releasing("swept", now.Add(6*time.Second)))
	r.batched(charging("last", now.Add(11*time.Second), short))
	want(t, r.used(long, now.Add(time.Minute)), "2")
}

func TestTheTotalsOfABudgetThatIsGoneAreSweptInTime(t *testing.T) {
	r := fresh(t)
	of := func(id string) budget.Charge {
		return budget.Charge{Budget: &mandate.Budget{ID: id, Window: time.Second}, Amount: decimal("1")}
	}
	// Each sweep looks at the budget after a random place, so the one that is gone should have a wide gap before it.
	gone, used := of("a"), of("b")
	for i := 0; budget.Series("m", gone.Budget) < "f" || budget.Series("m", used.Budget) > "1"; i++ {
		gone, used = of(fmt.Sprint("a", i)), of(fmt.Sprint("b", i))
	}
	r.batched(charging("old", now, gone))
	for i := range 20 {
		r.batched(charging(fmt.Sprint(i), now.Add(mandate.MaxWindow+time.Duration(i)*time.Hour), used))
	}
	want(t, []int{r.rows("totals"), r.rows("spending"), r.rows("charges")}, "[1 1 1]")
}
