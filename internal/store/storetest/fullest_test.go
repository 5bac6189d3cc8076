package storetest_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/store"
)

func TestFullestLooksPastTotalsThatHaveShrunk(t *testing.T) {
	r := fresh(t)
	b := &mandate.Budget{ID: "b", MaxCount: 100, Window: time.Hour, Per: []string{"target"}}
	charge := func(prefix string, totals int, amount int64, after time.Duration) {
		var charges []budget.Charge
		for i := range totals {
			charges = append(charges, budget.Charge{Budget: b, Per: []string{fmt.Sprint(prefix, i)}, Amount: budget.Count(amount)})
		}
		for some := range slices.Chunk(charges, 50) {
			want(t, r.batched(charging(fmt.Sprint(some[0].Per, after), now.Add(after), some...)), make([]error, 1))
		}
	}
	fullest := func(after time.Duration) string {
		found, sure, err := r.Fullest(t.Context(), "m", b, 2, now.Add(after))
		must(0, err)
		var used []budget.Sum
		for _, total := range found {
			used = append(used, total.Used)
		}
		return fmt.Sprint(used, sure)
	}
	charge("shrunk", 60, 90, 0)
	charge("shrunk", 60, 1, 30*time.Minute)
	charge("steady", 1, 5, 30*time.Minute)
	want(t, fullest(31*time.Minute), "[91 91] true")
	want(t, fullest(61*time.Minute), "[5 1] true")

	charge("idle", store.MostRanked, 99, time.Second)
	want(t, fullest(31*time.Minute), "[99 99] true")
	want(t, fullest(61*time.Minute), "[] false")
}
