//go:build unix

package faults

import (
	"fmt"
	"strconv"
	"strings"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

// leaf is as much of an audit entry as the checks read.
type leaf struct {
	Event, Rule, Name string
	RequestID         string `json:"request_id"`
	ActionDigest      string `json:"action_digest"`
	ChargeID          string `json:"charge_id"`
	Budgets           []struct{ Budget, After string }
}

// ledger plays the log's charges and releases in order, with the amounts that the clients sent.
type ledger struct {
	*trial
	payments map[string]*payment
	charges  map[*payment]string
	freed    map[*payment]bool
	// cents has each customer's total, and standing is the number of charges that are not released.
	cents    map[int]int
	standing int
}

func (tr *trial) newLedger() *ledger {
	l := &ledger{
		trial: tr, payments: map[string]*payment{}, charges: map[*payment]string{}, freed: map[*payment]bool{}, cents: map[int]int{},
	}
	for _, f := range tr.flows {
		for _, p := range f.payments {
			l.payments[p.sum], l.cents[p.customer] = p, 0
		}
	}
	return l
}

// agree compares a total that the service gave with the ledger's.
func (l *ledger) agree(budget, total string, customer int) {
	want := strconv.Itoa(l.standing)
	if cents := l.cents[customer]; budget == "customer" {
		want = fmt.Sprintf("%d.%02d", cents/100, cents%100)
		want = strings.TrimSuffix(strings.TrimSuffix(want, "0"), ".0")
	}
	if total != want {
		l.t.Fatalf("for customer %d, the budget %s has %s, and the log adds up to %s", customer, budget, total, want)
	}
}

func (l *ledger) enter(p *payment, entry leaf) {
	switch entry.Event {
	case "charged":
		if l.charges[p] != "" {
			l.t.Fatalf("%s was charged twice", p.attempt)
		}
		l.charges[p], l.standing = entry.ChargeID, l.standing+1
		if l.cents[p.customer] += p.cents; l.cents[p.customer] > capCents {
			l.t.Fatalf("%s took its customer past the cap, to %d cents", p.attempt, l.cents[p.customer])
		}
		if len(entry.Budgets) != 2 {
			l.t.Fatalf("%s was charged to %v", p.attempt, entry.Budgets)
		}
		for _, b := range entry.Budgets {
			l.agree(b.Budget, b.After, p.customer)
		}
	case "released":
		if l.freed[p] || l.charges[p] != entry.ChargeID {
			l.t.Fatalf("%s was released twice, or with no charge", p.attempt)
		}
		l.freed[p], l.standing = true, l.standing-1
		l.cents[p.customer] -= p.cents
	}
}

// close compares the log with what the clients were told, and with the totals as they are stored.
func (l *ledger) close() {
	for _, p := range l.payments {
		// A call with no answer may take effect after its retry was refused.
		if l.charges[p] != p.chargeID && (p.chargeID != "" || !p.unsure) || l.freed[p] != p.released {
			l.t.Fatalf("%s was told %q, released %t; the log has %q, released %t", p.attempt, p.chargeID, p.released, l.charges[p], l.freed[p])
		}
	}
	for customer := range l.cents {
		uses := l.flows[0].previewOf(payout("refund", "orders/last", customer, 1), new(*writv1.Preview)).GetBudgets()
		if len(uses) != 2 {
			l.t.Fatalf("customer %d has the totals %v", customer, uses)
		}
		for _, u := range uses {
			l.agree(u.GetBudget(), u.GetBefore(), customer)
		}
	}
	l.add("charges", len(l.charges))
	l.add("releases", len(l.freed))
}
