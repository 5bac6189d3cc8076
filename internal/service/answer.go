package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/signin"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/store"
)

// maxTextBytes bounds an approver's comment and a report's detail.
const maxTextBytes = 4 << 10

var errNeedsAssertion = fail(codes.PermissionDenied,
	"a session cannot approve by itself: each approval needs the passkey")

// A stored request that fails in one of these ways can be rejected by its id, but not approved.
var (
	errErased = &failure.Error{Code: codes.FailedPrecondition, Reason: approval.ReasonTokenExpired,
		Message: "the content of this request was erased, so it cannot be approved by its id"}
	errTokenRevoked = &failure.Error{Code: codes.PermissionDenied, Reason: approval.ReasonTokenInvalid,
		Message: "the key of this request's token is no longer in use, so it cannot be approved by its id"}
)

// Approve records the approval of an approver who showed a key. Repeating it changes nothing.
func (s *Service) Approve(
	ctx context.Context, who *identity.Principal, req *writv1.ApproveRequest,
) (*writv1.ApproveResponse, error) {
	r, err := s.answer(ctx, who, req, approval.Reply{Approved: true, Comment: req.GetComment()}, nil)
	return &writv1.ApproveResponse{Request: r}, err
}

// Reject ends a request, and every other live one for the same operation.
func (s *Service) Reject(
	ctx context.Context, who *identity.Principal, req *writv1.RejectRequest,
) (*writv1.RejectResponse, error) {
	r, err := s.answer(ctx, who, req, approval.Reply{Comment: req.GetComment()}, nil)
	return &writv1.RejectResponse{Request: r}, err
}

// question names what is answered.
type question interface {
	GetRequestId() string
	GetPreview() *writv1.Preview
}

// answer is the one way to a stored answer. verify is nil without a passkey.
func (s *Service) answer(
	ctx context.Context, who *identity.Principal, q question, in approval.Reply, verify signin.Verifier,
) (*writv1.Request, error) {
	if _, err := s.current(who, identity.Approver); err != nil {
		return nil, err
	}
	if len(in.Comment) > maxTextBytes {
		return nil, fail(codes.InvalidArgument, "the comment has %d bytes, and the limit is 4 KiB", len(in.Comment))
	}
	in.RequestID = q.GetRequestId()
	known := store.Known{}
	m, err := s.asked(ctx, who, q, known)
	uncheckable := slices.Contains([]error{errErased, errTokenRevoked, errNoSigningKey, errCallerGone}, err)
	if uncheckable && !in.Approved && in.RequestID != "" {
		return s.rejectStored(ctx, who, in)
	}
	if err != nil {
		return nil, err
	}
	var proof *signin.Proof
	if verify != nil {
		if proof, err = verify(ctx, m.Subject); err != nil {
			return nil, err
		}
	}
	if in.Approved && proof == nil && !who.ShowedKey() {
		return nil, errNeedsAssertion
	}
	allowed := func() error {
		latest, err := s.authorize(who, identity.Approver, m.MandateID)
		if err == nil {
			in.By = s.records.Person(latest)
		}
		return err
	}
	answer := func(v store.View, snap approval.Snapshot, now time.Time) (approval.Result, error) {
		if err := s.signIn.NotFrozen(v, who); err != nil {
			return approval.Result{}, err
		}
		return snap.Answer(in, records.NewID(), now)
	}
	w := write{by: who, proof: proof, bytes: m.bytes, opens: in.RequestID == "", known: known}
	r, err := s.ruleOn(ctx, w, m, allowed, answer)
	if err != nil {
		return nil, err
	}
	return s.present(ctx, s.cfg.Store.View(ctx).Remembering(known), r)
}

// asked returns the preview that a question is about. A stored one is checked against its token like
// any other, so both ways of asking meet the same refusals. The text that it reads is added to known.
func (s *Service) asked(ctx context.Context, who *identity.Principal, q question, known store.Known) (*matter, error) {
	preview := q.GetPreview()
	if (preview == nil) == (q.GetRequestId() == "") {
		return nil, fail(codes.InvalidArgument, "give exactly one of request_id and preview")
	}
	if preview == nil {
		v, err := s.cfg.Store.ReadRequest(ctx, q.GetRequestId(), known)
		if err != nil {
			return nil, err
		}
		r, err := s.held(v, who, q.GetRequestId())
		if err != nil {
			return nil, err
		}
		if !s.records.Owned(r) {
			return nil, errCallerGone
		}
		stored, err := s.records.Present(v, r)
		if err != nil {
			return nil, err
		}
		if preview = stored.GetPreview(); preview.GetActionJson() == "" {
			return nil, errErased
		}
	}
	who, err := s.authorize(who, identity.Approver, preview.GetMandateId())
	if err != nil {
		return nil, err
	}
	m, err := s.openPreview(ctx, who, s.cfg.Principals.Named(preview.GetCaller()), preview)
	switch {
	case q.GetRequestId() != "" && errors.Is(err, approval.ErrTokenInvalid):
		return nil, errTokenRevoked
	case err != nil:
		return nil, err
	case m.Unclaimed != nil:
		return nil, fail(codes.InvalidArgument, "this was previewed for a verified user, and lacks its user_json")
	case m.decision.Terms().Private() && !s.records.Person(who).Is(approval.RequesterOf(m.Action)):
		return nil, approval.ErrNotRequester
	}
	return m, nil
}

// rejectStored rejects a request whose preview can no longer be checked.
func (s *Service) rejectStored(
	ctx context.Context, who *identity.Principal, in approval.Reply,
) (*writv1.Request, error) {
	r, err := s.commit(ctx, write{by: who}, func(v store.View, now time.Time) (approval.Result, error) {
		r, err := s.held(v, who, in.RequestID)
		if err != nil {
			return approval.Result{}, err
		}
		if err := s.signIn.NotFrozen(v, who); err != nil {
			return approval.Result{}, err
		}
		h, err := v.History(r.Subject, now)
		if err != nil {
			return approval.Result{}, err
		}
		return approval.RejectStored(r, h, s.records.Person(who), in.Comment, now)
	})
	if err != nil {
		return nil, err
	}
	return s.records.Present(s.cfg.Store.View(ctx), r)
}
