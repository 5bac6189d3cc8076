package postgres

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/writ/writ/internal/store"
)

// begin names the level at which each statement sees what was committed while the one before it waited.
const begin = `BEGIN ISOLATION LEVEL READ COMMITTED`

// send goes around database/sql, which would wait for each statement's reply.
func send(ctx context.Context, conn *sql.Conn, statements []store.Statement) error {
	var batch pgx.Batch
	writes := false
	for _, s := range statements {
		queued := batch.Queue(s.Query, s.Args...)
		if s.Each == nil {
			writes = true
			continue
		}
		queued.Query(func(rows pgx.Rows) error {
			for rows.Next() {
				s.Each(rows)
			}
			return rows.Err()
		})
	}
	return conn.Raw(func(driver any) error {
		conn := driver.(*stdlib.Conn).Conn()
		// Outside a transaction the statements would commit with no lock, and in one that has failed,
		// COMMIT rolls back and reports no error.
		if writes && statements[0].Query != begin && conn.PgConn().TxStatus() != 'T' {
			return errors.New("the transaction has ended")
		}
		return conn.SendBatch(ctx, &batch).Close()
	})
}
