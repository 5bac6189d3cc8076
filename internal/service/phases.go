package service

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/signin"
	"github.com/writ/writ/internal/store"
)

// write is who changes a request, and what they will read.
type write struct {
	by *identity.Principal
	// proof, if there is one, is redeemed in the same transaction.
	proof *signin.Proof
	keys  []store.Key
	bytes int
	// opens is set if the write may open a request.
	opens bool
	// known, if not nil, gains the text that was written.
	known store.Known
}

// rule reads what one of package approval's rules needs, and calls it.
type rule func(v store.View, now time.Time) (approval.Result, error)

// commit is the one way in which a request changes. It runs a rule and writes what that gives, in one
// transaction.
func (s *Service) commit(ctx context.Context, w write, apply rule) (*approval.Request, error) {
	declared := store.Write{Keys: w.keys, Party: w.by.Name, Bytes: w.bytes}
	if w.proof != nil {
		declared.Keys = slices.Concat(w.keys, w.proof.Keys())
	}
	var result approval.Result
	written := store.Known{}
	if err := s.cfg.Store.Apply(ctx, declared, func(tx *store.Tx) (err error) {
		if w.proof != nil {
			if err := s.signIn.Redeem(tx, w.proof); err != nil {
				return err
			}
		}
		now := s.cfg.Now()
		if result, err = apply(tx.View, now); err != nil {
			return err
		}
		for _, change := range result.Changes {
			for _, e := range change.Events {
				event := auditEvent(change.Request, e, w.proof)
				index := tx.Log(event)
				written[index] = event.Content
				change.NoteEntry(e, index)
			}
			if err := chargeGrant(tx, change, now); err != nil {
				return err
			}
			if err := tx.Put(change.Request); err != nil {
				return err
			}
			s.upkeep.Announce(tx, change, now)
		}
		return nil
	}); err != nil {
		return nil, s.explained(ctx, err)
	}
	if w.known != nil {
		maps.Copy(w.known, written)
	}
	return result.Request, nil
}

// ruleOn commits a rule about a preview. Under the lock it sees again that the sender is allowed, and
// that the decision stands.
func (s *Service) ruleOn(
	ctx context.Context, w write, m *matter, allowed func() error,
	apply func(store.View, approval.Snapshot, time.Time) (approval.Result, error),
) (*approval.Request, error) {
	return afresh(ctx, s, m, func(m *matter) (*approval.Request, error) {
		w := w
		w.keys = append(m.keys(), w.keys...)
		if w.opens {
			w.keys = append(w.keys, store.GrantedKey(m.Subject, m.repeatsSince()))
		}
		return s.commit(ctx, w, func(v store.View, now time.Time) (approval.Result, error) {
			if err := allowed(); err != nil {
				return approval.Result{}, err
			}
			snap, err := s.snapshot(v, m, now)
			if err == nil && w.opens {
				snap.Earlier, err = v.Granted(m.Subject, m.repeatsSince())
			}
			if err != nil {
				return approval.Result{}, err
			}
			return apply(v, snap, now)
		})
	})
}

// chargeGrant charges what a change uses, if anything, and notes that in its request.
func chargeGrant(tx *store.Tx, change approval.Change, now time.Time) error {
	if len(change.Uses) == 0 {
		return nil
	}
	r := change.Request
	c := &store.Charge{
		ID: store.NewChargeID(), Caller: r.Caller, CallerID: r.CallerID, MandateID: r.MandateID, At: now,
		ActionDigest: r.ActionDigest, RequestID: r.ID,
	}
	e := auditEvent(r, change.Events[0], nil)
	e.Approvers = nil
	err := addCharge(tx, c, change.Uses, e)
	r.ChargeID, r.ChargeEntry = c.ID, c.Entry
	return err
}

var eventNames = [...]string{
	approval.StepOpen: audit.Requested, approval.StepApprove: audit.Approved, approval.StepReject: audit.Rejected,
	approval.StepGrant: audit.Granted, approval.StepSucceed: audit.Succeeded, approval.StepFail: audit.Failed,
	approval.StepWithdraw: audit.Withdrawn,
}

func auditEvent(r *approval.Request, e approval.Event, proof *signin.Proof) audit.Event {
	out := audit.Event{
		What: eventNames[e.Step], At: e.At, Actor: e.Actor, ActorID: e.ActorID, Account: e.Account,
		RequestID: r.ID, Subject: r.Subject, Kind: r.Kind, Verb: r.Verb,
		MandateDigest: e.MandateDigest, Clause: e.Clause, Approvers: e.Approvers, Content: audit.Content{Text: e.Text},
	}
	if e.Preview != nil {
		out.Content.ActionJSON, out.Content.Effects = e.Preview.ActionJSON(), e.Preview.Effects
		out.Content.UserJSON, out.Agent = e.Preview.Action.User.JSON(), e.Preview.Action.Agent
	}
	if proof != nil && e.Step == approval.StepApprove {
		out.Assertion = proof.Evidence()
	}
	return out
}
