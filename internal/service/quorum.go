package service

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire/display"
)

// termsKey names a request, as far as it has been answered, under one version of its mandate.
type termsKey struct {
	id, mandateDigest string
	answers           int
}

// terms is what the ruling demands of an action that has those answers.
func (r ruling) terms(a *action.Action, answers []approval.Answer) approval.Terms {
	if r.allows() != nil {
		return approval.Terms{}
	}
	return approval.NewTerms(r.policy.Digest(), approval.Rules(r.Approvals), a.OnBehalfOf, answers)
}

// termsNow is what today's mandate demands of a stored request. The action is read and decided only
// after the mandate has changed, and then once. If it was erased, the terms cannot be met.
func (s *Service) termsNow(v store.View, r *approval.Request, now time.Time) (approval.Terms, error) {
	p := s.cfg.Mandates.Get(r.MandateID)
	if p == nil || !p.Valid() {
		return approval.Terms{}, nil
	}
	if m := p.Mandate(); m.NotValidBefore != nil && now.Before(*m.NotValidBefore) || m.NotValidAfter != nil && !now.Before(*m.NotValidAfter) {
		return approval.Terms{}, nil
	}
	if r.Terms.MandateDigest == p.Digest() {
		return r.Terms, nil
	}
	key := termsKey{r.ID, p.Digest(), len(r.Answers)}
	if terms, ok := s.terms.Get(key); ok {
		return terms, nil
	}
	contents, err := v.Contents([]int64{r.Entry})
	if err != nil {
		return approval.Terms{}, err
	}
	a := action.Parse([]byte(contents[r.Entry].ActionJSON))
	terms := ruling{p.Decide(a, now), p}.terms(a, r.Answers)
	s.terms.Add(key, terms)
	return terms, nil
}

// tally is how far the answers go towards some terms.
type tally struct {
	needs []*writv1.Need
	// counted names those who count towards any need, in the order in which they answered.
	counted []string
}

// tally counts the approvals of those who may still answer for the mandate, as they are now.
func (s *Service) tally(terms approval.Terms, mandateID string, answers []approval.Answer) tally {
	var t tally
	for _, rule := range terms.Rules {
		t.needs = append(t.needs, &writv1.Need{Quorum: int32(rule.Quorum), Group: rule.Group, ExcludeRequester: rule.ExcludeRequester})
	}
	for _, a := range answers {
		who := s.cfg.Principals.Current(a.Approver, a.ApproverID)
		if !a.Approved || needMandate(who, identity.Approver, mandateID) != nil {
			continue
		}
		counts := false
		for i, rule := range terms.Rules {
			if rule.Counts(who.Groups, slices.Contains(terms.Requesters, who.ID)) {
				t.needs[i].Approvers, counts = append(t.needs[i].Approvers, who.Name), true
			}
		}
		if counts {
			t.counted = append(t.counted, who.Name)
		}
	}
	return t
}

func missing(n *writv1.Need) int { return int(n.GetQuorum()) - len(n.GetApprovers()) }

func (t tally) met() bool {
	return len(t.needs) > 0 && !slices.ContainsFunc(t.needs, func(n *writv1.Need) bool { return missing(n) > 0 })
}

// pending is the refusal of a Confirm that is short of approvals.
func (t tally) pending() error {
	if plain(t.needs) {
		return errPending
	}
	var short []string
	for _, n := range t.needs {
		if missing(n) > 0 {
			short = append(short, fmt.Sprintf("%d more %s", missing(n), fromWhom(n)))
		}
	}
	return refuse(ApprovalPending, errPending.Message+": it needs "+strings.Join(short, ", and "))
}

func ruleOf(n *writv1.Need) approval.Rule {
	return approval.Rule{Quorum: int(n.GetQuorum()), Group: n.GetGroup(), ExcludeRequester: n.GetExcludeRequester()}
}

// plain reports whether any one approver is enough, which goes without saying.
func plain(needs []*writv1.Need) bool { return len(needs) == 1 && ruleOf(needs[0]) == approval.Anyone }

func fromWhom(n *writv1.Need) string {
	text := "from any approver"
	if n.GetGroup() != "" {
		text = "from " + display.Text(n.GetGroup())
	}
	if n.GetExcludeRequester() {
		text += " (not the requester)"
	}
	return text
}

// Progress puts needs in words that are safe to show, as in "1 of 2 from release: ana". It is empty
// where any one approver is enough.
func Progress(needs []*writv1.Need) []string {
	if plain(needs) {
		return nil
	}
	var lines []string
	for _, n := range needs {
		line := fmt.Sprintf("%d of %d %s", len(n.GetApprovers()), n.GetQuorum(), fromWhom(n))
		if len(n.GetApprovers()) > 0 {
			line += ": " + display.Text(strings.Join(n.GetApprovers(), ", "))
		}
		lines = append(lines, line)
	}
	return lines
}

// WouldCount refuses an approver whose approval of the action would count towards none of its needs.
func WouldCount(who *identity.Principal, needs []*writv1.Need, a *action.Action) error {
	isRequester, barred := approval.IsRequester(who.Name, a.OnBehalfOf), false
	var groups []string
	for _, n := range needs {
		switch rule := ruleOf(n); {
		case rule.Counts(who.Groups, isRequester):
			return nil
		case rule.Counts(who.Groups, false):
			barred = true
		default:
			groups = append(groups, display.Text(rule.Group))
		}
	}
	switch {
	case barred:
		return fail(codes.PermissionDenied, "this is asked on behalf of %s, and the mandate bars the requester from approving it", who.Name)
	case len(groups) > 0:
		slices.Sort(groups)
		return fail(codes.PermissionDenied, "%s is not in the group %s, whose approval this needs", who.Name, strings.Join(slices.Compact(groups), " or "))
	}
	return nil
}

// needs is what the ruling demands of an action that nobody has answered.
func (s *Service) needs(by ruling, a *action.Action) []*writv1.Need {
	return s.tally(by.terms(a, nil), "", nil).needs
}
