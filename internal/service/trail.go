package service

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
)

// LogState is what an approver may know of the audit log: its head, and one request's entries.
type LogState struct {
	Size    int64
	Root    string
	Entries []LogEntry
}

// LogEntry is part of a leaf.
type LogEntry struct {
	Index int64     `json:"index"`
	Event string    `json:"event"`
	Actor string    `json:"actor"`
	Time  time.Time `json:"time"`
}

// Trail returns a request and the entries that changed it, as the log has them.
func (s *Service) Trail(ctx context.Context, who *identity.Principal, id string) (*writv1.Request, *LogState, error) {
	view := s.cfg.Store.View(ctx)
	r, err := held(view, who, id)
	if err != nil {
		return nil, nil, err
	}
	indexes := r.Entries()
	if r.GrantEntry != 0 {
		indexes = append(indexes, r.GrantEntry)
	}
	slices.Sort(indexes)
	state, err := logState(view, indexes)
	if err != nil {
		return nil, nil, err
	}
	request, err := s.present(view, r)
	return request, state, err
}

func logState(v store.View, indexes []int64) (*LogState, error) {
	head, err := v.Head()
	if err != nil {
		return nil, err
	}
	state := &LogState{Size: head.Tree.Size(), Root: head.Tree.Root().String(), Entries: make([]LogEntry, len(indexes))}
	for i, index := range indexes {
		entries, err := v.Entries(index, index+1, false)
		if err != nil {
			return nil, err
		}
		if len(entries) == 0 {
			return nil, fail(codes.DataLoss, "entry %d is missing from the store", index)
		}
		if err := json.Unmarshal([]byte(entries[0].Leaf), &state.Entries[i]); err != nil {
			return nil, err
		}
	}
	return state, nil
}
