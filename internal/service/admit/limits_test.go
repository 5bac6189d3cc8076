package admit

import (
	"fmt"
	"testing"

	"github.com/writ/writ/internal/identity"
)

func TestEachLimitHoldsForOneAndForAll(t *testing.T) {
	for limit := range limitCount {
		l, b := newLedger(0), bounds[limit]
		account := func(i int64) *Account { return l.Account(&identity.Principal{Name: fmt.Sprint(i)}) }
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
