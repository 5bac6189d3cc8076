// Package identity holds the principals: who may call, approve and audit. Each is a file in the data
// directory with a hash of its key, never the key. A file that cannot be read lets nobody in.
package identity

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity/issuer"
	"github.com/writ/writ/internal/policy/action"
)

// Role is what a principal may do. Nobody has two, so no key can both ask and approve.
type Role string

// The roles.
const (
	Caller   Role = "caller"
	Approver Role = "approver"
	Auditor  Role = "auditor"
)

// Principal is a holder of a key, passkeys, a client certificate or an issuer's tokens.
// Its JSON is a stored format.
type Principal struct {
	Name string `json:"name"`
	// ID tells this principal from an earlier or later one with the same name.
	ID   string `json:"id"`
	Role Role   `json:"role"`
	// Mandates are those that a caller may use or an approver may answer for. They are sorted when read.
	Mandates []string `json:"mandates,omitempty"`
	// Groups are an approver's, for the clauses whose approval names one.
	Groups []string `json:"groups,omitempty"`
	// Agents are the only names that a caller may give as requested_by.agent. With none it may give any.
	Agents []string `json:"agents,omitempty"`
	// KeyHash is the hex SHA-256 of the key. Keys are random, so a slow hash would add nothing.
	KeyHash string `json:"key_sha256,omitempty"`
	// OldKeys still work for a while after a rotation.
	OldKeys []OldKey `json:"old_keys,omitempty"`
	// Identity is the URI or DNS name in a caller's client certificate.
	Identity string `json:"identity,omitempty"`
	// Issuer names an entry of the issuers file, and Subject is a sub claim of it. A caller shows that issuer's
	// tokens. An approver is the same person as that account.
	Issuer  string `json:"issuer,omitempty"`
	Subject string `json:"subject,omitempty"`
	// UserIssuers are those whose users a caller may present. With none, it may if only one issuer has users.
	UserIssuers []string `json:"user_issuers,omitempty"`
	// Aliases are an approver's other names, such as their e-mail addresses.
	Aliases []string `json:"aliases,omitempty"`
	// Invitation is an approver's latest, used or not.
	Invitation Invitation `json:"invitation,omitzero"`

	// The rest is of one call, and is never stored.

	// User is whom a caller's call is for, if it came with a user's token. UserName is their name_claim.
	User     *action.User `json:"-"`
	UserName string       `json:"-"`
	// Login is set for an approver who has no file, and is known by single sign-on.
	Login *approval.Login `json:"-"`

	// key is the hash of the key that was shown, and keyUntil its end if it is an old one.
	showedKey bool
	key       [sha256.Size]byte
	keyUntil  time.Time
	// workload and user are the tokens that were shown. With either, this is a copy of from, which is in the index.
	workload, user *issuer.Token
	from           *Principal
	// account is an approver's Issuer and Subject, with the issuer's URL.
	account approval.Account
}

// ShowedKey reports whether the principal was found by its key. Only Registry.ByKey gives such a one.
func (p *Principal) ShowedKey() bool { return p != nil && p.showedKey }

// Holds reports whether the mandate is in the principal's list.
func (p *Principal) Holds(mandateID string) bool {
	_, found := slices.BinarySearch(p.Mandates, mandateID)
	return found
}

// namePattern keeps a name usable as a file name everywhere. The length is checked apart, since a
// counted repeat of these classes takes milliseconds to compile, at every start of the binary.
var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._@+-]*$`) })

func checkName(name string) error {
	if utf8.RuneCountInString(name) > 60 || !namePattern().MatchString(name) {
		return fmt.Errorf("the name %q must be 1 to 60 letters, digits and . _ @ + -, and begin with a letter or digit", name)
	}
	return nil
}

func untidy(name string) bool { return name == "" || name != strings.TrimSpace(name) }

func (p *Principal) check() error {
	switch {
	case p.Role != Caller && p.Role != Approver && p.Role != Auditor:
		return fmt.Errorf("the role %q is not caller, approver or auditor", p.Role)
	case p.Role == Auditor && len(p.Mandates) > 0:
		return errors.New("an auditor reads the whole log, and has no list of mandates")
	case slices.ContainsFunc(p.Mandates, func(id string) bool { return strings.TrimSpace(id) == "" }):
		return errors.New("a mandate id is blank")
	case p.Role != Approver && p.Invitation != Invitation{}:
		return fmt.Errorf("only an approver can have a passkey, and %s has the role %s", p.Name, p.Role)
	case p.Role != Caller && p.Identity != "":
		return fmt.Errorf("only a caller can have an identity, and %s has the role %s", p.Name, p.Role)
	case p.Role != Approver && len(p.Groups) > 0:
		return fmt.Errorf("only an approver can be in a group, and %s has the role %s", p.Name, p.Role)
	case p.Role != Caller && len(p.Agents) > 0:
		return fmt.Errorf("only a caller can have agents, and %s has the role %s", p.Name, p.Role)
	case p.Agents != nil && len(p.Agents) == 0:
		return errors.New("the list of agents is empty: name one, or leave the list out to allow any")
	case slices.ContainsFunc(p.Groups, untidy):
		return errors.New("a group's name is blank, or begins or ends with a space")
	case slices.ContainsFunc(p.Agents, untidy):
		return errors.New("an agent's name is blank, or begins or ends with a space")
	case slices.ContainsFunc(p.OldKeys, func(old OldKey) bool { return old.Until.IsZero() }):
		return errors.New("an old key has no end")
	case p.ID == "":
		return errors.New("it has no id")
	}
	if _, err := parseIdentity(p.Identity); err != nil && p.Identity != "" {
		return err
	}
	return cmp.Or(p.checkIssuers(), checkName(p.Name))
}
