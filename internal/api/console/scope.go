package console

import (
	"math"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/service/search"
)

// scope selects the rows behind a figure. A page gets one with each figure, carries it in a link's fragment, and
// posts it back. So its texts alone have not been through display.
type scope struct {
	Since   time.Time `json:"since,omitzero"`
	Until   time.Time `json:"until,omitzero"`
	Mandate string    `json:"mandate,omitempty"`

	// These are for refusals.
	Caller  string `json:"caller,omitempty"`
	Clause  string `json:"clause,omitempty"`
	Code    string `json:"code,omitempty"`
	Subject string `json:"subject,omitempty"`

	// These are for requests. Seconds completes the answers "within" and "after".
	Answer  string        `json:"answer,omitempty"`
	Seconds approval.Wait `json:"seconds,omitempty,string"`
}

func (s scope) refusals() *writv1.RefusalFilter {
	f := &writv1.RefusalFilter{
		MandateId: s.Mandate, Caller: s.Caller, Clause: s.Clause, Code: s.Code, Subject: s.Subject,
	}
	if !s.Since.IsZero() {
		f.Since = timestamppb.New(s.Since)
	}
	if !s.Until.IsZero() {
		f.Until = timestamppb.New(s.Until)
	}
	return f
}

func (s scope) requests() (search.Scope, error) {
	waited, known := map[string]*[2]approval.Wait{
		"":          nil,
		"none":      {approval.Unanswered, approval.Unanswered},
		"withdrawn": {approval.TakenBack, approval.TakenBack},
		"link":      {approval.AnsweredByLink, approval.AnsweredByLink},
		"within":    {1, s.Seconds},
		"after":     {s.Seconds + 1, math.MaxInt64},
	}[s.Answer]
	if !known || s.Seconds < 0 || s.Since.IsZero() != s.Until.IsZero() {
		return search.Scope{}, errBadLink
	}
	return search.Scope{MandateID: s.Mandate, Since: s.Since, Until: s.Until, Waited: waited}, nil
}
