package service

import (
	"cmp"
	"context"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/store"
)

// Report records how a granted execution went. It is taken however late it comes, and even if the
// caller has lost the mandate since, because what happened belongs in the log.
func (s *Service) Report(
	ctx context.Context, who *identity.Principal, req *writv1.ReportRequest,
) (*writv1.ReportResponse, error) {
	if _, err := s.current(who, identity.Caller); err != nil {
		return nil, err
	}
	attempt, err := attemptDigest(req.GetAttemptId())
	if err != nil {
		return nil, err
	}
	if len(req.GetDetail()) > maxTextBytes {
		return nil, fail(codes.InvalidArgument, "the detail has %d bytes, and the limit is 4 KiB", len(req.GetDetail()))
	}
	detail := req.GetDetail()
	if secret, found := credential.InText(detail); found { // The outcome still belongs in the log.
		detail = "The detail was withheld, because it held what looks like " + secret + "."
	}
	in := approval.Execution{Caller: who.Name, Attempt: attempt, Succeeded: req.GetSucceeded(), Detail: detail}
	w := write{by: who, keys: []store.Key{store.RequestKey(req.GetRequestId())}, bytes: len(detail)}
	_, err = s.commit(ctx, w, func(v store.View, now time.Time) (approval.Result, error) {
		r, err := records.Find(v, req.GetRequestId())
		if err != nil {
			return approval.Result{}, err
		}
		return approval.Report(r, in, now)
	})
	return &writv1.ReportResponse{}, err
}

// Settle records what an approver has found out about a grant that was never reported.
func (s *Service) Settle(
	ctx context.Context, who *identity.Principal, req *writv1.SettleRequest,
) (*writv1.SettleResponse, error) {
	if _, err := s.current(who, identity.Approver); err != nil {
		return nil, err
	}
	if strings.TrimSpace(req.GetNote()) == "" || len(req.GetNote()) > maxTextBytes {
		return nil, fail(codes.InvalidArgument, "a note is required: how you know the outcome, in at most 4 KiB")
	}
	w := write{by: who, keys: []store.Key{store.RequestKey(req.GetRequestId())}}
	r, err := s.commit(ctx, w, func(v store.View, now time.Time) (approval.Result, error) {
		r, err := s.held(v, who, req.GetRequestId())
		if err := cmp.Or(err, s.signIn.NotFrozen(v, who)); err != nil {
			return approval.Result{}, err
		}
		return approval.Settle(r, s.records.Person(who), req.GetSucceeded(), req.GetNote(), now)
	})
	if err != nil {
		return nil, err
	}
	request, err := s.records.Present(s.cfg.Store.View(ctx), r)
	return &writv1.SettleResponse{Request: request}, err
}
