package main

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/writ/writ/internal/store/postgres/pgtest"
)

// cluster is a PostgreSQL server on loopback, and a relay in front of it.
type cluster struct {
	*pgtest.Cluster
	relay *relay
}

// startPostgres runs a cluster until the part ends.
func (b *bench) startPostgres() (*cluster, error) {
	c, err := pgtest.New()
	if err != nil {
		return nil, err
	}
	b.cleanups = append(b.cleanups, c.Close)
	r, err := startRelay(c.Addr(), b.delay)
	if err != nil {
		return nil, err
	}
	b.cleanups = append(b.cleanups, func() { r.listener.Close() })
	return &cluster{c, r}, nil
}

// database returns the URL of a new one, which does not pass the relay.
func (c *cluster) database() (string, error) {
	var t outsideTest
	url := c.NewDatabase(&t)
	return url, t.err
}

// outsideTest is as much of a test as NewDatabase needs.
type outsideTest struct {
	testing.TB
	err error
}

func (*outsideTest) Helper() {}

func (t *outsideTest) Fatalf(format string, args ...any) { t.err = fmt.Errorf(format, args...) }

// backendCPU returns a function that sums the CPU time of the PostgreSQL processes that have served a database.
func (b *bench) backendCPU(ctx context.Context, url string) (func() (time.Duration, error), error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	b.cleanups = append(b.cleanups, func() { conn.Close(ctx) })
	spent := map[int]time.Duration{}
	return func() (sum time.Duration, err error) {
		var pids []int
		if err := conn.QueryRow(ctx, `SELECT array_agg(pid) FROM pg_stat_activity
			WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`,
		).Scan(&pids); err != nil {
			return 0, err
		}
		for _, pid := range pids {
			if cpu, err := cpuOf(pid); err == nil { // one that has just ended keeps its last reading
				spent[pid] = cpu
			}
		}
		for _, cpu := range spent {
			sum += cpu
		}
		return sum, nil
	}, nil
}
