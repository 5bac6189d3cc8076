package identity

import (
	"sync"
	"testing"
	"time"
)

func TestAddIdentifiedRefuses(t *testing.T) {
	dir := t.TempDir()
	must(0, AddIdentified(dir, Principal{Name: "first", Role: Caller, Identity: "tool.example"}))
	for _, identity := range []string{"", "TOOL.example", "*.example", "tool.example:443", "spiffe://a/b c", "spiffe://u@a/b", "//a", "spiffe://a/*"} {
		if AddIdentified(dir, Principal{Name: "x", Role: Caller, Identity: identity}) == nil {
			t.Fatalf("added %q", identity)
		}
	}
	for _, role := range []Role{Approver, Auditor} {
		if AddIdentified(dir, Principal{Name: "x", Role: role, Identity: "other.example"}) == nil {
			t.Fatalf("added an %s", role)
		}
	}
}

func TestInviteNeverUndoesRemove(t *testing.T) {
	dir := t.TempDir()
	for i := range 30 {
		must(Add(dir, Principal{Name: "ana", Role: Approver}))
		var inviting sync.WaitGroup
		inviting.Go(func() { _, _ = Invite(dir, "ana", time.Now()) }) // it fails when it comes second
		time.Sleep(time.Duration(i) * 20 * time.Microsecond)
		must(0, Remove(dir, "ana"))
		inviting.Wait()
		if left := must(List(dir)); len(left) > 0 {
			t.Fatal("a removed approver came back")
		}
	}
}
