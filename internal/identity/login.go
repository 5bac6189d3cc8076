package identity

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity/issuer"
)

const (
	// handleDigits of an account's hash end its name.
	handleDigits  = 12
	maxLabelRunes = 80
)

// LoginID is the principal's id of someone who comes by single sign-on.
func LoginID(a approval.Account) string { return Hash(fmt.Sprintf("%q %q", a.Issuer, a.Subject)) }

func handleOf(a approval.Account) string { return "#" + LoginID(a)[:handleDigits] }

// LoginName is such as staff:ana@example.com#3f9a1c2b7d4e. The colon and the # are in no file's name, and
// the label can hold neither, nor a space or a comma, so it cannot pose as another name or as two.
func LoginName(issuerName string, login *approval.Login) string {
	label := []rune(login.Name)
	label = label[:min(len(label), maxLabelRunes)]
	for i, r := range label {
		if !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune("._@+-", r) {
			label[i] = '_'
		}
	}
	return issuerName + ":" + string(label) + handleOf(login.Account)
}

// IssuerOf returns the issuer of approvers at which someone signed in, or nil if it is gone.
func (r *Registry) IssuerOf(login *approval.Login) *issuer.Issuer {
	for _, i := range r.issuers.All() {
		if i.Approvers != nil && i.URL == login.Issuer {
			return i
		}
	}
	return nil
}

// ByLogin returns the approver that a sign-in makes under today's grants. It is nil if their issuer is gone,
// no grant gives them a mandate, or they are frozen. It reads only memory.
func (r *Registry) ByLogin(login *approval.Login) *Principal {
	if p := r.Granted(login); p != nil && !r.isFrozen(p) {
		return p
	}
	return nil
}

// Granted is ByLogin, whether or not they are frozen.
func (r *Registry) Granted(login *approval.Login) *Principal {
	i := r.IssuerOf(login)
	if i == nil {
		return nil
	}
	var mandates, groups []string
	for _, g := range i.Approvers.Grants {
		if slices.Contains(login.MemberOf, g.MemberOf) {
			mandates, groups = append(mandates, g.Mandates...), append(groups, g.Groups...)
		}
	}
	if len(mandates) == 0 {
		return nil
	}
	slices.Sort(mandates)
	slices.Sort(groups)
	return &Principal{
		Name: LoginName(i.Name, login), ID: LoginID(login.Account), Role: Approver,
		Mandates: slices.Compact(mandates), Groups: slices.Compact(groups), Login: login,
	}
}

// Freeze replaces the names of the approvers who are shut out. Current and ByLogin do not find those.
func (r *Registry) Freeze(names []string) {
	if before := r.frozen.Swap(&names); before == nil && len(names) > 0 || before != nil && !slices.Equal(*before, names) {
		r.changes.Add(1)
	}
}

func (r *Registry) isFrozen(p *Principal) bool {
	names := r.frozen.Load()
	return p.Role == Approver && names != nil && len(*names) > 0 && r.Among(*names, r.Person(p))
}

// Among reports whether one of the names is this person's, or that of a file or an account linked to them.
func (r *Registry) Among(names []string, who approval.Approver) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		if handle := approval.Handle(name); handle != name {
			_, label, _ := strings.Cut(strings.TrimSuffix(name, handle), ":")
			return handle == approval.Handle(who.Name) || handle == handleOf(who.Account) ||
				who.Login == nil && who.Same(approval.Approver{Name: name, ID: name, Login: &approval.Login{Email: label}})
		}
		file := r.Named(name)
		return name == who.Name || file != nil && file.Role == Approver && who.Same(r.Person(file))
	})
}
