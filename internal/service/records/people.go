package records

import (
	"slices"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
)

// Roster has those who may answer for a mandate at the moment at which it is asked.
func (rd *Reader) Roster(mandateID string) approval.Roster {
	return func(a approval.Answer) (approval.Approver, bool) {
		who := rd.principals.Current(a.Approver, a.ApproverID)
		if a.Login != nil {
			who = rd.principals.ByLogin(a.Login)
		}
		if who.Need(identity.Approver) != nil || !who.Holds(mandateID) {
			return approval.Approver{}, false
		}
		return rd.Person(who), true
	}
}

// Absence says why an answer's approver is not on the mandate's roster. It is empty if they are.
func (rd *Reader) Absence(mandateID string, a approval.Answer) string {
	if _, ok := rd.Roster(mandateID)(a); ok {
		return ""
	}
	who := rd.principals.Named(a.Approver)
	if a.Login != nil {
		who = rd.principals.Granted(a.Login)
	}
	switch {
	case who.Need(identity.Approver) != nil || who.ID != a.ApproverID:
		return "the operator has removed this approver"
	case !who.Holds(mandateID):
		return "this approver has lost the mandate"
	}
	return "the operator has frozen this approver"
}

// Person returns an approver with all their names. One who came by single sign-on also has those of
// each file that the operator has linked to their account or address.
func (rd *Reader) Person(who *identity.Principal) approval.Approver {
	person := rd.principals.Person(who)
	if who.Login == nil {
		return person
	}
	linked := person
	for _, p := range rd.principals.All() {
		if p.Role == identity.Approver && person.Same(rd.principals.Person(p)) {
			linked.Aliases = slices.Concat(linked.Aliases, []string{p.Name}, p.Aliases)
		}
	}
	return linked
}

// Sees reports whether an approver may know of a request.
func (rd *Reader) Sees(who *identity.Principal, r *approval.Request) bool {
	return who.Holds(r.MandateID) && (!r.Terms.Private() || rd.Person(who).Is(r.Requester))
}

// Owned reports whether the caller that asked is still there. Removing it, or replacing a leaked key,
// ends its open requests. That is worked out and not stored, since a replica may be behind with its files.
func (rd *Reader) Owned(r *approval.Request) bool {
	owner := rd.principals.Named(r.Caller)
	return owner != nil && (owner.ID == r.CallerID || r.CallerID == "" && owner.Predates(r.Created))
}
