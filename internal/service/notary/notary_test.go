package notary

import (
	"bytes"
	"crypto/ed25519"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/wire"
)

func signer(n byte) receipt.Signer {
	return receipt.NewSigner(bytes.Repeat([]byte{n}, ed25519.SeedSize))
}

// together makes calls that are all ready at once, with equal receipts, and gives the signers turns. It verifies
// every receipt, and returns the size of each tree by its signature. One processor makes the order repeatable.
func together(t *testing.T, calls, each int, signers ...receipt.Signer) map[string]int {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var n Notary
	var callers sync.WaitGroup
	all := make([]*writv1.Receipt, calls*each)
	for i := range all {
		all[i] = &writv1.Receipt{Outcome: "permit"}
	}
	for i := range calls {
		callers.Go(func() { n.Sign(signers[i%len(signers)], all[i*each:][:each]) })
	}
	callers.Wait()
	sizes, salts, verified := map[string]int{}, map[string]bool{}, map[receipt.Root]string{}
	for i, m := range all {
		r, s := wire.Receipt(m), signers[i/each%len(signers)]
		root, _ := r.Root()
		if r.Kid != s.ID || verified[root] != s.ID && !root.Verify(s.Public()) {
			t.Fatalf("receipt %d is not signed with its own key: %v", i, m)
		}
		if len(r.Salt) != saltChars || salts[r.Salt] {
			t.Fatalf("receipt %d has no salt of its own: %v", i, m)
		}
		verified[root], salts[r.Salt] = s.ID, true
		sizes[r.Signature]++
	}
	if len(n.open) > 0 {
		t.Error("a tree was left open")
	}
	return sizes
}

func TestCallsThatAreReadyTogetherShareATree(t *testing.T) {
	if sizes := together(t, 100, 1, signer(1)); len(sizes) > 20 {
		t.Errorf("100 calls took %d signatures", len(sizes))
	}
}

func TestKeysNeverShareATree(t *testing.T) { together(t, 60, 2, signer(1), signer(2), signer(3)) }

func TestATreeIsBounded(t *testing.T) {
	for _, size := range together(t, 6, 400, signer(1)) {
		if size > maxLeaves {
			t.Errorf("a tree has %d leaves", size)
		}
	}
}

func TestALoneCallWaitsForNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // whose clock moves only if all wait for it
		began, m := time.Now(), new(writv1.Receipt)
		new(Notary).Sign(signer(1), []*writv1.Receipt{m})
		if time.Since(began) > 0 || m.Path != nil || !wire.Receipt(m).Verify(signer(1).Public()) {
			t.Errorf("after %v: %v", time.Since(began), m)
		}
	})
}
