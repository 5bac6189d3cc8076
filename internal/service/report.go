package service

import (
	"context"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
)

// Report records how a granted execution went. It is taken however late it comes, and even if the
// caller has lost the mandate since, because what happened belongs in the log.
func (s *Service) Report(ctx context.Context, who *identity.Principal, req *writv1.ReportRequest) (*writv1.ReportResponse, error) {
	if err := who.Need(identity.Caller); err != nil {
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
	stage, what := approval.Failed, audit.Failed
	if req.GetSucceeded() {
		stage, what = approval.Succeeded, audit.Succeeded
	}
	return &writv1.ReportResponse{}, s.cfg.Store.Update(ctx, func(tx *store.Tx) error {
		r, err := find(tx.View, req.GetRequestId())
		switch {
		case err != nil:
			return err
		case r.Caller != who.Name:
			return errNoRequest
		case r.Attempt != attempt:
			return fail(codes.FailedPrecondition, "that attempt holds no grant for this request")
		case r.Stage == stage:
			return nil
		case r.Reported():
			return fail(codes.FailedPrecondition, "the execution was already reported as %s", r.Stage)
		}
		e := event(what, who.Name, r, ruling{}, s.cfg.Now())
		e.MandateDigest, e.Content.Text = r.Grant.MandateDigest, detail
		r.Stage, r.ReportEntry = stage, tx.Log(e)
		return tx.Put(r)
	})
}
