package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const connectWithin = 3 * time.Second

// settings override whatever the server, the database, the role and the URL say.
type settings map[string]string

var (
	always = settings{
		"synchronous_commit": "on",
		// Only a warning tells that a standby has not confirmed a commit.
		"client_min_messages": "warning",
		// A write's reads must see what was committed while it waited for the lock.
		"default_transaction_isolation": "read committed",
		"client_encoding":               "UTF8",
		// The server drops a replica that has vanished, and its locks with it.
		"tcp_keepalives_idle": "5", "tcp_keepalives_interval": "1", "tcp_keepalives_count": "5",
		"tcp_user_timeout": "10s",
	}
	// A replica that hangs with the lock loses it before the others give up waiting.
	serving = settings{
		"idle_in_transaction_session_timeout": "2s", "lock_timeout": "3s",
		"statement_timeout": "4s", "transaction_timeout": "5s",
	}
	migrating = settings{
		"idle_in_transaction_session_timeout": "10s", "lock_timeout": "10s",
		"statement_timeout": "0", "transaction_timeout": "0",
	}
)

// apply passes over the settings that this version of PostgreSQL does not have.
func apply(ctx context.Context, conn *pgx.Conn, groups ...settings) error {
	var names, values []string
	for _, group := range groups {
		for name, value := range group {
			names, values = append(names, name), append(values, value)
		}
	}
	_, err := conn.Exec(ctx, `SELECT set_config(name, value, false)
		FROM unnest($1::text[], $2::text[]) AS s (name, value)
		WHERE current_setting(name, true) IS NOT NULL`, names, values)
	return err
}

func pool(config *pgx.ConnConfig, size int, groups ...settings) *sql.DB {
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		// database/sql may connect in the background, with no deadline of its own.
		ctx, cancel := context.WithTimeout(ctx, config.ConnectTimeout)
		defer cancel()
		err := apply(ctx, conn, groups...)
		if err != nil {
			conn.Close(ctx)
		}
		return err
	}))
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db
}

// parse returns the configuration of every connection to the store. Connect with pgx.ConnectConfig or
// with pool, and leave its Tracer in place: that is what finds the primary.
func parse(address string) (*pgx.ConnConfig, error) {
	config, hosts, err := readURL(address)
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectWithin)
	config.Tracer = &finder{hosts: hosts}
	config.ValidateConnect = new(primary).admit
	config.OnNotice = failUnconfirmedCommit
	return config, nil
}

// failUnconfirmedCommit covers a commit whose wait for a synchronous standby was cancelled. PostgreSQL
// warns, in the server's language, and then reports success, although a failover would lose the commit.
// Closing the connection makes the commit fail before that report is read.
func failUnconfirmedCommit(conn *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Routine == "SyncRepWaitForLSN" {
		_ = within(context.Background(), time.Second, conn.Close)
	}
}
