package service

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/structpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/service/admit"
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
	release := func() {}
	defer func() { release() }()
	// The face has held room for the values that it counted, and a mandate may weigh more than that.
	holdRest := func(weight, counted int) (err error) {
		release()
		if weight > maxKeylessValues {
			counted = 0
		}
		release, err = s.HoldValues(who, func() int { return weight - counted })
		return err
	}
	if text != "" {
		return s.inline.TextIf(ctx, text, func(weight int) error { return holdRest(weight, document.Marks([]byte(text))) })
	}
	value, fault := wire.Struct(doc)
	switch {
	case fault == nil:
		if who == nil {
			counted := document.Marks(canonjson.Append(nil, value))
			if err := holdRest(mandate.Weight(&value), counted); err != nil {
				return nil, err
			}
		}
		return s.inline.Document(ctx, value)
	case fault.TooLarge:
		return policy.Broken("", decide.CodeTooLarge, fault.Message), nil
	}
	return policy.Broken("", decide.CodeUnreadable, fault.Message), nil
}

// Memory follows the number of values in a request, and not its size: `a,` takes hundreds of bytes once parsed.
const (
	// valueBytes is what one value counts for against admit.Bytes.
	valueBytes       = 280
	maxKeylessValues = 200_000
)

// HoldValues makes room for what a request with no key will become, and must come before it is parsed.
// A sender with a key is held to the limits on size alone. release is never nil.
func (s *Service) HoldValues(who *identity.Principal, count func() int) (release func(), err error) {
	release = func() {}
	if who != nil {
		return release, nil
	}
	values := count()
	switch {
	case values <= admit.SmallMessageBytes/2: // as many as a small message can hold
		return release, nil
	case values > maxKeylessValues:
		return release, fail(codes.ResourceExhausted,
			"the request has about %d values, and the limit without a key is %d: send it with a key", values, maxKeylessValues)
	}
	account := s.door.Account(nil)
	if err := account.Hold(admit.Bytes, values*valueBytes); err != nil {
		return release, err
	}
	return func() { account.Release(admit.Bytes, values*valueBytes) }, nil
}
