package service

import (
	"context"
	"slices"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
)

// Standing is what a request's state leaves unsaid, and an approver would be misled without.
type Standing struct {
	// Frozen is the scope of a freeze that keeps an open request from its grant, or empty.
	Frozen string
	// CallerGone is set if a request can have no grant because its caller was removed.
	CallerGone bool
	// Answers is by the index of the request's answer.
	Answers map[int]AnswerStanding
}

// AnswerStanding is how one answer stands.
type AnswerStanding struct {
	// Mine is set if the approver who looks gave it.
	Mine bool
	// Void says why an approval of an open request does not count. It is empty if it does.
	Void string
}

// Standing explains a request that Inspect or Trail gave to this approver.
func (s *Service) Standing(ctx context.Context, who *identity.Principal, shown *writv1.Request) (Standing, error) {
	view, p := s.cfg.Store.View(ctx), shown.GetPreview()
	st := Standing{Answers: map[int]AnswerStanding{}}
	open := shown.GetState() == writv1.State_STATE_PENDING || shown.GetState() == writv1.State_STATE_APPROVED
	_, err := s.authorize(who, identity.Approver, p.GetMandateId())
	if err == nil && open {
		st.Frozen, err = view.Frozen(p.GetCaller(), p.GetMandateId())
	}
	if err != nil || shown.GetId() == "" {
		return st, err
	}
	r, err := s.held(view, who, shown.GetId())
	if err != nil {
		return st, err
	}
	st.CallerGone = r.Stage == approval.Open && !s.records.Owned(r)
	for i, a := range r.Answers {
		answer := AnswerStanding{Mine: a.ApproverID == who.ID}
		if open && a.Approved {
			answer.Void = s.whyVoid(r.MandateID, a, shown.GetNeeds())
		}
		st.Answers[i] = answer
	}
	return st, nil
}

func (s *Service) whyVoid(mandateID string, a approval.Answer, needs []*writv1.Need) string {
	counts := func(n *writv1.Need) bool { return slices.Contains(n.GetApprovers(), a.Approver) }
	switch absence := s.records.Absence(mandateID, a); {
	case absence != "":
		return absence
	case len(needs) == 0:
		return "the mandate as it is now lets nobody approve this"
	case !slices.ContainsFunc(needs, counts):
		return "the mandate as it is now asks for someone else"
	}
	return ""
}
