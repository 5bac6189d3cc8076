package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/writ/writ/internal/store"
)

// serverLock is the advisory lock that makes a session a server of this store, and not of one in another
// schema: "writ" in ASCII, then the id of one of its tables.
const serverLock = `(x'77726974'::bigint << 32 | to_regclass('log_head')::oid::bigint)`

// rulesPair is greater than the number of any generation of keys.
const rulesPair = 1 << 30

// site has one connection of its own. A server holds serverLock on it, and a lock on each pair of numbers
// that it shows: (0, its freezes), (rulesPair, its rules) and (a generation, its keys). All are shared, so none
// makes anyone wait.
type site struct {
	config *pgx.ConnConfig
	// turn is held by whoever uses the fields below it.
	turn chan struct{}
	conn *pgx.Conn
	// shown lists the pairs whose locks conn holds, in SQL.
	shown string
}

// Site returns the site of the store at that URL. It connects when it is first used.
func Site(address string) (store.Site, error) {
	config, err := parse(address)
	if err != nil {
		return nil, err
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // which leaves nothing in a pooler's sessions
	return &site{config: config, turn: make(chan struct{}, 1)}, nil
}

func (s *site) Name() string {
	hosts := []string{net.JoinHostPort(s.config.Host, strconv.Itoa(int(s.config.Port)))}
	for _, other := range s.config.Fallbacks {
		hosts = append(hosts, net.JoinHostPort(other.Host, strconv.Itoa(int(other.Port))))
	}
	return "postgres://" + strings.Join(slices.Compact(hosts), ",") + "/" + s.config.Database
}

// use drops the connection after any failure, and tries again if it was an old one that may have broken while idle.
func (s *site) use(ctx context.Context, do func(*pgx.Conn) error) (err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		fresh := s.conn == nil
		if fresh {
			if s.conn, err = pgx.ConnectConfig(ctx, s.config); err != nil {
				return err
			}
		}
		if err = do(s.conn); err == nil {
			return nil
		}
		_ = s.Close() // it has failed already
		if fresh || ctx.Err() != nil {
			return err
		}
	}
}

func (s *site) Show(ctx context.Context, p store.Presence) error {
	pairs := fmt.Sprintf("(0, %d), (%d, %d)", int32(p.Freezes), rulesPair, int32(p.Rules))
	for _, id := range slices.Sorted(maps.Keys(p.Keys)) {
		pairs += fmt.Sprintf(", (%d, %d)", id, int32(p.Keys[id]))
	}
	each := func(function, pairs string) string {
		return `SELECT ` + function + `(a::int, b::int) FROM (VALUES ` + pairs + `) AS pairs (a, b);`
	}
	return s.use(ctx, func(conn *pgx.Conn) error {
		// The new locks come before the old ones go, so that the server is never missed.
		script := each("pg_try_advisory_lock_shared", pairs)
		switch s.shown {
		case pairs:
			return conn.Ping(ctx)
		case "":
			// Among these are the keepalives that end the locks of a server whose machine has vanished.
			if err := apply(ctx, conn, always); err != nil {
				return err
			}
			script += `SELECT pg_try_advisory_lock_shared(` + serverLock + `)`
		default:
			script += each("pg_advisory_unlock_shared", s.shown)
		}
		s.shown = pairs
		return conn.PgConn().Exec(ctx, script).Close()
	})
}

func (s *site) Servers(ctx context.Context) ([]store.Presence, error) {
	bySession := map[int]store.Presence{}
	err := s.use(ctx, func(conn *pgx.Conn) error {
		var pid, id int
		var sum uint32
		rows, _ := conn.Query(ctx, `WITH held AS MATERIALIZED (
				SELECT pid, objsubid, classid::bigint, objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND granted
				AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
			SELECT pid, classid, objid FROM held WHERE objsubid = 2
			AND pid IN (SELECT pid FROM held WHERE objsubid = 1 AND (classid << 32 | objid) = `+serverLock+`)`)
		_, err := pgx.ForEachRow(rows, []any{&pid, &id, &sum}, func() error {
			p, known := bySession[pid]
			if !known {
				p.Keys = map[int]uint32{}
			}
			switch id {
			case 0:
				p.Freezes = sum
			case rulesPair:
				p.Rules = sum
			default:
				p.Keys[id] = sum
			}
			bySession[pid] = p
			return nil
		})
		return err
	})
	return slices.Collect(maps.Values(bySession)), err
}

func (s *site) Writable(ctx context.Context) error {
	var wanted string
	var connected []string
	if err := s.use(ctx, func(conn *pgx.Conn) error {
		var readOnly bool
		// A role without pg_monitor sees the standbys' names, and not their state.
		err := conn.QueryRow(ctx, `SELECT current_setting('transaction_read_only')::bool,
			current_setting('synchronous_standby_names'), ARRAY(SELECT application_name FROM pg_stat_replication
				WHERE coalesce(state, 'streaming') IN ('streaming', 'stopping'))`).Scan(&readOnly, &wanted, &connected)
		if err == nil && readOnly {
			return errors.New("the database is read-only") // which ends this session, as it may be so for good
		}
		return err
	}); err != nil {
		return err
	}
	if have, need := standbys(wanted, connected); have < need {
		return fmt.Errorf("every commit waits for a synchronous standby: %d connected, and %d needed", have, need)
	}
	return nil
}

var (
	standbyCount = regexp.MustCompile(`(?is)^\s*(?:(?:first|any)\s+)?(\d+)\s*\((.*)\)\s*$`)
	standbyName  = regexp.MustCompile(`"(?:[^"]|"")*"|[^\s,]+`)
)

// standbys counts the connected ones that synchronous_standby_names names, and how many it asks for:
// one for `a, b`, and two for `ANY 2 (a, "b c", *)`. PostgreSQL has checked its syntax.
func standbys(setting string, connected []string) (have, need int) {
	need = 1
	if parts := standbyCount.FindStringSubmatch(setting); parts != nil {
		need, _ = strconv.Atoi(parts[1]) // it is digits
		setting = parts[2]
	}
	names := standbyName.FindAllString(setting, -1)
	if len(names) == 0 {
		return 0, 0
	}
	for _, standby := range connected {
		if slices.ContainsFunc(names, func(name string) bool {
			name = strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(name, `"`), `"`), `""`, `"`)
			return name == "*" || strings.EqualFold(name, standby)
		}) {
			have++
		}
	}
	return have, need
}

func (s *site) Close() error {
	conn := s.conn
	if s.conn, s.shown = nil, ""; conn == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return conn.Close(ctx)
}
