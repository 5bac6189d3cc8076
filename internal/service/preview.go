package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/approval/token"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/wire"
	"github.com/writ/writ/internal/wire/describe"
	"github.com/writ/writ/internal/wire/reply"
)

const (
	defaultTTL = 15 * time.Minute
	// maxURLLength is what chats and browsers all carry whole.
	maxURLLength = 2000
)

// Preview decides an action and issues its token. It writes nothing, and reads the store only for the totals
// of the action's budgets.
func (s *Service) Preview(
	ctx context.Context, who *identity.Principal, req *writv1.PreviewRequest,
) (*writv1.PreviewResponse, error) {
	id := req.GetMandateId()
	latest, err := s.authorize(who, identity.Caller, id)
	if err != nil {
		return nil, err
	}
	a, err := wire.Action(req.GetAction(), req.GetActionJson())
	if err != nil {
		return nil, fail(codes.InvalidArgument, "%v", err)
	}
	if err := cmp.Or(needAgent(latest, a), attribute(a, who)); err != nil {
		return nil, err
	}
	effects := wire.Effects(req.GetEffects())
	if err := effects.Check(); err != nil {
		return nil, fail(codes.InvalidArgument, "%v", err)
	}
	ttl := defaultTTL
	if req.GetTtl() != nil {
		if ttl = req.GetTtl().AsDuration(); ttl < time.Second {
			return nil, fail(codes.InvalidArgument, "ttl must be at least one second")
		}
	}

	now := s.cfg.Now()
	decided := s.unlessFrozen(who, id, approval.Judge(s.cfg.Mandates.Get(id), a, now))
	uses, err := s.uses(ctx, id, decided.Charges, now)
	if err != nil {
		return nil, err
	}
	decided.Verdict = decided.Against(uses)
	d := reply.Decision(decided.Verdict, id, a)
	d.Budgets = reply.Budgets(uses)
	if !decided.Allows() {
		return &writv1.PreviewResponse{Decision: d}, nil
	}
	keys, err := signing(s.cfg.Keys, now)
	if err != nil {
		return nil, err
	}
	expires := now.Add(min(ttl, s.cfg.MaxTTL))
	if end := decided.Policy.Mandate().NotValidAfter; end != nil && end.Before(expires) {
		expires = *end
	}
	expires = expires.Truncate(time.Microsecond) // as the token holds it
	var nonce token.Nonce
	rand.Read(nonce[:])
	claims := token.Claims{
		Audience:     token.Audience{Caller: who.Name, CallerID: who.ID, MandateID: id},
		ActionDigest: a.Digest, EffectsDigest: effects.Digest(), Issued: now, Expires: expires,
	}
	if a.User != nil {
		claims.UserDigest = a.User.Digest
	}
	preview := &writv1.Preview{
		MandateId: id, Caller: who.Name, ActionJson: string(canonjson.Append(nil, a.Document)),
		Effects: wire.EffectsProto(effects), ExpiresAt: timestamppb.New(expires),
		ConfirmToken: token.Issue(keys.Token, nonce, claims), UserJson: a.User.JSON(),
	}
	needs := records.Needs(decided.Needs())
	return &writv1.PreviewResponse{
		Decision: d, Preview: preview, ApprovalUrl: s.approvalURL(preview), Needs: needs,
		Text: describe.Preview(preview, a, d, needs),
	}, nil
}

// approvalURL puts the preview in the fragment, which a browser sends to no server and no log.
func (s *Service) approvalURL(preview *writv1.Preview) string {
	if s.cfg.PublicURL == "" || proto.Size(preview) > maxURLLength {
		return ""
	}
	packed, err := proto.Marshal(preview)
	url := s.cfg.PublicURL + "/approvals/preview#" + base64.RawURLEncoding.EncodeToString(packed)
	if err != nil || len(url) > maxURLLength {
		return ""
	}
	return url
}
