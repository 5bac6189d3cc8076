package approval

import (
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/writ/writ/internal/policy/mandate"
)

// Rule is one demand on who approves. Its JSON is a stored format.
type Rule struct {
	Quorum           int    `json:"quorum"`
	Group            string `json:"group,omitempty"`
	ExcludeRequester bool   `json:"exclude_requester,omitempty"`
}

// Anyone is the rule where a mandate states none.
var Anyone = Rule{Quorum: 1}

// Rules returns the different rules among a verdict's approvals, and at least one.
func Rules(approvals []*mandate.Approval) []Rule {
	var rules []Rule
	seen := map[Rule]bool{}
	for _, a := range approvals {
		if rule := (Rule{a.Quorum, norm.NFC.String(a.Group), a.ExcludeRequester}); !seen[rule] {
			rules, seen[rule] = append(rules, rule), true
		}
	}
	if len(rules) == 0 {
		return []Rule{Anyone}
	}
	return rules
}

// Counts reports whether an approver in those groups counts towards the rule.
func (r Rule) Counts(groups []string, isRequester bool) bool {
	if r.ExcludeRequester && isRequester {
		return false
	}
	return r.Group == "" || slices.ContainsFunc(groups, func(group string) bool {
		return norm.NFC.String(group) == r.Group
	})
}

// IsRequester reports whether an action's on_behalf_of is a spelling of an approver's name.
func IsRequester(name, onBehalfOf string) bool { return foldName(name) == foldName(onBehalfOf) }

func foldName(name string) string {
	// Folding swaps the cases of Cherokee, so lowering follows it.
	return norm.NFC.String(strings.ToLower(cases.Fold().String(norm.NFD.String(strings.TrimSpace(name)))))
}

// Terms is what one version of a mandate demands of a request, so that answers can be counted without
// the action. Its JSON is a stored format, and holds none of the action's text.
type Terms struct {
	MandateDigest string `json:"mandate_digest"`
	// Rules must all be met. With none, no approval is enough.
	Rules []Rule `json:"rules"`
	// Requesters are the ids of those who answered and whom a rule bars as the requester.
	Requesters []string `json:"requesters,omitempty"`
}

// NewTerms applies rules to the answers given for an action with that on_behalf_of.
func NewTerms(mandateDigest string, rules []Rule, onBehalfOf string, answers []Answer) Terms {
	t := Terms{MandateDigest: mandateDigest, Rules: rules}
	if slices.ContainsFunc(rules, func(r Rule) bool { return r.ExcludeRequester }) {
		for _, a := range answers {
			if IsRequester(a.Approver, onBehalfOf) {
				t.Requesters = append(t.Requesters, a.ApproverID)
			}
		}
	}
	return t
}
