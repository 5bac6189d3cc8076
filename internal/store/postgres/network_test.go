//go:build postgres

package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/postgres/pgtest"
)

// patience only ends a test that has hung.
const patience = time.Minute

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// silentHost takes connections, and never answers.
func silentHost(t *testing.T) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}

// through replaces the cluster's host in a URL.
func through(address string, cluster *pgtest.Cluster, hosts ...string) string {
	return strings.Replace(address, cluster.Addr(), strings.Join(hosts, ","), 1)
}

// works opens the store, and sees that it writes, reads and hears.
func works(t *testing.T, address string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	config := must(parse(address))
	if err := migrate(ctx, config); err != nil {
		t.Fatal(err)
	}
	db := pool(config, 1, always, serving)
	defer db.Close()
	heard := listening(t, config)
	hears(t, heard, store.AnyRequest)
	must(db.ExecContext(ctx, notify, "a"))
	hears(t, heard, "a")
}

func listening(t *testing.T, config *pgx.ConnConfig) <-chan string {
	heard := make(chan string, 100)
	var listener sync.WaitGroup
	listener.Go(func() { listen(t.Context(), config, func(id string) { heard <- id }) })
	t.Cleanup(listener.Wait)
	return heard
}

func hears(t *testing.T, heard <-chan string, want string) {
	t.Helper()
	for limit := time.After(patience); ; {
		select {
		case id := <-heard:
			if id == want {
				return
			}
		case <-limit:
			t.Fatalf("the listener did not hear %q", want)
		}
	}
}

func TestPostgresConnections(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Start(t)
	address := cluster.NewDatabase(t)
	// With this, waiting for one silent host outlasts the test.
	const unhurried = "&connect_timeout=600"

	t.Run("silent hosts in any place", func(t *testing.T) {
		for place := range 3 {
			hosts := []string{silentHost(t), silentHost(t), silentHost(t)}
			hosts[place] = cluster.Addr()
			works(t, through(address, cluster, hosts...)+unhurried+"&sslmode=prefer")
		}
	})
	t.Run("a name with a silent address, after one that never resolves", func(t *testing.T) {
		config := must(parse(through(address, cluster, "slow", "db") + unhurried))
		addresses := []string{silentHost(t), cluster.Addr()}
		config.LookupFunc = func(ctx context.Context, name string) ([]string, error) {
			if name == "slow" {
				<-ctx.Done()
			}
			return addresses, ctx.Err()
		}
		hears(t, listening(t, config), store.AnyRequest)
	})
	t.Run("no primary", func(t *testing.T) {
		hosts := []string{silentHost(t), silentHost(t)}
		_, err := Open(t.Context(), through(address, cluster, hosts...)+"&connect_timeout=1")
		for _, host := range hosts {
			if !strings.Contains(fmt.Sprint(err), host) {
				t.Errorf("%s is not named in %v", host, err)
			}
		}
	})
	t.Run("libpq's options", func(t *testing.T) {
		for _, option := range accepted {
			if conn, err := pgx.ConnectConfig(t.Context(), must(parse(address+unhurried+"&"+option))); err != nil {
				t.Errorf("%s: %v", option, err)
			} else {
				conn.Close(t.Context())
			}
		}
		_, port, _ := net.SplitHostPort(cluster.Addr())
		works(t, through(address, cluster, "db.invalid:"+port)+unhurried+"&hostaddr=127.0.0.1")
		works(t, through(address, cluster)+unhurried+"&hostaddr=127.0.0.1&port="+port)
	})
	t.Run("options that this server cannot meet", func(t *testing.T) {
		for option, want := range map[string]string{
			"channel_binding=require": "channel binding", "require_auth=md5": "require_auth", "sslmode=require": "TLS",
			"sslcertmode=require": "sslcertmode", "keepalive=1": `"keepalive"`,
		} {
			_, err := Open(t.Context(), through(address, cluster, cluster.Addr(), cluster.Addr())+unhurried+"&"+option)
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: got %v", option, err)
			}
		}
	})
	t.Run("TLS", func(t *testing.T) {
		cluster := pgtest.Start(t)
		root := cluster.ServeTLS12(t, "db.invalid")
		_, port, _ := net.SplitHostPort(cluster.Addr())
		address := cluster.NewDatabase(t) + unhurried + "&hostaddr=127.0.0.1,127.0.0.1" +
			"&sslmode=verify-full&channel_binding=require&sslrootcert=" + root
		good, other := "db.invalid:"+port, "other.invalid:"+port
		works(t, through(address, cluster, other, good))
		for want, address := range map[string]string{
			"not other.invalid": through(address, cluster, other, other),
			"protocol version":  through(address, cluster, good, good) + "&ssl_min_protocol_version=TLSv1.3",
		} {
			if _, err := Open(t.Context(), address); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})
	t.Run("PgBouncer in session mode", func(t *testing.T) {
		pooled := through(cluster.NewDatabase(t), cluster, cluster.PgBouncer(t, "pool_mode = session")) + unhurried
		works(t, pooled)
		s := must(Open(t.Context(), pooled))
		defer s.Close()
		eventually(t, func() error { return freeze(t, s, "a") })
	})
	for _, settings := range []string{
		"pool_mode = transaction", "pool_mode = statement", "pool_mode = transaction, default_pool_size = 1",
		"pool_mode = transaction, server_round_robin = 1",
	} {
		t.Run("PgBouncer with "+settings, func(t *testing.T) {
			pooled := through(address, cluster, cluster.PgBouncer(t, strings.Split(settings, ", ")...)) + unhurried
			for idle := range 7 {
				if !strings.Contains(settings, "size") && !strings.Contains(settings, "statement") {
					warm(t, pooled, idle)
				}
				if _, err := Open(t.Context(), pooled); !errors.Is(err, errSharedSessions) {
					t.Errorf("with %d idle connections: got %v", idle, err)
				}
			}
		})
	}
}

// warm leaves a transaction pooler with that many idle connections.
func warm(t *testing.T, address string, idle int) {
	for range idle {
		conn := must(pgx.Connect(t.Context(), address))
		defer conn.Close(t.Context())
		tx := must(conn.Begin(t.Context()))
		defer func() { _ = tx.Rollback(t.Context()) }()
	}
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	limit := time.Now().Add(patience)
	for err := try(); err != nil; err = try() {
		if time.Now().After(limit) {
			t.Fatal(err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}
