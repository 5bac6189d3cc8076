package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

// Phase is the arguments that a model gives beside a tool's own.
type Phase struct {
	// DryRun is true if it is absent.
	DryRun       *bool  `json:"dry_run,omitempty"`
	ConfirmToken string `json:"confirm_token,omitempty"`
}

// Reply is an answer for a model. As JSON, it has the keys that the Python and TypeScript clients give.
type Reply struct {
	// Status is "preview", "refused", "error", "done" or "unknown".
	Status string
	// Handle is for [Client.Report], if the server does not know the outcome. The JSON leaves it out.
	Handle string

	keys *object
}

type object = map[string]any

// MarshalJSON returns what the model is to see.
func (r Reply) MarshalJSON() ([]byte, error) {
	all := object{"status": r.Status}
	if r.keys != nil {
		maps.Copy(all, *r.keys)
	}
	return json.Marshal(all)
}

// Call is the handler for a model's call. It previews unless DryRun is false. Its error is one of
// the tool's own two functions', and never follows a success.
func (t *Tool[Args, Result]) Call(ctx context.Context, args Args, phase Phase) (Reply, error) {
	dryRun := phase.DryRun == nil || *phase.DryRun
	if !dryRun && phase.ConfirmToken == "" {
		return notDone(&Refusal{TokenInvalid, "call with dry_run=true first, and pass its confirm_token"}), nil
	}
	plan, read, err := t.work(ctx, args)
	if err != nil {
		return Reply{}, err
	}
	if dryRun {
		keys, err := t.dryRun(ctx, plan, read)
		if err != nil {
			return notDone(err), nil
		}
		return Reply{Status: "preview", keys: &keys}, nil
	}
	approved, err := t.obtain(ctx, plan, read, phase.ConfirmToken)
	if err != nil {
		return notDone(err), nil
	}
	result, failed, err := t.run(ctx, args, approved)
	switch {
	case errors.Is(err, ErrOutcomeUnknown): // A model that is shown a timeout tries again.
		return Reply{"unknown", approved.Handle, &object{
			"request_id": approved.Grant.GetRequestId(),
			"message": "The action was started, and nobody knows whether it happened. " +
				"Do not try it again. Tell the person.",
		}}, nil
	case failed:
		return Reply{}, err
	}
	keys := object{"result": result, "reported": err == nil}
	var said []object
	for _, a := range approved.Answers {
		if a.GetComment() != "" {
			said = append(said, object{"approver": a.GetApprover(), "comment": a.GetComment()})
		}
	}
	if said != nil {
		keys["answers"] = said
	}
	return Reply{"done", Handle(err), &keys}, nil
}

func notDone(err error) Reply {
	if r, refused := errors.AsType[*Refusal](err); refused {
		return Reply{Status: "refused", keys: &object{"reason": r.Reason, "message": r.Message}}
	}
	return Reply{Status: "error", keys: &object{"message": "Nothing was done: " + err.Error()}}
}

func (t *Tool[Args, Result]) dryRun(ctx context.Context, plan Plan, read parsedAction) (object, error) {
	p, err := t.preview(ctx, plan, read)
	if err != nil {
		return nil, err
	}
	needs := []object{}
	for _, n := range p.Needs {
		needs = append(needs, object{
			"quorum": n.GetQuorum(), "group": n.GetGroup(),
			"exclude_requester": n.GetExcludeRequester(), "only_requester": n.GetOnlyRequester(),
		})
	}
	keys := object{
		"text": p.Text, "preview": p.Text, "confirm_token": p.Token, "expires_at": p.ExpiresAt.Format(time.RFC3339),
		"approval_url": p.ApprovalURL, "needs": needs,
	}
	if !t.NotifyApprovers && p.ApprovalURL != "" {
		return keys, nil
	}
	r, err := t.client.RequestApproval(ctx, p, 0)
	if err != nil {
		return nil, err
	}
	if r.GetState() == writv1.State_STATE_REJECTED {
		words := []string{"An approver said no."}
		for _, a := range r.GetAnswers() {
			if !a.GetApproved() {
				words = append(words, a.GetComment())
			}
		}
		return nil, &Refusal{Rejected, strings.TrimSpace(strings.Join(words, " "))}
	}
	keys["request_id"], keys["approval_url"] = r.GetId(), cmp.Or(r.GetUrl(), p.ApprovalURL)
	if r.GetRepeats() != "" {
		keys["repeats"], keys["repeats_state"] = r.GetRepeats(), r.GetRepeatsState().String()
	}
	return keys, nil
}
