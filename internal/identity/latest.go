package identity

import "github.com/writ/writ/internal/approval"

// Named returns the principal who has that name now, or nil.
func (r *Registry) Named(name string) *Principal { return r.index.Load().byName[name] }

// Latest returns a principal that the door or a session found as it is now, or nil if what it showed
// would no longer let it in. It reads only memory.
func (r *Registry) Latest(who *Principal) *Principal {
	if who.Login != nil {
		return r.ByLogin(who.Login)
	}
	latest := r.Current(who.Name, who.ID)
	if latest == nil || who.ShowedKey() && latest.KeyHash != who.KeyHash || !who.ShowedKey() && latest.Identity != who.Identity {
		return nil
	}
	return latest
}

// Person returns an approver with every name and account by which they are known.
func (r *Registry) Person(p *Principal) approval.Approver {
	return approval.Approver{Name: p.Name, ID: p.ID, Groups: p.Groups, Aliases: p.Aliases, Login: p.Login}
}
