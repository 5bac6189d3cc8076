//go:build postgres

package storetest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/locate"
	"github.com/writ/writ/internal/store/storetest"
)

func TestCommitsAreSynchronousWhateverTheDefault(t *testing.T) {
	r := fresh(t)
	must(storetest.SQL(t, r.address).ExecContext(t.Context(), `ALTER TABLE entries ADD CHECK (current_setting('synchronous_commit') = 'on')`))
	want(t, r.Update(t.Context(), opening("a", "tool", "m")), nil)
}

func TestAHungReplicaLosesTheLockAndItsWrite(t *testing.T) {
	hung := fresh(t)
	other, holding, release, result := at(t, hung.address), make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		result <- hung.Update(t.Context(), func(tx *store.Tx) error {
			close(holding)
			<-release
			return opening("late", "tool", "m")(tx)
		})
	}()
	<-holding
	want(t, other.Update(t.Context(), opening("a", "tool", "m")), nil)
	close(release)
	want(t, errors.Is(<-result, store.ErrUnavailable), true)
	hung.open("b", "tool", "m")
	want(t, ids(other.view.Changed([]string{"m"}, 0, 9)), "[a b]")
}

func TestSubscribersWakeAcrossReplicasAndAfterACut(t *testing.T) {
	writer := fresh(t)
	db, other := storetest.SQL(t, writer.address), at(t, writer.address)
	const listeners = ` FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%' AND state = 'idle'`
	for n := 0; n < 2; time.Sleep(50 * time.Millisecond) {
		must(0, db.QueryRowContext(t.Context(), `SELECT count(*)`+listeners).Scan(&n))
	}
	woken, cancel := other.Subscribe("a")
	defer cancel()
	writer.open("a", "tool", "m")
	receives(t, woken)

	must(db.ExecContext(t.Context(), `SELECT pg_terminate_backend(pid)`+listeners))
	receives(t, woken) // for what it may have missed
	writer.write(func(tx *store.Tx) { tx.Enqueue(store.Notification{RequestID: "a", Destination: "ops", Due: now}) })
	receives(t, woken)
}

func TestADatabaseInAnotherEncodingIsRefused(t *testing.T) {
	_, err := locate.Open(t.Context(), storetest.Cluster.NewDatabase(t, "TEMPLATE template0 ENCODING LATIN1"))
	want(t, err, "opening the PostgreSQL store: the database's encoding is LATIN1, and it must be UTF8")
}

func TestAWrongPasswordIsNamedAndNotShown(t *testing.T) {
	_, err := locate.Open(t.Context(), "postgres://writ:hunter2@"+storetest.Cluster.Addr()+"/postgres")
	said := fmt.Sprint(err)
	want(t, []bool{strings.Contains(said, "password authentication failed"), strings.Contains(said, "hunter2")}, "[true false]")
}
