//go:build unix && postgres

package faults

import (
	"bufio"
	"encoding/binary"
	"io"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/writ/writ/internal/store/postgres/pgtest"
)

func TestPostgres(t *testing.T) {
	cluster := pgtest.Start(t)
	address, err := url.Parse(cluster.NewDatabase(t))
	must(t, err)
	var commitsToCut atomic.Int64
	replies := untilCommit(func() bool { return commitsToCut.Add(-1) >= 0 })
	// The URL has two hosts. wire leads to the primary, and spare is silent until a failover swaps them.
	wire, spare := newRelay(t, replies), newRelay(t, replies)
	wire.aim(cluster.Addr())
	spare.silence()
	address.Host = wire.addr() + "," + spare.addr()
	standby := cluster.Standby(t)

	tr := newTrial(t, address.String())
	outage := func(end func(*pgtest.Cluster)) func() {
		return func() {
			wire.aim("")
			end(cluster)
			tr.awaitMore("calls with an unknown outcome", workers)
			tr.checkWithoutStore()
			cluster.Restart()
			wire.aim(cluster.Addr())
		}
	}
	tr.run(
		fault{"PostgreSQL restarted", outage((*pgtest.Cluster).Stop)},
		fault{"PostgreSQL crashed", outage((*pgtest.Cluster).Kill)},
		fault{"failover to the standby", func() {
			// The primary is left with commits that the standby never gets, so none may be acknowledged.
			standby.Stop()
			for range 5 {
				tr.await("a commit that waits for the standby", func() bool { return cluster.CancelWaits(t) })
			}
			wire.silence()
			cluster.Close()
			tr.checkWithoutStore()
			standby.Restart()
			standby.Promote(t)
			cluster, standby = standby, standby.Standby(t)
			wire, spare = spare, wire
			wire.aim(cluster.Addr())
		}},
		fault{"database connections cut", func() { tr.await("a connection to cut", wire.cut) }},
		fault{"ten replies to COMMIT cut", func() {
			commitsToCut.Store(10)
			tr.await("ten commits", func() bool { return commitsToCut.Load() <= 0 })
		}},
	)
}

// untilCommit passes PostgreSQL's messages. When one says that a transaction with new rows has
// committed, cut decides whether the client hears it.
func untilCommit(cut func() bool) replyCopier {
	return func(client io.Writer, target *bufio.Reader) {
		const headerBytes, commandComplete = 5, 'C'
		out := bufio.NewWriter(client)
		for wrote := false; ; {
			header, err := target.Peek(headerBytes)
			if err != nil {
				return
			}
			message := make([]byte, 1+binary.BigEndian.Uint32(header[1:]))
			if _, err := io.ReadFull(target, message); err != nil {
				return
			}
			switch tag := string(message[headerBytes:]); {
			case message[0] != commandComplete:
			case strings.HasPrefix(tag, "BEGIN"):
				wrote = false
			case strings.HasPrefix(tag, "INSERT"):
				wrote = true
			case strings.HasPrefix(tag, "COMMIT") && wrote && cut():
				return
			}
			if _, err := out.Write(message); err != nil || target.Buffered() == 0 && out.Flush() != nil {
				return
			}
		}
	}
}
