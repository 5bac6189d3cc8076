package store

import (
	"context"
	"database/sql/driver"
	"fmt"
	"hash/crc32"
	"strings"
)

// Site is where a store is, and what can be learnt there without opening or migrating it. Running servers
// show themselves at it by holding locks, which end with them and write nothing to the store.
type Site interface {
	// Name says where the store is, with no user or password.
	Name() string
	// Show makes this process count as a server until Close. It must be repeated every few seconds.
	Show(context.Context, Presence) error
	// Servers returns what each running server shows, this one included.
	Servers(context.Context) ([]Presence, error)
	// Writable fails if it is plain, without trying one, that no write would be acknowledged.
	Writable(context.Context) error
	Close() error
}

// Presence is what a running server has taken up. It has checksums alone, which fit in the name of a lock.
type Presence struct {
	// Freezes is the SumFreezes of those that it enforces.
	Freezes uint32 `json:"freezes"`
	// Keys has the SumKey of each generation that it accepts, by number.
	Keys map[int]uint32 `json:"keys"`
	// Rules is a sum of its mandates, principals, issuers and keys, or 0 while it is starting.
	Rules uint32 `json:"rules"`
}

// SumFreezes tells one list of freezes from another.
func SumFreezes(freezes []Freeze) uint32 {
	sum := crc32.NewIEEE()
	for _, f := range freezes {
		fmt.Fprintf(sum, "%q %q %d\n", f.Scope, f.Name, f.Since.UnixMicro())
	}
	return sum.Sum32()
}

// SumKey tells one fingerprint from another.
func SumKey(fingerprint string) uint32 { return crc32.ChecksumIEEE([]byte(fingerprint)) }

// trialBytes is about what a request takes on disk, so that a trial finds no room where a request would not.
const trialBytes = 32 << 10

// TryWrite commits a write that leaves every table as it was.
func (s *Store) TryWrite(ctx context.Context) error {
	err := s.Update(ctx, func(tx *Tx) error {
		tx.stage(`INSERT INTO entries (idx, leaf, hashes) VALUES (-1, $1, $2)`, strings.Repeat(" ", trialBytes), []byte{})
		tx.stage(`DELETE FROM entries WHERE idx = -1`)
		return nil
	})
	if err != nil {
		// A session that began while the database was read-only stays so, and only a new one can recover.
		if conn, err := s.backend.Writer.Conn(ctx); err == nil {
			_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // which closes it
		}
	}
	return err
}

// Probe reads the log's head, and fails unless writes can be expected to last. It writes only after a
// write has failed, to learn when that is over.
func (s *Store) Probe(ctx context.Context, site Site) (Head, error) {
	if s.backend.Intact != nil {
		if err := s.backend.Intact(); err != nil {
			return Head{}, unavailable(err)
		}
	}
	head, err := s.View(ctx).Head()
	if err == nil {
		err = unavailable(site.Writable(ctx))
	}
	if err == nil && s.WriteFault() != nil {
		err = s.TryWrite(ctx)
	}
	return head, err
}
