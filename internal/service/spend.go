package service

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/service/admit"
	"github.com/writ/writ/internal/store"
)

// deed is what is charged all or none: one action with budgets, or those of a batch that goes together.
type deed struct {
	checks  []*checked
	charges []budget.Charge
	// outcome is the strictest of its actions', including those with no budget. Only a permit is charged.
	outcome decide.Outcome
	// attempt is the caller's id for it, or empty. digests has all that was asked under that id.
	attempt string
	digests []string

	// These are set by rehearse or charge.
	uses   []budget.Use
	charge *store.Charge
}

// spending is one call's deeds, in order.
type spending struct {
	who    *identity.Principal
	policy *policy.Policy
	deeds  []*deed
	shadow bool
	now    time.Time
}

func (sp *spending) attempt(d *deed) string {
	if d.attempt == "" || d.outcome != decide.Permit || sp.shadow {
		return ""
	}
	return canonjson.Digest("writ-attempt-v1", canonjson.Texts([]string{sp.who.Name, sp.who.ID, sp.policy.ID(), d.attempt}))
}

// spend sets the deeds against their totals, charges those that are permitted and fit, and gives each
// check its final verdict. It takes the lock only if something may be charged.
func (s *Service) spend(ctx context.Context, sp *spending) error {
	w, writes := store.Write{Party: sp.who.Name}, false
	for _, d := range sp.deeds {
		w.Keys = append(w.Keys, store.TotalKeys(sp.policy.ID(), d.charges, sp.now)...)
		if attempt := sp.attempt(d); attempt != "" {
			w.Keys = append(w.Keys, store.AttemptKey(attempt, sp.now))
		}
		if d.outcome == decide.Permit && !sp.shadow {
			writes = true
			for _, c := range d.checks {
				c.actionJSON = string(canonjson.Append(nil, c.action.Document))
				w.Bytes += len(c.actionJSON)
			}
		}
	}
	var err error
	if writes {
		err = s.door.Account(sp.who).While(admit.Writes, func() error {
			return s.cfg.Store.Apply(ctx, w, func(tx *store.Tx) error { return s.charge(tx, sp) })
		})
	} else {
		err = s.rehearse(ctx, sp, w.Keys)
	}
	if err != nil {
		return err
	}
	var uncharged []*budget.Use
	for _, d := range sp.deeds {
		for i := range d.uses {
			if d.charge == nil {
				uncharged = append(uncharged, &d.uses[i])
			}
		}
	}
	s.cfg.Store.FindRoom(ctx, sp.policy.ID(), uncharged, sp.now)
	for _, d := range sp.deeds {
		d.conclude()
	}
	return nil
}

// rehearse reads the totals, and counts each deed that would be charged towards those after it.
func (s *Service) rehearse(ctx context.Context, sp *spending, keys []store.Key) error {
	v, err := s.cfg.Store.Read(ctx, keys...)
	if err != nil {
		return err
	}
	added := map[string]budget.Sum{}
	for _, d := range sp.deeds {
		if d.uses, err = v.Uses(sp.policy.ID(), d.charges, sp.now); err != nil {
			return err
		}
		for i, u := range d.uses {
			d.uses[i].Before = u.Before.Plus(added[u.Total("")])
		}
		if d.fits() {
			for _, u := range d.uses {
				added[u.Total("")] = added[u.Total("")].Plus(u.Amount)
			}
		}
	}
	return nil
}

func (d *deed) fits() bool { return d.outcome == decide.Permit && budget.Refusal(d.uses, false) == nil }

