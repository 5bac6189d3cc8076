package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity/issuer"
)

// maxClaimBytes bounds what is kept of a person for good. OpenID allows a subject no more.
const maxClaimBytes = 255

var (
	errCodeRefused = failure.New(codes.PermissionDenied, "the issuer refused its code, which works only once: try again")
	errNoAuthTime  = failure.New(codes.PermissionDenied,
		"the issuer did not say when you logged in (auth_time), so no passkey can be created: tell the operator")
	errStaleLogin = failure.New(codes.PermissionDenied,
		"the issuer did not have you log in again, which a new passkey needs: log out there, and try again")
)

func refusedToken(why any) error {
	return failure.New(codes.PermissionDenied, "the issuer's token %v", why)
}

// claims are what an issuer says of a person.
type claims map[string]any

// redeemCode asks the issuer who has signed in. No error quotes its replies, which may hold tokens.
func (d *Desk) redeemCode(
	ctx context.Context, c *client, t ticket, verifier, code string, fresh bool,
) (*approval.Login, error) {
	ctx = oidc.ClientContext(ctx, c.Client())
	tokens, err := c.oauth.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if refusal.ErrorCode == "invalid_grant" {
			return nil, errCodeRefused
		}
		status := refusal.Response.StatusCode
		err = fmt.Errorf("its token endpoint answered %d %s (%.40q): check the client's id, secret and redirect address",
			status, http.StatusText(status), refusal.ErrorCode)
	}
	if err != nil {
		return nil, d.issuerDown(c.Name, err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	id, err := c.VerifyID(ctx, raw)
	if err != nil {
		return nil, refusedToken(err)
	}
	var said claims
	if id.Nonce != t.nonce || id.Claims(&said) != nil {
		return nil, refusedToken("is for another sign-in")
	}
	began := t.expires.Add(-SignOnWithin)
	if at, given := said["auth_time"].(float64); fresh && !given {
		return nil, errNoAuthTime
	} else if fresh && at < float64(began.Add(-loginSkew).Unix()) {
		return nil, errStaleLogin
	}
	if err := c.complete(ctx, said, tokens, id.Subject); err != nil {
		return nil, d.issuerDown(c.Name, err)
	}
	if len(id.Subject) > maxClaimBytes {
		return nil, refusedToken("has a subject of over 255 bytes")
	}
	// The claims are no older than the start of the sign-in, and may be no newer.
	return said.login(c.Approvers, approval.Account{Issuer: c.URL, Subject: id.Subject}, began), nil
}

// complete asks the UserInfo endpoint for what the ID token lacks, since some issuers give claims only there.
func (c *client) complete(ctx context.Context, said claims, tokens *oauth2.Token, subject string) error {
	lacks := func(name string) bool { return name != "" && said[name] == nil }
	if c.userInfoURL == "" || !lacks(c.Approvers.GroupsClaim) && !lacks(c.Approvers.NameClaim) && !lacks("email") {
		return nil
	}
	provider := (&oidc.ProviderConfig{UserInfoURL: c.userInfoURL}).NewProvider(ctx)
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	var more claims
	if err != nil || info.Subject != subject || info.Claims(&more) != nil {
		return errors.New("its UserInfo endpoint did not give the person's claims as JSON")
	}
	if lacks("email") && more["email_verified"] != nil { // the mark goes with the address
		delete(said, "email_verified")
	}
	maps.DeleteFunc(more, func(name string, _ any) bool { return !lacks(name) })
	maps.Copy(said, more)
	return nil
}

func (c claims) text(name string) string {
	if text, _ := c[name].(string); len(text) <= maxClaimBytes {
		return text
	}
	return ""
}

func (c claims) login(rules *issuer.Approvers, account approval.Account, at time.Time) *approval.Login {
	login := &approval.Login{Account: account, Email: c.text("email"), At: at}
	name := c.text(cmp.Or(rules.NameClaim, "email"))
	// Some issuers send the mark as text. Any mark but true counts against the address.
	if mark, given := c["email_verified"]; given && mark != true && mark != "true" {
		if strings.EqualFold(name, login.Email) {
			name = ""
		}
		login.Email = ""
	}
	// People can often edit their own display name, so it is used only if the operator asks.
	login.Name = cmp.Or(name, login.Email, account.Subject)

	groups, isList := c[rules.GroupsClaim].([]any)
	if !isList {
		groups = []any{c[rules.GroupsClaim]}
	}
	for _, grant := range rules.Grants {
		if slices.Contains(groups, any(grant.MemberOf)) {
			login.MemberOf = append(login.MemberOf, grant.MemberOf)
		}
	}
	slices.Sort(login.MemberOf)
	login.MemberOf = slices.Compact(login.MemberOf)
	return login
}
