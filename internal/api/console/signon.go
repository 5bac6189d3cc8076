package console

import (
	"net/http"
	"strings"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/signin"
)

// browserCookie ties a single sign-on to the browser that began it. It can be SameSite=Strict, since the issuer
// sends the browser to a static page, and that page posts the code.
func (c *console) browserCookie(in *call) *http.Cookie {
	cookie := c.cookie
	cookie.Name = strings.Replace(cookie.Name, "session", "sign-on", 1)
	cookie.MaxAge = int(signin.SignOnWithin.Seconds())
	if sent, err := in.r.Cookie(cookie.Name); err == nil {
		cookie.Value = sent.Value
	}
	return &cookie
}

func (c *console) beginSignOn(in *call) (any, error) {
	cookie := c.browserCookie(in)
	if cookie.Value == "" { // otherwise another tab may be on its way
		cookie.Value = identity.NewSecret()
	}
	url, err := c.svc.SignIn().BeginSignOn(in.ctx, in.Issuer, cookie.Value, in.Fresh)
	if err != nil {
		return nil, err
	}
	http.SetCookie(in.w, cookie)
	return map[string]string{"url": url}, nil
}

// finishSignOn gives the permit to the page and not to a cookie, so that no cookie is enough to enrol.
func (c *console) finishSignOn(in *call) (any, error) {
	session, permit, err := c.svc.SignIn().FinishSignOn(in.ctx, in.Issuer, c.browserCookie(in).Value, in.State, in.Code)
	if err != nil {
		return nil, err
	}
	if replaced, err := in.r.Cookie(c.cookie.Name); err == nil {
		_ = c.svc.SignIn().SignOut(in.ctx, replaced.Value) // at worst it lasts as long as it would have
	}
	_, err = c.admit(in, session)
	return map[string]string{"permit": permit}, err
}

func (c *console) passkeys(in *call) (any, error) {
	count, byLogin, err := c.svc.SignIn().Passkeys(in.ctx, in.who)
	return map[string]any{"count": count, "by_login": byLogin}, err
}

func (c *console) beginVouching(in *call) (any, error) {
	begun, err := c.svc.SignIn().BeginVouching(in.ctx, in.who)
	return ceremony{Options: begun.Options, State: begun.State}, err
}

func (c *console) finishVouching(in *call) (any, error) {
	permit, err := c.svc.SignIn().FinishVouching(in.ctx, in.who, in.State, in.Response)
	return map[string]string{"permit": permit}, err
}

func (c *console) beginPasskey(in *call) (any, error) {
	begun, err := c.svc.SignIn().BeginPasskey(in.ctx, in.who, in.Permit)
	return ceremony{Options: begun.Options, State: begun.State}, err
}

func (c *console) finishPasskey(in *call) (any, error) {
	return struct{}{}, c.svc.SignIn().FinishPasskey(in.ctx, in.who, in.Permit, in.State, in.Response)
}
