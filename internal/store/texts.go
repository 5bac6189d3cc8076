package store

import (
	"database/sql"
	"slices"

	"github.com/writ/writ/internal/audit"
)

// textBytes is about how much text one query of Texts brings.
const textBytes = 1 << 20

// Texts reads the contents of many entries in few queries, and holds only a few megabytes of them.
//
// The first query brings each content that is within its share of textBytes, and the sizes of the others.
// Those are read when one is asked for, together with the ones after it. So fifty contents of 1 KB take one
// query, and fifty of 100 KB take one more for each eleven.
type Texts struct {
	view    View
	indexes []int64
	// small is nil until the first query.
	small map[int64]string
	sizes map[int64]int
	large map[int64]audit.Content
}

// Texts prepares to read the contents of those entries, in about that order. It reads nothing yet.
func (v View) Texts(indexes []int64) *Texts { return &Texts{view: v, indexes: indexes} }

// Contents is View.Contents for some of the entries.
func (t *Texts) Contents(indexes []int64) (_ map[int64]audit.Content, err error) {
	if t.small == nil {
		if err := t.readSmall(); err != nil {
			return nil, err
		}
	}
	contents := map[int64]audit.Content{}
	for _, index := range indexes {
		if text, ok := t.small[index]; ok {
			if contents[index], err = audit.ReadContent(text); err != nil {
				return nil, unavailable(err)
			}
		} else if t.sizes[index] > 0 {
			if contents[index], err = t.readLarge(index); err != nil {
				return nil, err
			}
		}
	}
	return contents, nil
}

func (t *Texts) readSmall() error {
	args := arguments{textBytes / max(len(t.indexes), 1)}
	query := `SELECT idx, octet_length(content), CASE WHEN octet_length(content) <= $1 THEN content ELSE '' END
		FROM contents WHERE idx IN ` + list(&args, t.indexes)
	small, sizes := map[int64]string{}, map[int64]int{}
	err := t.view.each(func(rows *sql.Rows) error {
		var index int64
		var size int
		var text string
		err := rows.Scan(&index, &size, &text)
		if text != "" {
			small[index] = text
		} else {
			sizes[index] = size // 0 if it was erased
		}
		return err
	}, query, args...)
	if err == nil {
		t.small, t.sizes = small, sizes
	}
	return err
}

func (t *Texts) readLarge(index int64) (_ audit.Content, err error) {
	if content, ok := t.large[index]; ok {
		return content, nil
	}
	var run []int64
	bytes := 0
	for _, next := range t.indexes[slices.Index(t.indexes, index):] {
		if size := t.sizes[next]; size > 0 && bytes < textBytes {
			run, bytes = append(run, next), bytes+size
		}
	}
	t.large, err = t.view.Contents(run)
	return t.large[index], err
}
