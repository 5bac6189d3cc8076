package service

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/approval/token"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/signin"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire"
)

// openPreview applies the refusals that need no store to a preview that who sent.
func (s *Service) openPreview(
	who *identity.Principal, caller string, preview *writv1.Preview,
) (*approval.Preview, error) {
	a, err := wire.Action(preview.GetAction(), preview.GetActionJson())
	if err != nil {
		return nil, fail(codes.InvalidArgument, "preview: %v", err)
	}
	if err := needAgent(who, a); err != nil {
		return nil, err
	}
	to := token.Audience{Caller: caller, MandateID: preview.GetMandateId()}
	keys := s.cfg.Keys.Keys().Tokens
	if len(keys) == 0 {
		return nil, errNoSigningKey
	}
	p, err := approval.OpenPreview(keys, preview.GetConfirmToken(), to, a, wire.Effects(preview.GetEffects()))
	if err != nil {
		return nil, err
	}
	p.Verb = audit.ShortVerb(a.Verb)
	return p, nil
}

// snapshot decides the preview's action, and reads what the store holds that bears on it.
func (s *Service) snapshot(v store.View, p *approval.Preview, now time.Time) (approval.Snapshot, error) {
	snap := approval.Snapshot{Preview: p, Roster: s.records.Roster(p.MandateID)}
	freezes, err := v.FreezesOn(p.Caller, p.MandateID)
	if err != nil {
		return snap, err
	}
	if len(freezes) > 0 {
		snap.Frozen = freezes[0].Scope
	}
	if snap.History, err = v.History(p.Subject, p.Since(now)); err != nil {
		return snap, err
	}
	if r := snap.History.Rejection(now); r != nil {
		entry := r.Answers[len(r.Answers)-1].Entry
		contents, err := v.Contents([]int64{entry})
		if err != nil {
			return snap, err
		}
		snap.RejectionComment = contents[entry].Text
	}
	snap.Decision = approval.Decide(s.cfg.Mandates.Get(p.MandateID), p.Action, now)
	return snap, nil
}

// rule reads what one of package approval's rules needs, and calls it.
type rule func(v store.View, now time.Time) (approval.Result, error)

// commit is the one way in which a request changes. It runs a rule and writes what that gives, in one
// transaction that also redeems the proof, if there is one.
func (s *Service) commit(ctx context.Context, proof *signin.Proof, apply rule) (*approval.Request, error) {
	var result approval.Result
	if err := s.cfg.Store.Update(ctx, func(tx *store.Tx) (err error) {
		if proof != nil {
			if err := s.signIn.Redeem(tx, proof); err != nil {
				return err
			}
		}
		now := s.cfg.Now()
		if result, err = apply(tx.View, now); err != nil {
			return err
		}
		for _, change := range result.Changes {
			for _, e := range change.Events {
				change.NoteEntry(e, tx.Log(auditEvent(change.Request, e, proof)))
			}
			if err := tx.Put(change.Request); err != nil {
				return err
			}
			if change.Notify {
				for _, name := range s.cfg.Webhooks.For(change.Request.MandateID) {
					tx.Enqueue(change.Request.ID, name, now)
				}
			}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return result.Request, nil
}

var eventNames = [...]string{
	approval.StepOpen: audit.Requested, approval.StepApprove: audit.Approved, approval.StepReject: audit.Rejected,
	approval.StepGrant: audit.Granted, approval.StepSucceed: audit.Succeeded, approval.StepFail: audit.Failed,
}

func auditEvent(r *approval.Request, e approval.Event, proof *signin.Proof) audit.Event {
	out := audit.Event{
		What: eventNames[e.Step], At: e.At, Actor: e.Actor, ActorID: e.ActorID,
		RequestID: r.ID, Subject: r.Subject, Kind: r.Kind, Verb: r.Verb,
		MandateDigest: e.MandateDigest, Clause: e.Clause, Approvers: e.Approvers, Content: audit.Content{Text: e.Text},
	}
	if e.Preview != nil {
		out.Content.ActionJSON, out.Content.Effects = e.Preview.ActionJSON(), e.Preview.Effects
	}
	if proof != nil && e.Step == approval.StepApprove {
		out.Assertion = proof.Evidence()
	}
	return out
}
