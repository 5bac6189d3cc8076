package store_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// addTexts stores a request for each time. Its id is its number, and its text repeats "private" and that.
func addTexts(t *testing.T, s *store.Store, times []time.Time) {
	random := rand.New(rand.NewPCG(1, 2))
	const perWrite = 50 // so that each is well within its time limit, under the race detector too
	for from := 0; from < len(times); from += perWrite {
		succeed(t, s.Update(t.Context(), func(tx *store.Tx) error {
			for i := from; i < min(from+perWrite, len(times)); i++ {
				text := strings.Repeat(fmt.Sprintf("private%d;", i), 1+random.IntN(1<<random.IntN(10)))
				entry := tx.Log(audit.Event{What: audit.Requested, At: times[i], Content: audit.Content{Text: text}})
				if err := tx.Put(&approval.Request{ID: fmt.Sprint(i), Entry: entry}); err != nil {
					return err
				}
			}
			return nil
		}))
	}
}

// Erasing out of order would make SQLite move the rows that remain, which is when it can leave copies.
func TestErasedTextLeavesSQLitesFiles(t *testing.T) {
	dir := t.TempDir()
	address := "sqlite:" + filepath.Join(dir, "writ.db")
	server, command := storetest.Open(t, address), storetest.Open(t, address)
	const n = 1000
	addTexts(t, server, slices.Repeat([]time.Time{time.Now()}, n))
	left, private := n, regexp.MustCompile(`private\d+;`)
	for batch := range slices.Chunk(rand.New(rand.NewPCG(3, 4)).Perm(n), 100) {
		var ids []string
		for _, i := range batch {
			ids = append(ids, fmt.Sprint(i))
		}
		succeed(t, command.Erase(t.Context(), ids, store.Operator{}))
		succeed(t, command.Scrub(t.Context()))
		found := map[string]bool{}
		for _, name := range []string{"writ.db", "writ.db-wal"} {
			content, err := os.ReadFile(filepath.Join(dir, name))
			succeed(t, err)
			for _, m := range private.FindAll(content, -1) {
				found[string(m)] = true
			}
		}
		if left -= len(batch); len(found) != left {
			t.Fatalf("the files hold the text of %d requests, and %d are not erased", len(found), left)
		}
	}
}

func TestErasingByAge(t *testing.T) {
	address := storetest.Address(t)
	s, now := storetest.Open(t, address), time.Now()
	old, recent := []time.Time{now.Add(-time.Hour)}, []time.Time{now}
	// Clocks differ, so a recent entry may come before an old one.
	addTexts(t, s, slices.Concat(slices.Repeat(old, 2800), recent, slices.Repeat(old, 200), slices.Repeat(recent, 450), old))
	if n, err := s.Sweep(t.Context(), now); n != 3000 || err != nil {
		t.Errorf("a sweep erased %d: %v", n, err)
	}
	if n, err := s.EraseBefore(t.Context(), now, store.Operator{At: now}); n != 1 || err != nil {
		t.Errorf("erasing to the end erased %d: %v", n, err)
	}
	_, err := s.Sweep(t.Context(), now)
	succeed(t, err)
	var first, texts int
	succeed(t, storetest.SQL(t, address).QueryRowContext(t.Context(), `SELECT min(idx), count(nullif(content, '')) FROM contents`).Scan(&first, &texts))
	if first != 200 || texts != 451 {
		t.Errorf("the first row left is %d, and %d have text", first, texts)
	}
}

func TestAnIdleSweepTakesNoWriteLock(t *testing.T) {
	address := storetest.Address(t)
	s := storetest.Open(t, address)
	addTexts(t, s, []time.Time{time.Now()})
	writer, err := storetest.SQL(t, address).BeginTx(t.Context(), nil)
	succeed(t, err)
	defer func() { _ = writer.Rollback() }()
	_, err = writer.ExecContext(t.Context(), `UPDATE log_state SET size = size`)
	succeed(t, err)
	_, err = s.Sweep(t.Context(), time.Now().Add(-time.Hour))
	succeed(t, err)
}
