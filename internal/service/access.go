package service

import (
	"slices"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy/action"
)

// needMandate answers alike whether or not the mandate is loaded.
func needMandate(who *identity.Principal, role identity.Role, mandateID string) error {
	if err := who.Need(role); err != nil {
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
	return who, who.Need(role)
}
