package identity

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity/issuer"
)

// subject is a workload: the name of its issuer, and its sub claim.
type subject struct{ issuer, sub string }

// AddWorkload stores a new caller that has no key, and shows the tokens of an issuer.
func AddWorkload(dataDir string, p Principal) error {
	if p.Role != Caller || p.Issuer == "" {
		return errors.New("a workload is a caller with an issuer and a subject")
	}
	others, _ := List(dataDir) // a file that cannot be read holds no subject
	for _, other := range others {
		if other.Role == Caller && other.Issuer == p.Issuer && other.Subject == p.Subject {
			return fmt.Errorf("%s has that issuer and subject already", other.Name)
		}
	}
	return p.create(dataDir)
}

func (p *Principal) checkIssuers() error {
	switch {
	case (p.Issuer == "") != (p.Subject == ""):
		return errors.New("an issuer and a subject go together: give both")
	case p.Issuer != "" && p.Role == Auditor:
		return errors.New("only a caller or an approver can have an issuer")
	case p.Subject != "" && untidy(p.Subject):
		return errors.New("the subject is blank, or begins or ends with a space")
	case p.Role != Caller && len(p.UserIssuers) > 0:
		return fmt.Errorf("only a caller can present users, and %s has the role %s", p.Name, p.Role)
	case p.UserIssuers != nil && len(p.UserIssuers) == 0:
		return errors.New("the list of user issuers is empty: name one, or leave the list out")
	case p.Role != Approver && len(p.Aliases) > 0:
		return fmt.Errorf("only an approver can have an alias, and %s has the role %s", p.Name, p.Role)
	case slices.ContainsFunc(p.Aliases, untidy):
		return errors.New("an alias is blank, or begins or ends with a space")
	}
	names := p.UserIssuers
	if p.Issuer != "" {
		names = append(slices.Clip(names), p.Issuer)
	}
	for _, name := range names {
		if err := issuer.CheckName(name); err != nil {
			return fmt.Errorf("an issuer goes by its name in the issuers file, which %w", err)
		}
	}
	return nil
}

// verify is bounded by the issuer's own limit on a fetch.
func (r *Registry) verify(what, raw string, use issuer.Use) (*issuer.Token, error) {
	token, err := r.issuers.Verify(context.Background(), raw, use)
	switch {
	case errors.Is(err, issuer.ErrNoKeys):
		return nil, failure.New(codes.Unavailable, "%s %v", what, err)
	case err != nil:
		return nil, failure.New(codes.Unauthenticated, "%s %v", what, err)
	}
	return token, nil
}

// byToken returns the caller that a workload's token names. One that was added a moment ago is found.
func (r *Registry) byToken(raw string) (*Principal, error) {
	token, err := r.verify("the bearer token", raw, issuer.ForWorkloads)
	if err != nil {
		return nil, err
	}
	name := subject{token.Issuer.Name, token.Subject}
	p, known := r.index.Load().bySubject[name]
	if p == nil && r.early.Allow() {
		r.Poll()
		p, known = r.index.Load().bySubject[name]
	}
	switch {
	case !known:
		return nil, failure.New(codes.Unauthenticated,
			"the bearer token has an unknown subject: no caller is %.300q at the issuer %q", name.sub, name.issuer)
	case p == nil:
		return nil, failure.New(codes.Unauthenticated, "the bearer token's subject is that of two callers, so it opens neither")
	}
	return p.showing(token, nil), nil
}

// withUser adds the end user whose token came with a call.
func (r *Registry) withUser(who *Principal, tokens []string) (*Principal, error) {
	switch {
	case len(tokens) > 1:
		return nil, failure.New(codes.Unauthenticated, "the header %s is repeated: a call is for one user", UserTokenHeader)
	case who == nil:
		return nil, failure.New(codes.Unauthenticated,
			"the header %s needs a caller: send \"authorization: Bearer KEY\" too", UserTokenHeader)
	case who.Role != Caller:
		return nil, failure.New(codes.PermissionDenied,
			"only a caller may send %s, and %s has the role %s", UserTokenHeader, who.Name, who.Role)
	}
	user, err := r.verify("the user's token", strings.TrimSpace(tokens[0]), issuer.ForUsers)
	if err != nil {
		return nil, err
	}
	if !r.mayPresent(who, user.Issuer.Name) {
		return nil, failure.New(codes.Unauthenticated,
			"the user's token is of the issuer %q, which is not among %s's user issuers (--user-issuer)",
			user.Issuer.Name, who.Name)
	}
	return who.showing(who.workload, user), nil
}

// mayPresent lets a caller that lists no issuer present users only while there is no choice of one.
func (r *Registry) mayPresent(caller *Principal, name string) bool {
	if len(caller.UserIssuers) > 0 {
		return slices.Contains(caller.UserIssuers, name)
	}
	return !slices.ContainsFunc(r.issuers.All(), func(i *issuer.Issuer) bool { return i.Users != nil && i.Name != name })
}

// showing returns the principal for one call, with the tokens that the call showed. Either may be nil.
func (p *Principal) showing(workload, user *issuer.Token) *Principal {
	if workload == nil && user == nil {
		return p
	}
	who := *p
	if who.workload, who.user = workload, user; who.from == nil {
		who.from = p
	}
	if user != nil {
		who.User, who.UserName = user.User, user.UserName
	}
	return &who
}

// Unbound says which principals name an issuer that is not there for them.
func (r *Registry) Unbound() (concerns []string) {
	for _, p := range r.All() {
		need := func(name, effect string, uses ...issuer.Use) {
			if i := r.issuers.Named(name); i == nil || !slices.ContainsFunc(uses, i.Serves) {
				concerns = append(concerns,
					fmt.Sprintf("the principal %q %s: no issuer named %q is loaded for %s", p.Name, effect, name, uses[0]))
			}
		}
		if p.Issuer != "" && p.Role == Caller {
			need(p.Issuer, "cannot show a token", issuer.ForWorkloads)
		} else if p.Issuer != "" {
			need(p.Issuer, "is shut out", issuer.ForApprovers, issuer.ForUsers)
		}
		for _, name := range p.UserIssuers {
			need(name, "cannot present some users", issuer.ForUsers)
		}
	}
	return concerns
}
