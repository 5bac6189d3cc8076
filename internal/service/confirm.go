package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/receipt"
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
func (s *Service) Confirm(ctx context.Context, who *identity.Principal, req *writv1.ConfirmRequest) (*writv1.ConfirmResponse, error) {
	preview := req.GetPreview()
	if err := needMandate(who, identity.Caller, preview.GetMandateId()); err != nil {
		return nil, err
	}
	attempt, err := attemptDigest(req.GetAttemptId())
	if err != nil {
		return nil, err
	}
	var grant *receipt.Grant
	p, err := s.authenticatePreview(who, who.Name, preview)
	if err == nil {
		err = s.cfg.Store.Update(ctx, func(tx *store.Tx) (err error) {
			grant, err = s.confirm(tx, p, attempt)
			return err
		})
	}
	if err != nil {
		s.auditRefusal(ctx, who.Name, preview.GetMandateId(), p, err)
		return nil, err
	}
	return &writv1.ConfirmResponse{Grant: wire.GrantProto(*grant)}, nil
}

func (s *Service) confirm(tx *store.Tx, p *shown, attempt string) (*receipt.Grant, error) {
	now := s.cfg.Now()
	h, err := p.history(tx.View, now)
	if err != nil {
		return nil, err
	}
	by := s.rule(p.MandateID, p.action, now)
	if r := h.Spenders(p.token).Retried(p.Subject, attempt, now); r != nil && s.cfg.Keys.Keys().Publishes(r.Grant.Kid) {
		return r.Grant, cmp.Or(h.frozen, by.allows())
	}
	if err := p.usable(h, now); err != nil {
		return nil, err
	}
	if err := by.allows(); err != nil {
		return nil, err
	}
	if rejection := h.Rejection(now); rejection != nil {
		return nil, rejectedError(tx.View, rejection)
	}
	r := h.Live(p.Subject, now)
	if r == nil {
		return nil, tally{needs: s.needs(by, p.action)}.pending()
	}
	count := s.tally(by.terms(p.action, r.Answers), r.MandateID, r.Answers)
	if !count.met() {
		return nil, count.pending()
	}
	keys, err := s.signing(now)
	if err != nil {
		return nil, err
	}

	r.Stage, r.Attempt = approval.Granted, attempt
	// The token that was shown is spent even if its replica's clock ran ahead of this one.
	r.SpentThrough = slices.MaxFunc([]time.Time{now, r.Created, p.token.Issued()}, time.Time.Compare)
	r.Grant = &receipt.Grant{
		RequestID: r.ID, Caller: r.Caller, ActionDigest: r.ActionDigest, EffectsDigest: r.EffectsDigest,
		MandateDigest: by.policy.Digest(), MandateRef: r.MandateID, Approvers: count.counted,
	}
	r.Grant.IssuedAt, r.Grant.NotAfter = receipt.Window(now, receipt.GrantLife, by.policy.Mandate().NotValidAfter)
	r.Grant.Sign(keys.Operator)
	e := event(audit.Granted, r.Caller, r, by, now)
	e.Approvers = count.counted
	r.GrantEntry = tx.Log(e)
	return r.Grant, tx.Put(r)
}

// auditRefusal logs a refused Confirm. p is nil when its token or action was wrong. The refusal
// stands whether or not the entry could be written.
func (s *Service) auditRefusal(ctx context.Context, caller, mandateID string, p *shown, cause error) {
	refusal, ok := errors.AsType[*failure.Error](cause)
	if !ok || refusal.Reason == "" || refusal.Reason == ApprovalPending {
		return
	}
	limiter, _ := s.refusals.LoadOrStore(caller, rate.NewLimiter(refusalsPerSecond, refusalBurst))
	if !limiter.(*rate.Limiter).Allow() {
		return
	}
	e := audit.Event{What: audit.Refused, Actor: caller, Reason: refusal.Reason, Subject: approval.Subject{Caller: caller, MandateID: mandateID}}
	if p != nil {
		e.Subject, e.Kind, e.Verb = p.Subject, p.action.Kind.String(), p.action.Verb
	}
	// Hanging up must not keep a refusal out of the log.
	if err := s.cfg.Store.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		e.At = s.cfg.Now()
		tx.Log(e)
		return nil
	}); err != nil {
		s.cfg.Log.Error("a refused Confirm is not in the audit log", "caller", caller, "reason", refusal.Reason, "error", err)
	}
}

func attemptDigest(id string) (string, error) {
	if strings.TrimSpace(id) == "" || len(id) > maxAttemptBytes {
		return "", fail(codes.InvalidArgument, "attempt_id is required: a random id for this one execution, of at most %d bytes", maxAttemptBytes)
	}
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:]), nil
}
