package service

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/structpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/wire"
)

// source is a request that names or carries a mandate.
type source interface {
	GetMandateId() string
	GetMandate() *structpb.Struct
	GetMandateText() string
}

// checker authorises a check under the mandate with that id, or under an inline one if it is empty.
// Only an inline one is open to a call with no key.
func (s *Service) checker(who *identity.Principal, mandateID string) (*identity.Principal, error) {
	switch {
	case mandateID != "":
		return s.authorize(who, identity.Caller, mandateID)
	case who != nil:
		return s.current(who, identity.Caller)
	}
	return nil, nil
}

// resolve returns the source's mandate, or nil for an id that is not loaded.
func (s *Service) resolve(ctx context.Context, who *identity.Principal, src source) (*policy.Policy, error) {
	// The call itself has paid for one check.
	if batch, ok := src.(*writv1.CheckBatchRequest); ok && len(batch.GetChecks()) > 1 {
		if err := s.door.Account(who).Spend(len(batch.GetChecks()) - 1); err != nil {
			return nil, err
		}
	}
	id, doc, text := src.GetMandateId(), src.GetMandate(), src.GetMandateText()
	given := 0
	for _, has := range [...]bool{id != "", doc != nil, text != ""} {
		if has {
			given++
		}
	}
	if given != 1 {
		return nil, fail(codes.InvalidArgument, "give exactly one of mandate_id, mandate and mandate_text")
	}
	if _, err := s.checker(who, id); err != nil {
		return nil, err
	}
	if id != "" {
		return s.cfg.Mandates.Get(id), nil
	}
	if text != "" {
		return s.inline.Text(ctx, text)
	}
	value, fault := wire.Struct(doc)
	switch {
	case fault == nil:
		return s.inline.Document(ctx, value)
	case fault.TooLarge:
		return policy.Broken("", decide.CodeTooLarge, fault.Message), nil
	}
	return policy.Broken("", decide.CodeUnreadable, fault.Message), nil
}
