package postgres

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/writ/writ/internal/store"
)

// send goes around database/sql, which would wait for each statement's reply.
func send(ctx context.Context, conn *sql.Conn, statements []store.Statement) error {
	var batch pgx.Batch
	for _, s := range statements {
		batch.Queue(s.Query, s.Args...)
	}
	return conn.Raw(func(driver any) error {
		conn := driver.(*stdlib.Conn).Conn()
		// database/sql rolls back by itself when time runs out, and the batch would then commit alone.
		if conn.PgConn().TxStatus() != 'T' {
			return errors.New("the transaction has ended")
		}
		return conn.SendBatch(ctx, &batch).Close()
	})
}
