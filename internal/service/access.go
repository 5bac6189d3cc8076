package service

import (
	"crypto/tls"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy/action"
)

var errNoKey = fail(codes.Unauthenticated, "this call needs a key: send \"authorization: Bearer KEY\"")

// Identify is Authenticate for a call that may have a verified client certificate. The certificate
// counts only when there is no authorization header, so it never rescues a wrong key.
func (s *Service) Identify(headers []string, state tls.ConnectionState, allowAnonymous bool) (*identity.Principal, error) {
	if len(headers) > 0 || len(state.VerifiedChains) == 0 {
		return s.Authenticate(headers, allowAnonymous)
	}
	leaf := state.VerifiedChains[0][0]
	if s.cfg.Now().After(leaf.NotAfter) {
		return nil, fail(codes.Unauthenticated, "the client certificate has expired since the connection was made: connect again")
	}
	if who := s.cfg.Principals.ByCertificate(leaf); who != nil {
		return who, nil
	}
	return nil, fail(codes.Unauthenticated, "the client certificate does not name exactly one caller")
}

// Authenticate finds who sent a call from its authorization headers. A call with none gives nil where
// anonymous calls are allowed. A wrong key is never taken for no key.
func (s *Service) Authenticate(headers []string, allowAnonymous bool) (*identity.Principal, error) {
	if len(headers) == 0 {
		if allowAnonymous {
			return nil, nil
		}
		return nil, errNoKey
	}
	scheme, key, _ := strings.Cut(headers[0], " ")
	if len(headers) > 1 || !strings.EqualFold(scheme, "bearer") {
		return nil, errNoKey
	}
	if who := s.cfg.Principals.ByKey(strings.TrimSpace(key)); who != nil {
		return who, nil
	}
	return nil, fail(codes.Unauthenticated, "the key is not known")
}

func needRole(who *identity.Principal, role identity.Role) error {
	switch {
	case who == nil:
		return errNoKey
	case who.Role != role:
		return fail(codes.PermissionDenied, "this call needs the role %s, and %s has the role %s", role, who.Name, who.Role)
	}
	return nil
}

// needMandate answers alike whether or not the mandate is loaded.
func needMandate(who *identity.Principal, role identity.Role, mandateID string) error {
	if err := needRole(who, role); err != nil {
		return err
	}
	switch {
	case mandateID == "":
		return fail(codes.InvalidArgument, "mandate_id is required")
	case !who.Holds(mandateID):
		return fail(codes.PermissionDenied, "that mandate is not in %s's list", who.Name)
	}
	return nil
}

// needAgent keeps a caller to its agents' names. An action that names none is left to its own fault.
func needAgent(who *identity.Principal, a *action.Action) error {
	if who == nil || len(who.Agents) == 0 || slices.Contains(who.Agents, a.Agent) || a.Agent == "" && a.Fault != nil {
		return nil
	}
	return fail(codes.PermissionDenied, "requested_by.agent is not in %s's list of agents", who.Name)
}

// again returns a principal as it is now, for a call that outlasts a reload.
func (s *Service) again(who *identity.Principal, role identity.Role) (*identity.Principal, error) {
	if who != nil {
		who = s.cfg.Principals.Current(who.Name, who.ID)
	}
	return who, needRole(who, role)
}
