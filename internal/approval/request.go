// Package approval holds the rules of the two phases. They read no store, clock or random source.
//
// [Snapshot.Ask], [Snapshot.Answer], [Snapshot.Confirm], [RejectStored], [Withdraw], [Report] and [Settle]
// each take what was read, an input and the time. Each gives a refusal, or a [Result] that lists what must be
// written, and none changes what it was given. They guarantee that only Confirm makes a grant, only
// with enough approvals, and at most one for a request. Who may call them is the service's concern.
package approval

import (
	"slices"
	"time"

	"github.com/writ/writ/internal/receipt"
)

// Stage is how far a request has come, as it is stored. Whether an open request is pending,
// approved or expired depends on the time, the mandate and who is still an approver, so it is worked
// out anew at each use.
type Stage string

// The stages.
const (
	Open      Stage = "open"
	Rejected  Stage = "rejected"
	Withdrawn Stage = "withdrawn"
	Granted   Stage = "granted"
	Succeeded Stage = "succeeded"
	Failed    Stage = "failed"
)

// Subject is what a request is known by. At most one request for a subject is live.
type Subject struct {
	Caller        string `json:"caller"`
	MandateID     string `json:"mandate_id"`
	ActionDigest  string `json:"action_digest"`
	EffectsDigest string `json:"effects_digest"`
	// OperationDigest follows from the action, and leaves out the justification and who asks.
	OperationDigest string `json:"operation_digest"`
	// UserDigest is of the verified user's claims, if there are any.
	UserDigest string `json:"user_digest,omitempty"`
}

// Request is a preview that was put before approvers. Its JSON is a stored format. It holds none of
// the preview's text, comments or details: those stand beside the audit entries that it points to,
// where they can be erased.
type Request struct {
	ID string `json:"id"`
	Subject
	// CallerID is empty in a request of the first release.
	CallerID  string    `json:"caller_id,omitempty"`
	Requester Requester `json:"requester,omitzero"`

	Stage   Stage     `json:"stage"`
	Created time.Time `json:"created"`
	// Expires is that of the token that opened it. A rejection can put it off, and a withdrawal brings it forward.
	Expires time.Time `json:"expires"`
	// Entry is the index of the audit entry that opened the request.
	Entry int64  `json:"entry"`
	Token string `json:"token"`

	Clause     string `json:"clause,omitempty"`
	ClauseNote string `json:"clause_note,omitempty"`
	Kind       string `json:"kind"`
	Verb       string `json:"verb"`

	// Repeats is the id of a request for the same operation that was granted within RepeatWithin before.
	Repeats string `json:"repeats,omitempty"`

	Answers []Answer `json:"answers,omitempty"`
	// Terms are those of the mandate at the opening or the latest approval. Confirm never relies on them.
	Terms Terms `json:"terms,omitzero"`

	Grant *receipt.Grant `json:"grant,omitempty"`
	// Attempt is a digest of the attempt id that got the grant.
	Attempt string `json:"attempt,omitempty"`
	// SpentThrough is the latest issue time of the tokens that the grant spent.
	SpentThrough time.Time `json:"spent_through,omitzero"`
	GrantEntry   int64     `json:"grant_entry,omitempty"`
	ReportEntry  int64     `json:"report_entry,omitempty"`
	// SettledBy names the approver who gave the outcome in the tool's place.
	SettledBy string `json:"settled_by,omitempty"`
	// WithdrawalEntry is set once the caller has withdrawn it.
	WithdrawalEntry int64 `json:"withdrawal_entry,omitempty"`
	// Mentions are the latest entries that concern it and leave its state alone: refused Confirms and erasures.
	Mentions []int64 `json:"mentions,omitempty"`

	// ChargeID and ChargeEntry are set if the grant was charged to budgets.
	ChargeID    string `json:"charge_id,omitempty"`
	ChargeEntry int64  `json:"charge_entry,omitempty"`
	Released    bool   `json:"released,omitempty"`
}

// Commented lists the entries of those of the answers that came with a comment, or may have.
func Commented(answers []Answer) (entries []int64) {
	for _, a := range answers {
		if !a.Silent {
			entries = append(entries, a.Entry)
		}
	}
	return entries
}

// Answer is one approver's yes or no.
type Answer struct {
	Approver string `json:"approver"`
	// ApproverID tells this approver from a later one with the same name.
	ApproverID string    `json:"approver_id"`
	Approved   bool      `json:"approved"`
	At         time.Time `json:"at"`
	Entry      int64     `json:"entry"`
	// Silent is set if it came with no comment, which saves looking for one.
	Silent bool `json:"silent,omitempty"`
	// Login is set for an approver who came by single sign-on.
	Login *Login `json:"login,omitempty"`
}

// Live reports whether the request can still be answered and granted.
func (r *Request) Live(now time.Time) bool { return r.Stage == Open && now.Before(r.Expires) }

// Reported reports whether the tool has said how the execution went.
func (r *Request) Reported() bool { return r.Stage == Succeeded || r.Stage == Failed }

// Until is the last time at which the request bears on a token: a token issued later, and used
// later, is unaffected by it.
func (r *Request) Until() time.Time {
	if r.Grant != nil {
		return r.SpentThrough
	}
	return r.Expires
}

// Entries lists the audit entries that may have text of this request beside them.
func (r *Request) Entries() []int64 {
	entries := []int64{r.Entry}
	for _, a := range r.Answers {
		entries = append(entries, a.Entry)
	}
	if r.ChargeID != "" {
		entries = append(entries, r.ChargeEntry)
	}
	if r.Reported() {
		entries = append(entries, r.ReportEntry)
	}
	return entries
}

// maxMentions keeps a caller that is refused for hours from growing a record without end.
const maxMentions = 20

// Mention adds an entry to Mentions, where it may push out the oldest.
func (r *Request) Mention(entry int64) {
	r.Mentions = slices.Concat(r.Mentions[max(0, len(r.Mentions)+1-maxMentions):], []int64{entry})
}

// Clone returns a copy whose fields and grant may be set, and to which answers may be added.
func (r *Request) Clone() *Request {
	c := *r
	c.Answers = slices.Clone(r.Answers)
	if r.Grant != nil {
		c.Grant = new(*r.Grant)
	}
	return &c
}
