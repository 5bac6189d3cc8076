package store

import (
	"context"
	"database/sql"
	"slices"

	"github.com/writ/writ/internal/audit"
)

// Known holds the content of the entries that one call has read or written, by their indexes. It
// misses a later erasure, so it must not outlast the call or a wait.
type Known map[int64]audit.Content

// Remembering returns a view whose Contents reads only what known lacks, and adds that to it.
func (v View) Remembering(known Known) View {
	v.known = known
	return v
}

// Contents returns the content beside each of those entries that still has any.
func (v View) Contents(indexes []int64) (map[int64]audit.Content, error) {
	known := v.known
	if known == nil {
		known = Known{}
	}
	missing := slices.DeleteFunc(slices.Clone(indexes), func(index int64) bool { _, ok := known[index]; return ok })
	if len(missing) > 0 {
		var args arguments
		query := `SELECT idx, content FROM contents WHERE content <> '' AND idx IN ` + list(&args, missing)
		if err := v.each(func(rows *sql.Rows) error {
			c, err := scanContent(rows)
			if err == nil {
				known[c.index] = c.Content
			}
			return err
		}, query, args...); err != nil {
			return nil, err
		}
	}
	contents := map[int64]audit.Content{}
	for _, index := range indexes {
		c := known[index]
		if known[index] = c; !c.Empty() {
			contents[index] = c
		}
	}
	return contents, nil
}

type storedContent struct {
	audit.Content
	index int64
}

func scanContent(row Row) (c storedContent, err error) {
	var text string
	if err = row.Scan(&c.index, &text); err == nil {
		c.Content, err = audit.ReadContent(text)
	}
	return c, err
}

// ReadRequest is Read for a request, and also adds the content that opened it to known.
func (s *Store) ReadRequest(ctx context.Context, id string, known Known) (View, error) {
	type name string
	opening := lookup[storedContent]{
		name: name(id), scan: scanContent, args: []any{id},
		query: `SELECT idx, content FROM contents WHERE idx = (SELECT opened FROM requests WHERE id = $1)`,
	}
	v, err := s.Read(ctx, requestKey(id), opening)
	if err != nil {
		return v, err
	}
	found, _ := get(v, opening) // if it is unreadable, Contents tells whoever may see the request
	for _, c := range found {
		known[c.index] = c.Content
	}
	return v.Remembering(known), nil
}
