//go:build postgres

package cli_test

import (
	"strings"
	"testing"

	"github.com/writ/writ/internal/store/postgres/pgtest"
)

func TestPostgresFreezeCountsServers(t *testing.T) {
	t.Parallel()
	testFreezeCountsServers(t, pgtest.Start(t).NewDatabase(t))
}

func TestPostgresFreezeSaysThatNoStandbyConfirms(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Start(t)
	env := []string{"WRIT_DATA=" + t.TempDir(), "WRIT_STORE=" + cluster.NewDatabase(t)}
	_ = serveIn(t, env).Process.Kill()
	cluster.Standby(t).Stop()
	// The second meets the first one's commit, which is still waiting.
	for _, caller := range []string{"a", "b"} {
		said, err := writIn(t, env, "freeze", "--caller", caller).CombinedOutput()
		if err == nil || !strings.Contains(string(said), "waits for a synchronous standby") {
			t.Errorf("%s: got %v:\n%s", caller, err, said)
		}
	}
}
