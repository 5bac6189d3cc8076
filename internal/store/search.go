package store

import (
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/writ/writ/internal/audit"
)

// Range selects a page of history, the latest first.
type Range struct {
	// Since is the earliest time, and Until the first that is too late. Either may be zero.
	Since, Until time.Time
	// Before is where the page before ended.
	Before int64
	Limit  int
}

func (r Range) micros() (since, until int64) {
	since, until = math.MinInt64, math.MaxInt64
	if !r.Since.IsZero() {
		since = r.Since.UnixMicro()
	}
	if !r.Until.IsZero() {
		until = r.Until.UnixMicro()
	}
	return since, until
}

// Found is a request, or a Check that was charged.
type Found struct {
	// Opened is the first of its Entries.
	Opened  int64
	Entries []int64
	// Agent is set if its first leaf is too old to have one, and its text had not been erased when it was indexed.
	Agent string

	id    string
	at    int64
	terms []audit.Term
}

// Search finds among the entries that Index has covered. Its cost follows what it finds, and not the length of the log.
func (v View) Search(q audit.Query, r Range) (page []Found, _ error) {
	terms := q.Terms()
	since, until := r.micros()
	// Only the blocks at the two ends can match and have nothing in the range, unless a clock was far out.
	for last := (r.Before - 1) / blockEntries; ; {
		blocks, err := column[int64](v, `SELECT block FROM search_keys WHERE query = $1
			AND block >= (SELECT block FROM search_blocks WHERE latest >= $2 ORDER BY latest, block LIMIT 1)
			AND block <= (SELECT CASE WHEN block < $3 THEN block ELSE $3 END FROM search_blocks WHERE earliest < $4
				ORDER BY earliest DESC, search_blocks.block DESC LIMIT 1)
			ORDER BY block DESC LIMIT `+strconv.Itoa(blocksAtOnce), audit.Key(terms), since, last, until)
		if err != nil {
			return nil, err
		}
		for _, last = range blocks {
			args := arguments{last * blockEntries, min((last+1)*blockEntries, r.Before), since, until}
			where := `opened >= $1 AND opened < $2 AND at >= $3 AND at < $4`
			for _, t := range terms {
				where += ` AND terms LIKE ` + args.add("%"+termsText([]audit.Term{t})+"%")
			}
			where += ` ORDER BY opened DESC LIMIT ` + args.add(r.Limit-len(page))
			found, err := v.found(where, args...)
			if page = append(page, found...); err != nil || len(page) == r.Limit {
				return page, err
			}
		}
		if last--; len(blocks) < blocksAtOnce {
			return page, nil
		}
	}
}

const blocksAtOnce = 16

func (v View) found(where string, args ...any) (found []Found, _ error) {
	err := v.each(func(rows *sql.Rows) (err error) {
		var f Found
		var terms, entries string
		if err := rows.Scan(&f.Opened, &f.id, &f.at, &f.Agent, &terms, &entries); err != nil {
			return err
		}
		if f.terms, err = readNumbers[audit.Term](terms, 36); err == nil {
			f.Entries, err = readNumbers[int64](entries, 10)
		}
		found = append(found, f)
		return err
	}, `SELECT opened, id, at, agent, terms, entries FROM search_rows WHERE `+where, args...)
	return found, err
}

func termsText(terms []audit.Term) string { return numbersText(terms, 36) }

// numbersText has a space on each side of each number, so that LIKE finds only whole ones.
func numbersText[N int64 | audit.Term](numbers []N, base int) string {
	text := []byte{' '}
	for _, n := range numbers {
		text = append(strconv.AppendUint(text, uint64(n), base), ' ')
	}
	return string(text)
}

func readNumbers[N int64 | audit.Term](text string, base int) (numbers []N, _ error) {
	for field := range strings.FieldsSeq(text) {
		n, err := strconv.ParseUint(field, base, 64)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, N(n))
	}
	return numbers, nil
}

// Leaves reads the leaves of those entries.
func (v View) Leaves(indexes []int64) (map[int64]audit.Leaf, error) {
	byIndex := make(map[int64]audit.Leaf, len(indexes))
	for some := range slices.Chunk(indexes, 4*rowsAtOnce) {
		var args arguments
		query := `SELECT leaf FROM entries WHERE idx IN ` + list(&args, some)
		leaves, err := v.leaves(query, args...)
		if err != nil {
			return nil, err
		}
		for _, l := range leaves {
			byIndex[l.Index] = l.Leaf
		}
	}
	for _, index := range indexes {
		if _, found := byIndex[index]; !found {
			return nil, fmt.Errorf("entry %d is missing from the audit log", index)
		}
	}
	return byIndex, nil
}

type readLeaf struct {
	audit.Leaf
	// supplied is the agent, if that came from the text beside the leaf.
	supplied string
}

func (v View) leaves(query string, args ...any) (leaves []readLeaf, _ error) {
	err := v.each(func(rows *sql.Rows) error {
		var text sql.RawBytes
		if err := rows.Scan(&text); err != nil {
			return err
		}
		l, err := audit.ReadLeaf(text)
		leaves = append(leaves, readLeaf{Leaf: l})
		return err
	}, query, args...)
	return leaves, err
}
