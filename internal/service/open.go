package service

import (
	"cmp"
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/approval/token"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/wire"
)

var errCallerGone = &failure.Error{Code: codes.PermissionDenied, Reason: approval.ReasonTokenInvalid,
	Message: "the caller that asked was removed, or its key was replaced after a leak, so this has ended"}

// openPreview checks a preview against its token, finds its user, and decides its action. The preview must
// have been issued to caller, which is nil if there is none by that name. sender is as the door found it.
func (s *Service) openPreview(
	ctx context.Context, sender, caller *identity.Principal, preview *writv1.Preview,
) (*matter, error) {
	a, err := wire.Action(preview.GetAction(), preview.GetActionJson())
	if err != nil {
		return nil, fail(codes.InvalidArgument, "preview: %v", err)
	}
	keys := s.cfg.Keys.Keys().Tokens
	switch {
	case caller == nil:
		return nil, approval.ErrTokenInvalid
	case sender.Role == identity.Caller:
		err = cmp.Or(needAgent(caller, a), needUser(sender, a))
	}
	if len(keys) == 0 {
		err = cmp.Or(err, error(errNoSigningKey))
	}
	if err != nil {
		return nil, err
	}
	to := token.Audience{Caller: caller.Name, CallerID: caller.ID, MandateID: preview.GetMandateId()}
	p, err := approval.OpenPreview(keys, preview.GetConfirmToken(), to, a, wire.Effects(preview.GetEffects()))
	if err != nil {
		return nil, err
	}
	if p.Token.ByNameAlone && !caller.Predates(p.Token.Issued()) {
		return nil, approval.ErrTokenInvalid
	}
	p.Verb = audit.ShortVerb(a.Verb)
	if err := s.claim(ctx, p, preview.GetUserJson(), sender.User); err != nil {
		return nil, err
	}
	return s.judge(p, proto.Size(preview)), nil
}

// claim gives a preview the claims that its token was issued for: those that came with it, or those of the
// user whose token came with the call, or else those of a stored request.
func (s *Service) claim(ctx context.Context, p *approval.Preview, sent string, shown *action.User) error {
	if sent != "" {
		if user, _ := action.ParseUser(sent); !p.Claim(user) {
			return approval.ErrUserChanged
		}
	}
	if p.Unclaimed != nil && !p.Claim(shown) {
		view := s.cfg.Store.View(ctx)
		history, err := view.History(p.Subject, p.Since(s.cfg.Now()))
		r := history.Claimant(p)
		if err != nil || r == nil {
			return err
		}
		contents, err := view.Contents([]int64{r.Entry})
		if err != nil {
			return err
		}
		if user, _ := action.ParseUser(contents[r.Entry].UserJSON); !p.Claim(user) {
			p.Unclaimed = approval.ErrClaimsErased
		}
	}
	if user := p.Action.User; user != nil && shown != nil && (user.Issuer != shown.Issuer || user.Subject != shown.Subject) {
		return fail(codes.PermissionDenied, "this was previewed for another user than the one whose token was sent")
	}
	return nil
}
