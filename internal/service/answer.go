package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
)

// maxTextBytes bounds an approver's comment and a report's detail.
const maxTextBytes = 4 << 10

var errNeedsAssertion = fail(codes.PermissionDenied, "a session cannot approve by itself: each approval needs the passkey")

// A stored request that fails in one of these ways can be rejected by its id, but not approved.
var (
	errErased       = refuse(TokenExpired, "the content of this request was erased, so it cannot be approved by its id")
	errTokenRevoked = &failure.Error{Code: codes.PermissionDenied, Reason: TokenInvalid,
		Message: "the key of this request's token is no longer in use, so it cannot be approved by its id"}
)

// Approve records the approval of an approver who showed a key. Repeating it changes nothing.
func (s *Service) Approve(ctx context.Context, who *identity.Principal, req *writv1.ApproveRequest) (*writv1.ApproveResponse, error) {
	r, err := s.answer(ctx, req, reply{who: who, approved: true, comment: req.GetComment()}, nil)
	return &writv1.ApproveResponse{Request: r}, err
}

// Reject ends a request, and every other live one for the same operation.
func (s *Service) Reject(ctx context.Context, who *identity.Principal, req *writv1.RejectRequest) (*writv1.RejectResponse, error) {
	r, err := s.answer(ctx, req, reply{who: who, comment: req.GetComment()}, nil)
	return &writv1.RejectResponse{Request: r}, err
}

// question names what is answered.
type question interface {
	GetRequestId() string
	GetPreview() *writv1.Preview
}

type reply struct {
	who      *identity.Principal
	approved bool
	comment  string
	proof    *proof // nil without a passkey
}

// answer is the one way to a stored answer. prove, if set, checks a passkey's assertion for the preview.
func (s *Service) answer(ctx context.Context, q question, with reply, prove func(store.View, *shown) (*proof, error)) (*writv1.Request, error) {
	if err := with.who.Need(identity.Approver); err != nil {
		return nil, err
	}
	if len(with.comment) > maxTextBytes {
		return nil, fail(codes.InvalidArgument, "the comment has %d bytes, and the limit is 4 KiB", len(with.comment))
	}
	view := s.cfg.Store.View(ctx)
	p, err := s.asked(view, with.who, q)
	if !with.approved && q.GetRequestId() != "" && (errors.Is(err, errErased) || errors.Is(err, errTokenRevoked) || errors.Is(err, errNoSigningKey)) {
		return s.rejectStored(ctx, q.GetRequestId(), with)
	}
	if err != nil {
		return nil, err
	}
	if prove != nil {
		if with.proof, err = prove(view, p); err != nil {
			return nil, err
		}
	}
	if with.approved && with.proof == nil && !with.who.ShowedKey() {
		return nil, errNeedsAssertion
	}
	var r *approval.Request
	if err := s.cfg.Store.Update(ctx, func(tx *store.Tx) (err error) {
		if with.proof != nil {
			if err := s.redeem(tx, with.proof); err != nil {
				return err
			}
		}
		r, err = s.record(tx, p, q.GetRequestId(), with)
		return err
	}); err != nil {
		return nil, err
	}
	return s.present(view, r)
}

// asked returns the preview that a question is about. A stored one is checked against its token like
// any other, so both ways of asking meet the same refusals.
func (s *Service) asked(v store.View, who *identity.Principal, q question) (*shown, error) {
	preview := q.GetPreview()
	if (preview == nil) == (q.GetRequestId() == "") {
		return nil, fail(codes.InvalidArgument, "give exactly one of request_id and preview")
	}
	if preview == nil {
		stored, err := s.visible(v, who, q.GetRequestId())
		if err != nil {
			return nil, err
		}
		if preview = stored.GetPreview(); preview.GetActionJson() == "" {
			return nil, errErased
		}
	}
	if err := needMandate(who, identity.Approver, preview.GetMandateId()); err != nil {
		return nil, err
	}
	p, err := s.authenticatePreview(who, preview.GetCaller(), preview)
	if q.GetRequestId() != "" && errors.Is(err, errTokenInvalid) {
		return nil, errTokenRevoked
	}
	return p, err
}

