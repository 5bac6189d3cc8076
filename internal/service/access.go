package service

import (
	"slices"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy/action"
)

// current returns a principal as it is now, if it still has the role and the credential that it showed.
// The door looked when the call began, and a call can outlast a reload: its request may be slow to
// come, and it may wait for the store, for an answer or for its reader. So every method looks again
// when it starts, and after each wait.
//
// Always pass the principal that the door found, since only that one knows what was shown.
func (s *Service) current(who *identity.Principal, role identity.Role) (*identity.Principal, error) {
	if who == nil {
		return nil, identity.ErrNoKey
	}
	latest := s.cfg.Principals.Latest(who)
	if latest == nil {
		return nil, identity.ErrNoKey
	}
	return latest, latest.Need(role)
}

// authorize is current for a call under one mandate. It answers alike whether or not that is loaded.
func (s *Service) authorize(
	who *identity.Principal, role identity.Role, mandateID string,
) (*identity.Principal, error) {
	who, err := s.current(who, role)
	switch {
	case err != nil:
		return nil, err
	case mandateID == "":
		return nil, fail(codes.InvalidArgument, "mandate_id is required")
	case !who.Holds(mandateID):
		return nil, fail(codes.PermissionDenied, "that mandate is not in %s's list", who.Name)
	}
	return who, nil
}

// stillMayUse repeats what a caller had to pass to send that preview.
func (s *Service) stillMayUse(who *identity.Principal, p *approval.Preview) error {
	who, err := s.authorize(who, identity.Caller, p.MandateID)
	if err != nil {
		return err
	}
	return needAgent(who, p.Action)
}

// attribute gives an action what was verified of who asks: the caller that the door found, and its user.
func attribute(a *action.Action, who *identity.Principal) error {
	if who != nil {
		a.Caller, a.User = who.Name, who.User
	}
	return needUser(who, a)
}

// needUser has an action name the user whose token came with it, so that its digest binds them too.
func needUser(who *identity.Principal, a *action.Action) error {
	if who == nil || who.User == nil || a.OnBehalfOf == who.UserName && a.OnBehalfOf != "" || a.Fault != nil {
		return nil
	}
	return fail(codes.PermissionDenied, "requested_by.on_behalf_of must be the name of the user whose token was sent")
}

// needAgent keeps a caller to its agents' names. An action that names none is left to its own fault.
func needAgent(who *identity.Principal, a *action.Action) error {
	if who == nil || len(who.Agents) == 0 || slices.Contains(who.Agents, a.Agent) || a.Agent == "" && a.Fault != nil {
		return nil
	}
	return fail(codes.PermissionDenied, "requested_by.agent is not in %s's list of agents", who.Name)
}
