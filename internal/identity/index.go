package identity

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity/issuer"
)

// index finds a principal by what it shows. What two principals share leads to nil, since a copied file
// must not give one key two roles, or one person two votes.
type index struct {
	all          []*Principal
	byKey        map[[sha256.Size]byte]*Principal
	byName       map[string]*Principal
	byInvitation map[string]*Principal
	byIdentity   map[san]*Principal
	bySubject    map[subject]*Principal
	// issuers is their count of changes when the index was made.
	issuers uint64
	// nextEnd is when the first old key that still worked ends, if there is one.
	nextEnd time.Time
}

func claim[K comparable](r *Registry, table map[K]*Principal, key K, p *Principal, shared string) {
	if _, taken := table[key]; taken {
		r.fault("two principals share "+shared, "principal", p.Name)
		p = nil
	}
	table[key] = p
}

func (r *Registry) newIndex() *index {
	x := &index{
		issuers: r.issuers.Changes(), all: loaded(r.watcher, r.notLoaded),
		byKey: map[[sha256.Size]byte]*Principal{}, byName: map[string]*Principal{},
		byInvitation: map[string]*Principal{}, byIdentity: map[san]*Principal{}, bySubject: map[subject]*Principal{},
	}
	for _, p := range x.all {
		if p.Issuer != "" && p.Role == Caller {
			claim(r, x.bySubject, subject{p.Issuer, p.Subject}, p, "a subject, so it opens neither")
		} else if p.Issuer != "" {
			// Without their account, nothing would keep them from approving their own request.
			i := r.issuers.Named(p.Issuer)
			if i == nil || i.Serves(issuer.ForWorkloads) {
				continue
			}
			p = new(*p)
			p.account = approval.Account{Issuer: i.URL, Subject: p.Subject}
		}
		x.byName[p.Name] = p
		if hash := p.Invitation.Hash; hash != "" {
			claim(r, x.byInvitation, hash, p, "an invitation, so it enrols neither")
		}
		if name, err := parseIdentity(p.Identity); err == nil {
			claim(r, x.byIdentity, name, p, "an identity, so it opens neither")
		}
		r.addKey(x, p, OldKey{Hash: p.KeyHash})
		for _, old := range p.OldKeys {
			r.addKey(x, p, old)
		}
	}
	return x
}

func (r *Registry) addKey(x *index, p *Principal, key OldKey) {
	hash, err := hex.DecodeString(key.Hash)
	if err != nil || len(hash) != sha256.Size {
		return
	}
	holder := new(*p)
	holder.showedKey, holder.key, holder.keyUntil = true, [sha256.Size]byte(hash), key.Until
	claim(r, x.byKey, holder.key, holder, "a key, so it opens neither")
	if key.Until.After(r.now()) && (x.nextEnd.IsZero() || key.Until.Before(x.nextEnd)) {
		x.nextEnd = key.Until
	}
}

// outdated reports whether calls under way must look again, though no principal's file has changed.
func (r *Registry) outdated(x *index) bool {
	return x.issuers != r.issuers.Changes() || r.ended(x.nextEnd)
}

func (r *Registry) ended(until time.Time) bool { return !until.IsZero() && !r.now().Before(until) }
