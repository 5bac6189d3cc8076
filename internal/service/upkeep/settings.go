package upkeep

import (
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/issuer"
	"github.com/writ/writ/internal/service/catalog"
	"github.com/writ/writ/internal/service/keyring"
)

// What is put here stays in the audit log for good. So each field is chosen by name, and none is a secret, a hash of one,
// or something that differs between replicas with the same files.

// standing is how a rule stands on this server. With no settings it is not in effect, and reason may say why.
type standing struct {
	settings audit.Settings
	reason   string
	// json is that of the settings.
	json string
}

// standings are those of the rules of one kind, by name.
type standings map[string]standing

func (s standings) set(name string, settings audit.Settings) {
	s[name] = standing{settings: settings, json: settings.JSON()}
}

func sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// mandateStandings leaves a mandate as it stood before while its next version compiles.
func mandateStandings(status catalog.Status, before standings) standings {
	now := standings{}
	for id, m := range status.Mandates {
		switch {
		case m.Policy.Valid():
			now.set(id, audit.Settings{}.Text("digest", m.Policy.Digest()))
		case slices.Contains(status.Pending, m.File):
			now[id] = before[id]
		default:
			now[id] = standing{reason: "invalid"}
		}
	}
	return now
}

func principalStandings(all []*identity.Principal) standings {
	now := standings{}
	for _, p := range all {
		s := audit.Settings{}.Text("id", p.ID, "role", string(p.Role), "identity", p.Identity, "issuer", p.Issuer, "subject", p.Subject).
			List("mandates", sorted(p.Mandates)).List("groups", sorted(p.Groups)).List("agents", sorted(p.Agents)).
			List("user_issuers", sorted(p.UserIssuers))
		if p.KeyHash != "" || len(p.OldKeys) > 0 {
			s = s.With("has_key", canonjson.Boolean(true))
		}
		if len(p.Aliases) > 0 { // they are personal, and bear on whose requests an approver may answer
			s = s.Text("aliases_digest", canonjson.Digest("writ-aliases-v1", canonjson.Texts(sorted(p.Aliases))))
		}
		now.set(p.Name, s)
	}
	return now
}

func issuerStandings(all []*issuer.Issuer) standings {
	base := func(path string) string { _, name := filepath.Split(path); return name }
	now := standings{}
	for _, i := range all {
		s := audit.Settings{}.Text("url", i.URL, "audience", i.Audience, "jwks_file", base(i.JWKSFile), "ca_file", base(i.CAFile))
		if u := i.Users; u != nil {
			s = s.With("users", audit.Settings{}.Text("name_claim", u.NameClaim).List("claims", sorted(u.Claims)).Value())
		}
		if a := i.Approvers; a != nil {
			var grants []canonjson.Value
			for _, g := range a.Grants {
				grants = append(grants, audit.Settings{}.Text("member_of", g.MemberOf).
					List("mandates", sorted(g.Mandates)).List("groups", sorted(g.Groups)).Value())
			}
			s = s.With("approvers", audit.Settings{}.
				Text("client_id", a.ClientID, "name_claim", a.NameClaim, "groups_claim", a.GroupsClaim).
				List("scopes", sorted(a.Scopes)).With("grants", canonjson.List(grants...)).Value())
		}
		now.set(i.Name, s)
	}
	return now
}

func keyStandings(keys *keyring.Keys) standings {
	now := standings{}
	for _, id := range keys.Revoked {
		now[strconv.Itoa(id)] = standing{reason: "revoked"}
	}
	for _, set := range keys.Sets {
		s := audit.Settings{}.Text("kid", set.Kid())
		if !set.SignsFrom.IsZero() {
			s = s.Text("signs_from", set.SignsFrom.UTC().Format(time.RFC3339))
		}
		now.set(strconv.Itoa(set.ID), s)
	}
	return now
}
