package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/policy/action"
)

// The index for searches is made from the log afterwards, in large steps, so that no write pays for it and history from
// before there was an index is found like any other. It takes no lock on the log.
//
// It answers "which blocks of the log hold a row that matches this whole query?" by one lookup, whatever the fields of
// the query. Lists for each field would have to be crossed, at a cost that grows with the log when two common
// values never meet.

const (
	// blockEntries is the size of a block, and a stored format.
	blockEntries = 4096
	// IndexStep is how many entries are indexed at once.
	IndexStep = blockEntries / 2
	// keysAtOnce keeps one transaction short, since in SQLite every write waits for it.
	keysAtOnce = 2048
	// rowsAtOnce is how many rows one statement inserts or looks up.
	rowsAtOnce = 64
	// maxRowEntries is where a row stops listing refusals, which a caller can add to without end.
	maxRowEntries = 100
)

// errOvertaken says that another process has done what this one was about to.
var errOvertaken = errors.New("another process came first")

// Indexed returns how many entries a search covers.
func (v View) Indexed() (int64, error) {
	sizes, err := column[int64](v, `SELECT size FROM search_state`)
	if len(sizes) == 0 {
		return 0, cmp.Or(err, unavailable(errors.New("the audit log's index has no size")))
	}
	return sizes[0], nil
}

// Index makes searches cover the first size entries. What it has done when ctx ends is kept.
func (s *Store) Index(ctx context.Context, size int64) error {
	for {
		from, err := s.View(ctx).Indexed()
		if err != nil || from >= size {
			return err
		}
		select {
		case s.indexing <- struct{}{}:
		case <-ctx.Done():
			return unavailable(ctx.Err())
		}
		err = s.indexStep(ctx, size)
		if <-s.indexing; err != nil && !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

func (s *Store) indexStep(ctx context.Context, size int64) error {
	view := s.View(ctx)
	from, err := view.Indexed()
	if err != nil || from >= size {
		return err
	}
	to := min(size, from-from%IndexStep+IndexStep) // which is within one block
	rows, err := view.changedRows(from, to)
	if err != nil {
		return err
	}
	// A key that is written in vain costs a search one look at a block, so keys may go ahead of their rows.
	keys := newKeys(rows)
	for ; len(keys) > keysAtOnce; keys = keys[keysAtOnce:] {
		if err := s.writeIndex(ctx, from, insertKeys(keys[:keysAtOnce])); err != nil {
			return err
		}
	}
	return s.writeIndex(ctx, from, slices.Concat(insertKeys(keys), putRows(rows), widenBlock(from, rows),
		[]Statement{{Query: `UPDATE search_state SET size = $1`, Args: []any{to}}}))
}

// changedRow is a row with the entries of one step added.
type changedRow struct {
	Found
	// indexed are the terms that it had before.
	indexed []audit.Term
}

func (v View) changedRows(from, to int64) ([]*changedRow, error) {
	leaves, err := v.leaves(`SELECT leaf FROM entries WHERE idx >= $1 AND idx < $2 ORDER BY idx`, from, to)
	if err == nil {
		err = v.supplyAgents(leaves)
	}
	if err != nil {
		return nil, err
	}
	byID := map[string]*changedRow{}
	var earlier []string
	for _, l := range leaves {
		id := cmp.Or(l.RequestID, l.ChargeID)
		if _, met := byID[id]; id == "" || met {
			continue
		}
		if l.Opens() {
			byID[id] = &changedRow{Found: Found{Opened: l.Index, id: id, at: l.Time.UnixMicro(), Agent: l.supplied}}
		} else {
			byID[id], earlier = nil, append(earlier, id)
		}
	}
	for ids := range slices.Chunk(earlier, rowsAtOnce) {
		var args arguments
		where := `id IN ` + list(&args, ids)
		found, err := v.found(where, args...)
		if err != nil {
			return nil, err
		}
		for _, f := range found {
			byID[f.id] = &changedRow{f, slices.Clone(f.terms)}
		}
	}
	maps.DeleteFunc(byID, func(_ string, r *changedRow) bool { return r == nil })
	for _, l := range leaves {
		r := byID[cmp.Or(l.RequestID, l.ChargeID)]
		if r == nil || l.Event == audit.Refused && len(r.Entries) >= maxRowEntries {
			continue
		}
		r.Entries, r.terms = append(r.Entries, l.Index), append(r.terms, l.Terms()...)
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b *changedRow) int { return cmp.Compare(a.Opened, b.Opened) }), nil
}

// supplyAgents takes the agent from the text beside a leaf that has none, as those of the first release do not.
func (v View) supplyAgents(leaves []readLeaf) error {
	lacks := func(l readLeaf) bool { return l.Opens() && l.Agent == "" }
	var indexes []int64
	for _, l := range leaves {
		if lacks(l) {
			indexes = append(indexes, l.Index)
		}
	}
	texts := v.Texts(indexes)
	for i, l := range leaves {
		if !lacks(l) {
			continue
		}
		contents, err := texts.Contents([]int64{l.Index})
		if err != nil {
			return err
		}
		agent := audit.ShortVerb(action.Parse([]byte(contents[l.Index].ActionJSON)).Agent)
		leaves[i].Agent, leaves[i].supplied = agent, strings.ReplaceAll(agent, "\x00", "\ufffd")
	}
	return nil
}

// newKeys returns each key that the rows have gained, with its block, in order.
func newKeys(rows []*changedRow) [][2]int64 {
	type shape struct {
		terms string
		block int64
	}
	met, keys := map[shape]bool{}, map[[2]int64]bool{}
	for _, r := range rows {
		s := shape{termsText(r.terms), r.Opened / blockEntries}
		if met[s] || len(r.terms) == len(r.indexed) {
			continue
		}
		met[s] = true
		for _, key := range audit.Keys(r.terms) {
			keys[[2]int64{key, s.block}] = true
		}
	}
	return slices.SortedFunc(maps.Keys(keys), func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) })
}

