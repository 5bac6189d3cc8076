package keyring

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestServersThatStartTogetherShareKeys(t *testing.T) {
	dir, sets := t.TempDir(), make([]*Ring, 8)
	var group sync.WaitGroup
	for i := range sets {
		group.Go(func() { sets[i], _ = Open(dir) })
	}
	group.Wait()
	for _, s := range sets {
		if s == nil || !slices.Equal(s.Keys().Fingerprints, sets[0].Keys().Fingerprints) || s.Keys().Sets[0].Operator.ID == s.Keys().Sets[0].Inline.ID {
			t.Fatal("a server has no keys, other keys, or one key for both scopes")
		}
	}
}

func TestABadFileIsNeitherQuotedNorReplaced(t *testing.T) {
	for content, want := range map[string]string{"": "damaged", `{"format":1,"token_secret":"hush"}`: "damaged", `{"signs_from":"hush"}`: "damaged", `{"format":2}`: "newer version"} {
		dir := t.TempDir()
		path := filepath.Join(dir, "keys", "1.json")
		if _, err := Open(dir); err != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("setting up", err)
		}
		_, err := Open(dir)
		if now, _ := os.ReadFile(path); string(now) != content || !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "hush") {
			t.Errorf("%q: got %v", content, err)
		}
	}
}
