package service

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire"
)

const maxAttemptBytes = 128

// A caller can cause this many audit entries by being refused.
const (
	refusalsPerSecond = 1
	refusalBurst      = 20
)

// Confirm grants an approved action once. It fails unless the tool may execute.
func (s *Service) Confirm(
	ctx context.Context, who *identity.Principal, req *writv1.ConfirmRequest,
) (*writv1.ConfirmResponse, error) {
	preview := req.GetPreview()
	latest, err := s.authorize(who, identity.Caller, preview.GetMandateId())
	if err != nil {
		return nil, err
	}
	attempt, err := attemptDigest(req.GetAttemptId())
	if err != nil {
		return nil, err
	}
	var r *approval.Request
	p, err := s.openPreview(latest, who.Name, preview)
	if err == nil {
		r, err = s.grant(ctx, who, p, attempt)
	}
	if err != nil {
		s.auditRefusal(ctx, who.Name, preview.GetMandateId(), p, err)
		return nil, err
	}
	return &writv1.ConfirmResponse{Grant: wire.GrantProto(*r.Grant)}, nil
}

func (s *Service) grant(
	ctx context.Context, who *identity.Principal, p *approval.Preview, attempt string,
) (*approval.Request, error) {
	return s.commit(ctx, nil, func(v store.View, now time.Time) (approval.Result, error) {
		if err := s.stillMayUse(who, p); err != nil {
			return approval.Result{}, err
		}
		snap, err := s.snapshot(v, p, now)
		if err != nil {
			return approval.Result{}, err
		}
		result, err := snap.Confirm(attempt, s.cfg.Keys.Keys().Publishes, now)
		if err != nil || len(result.Changes) == 0 {
			return result, err
		}
		keys, err := signing(s.cfg.Keys, now)
		if err != nil {
			return approval.Result{}, err
		}
		result.Request.Grant.Sign(keys.Operator)
		return result, nil
	})
}

// auditRefusal logs a refused Confirm. p is nil when its token or action was wrong. The refusal
// stands whether or not the entry could be written.
func (s *Service) auditRefusal(ctx context.Context, caller, mandateID string, p *approval.Preview, cause error) {
	refusal, ok := errors.AsType[*failure.Error](cause)
	if !ok || refusal.Reason == "" || refusal.Reason == approval.ReasonApprovalPending {
		return
	}
	limiter, _ := s.refusals.LoadOrStore(caller, rate.NewLimiter(refusalsPerSecond, refusalBurst))
	if !limiter.(*rate.Limiter).Allow() {
		return
	}
	e := audit.Event{What: audit.Refused, Actor: caller, Reason: refusal.Reason,
		Subject: approval.Subject{Caller: caller, MandateID: mandateID}}
	if p != nil {
		e.Subject, e.Kind, e.Verb = p.Subject, p.Action.Kind.String(), p.Action.Verb
	}
	// Hanging up must not keep a refusal out of the log.
	if err := s.cfg.Store.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		e.At = s.cfg.Now()
		tx.Log(e)
		return nil
	}); err != nil {
		s.cfg.Log.Error("a refused Confirm is not in the audit log", "caller", caller, "reason", refusal.Reason,
			"error", err)
	}
}

func attemptDigest(id string) (string, error) {
	if strings.TrimSpace(id) == "" || len(id) > maxAttemptBytes {
		return "", fail(codes.InvalidArgument,
			"attempt_id is required: a random id for this one execution, of at most %d bytes", maxAttemptBytes)
	}
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:]), nil
}
