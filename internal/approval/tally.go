package approval

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/wire/display"
)

// Roster gives an answer's approver as they are now. It reports false for one who was removed or may
// no longer answer for the mandate. It must read only memory.
type Roster func(Answer) (_ Approver, ok bool)

// Need is a rule, with the names of those whose approvals count towards it.
type Need struct {
	Rule
	Approvers []string
}

func (n Need) missing() int { return n.Quorum - len(n.Approvers) }

// Needs must all be met.
type Needs []Need

// Tally is how far some answers go towards some terms.
type Tally struct {
	Needs Needs
	// Counted names those who count towards any need, in the order in which they answered.
	Counted []string
}

// Tally counts the approvals of those who are still on the roster. One approval may count towards
// several rules: if ana is in the groups release and dba, she alone meets "1 from release" and "1 from dba".
// A person counts once towards a rule, however many identities they answer under.
func (t Terms) Tally(answers []Answer, roster Roster) Tally {
	var tally Tally
	for _, rule := range t.Rules {
		tally.Needs = append(tally.Needs, Need{Rule: rule})
	}
	counted := make([][]Approver, len(t.Rules))
	for _, a := range answers {
		who, ok := roster(a)
		if !a.Approved || !ok {
			continue
		}
		counts, requester := false, standing{slices.Contains(t.Requesters, who.ID), slices.Contains(t.Verified, who.ID)}
		for i, rule := range t.Rules {
			if rule.counts(who.Groups, requester) && !slices.ContainsFunc(counted[i], who.Same) {
				counted[i] = append(counted[i], who)
				tally.Needs[i].Approvers, counts = append(tally.Needs[i].Approvers, a.Approver), true
			}
		}
		if counts {
			tally.Counted = append(tally.Counted, a.Approver)
		}
	}
	return tally
}

// Met reports whether there are enough approvals. With no needs, there never are.
func (needs Needs) Met() bool {
	return len(needs) > 0 && !slices.ContainsFunc(needs, func(n Need) bool { return n.missing() > 0 })
}

// AnyOne reports whether any one approver is enough, which goes without saying.
func (needs Needs) AnyOne() bool { return len(needs) == 1 && needs[0].Rule == Anyone }

// pending is the refusal of a Confirm that is short of approvals.
func (needs Needs) pending() error {
	if needs.AnyOne() {
		return errPending
	}
	var short []string
	for _, n := range needs {
		if n.missing() > 0 {
			short = append(short, fmt.Sprintf("%d more %s", n.missing(), n.FromWhom()))
		}
	}
	return refuse(ReasonApprovalPending, errPending.Message+": it needs "+strings.Join(short, ", and "))
}

// FromWhom says who counts towards the rule, as in "from release (not the requester)". It is safe to show.
func (r Rule) FromWhom() string {
	text := "from any approver"
	switch {
	case r.OnlyRequester && r.Group != "":
		text = "from the requester, as a member of " + display.Text(r.Group)
	case r.OnlyRequester:
		text = "from the requester"
	case r.Group != "":
		text = "from " + display.Text(r.Group)
	}
	if r.ExcludeRequester {
		text += " (not the requester)"
	}
	return text
}

// WouldCount refuses an approver whose approval of the action would count towards none of the needs.
func (needs Needs) WouldCount(who Approver, a *action.Action) error {
	requester, barred := standing{who.MayBeRequester(a), who.Is(RequesterOf(a))}, false
	var groups []string
	for _, n := range needs {
		switch {
		case n.counts(who.Groups, requester):
			return nil
		case n.OnlyRequester && !requester.is:
		case n.counts(who.Groups, standing{}):
			barred = true
		default:
			groups = append(groups, display.Text(n.Group))
		}
	}
	switch {
	case barred:
		return failure.New(codes.PermissionDenied,
			"this is asked on behalf of %s, and the mandate bars the requester from approving it", who.Name)
	case len(groups) > 0:
		slices.Sort(groups)
		return failure.New(codes.PermissionDenied, "%s is not in the group %s, whose approval this needs",
			who.Name, strings.Join(slices.Compact(groups), " or "))
	case len(needs) > 0:
		return ErrNotRequester
	}
	return nil
}
