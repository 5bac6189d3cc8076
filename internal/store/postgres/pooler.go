package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

var errSharedSessions = errors.New("the URL leads to a pooler, such as PgBouncer, in transaction or statement mode, " +
	"which would lose Writ's locks, settings and notifications: set pool_mode = session for this database, " +
	"or use the database's direct host and port")

// refuseSharedSessions fails unless each connection keeps one server process to itself. It sets and prepares
// nothing, as that would be left to the pooler's other clients.
//
// Connections take turns to ask which process serves them. A pooler that rotates its processes shows one
// connection two of them. One that reuses the latest, or has only one, shows two connections the same.
func refuseSharedSessions(ctx context.Context, config *pgx.ConnConfig) error {
	// Three connections, so that two meet even if a balancer spreads them over a pair of poolers.
	const connections, rounds = 3, 4
	conns := make([]*pgx.Conn, connections)
	served := map[uint32]*pgx.Conn{}
	for turn := range connections * rounds {
		i := turn % connections
		if conns[i] == nil {
			conn, err := pgx.ConnectConfig(ctx, config)
			if err != nil && i > 0 {
				return fmt.Errorf("opening connection %d through a pooler, whose pool may be too small: %w", i+1, err)
			} else if err != nil {
				return err
			}
			defer func() { _ = within(ctx, time.Second, conn.Close) }()
			conns[i] = conn
		}
		// Asking twice catches a rotation that is in step with the turns.
		for range 2 {
			var pid uint32
			if err := within(ctx, config.ConnectTimeout, func(ctx context.Context) error {
				return conns[i].QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&pid)
			}); err != nil {
				return err
			}
			if pid == conns[i].PgConn().PID() {
				return nil // a pooler greets its clients with a number of its own making
			}
			if served[pid] == nil {
				served[pid] = conns[i]
			}
			if opened := min(turn+1, connections); served[pid] != conns[i] || len(served) > opened {
				return errSharedSessions
			}
		}
	}
	return nil
}
