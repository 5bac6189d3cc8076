package clauseset

import (
	"cmp"
	"slices"

	"github.com/writ/writ/internal/policy/action"
)

// Kinds indexes clauses by kind.
type Kinds [len(action.KindNames)]List

// Add records a clause's kinds.
func (k *Kinds) Add(clause int, kinds action.Kinds) {
	for kind := range action.Kind(len(k)) {
		if kinds.Has(kind) {
			k[kind].Add(clause)
		}
	}
}

// Words indexes a condition that lists the values it accepts. The zero Words is empty.
type Words struct {
	// Any are the clauses without the condition.
	Any     List
	byValue map[string]*List
}

// Add records the values that a clause accepts, where nil accepts any.
func (w *Words) Add(clause int, values []string) {
	if values == nil {
		w.Any.Add(clause)
	}
	if w.byValue == nil {
		w.byValue = map[string]*List{}
	}
	for _, value := range values {
		list := w.byValue[value]
		if list == nil {
			list = new(List)
			w.byValue[value] = list
		}
		list.Add(clause)
	}
}

// Listing returns the clauses that list a value, and nil when there are none.
func (w *Words) Listing(value []byte) *List { return w.byValue[string(value)] }

// Ceilings indexes the max_amount condition.
type Ceilings struct {
	// Any are the clauses without the condition.
	Any List
	// sorted is by currency and then value, so the ceilings that admit an amount are one run of it.
	sorted     []ceiling
	currencies map[string]run
	// before[i] holds the clauses of sorted[:i*stride], so that a run costs little however long it is.
	before []Set
}

const stride = 64

type ceiling struct {
	action.Amount
	clause int
}

type run struct{ start, end int }

// NewCeilings indexes each clause's ceiling, which is nil where it has none.
func NewCeilings(amounts []*action.Amount) *Ceilings {
	c := &Ceilings{currencies: map[string]run{}}
	for clause, amount := range amounts {
		if amount == nil {
			c.Any.Add(clause)
		} else {
			c.sorted = append(c.sorted, ceiling{*amount, clause})
		}
	}
	slices.SortFunc(c.sorted, func(a, b ceiling) int {
		return cmp.Or(cmp.Compare(a.Currency, b.Currency), a.Value.Compare(b.Value))
	})
	seen := New(len(amounts))
	c.before = []Set{slices.Clone(seen)}
	for i, entry := range c.sorted {
		r, found := c.currencies[entry.Currency]
		if !found {
			r.start = i
		}
		c.currencies[entry.Currency] = run{r.start, i + 1}
		seen.Add(entry.clause)
		if (i+1)%stride == 0 {
			c.before = append(c.before, slices.Clone(seen))
		}
	}
	return c
}

// AddAdmitting adds to dst the clauses that have a ceiling in that currency, at or above value.
func (c *Ceilings) AddAdmitting(dst Set, currency []byte, value action.Decimal) {
	r := c.currencies[string(currency)]
	below, _ := slices.BinarySearchFunc(c.sorted[r.start:r.end], value, func(entry ceiling, value action.Decimal) int {
		return entry.Value.Compare(value)
	})
	r.start += below
	first, last := (r.start+stride-1)/stride, r.end/stride
	if first >= last {
		addEach(dst, c.sorted[r.start:r.end])
		return
	}
	addEach(dst, c.sorted[r.start:first*stride])
	addEach(dst, c.sorted[last*stride:r.end])
	upTo, without := c.before[last], c.before[first]
	for i := range dst {
		dst[i] |= upTo[i] &^ without[i]
	}
}

func addEach(dst Set, entries []ceiling) {
	for i := range entries {
		if clause := entries[i].clause; clause/64 < len(dst) {
			dst.Add(clause)
		}
	}
}