// charge is the write of a call's deeds.
func (s *Service) charge(tx *store.Tx, sp *spending) (err error) {
	if _, err := s.authorize(sp.who, identity.Caller, sp.policy.ID()); err != nil {
		return err
	}
	for _, d := range sp.deeds {
		if d.uses, err = tx.Uses(sp.policy.ID(), d.charges, sp.now); err != nil {
			return err
		}
		attempt, asked := sp.attempt(d), canonjson.Digest("writ-deed-v1", canonjson.Texts(d.digests))
		if attempt != "" {
			if d.charge, err = tx.Attempt(attempt, sp.now); err != nil {
				return err
			}
		}
		switch {
		case d.charge != nil && d.charge.Deed != asked:
			return fail(codes.InvalidArgument, "that attempt_id was used for another action: make a new one for each")
		case d.charge != nil && !d.charge.Released:
			for i, u := range d.uses { // the totals have it already
				d.uses[i].Before = u.Before.Minus(u.Amount)
			}
		case d.charge == nil && d.fits():
			first := d.checks[0]
			d.charge = &store.Charge{
				ID: store.NewChargeID(), Caller: sp.who.Name, CallerID: sp.who.ID, MandateID: sp.policy.ID(), At: s.cfg.Now(),
				ActionDigest: first.action.Digest, Attempt: attempt, Deed: asked,
			}
			_, d.charge.NotAfter = receipt.Window(sp.now, receipt.ReceiptLife, sp.policy.Mandate().NotValidAfter)
			if err := addCharge(tx, d.charge, d.uses, d.event(sp.policy)); err != nil {
				return err
			}
		}
	}
	return nil
}

// event has all of a charge's entry that is particular to a Check.
func (d *deed) event(p *policy.Policy) audit.Event {
	first := d.checks[0]
	a := first.action
	e := audit.Event{
		Subject: approval.Subject{ActionDigest: a.Digest}, MandateDigest: p.Digest(), Kind: a.Kind.String(), Verb: a.Verb,
		Agent: a.Agent, Clause: first.verdict.Answer().Clause,
		Content: audit.Content{ActionJSON: first.actionJSON, UserJSON: a.User.JSON()},
	}
	if a.User != nil {
		e.UserDigest = a.User.Digest
	}
	for _, other := range d.checks[1:] {
		e.Content.OtherActions = append(e.Content.OtherActions, other.actionJSON)
		e.Also(other.action.Agent, other.action.Verb)
	}
	return e
}

// addCharge logs a charge, and adds it to its totals.
func addCharge(tx *store.Tx, c *store.Charge, uses []budget.Use, e audit.Event) error {
	e.What, e.At, e.Actor, e.Caller, e.MandateID = audit.Charged, c.At, c.Caller, c.Caller, c.MandateID
	e.ChargeID, e.Uses = c.ID, uses
	c.Entry = tx.Log(e)
	return tx.AddCharge(c, uses)
}

// conclude gives each check its verdict, with its share of the deed's uses.
func (d *deed) conclude() {
	byTotal := map[string]budget.Use{}
	for _, u := range d.uses {
		byTotal[u.Total("")] = u
	}
	outcome := d.outcome
	for _, c := range d.checks {
		for _, charge := range c.verdict.Charges {
			c.uses = append(c.uses, byTotal[charge.Total("")])
		}
		switch {
		case d.charge == nil:
			c.verdict = c.verdict.Against(c.uses)
			outcome = stricter(outcome, c.verdict.Outcome)
		case d.charge.Released:
			c.verdict.Outcome, c.verdict.Code = decide.Deny, decide.CodeNotCharged
			c.verdict.Reason = "the charge of this attempt was released: make a new attempt"
		default:
			c.charge = d.charge
		}
	}
	for _, c := range d.checks {
		if c.verdict.Outcome == decide.Permit && outcome != decide.Permit {
			c.verdict.Outcome, c.verdict.Code = outcome, decide.CodeNotCharged
			c.verdict.Reason = "this action has a budget, and is not charged since another that goes with it is not permitted"
		}
	}
}

// stricter takes an error for a denial.
func stricter(a, b decide.Outcome) decide.Outcome {
	if a == decide.Error || b == decide.Error {
		return decide.Deny
	}
	return min(a, b)
}
