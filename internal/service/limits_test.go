package service

import (
	"fmt"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy"
)

func TestEachLimitHoldsForOneAndForAll(t *testing.T) {
	for limit := range limitCount {
		s, b := New(Config{}), bounds[limit]
		account := func(i int64) *Account { return s.Account(&identity.Principal{Name: fmt.Sprint(i)}) }
		var admitted int64
		for i := range 2 * b.all / b.each {
			if account(i).Hold(limit, int(b.each)) == nil {
				admitted++
				if account(i).Hold(limit, 1) == nil {
					t.Errorf("%s: one principal passed its share", b.name)
				}
			}
		}
		if admitted != b.all/b.each {
			t.Errorf("%s: %d full shares were admitted", b.name, admitted)
		}
		account(0).Release(limit, int(b.each))
		if err := account(admitted).Hold(limit, int(b.each)); err != nil {
			t.Errorf("%s: a refusal kept something: %v", b.name, err)
		}
	}
}

// accounting does what limits and metrics add to a Check.
func accounting(rateLimit int) func() {
	s, who := New(Config{RateLimit: rateLimit}), &identity.Principal{Name: "tool", Role: identity.Caller}
	method, p := s.Metrics().Method("Check"), &policy.Policy{}
	d := &writv1.Decision{Outcome: writv1.Outcome_OUTCOME_PERMIT, MandateRef: "sandbox", Clause: "read-workspace"}
	return func() {
		began, account := time.Now(), s.Account(who)
		if err := account.Enter(); err != nil {
			panic(err)
		}
		s.observe(who, false, p, d)
		account.Release(Calls, 1)
		method.Done(codes.OK, time.Since(began))
	}
}

func TestAccountingDoesNotAllocate(t *testing.T) {
	if n := testing.AllocsPerRun(1000, accounting(1<<30)); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkAccounting(b *testing.B) {
	for _, rateLimit := range []int{0, 1 << 30} {
		b.Run(fmt.Sprint("rate=", rateLimit), func(b *testing.B) {
			for do := accounting(rateLimit); b.Loop(); {
				do()
			}
		})
	}
}
