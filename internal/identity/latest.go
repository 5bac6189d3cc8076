package identity

import "github.com/writ/writ/internal/approval"

// Named returns the principal who has that name now, or nil.
func (r *Registry) Named(name string) *Principal { return r.index.Load().byName[name] }

// Latest returns a principal that the door or a session found as it is now, or nil if what it showed
// would no longer let it in. It keeps the call's user, and reads only memory. A token that
// expires during a call does not end it.
func (r *Registry) Latest(who *Principal) *Principal {
	if who.Login != nil {
		return r.ByLogin(who.Login)
	}
	var latest *Principal
	switch x := r.index.Load(); {
	case who.showedKey:
		if holder := x.byKey[who.key]; holder != nil && !r.ended(holder.keyUntil) {
			latest = holder
		}
	case who.workload != nil:
		if r.issuers.Trusts(who.workload) {
			latest = x.bySubject[subject{who.workload.Issuer.Name, who.workload.Subject}]
		}
	default:
		if named := x.byName[who.Name]; named != nil && named.Identity == who.Identity {
			latest = named
		}
	}
	switch {
	case latest == nil || latest.Name != who.Name || latest.ID != who.ID || r.isFrozen(latest),
		who.user != nil && (!r.issuers.Trusts(who.user) || !r.mayPresent(latest, who.user.Issuer.Name)):
		return nil
	case latest == who.from:
		return who
	}
	return latest.showing(who.workload, who.user)
}

// Person returns an approver with every name and account by which they are known.
func (r *Registry) Person(p *Principal) approval.Approver {
	return approval.Approver{
		Name: p.Name, ID: p.ID, Groups: p.Groups, Aliases: p.Aliases, Account: p.account, Login: p.Login,
	}
}
