package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/writ/writ/internal/store"
)

const (
	channel = "writ_requests"
	notify  = `SELECT pg_notify('` + channel + `', $1)`

	reconnectAfter = 500 * time.Millisecond
	// quietFor is how long a connection may be silent before it must show that it is alive. Reconnecting
	// is how an idle replica learns of a new primary, so this also bounds how long its pools keep the old one.
	quietFor = 2 * time.Second
)

// listen reports no failure: subscribers also poll, and their reads say what is wrong.
func listen(ctx context.Context, config *pgx.ConnConfig, changed func(requestIDs string)) {
	for {
		if conn, err := pgx.ConnectConfig(ctx, config); err == nil {
			relay(ctx, conn, changed)
			_ = within(context.WithoutCancel(ctx), time.Second, conn.Close)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectAfter):
		}
	}
}

// relay returns when the connection fails.
func relay(ctx context.Context, conn *pgx.Conn, changed func(requestIDs string)) {
	// Listening twice changes nothing, so it also serves as the sign of life.
	subscribe := func(ctx context.Context) error {
		_, err := conn.Exec(ctx, `LISTEN `+channel)
		return err
	}
	err := within(ctx, connectWithin, func(ctx context.Context) error {
		if err := apply(ctx, conn, always); err != nil {
			return err
		}
		return subscribe(ctx)
	})
	if err == nil {
		changed(store.AnyRequest)
	}
	for err == nil && ctx.Err() == nil {
		err = within(ctx, quietFor, func(ctx context.Context) error {
			n, err := conn.WaitForNotification(ctx)
			if n != nil {
				changed(n.Payload)
			}
			return err
		})
		if pgconn.Timeout(err) {
			err = within(ctx, connectWithin, subscribe)
		}
	}
}

func within(ctx context.Context, limit time.Duration, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return do(ctx)
}
