package httpapi

import (
	"context"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/wire"
)

// A Call takes a JSON object of arguments, and gives a value to send as JSON. The routes under /v1/ and
// the MCP tools are both these, so they cannot disagree. A mandate or action reaches the service as the
// bytes that were sent, with every digit and every repeated key.
type Call func(ctx context.Context, who *identity.Principal, args []byte) (any, error)

// Check is a Call.
func (api API) Check(ctx context.Context, who *identity.Principal, text []byte) (any, error) {
	return api.check(ctx, who, text, "attempt_id")
}

// CheckForModel is Check without the two ids by which a model could spend past a budget: it would
// release a charge, or have one attempt stand for many executions.
func (api API) CheckForModel(ctx context.Context, who *identity.Principal, text []byte) (any, error) {
	d, err := api.check(ctx, who, text)
	d.ChargeID = ""
	return d, err
}

func (api API) check(ctx context.Context, who *identity.Principal, text []byte, more ...string) (wire.PlainDecision, error) {
	names := []string{"mandate", "mandate_id", "mandate_text", "action", "action_json", "omit_receipt", "shared_signature"}
	args, err := readArguments(text, append(names, more...)...)
	if err != nil {
		return wire.PlainDecision{}, err
	}
	resp, err := api.Service.Check(ctx, who, &writv1.CheckRequest{
		MandateId: args.mandateID, MandateText: args.mandate, ActionJson: args.action, OmitReceipt: args.omitReceipt,
		SharedSignature: args.sharedSignature, AttemptId: args.attemptID,
	})
	return wire.DecisionJSON(resp.GetDecision()), err
}

// Validate is a Call.
func (api API) Validate(ctx context.Context, who *identity.Principal, text []byte) (any, error) {
	args, err := readArguments(text, "mandate", "mandate_id", "mandate_text")
	if err != nil {
		return nil, err
	}
	resp, err := api.Service.Validate(ctx, who, &writv1.ValidateRequest{MandateId: args.mandateID, MandateText: args.mandate})
	plain := wire.ValidationJSON(resp)
	if args.mandateNested {
		// They would count from the start of the value, which is no place in any file.
		for i := range plain.Problems {
			plain.Problems[i].Line, plain.Problems[i].Column = 0, 0
		}
	}
	return plain, err
}