func insertKeys(keys [][2]int64) []Statement {
	return inserts(`search_keys (query, block)`, `DO NOTHING`, keys, func(k [2]int64) []any { return []any{k[0], k[1]} })
}

func putRows(rows []*changedRow) []Statement {
	return inserts(`search_rows (opened, id, at, agent, terms, entries)`,
		`(opened) DO UPDATE SET terms = excluded.terms, entries = excluded.entries`, rows,
		func(r *changedRow) []any {
			return []any{r.Opened, r.id, r.at, r.Agent, termsText(r.terms), numbersText(r.Entries, 10)}
		})
}

// inserts uses statements of two sizes only, since each size is prepared and kept.
func inserts[T any](table, onConflict string, rows []T, values func(T) []any) (statements []Statement) {
	for len(rows) > 0 {
		var args arguments
		tuples := make([]string, 1, rowsAtOnce)
		if len(rows) >= rowsAtOnce {
			tuples = tuples[:rowsAtOnce]
		}
		for i := range tuples {
			tuples[i] = list(&args, values(rows[i]))
		}
		query := `INSERT INTO ` + table + ` VALUES ` + strings.Join(tuples, ", ") + ` ON CONFLICT ` + onConflict
		statements, rows = append(statements, Statement{Query: query, Args: args}), rows[len(tuples):]
	}
	return statements
}

// widenBlock takes in the times of the rows that were opened from that entry on.
func widenBlock(from int64, rows []*changedRow) []Statement {
	earliest, latest := int64(math.MaxInt64), int64(math.MinInt64)
	for _, r := range rows {
		if r.Opened >= from {
			earliest, latest = min(earliest, r.at), max(latest, r.at)
		}
	}
	if earliest > latest {
		return nil
	}
	block := from / blockEntries
	return []Statement{
		{Query: `INSERT INTO search_blocks (block, earliest, latest)
			VALUES ($1, $2, coalesce((SELECT max(latest) FROM search_blocks), $2)) ON CONFLICT DO NOTHING`,
			Args: []any{block, earliest}},
		{Query: `UPDATE search_blocks SET latest = $1 WHERE block = $2 AND latest < $1`, Args: []any{latest, block}},
		{Query: `UPDATE search_blocks SET earliest = $1 WHERE earliest > $1`, Args: []any{earliest}},
	}
}

// writeIndex commits the statements, unless the index has moved on from that size.
func (s *Store) writeIndex(ctx context.Context, size int64, statements []Statement) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	b, db := &s.backend, s.backend.Writer
	if b.Lock != "" { // PostgreSQL writes on any connection, so the log's need not wait
		db = b.Reader
	}
	var read View
	head, state := headKey(""), lookup[int64]{name: "size", query: `SELECT size FROM search_state ` + b.Lock, scan: scanOne[int64]}
	conn, err := connect(ctx, db, func(conn *sql.Conn) error {
		read.overlay = overlay{}
		start := Statement{Query: cmp.Or(b.Begin, `BEGIN IMMEDIATE`)}
		return b.exchange(ctx, conn, append([]Statement{start}, read.overlay.open([]Key{state, head})...))
	})
	if err != nil {
		return err
	}
	log, headErr := read.head(head)
	sizes, err := get(read, state)
	if err = cmp.Or(headErr, err, log.writable()); err == nil && !slices.Equal(sizes, []int64{size}) {
		err = errOvertaken
	}
	if err == nil {
		err = b.exchange(ctx, conn, append(statements, Statement{Query: `COMMIT`}))
	}
	if err != nil {
		abandon(ctx, conn)
		return err
	}
	return conn.Close()
}
