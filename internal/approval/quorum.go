package approval

import (
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
)

// Rule is one demand on who approves. Its JSON is a stored format.
type Rule struct {
	Quorum           int    `json:"quorum"`
	Group            string `json:"group,omitempty"`
	ExcludeRequester bool   `json:"exclude_requester,omitempty"`
	OnlyRequester    bool   `json:"only_requester,omitempty"`
}

// Anyone is the rule where a mandate states none.
var Anyone = Rule{Quorum: 1}

// Rules returns the different rules among a verdict's approvals, and at least one.
func Rules(approvals []*mandate.Approval) []Rule {
	var rules []Rule
	seen := map[Rule]bool{}
	for _, a := range approvals {
		if rule := (Rule{a.Quorum, norm.NFC.String(a.Group), a.ExcludeRequester, a.OnlyRequester}); !seen[rule] {
			rules, seen[rule] = append(rules, rule), true
		}
	}
	if len(rules) == 0 {
		return []Rule{Anyone}
	}
	return rules
}

// standing is whether an approver may be the requester, and whether they certainly are.
type standing struct{ mayBe, is bool }

// counts reports whether an approver in those groups counts towards the rule.
func (r Rule) counts(groups []string, requester standing) bool {
	if r.ExcludeRequester && requester.mayBe || r.OnlyRequester && !requester.is {
		return false
	}
	return r.Group == "" || slices.ContainsFunc(groups, func(group string) bool {
		return norm.NFC.String(group) == r.Group
	})
}

// Terms is what one version of a mandate demands of a request, so that answers can be counted without
// the action. Its JSON is a stored format, and holds none of the action's text.
type Terms struct {
	MandateDigest string `json:"mandate_digest"`
	// Rules must all be met. With none, no approval is enough.
	Rules []Rule `json:"rules"`
	// Requesters are the ids of those who answered and whom a rule bars as the requester.
	Requesters []string `json:"requesters,omitempty"`
	// Verified are the ids of those who answered and are certainly the requester.
	Verified []string `json:"verified,omitempty"`
}

// Personal reports whether any rule asks who the requester is.
func (t Terms) Personal() bool {
	return slices.ContainsFunc(t.Rules, func(r Rule) bool { return r.ExcludeRequester || r.OnlyRequester })
}

// Private reports whether the requester alone is asked. No other approver then sees the request.
func (t Terms) Private() bool {
	return len(t.Rules) > 0 && !slices.ContainsFunc(t.Rules, func(r Rule) bool { return !r.OnlyRequester })
}

// Applied returns the terms with the requester picked out among those who answered for the action.
func (t Terms) Applied(a *action.Action, answers []Answer, roster Roster) Terms {
	t.Requesters, t.Verified = nil, nil
	if !t.Personal() {
		return t
	}
	for _, answer := range answers {
		who, ok := roster(answer)
		if !ok || who.MayBeRequester(a) { // one who is gone may come back before the terms are applied again
			t.Requesters = append(t.Requesters, answer.ApproverID)
		}
		if ok && who.Is(RequesterOf(a)) {
			t.Verified = append(t.Verified, answer.ApproverID)
		}
	}
	return t
}
