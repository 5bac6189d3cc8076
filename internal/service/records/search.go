package records

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/store"
)

const (
	maxTargetBytes = 1 << 10
	// rowsBytes ends a page of rows, so that it fits in one message.
	rowsBytes = 1 << 20
)

// Rows tells what became of the first of those that a search found, from their entries. It leaves out any that would
// not fit in a page.
func (rd *Reader) Rows(v store.View, found []store.Found) ([]*writv1.AuditRow, error) {
	var entries, openings, open []int64
	for _, f := range found {
		entries, openings = append(entries, f.Entries...), append(openings, f.Opened)
	}
	leaves, err := v.Leaves(entries)
	if err != nil {
		return nil, err
	}
	var rows []*writv1.AuditRow
	texts, size := v.Texts(openings), 0
	for _, f := range found {
		contents, err := texts.Contents([]int64{f.Opened})
		if err != nil {
			return nil, err
		}
		r := row(f, leaves, contents[f.Opened])
		if rows = append(rows, r); r.GetOutcome() == "" {
			open = append(open, f.Opened)
		}
		if size += proto.Size(r); size > rowsBytes {
			break
		}
	}
	// The log does not say when a request expires, or whether its approvals are enough.
	requests, err := v.OpenedBy(open)
	if err != nil {
		return nil, err
	}
	for _, r := range rd.Together(v, requests) {
		state, _, err := rd.state(r.texts.Contents, r.Request, rd.now())
		if err != nil {
			return nil, err
		}
		rows[slices.Index(openings, r.Entry)].Outcome = strings.ToLower(strings.TrimPrefix(state.String(), "STATE_"))
	}
	return rows, nil
}

// row has no outcome for a request that is open.
func row(f store.Found, leaves map[int64]audit.Leaf, content audit.Content) *writv1.AuditRow {
	first := leaves[f.Opened]
	r := &writv1.AuditRow{
		Time: timestamppb.New(first.Time), RequestId: first.RequestID, Caller: first.Caller, MandateId: first.MandateID,
		Clause: first.Clause, Kind: first.Kind, Verbs: append([]string{first.Verb}, first.OtherVerbs...),
		Entries: f.Entries, Erased: content.Empty(),
	}
	if agent := cmp.Or(first.Agent, f.Agent); agent != "" {
		r.Agents = append([]string{agent}, first.OtherAgents...)
	}
	if target := action.Parse([]byte(content.ActionJSON)).Target; len(target) > maxTargetBytes {
		r.Target = strings.ToValidUTF8(target[:maxTargetBytes], "") + "…"
	} else {
		r.Target = target
	}
	for _, index := range f.Entries {
		switch l := leaves[index]; l.Event {
		case audit.Approved:
			if !slices.Contains(r.GetApprovers(), l.Actor) {
				r.Approvers = append(r.Approvers, l.Actor)
			}
		case audit.Rejected:
			r.Outcome, r.RejectedBy = l.Event, cmp.Or(r.GetRejectedBy(), l.Actor)
		case audit.Withdrawn, audit.Granted, audit.Succeeded, audit.Failed:
			r.Outcome = l.Event
		case audit.Charged, audit.Released:
			if r.ChargeId, r.Released = l.ChargeID, l.Event == audit.Released; l.RequestID == "" {
				r.Outcome = l.Event
			}
		}
	}
	return r
}