// answerable applies the refusals of an answer to p. If id is set, the live request must be that one.
func (s *Service) answerable(v store.View, who *identity.Principal, p *shown, id string, approved bool, now time.Time) (h standing, by ruling, err error) {
	if h, err = p.history(v, now); err != nil {
		return h, by, err
	}
	if err := p.current(h, now); err != nil {
		return h, by, err
	}
	by = s.rule(p.MandateID, p.action, now)
	if err := cmp.Or(h.frozen, by.allows()); err != nil && approved { // saying no must always work
		return h, by, err
	}
	switch rejection, live := h.Rejection(now), h.Live(p.Subject, now); {
	case rejection != nil && approved:
		return h, by, rejectedError(v, rejection)
	case rejection == nil && id != "" && (live == nil || live.ID != id):
		return h, by, errTokenExpired
	case approved:
		return h, by, WouldCount(who, s.needs(by, p.action), p.action)
	}
	return h, by, nil
}

// record answers the live request for p, and opens one if there is none.
func (s *Service) record(tx *store.Tx, p *shown, id string, with reply) (*approval.Request, error) {
	now := s.cfg.Now()
	h, by, err := s.answerable(tx.View, with.who, p, id, with.approved, now)
	if err != nil {
		return nil, err
	}
	if rejection := h.Rejection(now); rejection != nil {
		return rejection, nil
	}
	r := h.Live(p.Subject, now)
	opens := r == nil
	if opens {
		if r, err = p.open(tx, with.who.Name, by, now); err != nil {
			return nil, err
		}
	}
	if !with.approved {
		if err := with.reject(tx, r, by, now); err != nil {
			return nil, err
		}
		return r, with.rejectLive(tx, h.History, by, now)
	}
	if slices.ContainsFunc(r.Answers, func(a approval.Answer) bool { return a.ApproverID == with.who.ID }) {
		return r, nil
	}
	with.add(tx, audit.Approved, r, by, now)
	r.Terms = by.terms(p.action, r.Answers)
	if opens && !s.tally(r.Terms, r.MandateID, r.Answers).met() {
		s.queueNotifications(tx, r, now)
	}
	return r, tx.Put(r)
}

// rejectStored rejects a request that the approver may see, and whose preview can no longer be checked.
func (s *Service) rejectStored(ctx context.Context, id string, with reply) (*writv1.Request, error) {
	var rejected *approval.Request
	if err := s.cfg.Store.Update(ctx, func(tx *store.Tx) error {
		now := s.cfg.Now()
		r, err := find(tx.View, id)
		switch {
		case err != nil:
			return err
		case r.Grant != nil:
			return errAlreadyUsed
		case !now.Before(r.Expires):
			return errTokenExpired
		}
		h, err := tx.History(r.Subject, now)
		if err != nil {
			return err
		}
		rejected = cmp.Or(h.Live(r.Subject, now), r)
		return with.rejectLive(tx, h, ruling{}, now)
	}); err != nil {
		return nil, err
	}
	return s.present(s.cfg.Store.View(ctx), rejected)
}

// rejectLive keeps an approval of a reworded twin from outlasting a rejection.
func (with reply) rejectLive(tx *store.Tx, h approval.History, by ruling, now time.Time) error {
	for _, twin := range h {
		if twin.Live(now) {
			if err := with.reject(tx, twin, by, now); err != nil {
				return err
			}
		}
	}
	return nil
}

func (with reply) reject(tx *store.Tx, r *approval.Request, by ruling, now time.Time) error {
	r.Stage = approval.Rejected
	with.add(tx, audit.Rejected, r, by, now)
	return tx.Put(r)
}

// add logs the answer and appends it to r, which must then be stored.
func (with reply) add(tx *store.Tx, what string, r *approval.Request, by ruling, now time.Time) {
	e := event(what, with.who.Name, r, by, now)
	e.ActorID, e.Content.Text = with.who.ID, with.comment
	if with.proof != nil {
		e.Assertion = &audit.Assertion{Evidence: with.proof.assertion.Evidence(), Nonce: with.proof.nonce}
	}
	r.Answers = append(r.Answers, approval.Answer{
		Approver: with.who.Name, ApproverID: with.who.ID, Approved: with.approved, At: now, Entry: tx.Log(e),
	})
}

// rejectedError carries the approver's comment to the caller.
func rejectedError(v store.View, r *approval.Request) error {
	no := r.Answers[len(r.Answers)-1]
	contents, err := v.Contents([]int64{no.Entry})
	if err != nil {
		return err
	}
	message := no.Approver + " said no"
	if comment := contents[no.Entry].Text; comment != "" {
		message += ": " + comment
	}
	return refuse(Rejected, message)
}
