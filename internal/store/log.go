package store

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"

	"github.com/writ/writ/internal/audit"
)

// pageBytes ends a page of entries, so that it fits in one message however large they are.
const pageBytes = 512 << 10

// Head is the audit log as it stands.
type Head struct {
	LogID string
	Tree  audit.Tree
	// needsVersion is the version that a server must know to write.
	needsVersion int64
}

// Checkpoint commits to the log as it stands.
func (h Head) Checkpoint() audit.Checkpoint {
	return audit.Checkpoint{LogID: h.LogID, Size: h.Tree.Size(), Root: h.Tree.Root()}
}

// Head reads the log's head. In a write, it is the head from before the batch.
func (v View) Head() (Head, error) { return v.head(headKey("")) }

func headKey(lock string) lookup[Head] {
	type name struct{}
	return lookup[Head]{
		name: name{}, query: `SELECT log_id, size, edge, needs_version FROM log_state ` + lock,
		scan: func(row Row) (head Head, err error) {
			var size int64
			var edge []byte
			if err = row.Scan(&head.LogID, &size, &edge, &head.needsVersion); err == nil {
				head.Tree, err = audit.OpenTree(size, edge)
			}
			return head, err
		},
	}
}

func (v View) head(k lookup[Head]) (Head, error) {
	heads, err := get(v, k)
	if len(heads) == 0 {
		return Head{}, cmp.Or(err, unavailable(errors.New("the audit log has no head")))
	}
	return heads[0], nil
}

// Entries returns the first entries of those from index from up to, but not including, index to.
func (v View) Entries(from, to int64, withContent bool) ([]audit.Entry, error) {
	query := `SELECT idx, leaf, '' FROM entries`
	if withContent {
		query = `SELECT idx, leaf, coalesce(content, '') FROM entries LEFT JOIN contents USING (idx)`
	}
	var page []audit.Entry
	size := 0
	err := v.each(func(rows *sql.Rows) error {
		var e audit.Entry
		if err := rows.Scan(&e.Index, &e.Leaf, &e.Content); err != nil {
			return err
		}
		page = append(page, e)
		if size += len(e.Leaf) + len(e.Content); size > pageBytes {
			return errEnough
		}
		return nil
	}, query+` WHERE idx >= $1 AND idx < $2 ORDER BY idx LIMIT 500`, from, to)
	return page, err
}

// Hashes returns what the tree gave when the entry was appended.
func (v View) Hashes(index int64) ([]byte, error) {
	found, err := column[[]byte](v, `SELECT hashes FROM entries WHERE idx = $1`, index)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("entry %d is missing from the audit log", index)
	}
	return found[0], nil
}
