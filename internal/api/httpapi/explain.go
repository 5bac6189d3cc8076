package httpapi

import (
	"cmp"
	"context"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/outline"
	"github.com/writ/writ/internal/service/catalog"
	"github.com/writ/writ/internal/wire/describe"
)

// explainer returns the Call that outlines a decision for the try-it form. It takes a mandate only
// as text, because the clauses of a loaded one are not a caller's to read.
func (api API) explainer() Call {
	inline := catalog.NewInline()
	return func(ctx context.Context, who *identity.Principal, text []byte) (any, error) {
		args, err := readArguments(text, "mandate_text", "action_json", "user_json", "caller")
		if err != nil {
			return nil, err
		}
		if args.mandate == "" {
			return nil, badRequest("give mandate_text")
		}
		// The service says who may use an inline mandate.
		if _, err := api.Service.Validate(ctx, who, &writv1.ValidateRequest{MandateText: args.mandate}); err != nil {
			return nil, err
		}
		p, err := inline.Text(ctx, args.mandate)
		if err != nil {
			return nil, err
		}
		// Nothing is signed here, so the form may suppose any user and caller.
		a := action.Parse([]byte(args.action))
		if a.Caller = args.caller; who != nil {
			a.Caller = cmp.Or(args.caller, who.Name)
		}
		if args.user != "" {
			if err := a.SupposeText([]byte(args.user)); err != nil {
				return nil, badRequest("%v", err)
			}
		}
		e, preview := describe.Explain(p, a, time.Now())
		return struct {
			outline.Outline
			Approvers string         `json:"approvers,omitempty"`
			Preview   *decide.Answer `json:"preview,omitempty"`
		}{outline.Of(e), describe.Approvers(e.Verdict), preview}, nil
	}
}
