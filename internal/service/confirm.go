package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire"
)

const maxAttemptBytes = 128

var errLongAttempt = fmt.Errorf("attempt_id has more than %d bytes", maxAttemptBytes)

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
	m, err := s.openPreview(ctx, who, latest, preview)
	if err == nil {
		r, err = s.grant(ctx, who, m, attempt)
	}
	if over, ok := errors.AsType[*approval.OverBudgetError](err); ok {
		s.monitor.Refused(over.MandateID, &over.Use)
	}
	if err != nil {
		s.auditRefusal(ctx, who.Name, preview.GetMandateId(), m, err)
		return nil, err
	}
	// The grant is spent, so it must be sent even if the comments cannot be read.
	comments, _ := s.cfg.Store.View(ctx).Contents(approval.Commented(r.Answers))
	return &writv1.ConfirmResponse{
		Grant: wire.GrantProto(*r.Grant), ChargeId: r.ChargeID, Answers: records.Answers(r.Answers, comments),
	}, nil
}

func (s *Service) grant(
	ctx context.Context, who *identity.Principal, m *matter, attempt string,
) (*approval.Request, error) {
	// A tool may poll, and must not take the lock each time to learn that nobody has answered.
	snap, now, err := s.look(ctx, m)
	if err != nil {
		return nil, err
	}
	allowed := func() error { return s.stillMayUse(who, m.Preview) }
	_, err = snap.Confirm(attempt, s.cfg.Keys.Keys().Publishes, now)
	if refusedFor(err) == approval.ReasonApprovalPending {
		return nil, cmp.Or(allowed(), err)
	}
	confirm := func(v store.View, snap approval.Snapshot, now time.Time) (_ approval.Result, err error) {
		if snap.Uses, err = v.Uses(m.MandateID, snap.Decision.Charges, now); err != nil {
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
	}
	return s.ruleOn(ctx, write{by: who, keys: store.TotalKeys(m.MandateID, m.decision.Charges, now)}, m, allowed, confirm)
}

// refusedFor returns the reason of a two-phase refusal, and is empty for any other error.
func refusedFor(err error) string {
	if refusal, ok := errors.AsType[*failure.Error](err); ok {
		return refusal.Reason
	}
	return ""
}

// auditRefusal logs a refused Confirm, among the entries of the request that it was aimed at. m is nil when its
// token or action was wrong, and no request is then known. The refusal stands whether or not the entry is written.
func (s *Service) auditRefusal(ctx context.Context, caller, mandateID string, m *matter, cause error) {
	reason := refusedFor(cause)
	if reason == "" || reason == approval.ReasonApprovalPending {
		return
	}
	limiter, _ := s.refusals.LoadOrStore(caller, rate.NewLimiter(refusalsPerSecond, refusalBurst))
	if !limiter.(*rate.Limiter).Allow() {
		return
	}
	e := audit.Event{What: audit.Refused, Actor: caller, Reason: reason,
		Subject: approval.Subject{Caller: caller, MandateID: mandateID}}
	w := store.Write{Party: caller}
	if m != nil {
		w.Keys = []store.Key{store.HistoryKey(m.Subject, m.Since(m.decided))}
		e.Subject, e.Kind, e.Verb = m.Subject, m.Action.Kind.String(), m.Action.Verb
	}
	// Hanging up must not keep a refusal out of the log.
	if err := s.cfg.Store.Apply(context.WithoutCancel(ctx), w, func(tx *store.Tx) error {
		e.At = s.cfg.Now()
		r := s.aimedAt(tx.View, m)
		if r == nil {
			tx.Log(e)
			return nil
		}
		e.RequestID = r.ID
		r.Mention(tx.Log(e))
		return tx.Put(r)
	}); err != nil {
		s.cfg.Log.Error("a refused Confirm is not in the audit log", "caller", caller, "reason", reason, "error", err)
	}
}

// aimedAt is nil if there is no such request, or it cannot be read: the refusal is then logged by itself.
func (s *Service) aimedAt(v store.View, m *matter) *approval.Request {
	if m == nil {
		return nil
	}
	history, err := v.History(m.Subject, m.Since(m.decided))
	if err != nil {
		return nil
	}
	return history.Bearing(m.Preview, m.decision.Terms().Private(), s.records.Owned).Meant(m.Preview, m.decided)
}

func attemptDigest(id string) (string, error) {
	if strings.TrimSpace(id) == "" || len(id) > maxAttemptBytes {
		return "", fail(codes.InvalidArgument,
			"attempt_id is required: a random id for this one execution, of at most %d bytes", maxAttemptBytes)
	}
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:]), nil
}
