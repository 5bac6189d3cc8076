//go:build postgres

package server_test

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/service/keyring"
	"github.com/writ/writ/internal/store/postgres/pgtest"
)

func TestPostgresDifferentKeysOfOneGeneration(t *testing.T) {
	t.Parallel()
	testDifferentKeys(t, pgtest.Start(t).NewDatabase(t))
}

func TestPostgresSaysWhyAFirstStartWaits(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Start(t)
	r := newRig(t)
	r.cfg.Store = cluster.NewDatabase(t)
	standby := cluster.Standby(t)
	standby.Stop()
	started := make(chan error, 1)
	go func() { started <- runOnce(t.Context(), r.cfg) }()
	r.waitForLog("waits for a synchronous standby")
	if _, err := keyring.Load(r.cfg.DataDir); !errors.Is(err, keyring.ErrNoKeys) {
		t.Errorf("it made keys that the store has not taken: %v", err)
	}
	standby.Restart()
	check(<-started)
}

func TestPostgresIsDownWhileNoWriteCanCommit(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Start(t)
	address := must(url.Parse(cluster.NewDatabase(t)))
	name := strings.TrimPrefix(address.Path, "/")
	admin := must(sql.Open("pgx", cluster.NewDatabase(t)+"&synchronous_commit=local&default_transaction_read_only=off"))
	defer admin.Close()
	run := func(statements ...string) {
		for _, statement := range append(statements, `SELECT pg_reload_conf()`) {
			must(admin.Exec(statement))
		}
	}
	// As the manual has it: an owner with no other rights.
	run(`CREATE ROLE ana LOGIN PASSWORD 'hunter2'`, `ALTER DATABASE `+name+` OWNER TO ana`)
	address.User = url.UserPassword("ana", "hunter2")
	r := newRig(t)
	r.cfg.Store = address.String()
	r.start()
	if said := r.healthz(); said["store_name"] != "postgres://"+cluster.Addr()+"/"+name || said["log_id"] == "" {
		t.Errorf("/healthz says %v", said)
	}
	confirm := r.readyToConfirm()
	for _, fault := range []struct {
		said       string
		begin, end []string
	}{
		{
			"the database is read-only",
			[]string{
				`ALTER DATABASE ` + name + ` SET default_transaction_read_only = on`,
				fmt.Sprintf(`SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '%s'`, name),
			},
			[]string{`ALTER DATABASE ` + name + ` RESET default_transaction_read_only`},
		},
		{
			"waits for a synchronous standby",
			[]string{`ALTER SYSTEM SET synchronous_standby_names = '*'`},
			[]string{`ALTER SYSTEM RESET synchronous_standby_names`},
		},
	} {
		run(fault.begin...)
		r.waitForStore("down") // before any call has tried to write
		r.waitForLogLine(fault.said)
		wantStatus(t, confirm(), codes.Unavailable, "")
		wantStatus(t, confirm(), codes.Unavailable, "")
		run(fault.end...)
		r.waitForStore("up")
	}
	r.untilAvailable(confirm)
	if strings.Contains(string(must(os.ReadFile(r.logFile))), "hunter2") {
		t.Error("the log has the password")
	}
}
