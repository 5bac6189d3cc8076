//go:build unix

package pgtest

import "testing"

// Standby copies the cluster, and runs the copy as its synchronous standby until the test ends. From then on
// neither commits without a standby of its own. The first call restarts the cluster.
func (c *Cluster) Standby(t testing.TB) *Cluster {
	t.Helper()
	if !c.synchronous {
		c.synchronous = true
		c.Restart()
	}
	standby := &Cluster{password: c.password, synchronous: true}
	err := standby.create(func() error {
		return standby.runAsOwner("pg_basebackup", "-D", "data", "--dbname="+c.url("postgres"),
			"--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest")
	})
	check(t, err)
	t.Cleanup(standby.Close)
	// This commit returns once the standby follows.
	check(t, c.exec(`COMMENT ON DATABASE postgres IS 'has a standby'`))
	return standby
}

// Promote makes a standby a primary.
func (c *Cluster) Promote(t testing.TB) {
	t.Helper()
	var promoted bool
	if err := c.exec(`SELECT pg_promote()`, &promoted); !promoted {
		t.Fatalf("pgtest: the standby was not promoted: %v", err)
	}
}

// CancelWaits cancels the commits that wait for a standby, as an operator might, and reports whether there were any.
func (c *Cluster) CancelWaits(t testing.TB) (found bool) {
	t.Helper()
	err := c.exec(`SELECT count(pg_cancel_backend(pid)) > 0 FROM pg_stat_activity WHERE wait_event = 'SyncRep'`, &found)
	check(t, err)
	return found
}
