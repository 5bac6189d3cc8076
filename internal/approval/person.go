package approval

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
)

// Account is someone at an issuer, by the claims iss and sub.
type Account struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
}

// Login is what an issuer said of an approver when they signed in. Its JSON is a stored format.
type Login struct {
	Account
	// Name is how they are shown. Email is empty if the issuer gave none, or marked it unverified.
	Name  string `json:"name"`
	Email string `json:"email,omitempty"`
	// MemberOf has those of their groups at the issuer that a grant names.
	MemberOf []string  `json:"member_of"`
	At       time.Time `json:"at"`
}

// FreshFor is how long after signing in at their issuer a person may approve. It bounds how long someone
// who has left a group can act as a member.
const FreshFor = 15 * time.Minute

// Approver is someone who answers.
type Approver struct {
	Name, ID string
	Groups   []string
	// Aliases are the other names that the operator has given them.
	Aliases []string
	// Account is theirs, if the operator has linked one.
	Account Account
	// Login is set if they came by single sign-on.
	Login *Login
}

// names has all that they go by, as far as the operator or an issuer vouches for it.
func (who Approver) names() []string {
	if who.Login != nil {
		return append([]string{who.Name, who.Login.Email}, who.Aliases...)
	}
	return append([]string{who.Name}, who.Aliases...)
}

// Verified is their account, or the zero one.
func (who Approver) Verified() Account {
	if who.Login != nil {
		return who.Login.Account
	}
	return who.Account
}

// Same reports whether two approvers are known to be one person.
func (who Approver) Same(other Approver) bool {
	if account := who.Verified(); who.ID == other.ID || account != (Account{}) && account == other.Verified() {
		return true
	}
	return slices.ContainsFunc(who.names(), func(name string) bool {
		return name != "" && slices.ContainsFunc(other.names(), func(theirs string) bool {
			return exactName(name) == exactName(theirs)
		})
	})
}

// MayBeRequester reports whether the action may be for this approver. It errs towards yes, since that
// bars them: ana may be ana@example.com, although ana@example.org is not.
func (who Approver) MayBeRequester(a *action.Action) bool {
	return who.Is(RequesterOf(a)) || slices.ContainsFunc(who.names(), func(name string) bool {
		mine, theirs := foldName(name), foldName(a.OnBehalfOf)
		return mine != "" && (mine == theirs || mailbox(mine) == theirs || mine == mailbox(theirs))
	})
}

// Is reports whether the approver is certainly that user: they have the same account, or the operator
// has given them the name that the user's issuer verified. An address from one issuer proves nothing at another.
func (who Approver) Is(r Requester) bool {
	names := who.Aliases
	if who.Login == nil {
		names = who.names()
	}
	return r != Requester{} && (r.Account == who.Verified().digest() ||
		slices.ContainsFunc(names, func(name string) bool { return r.Name == nameDigest(name) }))
}

// Requester stands for an action's verified user where their claims may not be kept, and is zero if there
// is none. Its JSON is a stored format.
type Requester struct {
	Account string `json:"account_digest"`
	Name    string `json:"name_digest"`
}

// RequesterOf relies on the service's rule that a verified user's name is the action's on_behalf_of.
func RequesterOf(a *action.Action) Requester {
	if a.User == nil {
		return Requester{}
	}
	return Requester{Account{a.User.Issuer, a.User.Subject}.digest(), nameDigest(a.OnBehalfOf)}
}

func (a Account) digest() string {
	return canonjson.Digest("writ-account-v1", canonjson.Texts([]string{a.Issuer, a.Subject}))
}

func nameDigest(name string) string {
	return canonjson.Digest("writ-name-v1", canonjson.Text(exactName(name)))
}

// exactName ignores only the case of an e-mail address's ASCII letters.
func exactName(name string) string {
	if !strings.Contains(name, "@") {
		return name
	}
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, name)
}

func foldName(name string) string {
	// Folding swaps the cases of Cherokee, so lowering follows it.
	return norm.NFC.String(strings.ToLower(cases.Fold().String(norm.NFKD.String(strings.TrimSpace(name)))))
}

// mailbox is what stands before an address's @.
func mailbox(name string) string {
	box, _, _ := strings.Cut(name, "@")
	return box
}
