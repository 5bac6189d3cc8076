package records

import (
	"encoding/json"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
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
	// Reason is why a Confirm was refused.
	Reason string `json:"reason,omitempty"`
}

// Log reads the log's head, and the entries with those indexes.
func Log(v store.View, indexes []int64) (*LogState, error) {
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
			return nil, failure.New(codes.DataLoss, "entry %d is missing from the store", index)
		}
		if err := json.Unmarshal([]byte(entries[0].Leaf), &state.Entries[i]); err != nil {
			return nil, err
		}
	}
	return state, nil
}
