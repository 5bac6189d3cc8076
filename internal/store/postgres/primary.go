package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// headStart is how long the host that was last the primary is tried alone.
const headStart = 250 * time.Millisecond

// host is one of the URL's hosts.
type host struct {
	name string
	// address is its hostaddr, if it has one.
	address string
	// from and to select its entries among those of attempts. It has two if TLS is optional.
	from, to int
}

// attempts lists what pgx would try, in order.
func attempts(config *pgconn.Config) []*pgconn.FallbackConfig {
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	return append([]*pgconn.FallbackConfig{first}, config.Fallbacks...)
}

func isPlain(attempt *pgconn.FallbackConfig) bool { return attempt.TLSConfig == nil }

func hostsOf(config *pgconn.Config) (hosts []host) {
	all := attempts(config)
	for from, to := 0, 0; from < len(all); from = to {
		to = from + 1
		if to < len(all) && all[to].Host == all[from].Host && isPlain(all[to]) != isPlain(all[from]) {
			to++
		}
		hosts = append(hosts, host{name: all[from].Host, from: from, to: to})
	}
	return hosts
}

func (h host) isSocket() bool {
	network, _ := pgconn.NetworkAddress(h.name, 0)
	return network == "unix"
}

func (h host) resolve(ctx context.Context, config *pgconn.Config) ([]string, error) {
	if h.address != "" || h.isSocket() {
		return []string{h.address}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, config.ConnectTimeout)
	defer cancel()
	return config.LookupFunc(ctx, h.name)
}

// aim leaves a configuration with this host alone, at one address.
func (h host) aim(config *pgconn.Config, address string) {
	own := attempts(config)[h.from:h.to]
	config.Host, config.Port, config.TLSConfig, config.Fallbacks = own[0].Host, own[0].Port, own[0].TLSConfig, own[1:]
	config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{address}, nil }
}

// finder aims each new connection at the primary. pgx tries hosts one after another, so a silent one would
// use up the caller's time. finder is a tracer because no other hook of pgx's sees a connection's own copy of
// the configuration before it is used.
type finder struct {
	hosts []host
	// last is the index of the host at which the primary was last found.
	last atomic.Int64
}

func (f *finder) TraceConnectStart(ctx context.Context, data pgx.TraceConnectStartData) context.Context {
	config := &data.ConnConfig.Config
	if found := f.find(ctx, config.Copy()); found.err == nil {
		f.last.Store(int64(found.host))
		f.hosts[found.host].aim(config, found.address)
	} else {
		// A tracer cannot fail, so the dial does, and pgx puts this name before the error.
		config.Host, config.Fallbacks = "any host", nil
		config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{"primary"}, nil }
		config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return nil, found.err }
	}
	// pgx dials again only to cancel a call that ran out of time. That would end a commit's wait for the
	// standby, and show readers what a failover can lose. The server's own timeouts end every other call.
	config.AfterConnect = func(context.Context, *pgconn.PgConn) error {
		config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return nil, errors.ErrUnsupported }
		return nil
	}
	return ctx
}

func (*finder) TraceConnectEnd(context.Context, pgx.TraceConnectEndData)        {}
func (*finder) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}
func (*finder) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

type finding struct {
	host    int
	address string
	err     error
}

// find tries every address of every host side by side, and returns the first that answers as a primary.
func (f *finder) find(ctx context.Context, config *pgconn.Config) finding {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	last := int(f.last.Load())
	alone, letOthersTry := context.WithTimeout(ctx, headStart)
	defer letOthersTry()
	return firstFound(len(f.hosts), func(i int) (found finding) {
		if i == last {
			defer func() {
				if found.err != nil {
					letOthersTry()
				}
			}()
		} else if <-alone.Done(); ctx.Err() != nil {
			return finding{err: ctx.Err()}
		}
		addresses, err := f.hosts[i].resolve(ctx, config)
		if err != nil {
			return finding{err: err}
		}
		if len(f.hosts) == 1 && len(addresses) == 1 {
			return finding{address: addresses[0]} // there is nothing to choose
		}
		return firstFound(len(addresses), func(j int) finding {
			return finding{i, addresses[j], probe(ctx, config, f.hosts[i], addresses[j])}
		})
	})
}

// firstFound runs n searches at once. It returns the first to succeed, or the errors of all.
func firstFound(n int, search func(int) finding) finding {
	results := make(chan finding, n)
	for i := range n {
		go func() { results <- search(i) }()
	}
	var failures []error
	for range n {
		found := <-results
		if found.err == nil {
			return found
		}
		failures = append(failures, found.err)
	}
	return finding{err: errors.Join(failures...)}
}

func probe(ctx context.Context, config *pgconn.Config, h host, address string) error {
	config = config.Copy()
	h.aim(config, address)
	config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return errors.Unwrap(err) // pgx names the user and the database once more, around all of these
	}
	_ = within(ctx, time.Second, conn.Close)
	return nil
}

// primary keeps all of a store's connections on one server.
type primary struct {
	mu sync.Mutex
	// started tells servers apart, which an address does not: one server may have many, and the reverse.
	started string
	conns   []*pgconn.PgConn
}

// admit refuses a standby, which may not yet have a write that was acknowledged. On meeting a new primary it cuts
// the connections to the old one, each of which would make a call wait in vain, or answer it from the past.
func (p *primary) admit(ctx context.Context, conn *pgconn.PgConn) error {
	const query = `SELECT pg_is_in_recovery(), extract(epoch FROM pg_postmaster_start_time())`
	results, err := conn.Exec(ctx, query).ReadAll()
	if err != nil {
		return fmt.Errorf("asking whether it is the primary: %w", err)
	}
	row := results[0].Rows[0]
	if string(row[0]) == "t" {
		return pgconn.ErrStandbyConnection
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if started := string(row[1]); started != p.started {
		for _, old := range p.conns {
			go old.Conn().Close() // which, with TLS, can wait to say goodbye
		}
		p.started, p.conns = started, nil
	}
	p.conns = append(slices.DeleteFunc(p.conns, hasEnded), conn)
	return nil
}

func hasEnded(conn *pgconn.PgConn) bool {
	select {
	case <-conn.CleanupDone():
		return true
	default:
		return false
	}
}
