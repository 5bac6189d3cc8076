package console

import (
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity/signin"
	"github.com/writ/writ/internal/wire/display"
)

var errSignedOut = &failure.Error{Code: codes.Unauthenticated, Message: "you are not signed in"}

// cookieFor gives the session's cookie, without its value.
func cookieFor(public *url.URL) http.Cookie {
	// Cookies ignore ports, so the name keeps two servers on one host from signing each other's users out.
	cookie := http.Cookie{Name: "writ-session" + public.Port(), Path: "/approvals/api/", HttpOnly: true, SameSite: http.SameSiteStrictMode}
	// Safari drops a Secure cookie from http://localhost, the one plain origin where passkeys work.
	if public.Scheme == "https" {
		cookie.Name, cookie.Path, cookie.Secure = "__Host-"+cookie.Name, "/", true
	}
	return cookie
}

// private admits a session and nothing else. No route reads the Authorization header.
func (c *console) private(handle route) route {
	return func(in *call) (any, error) {
		cookie, err := in.r.Cookie(c.cookie.Name)
		if err != nil {
			return nil, errSignedOut
		}
		in.secret = cookie.Value
		if in.who, err = c.svc.SignIn().SignedIn(in.ctx, in.secret); err != nil {
			return nil, err
		}
		return handle(in)
	}
}

func (c *console) setCookie(in *call, value string, maxAge int) {
	cookie := c.cookie
	cookie.Value, cookie.MaxAge = value, maxAge
	http.SetCookie(in.w, &cookie)
}

func (c *console) session(in *call) (any, error) {
	if login := in.who.Login; login != nil {
		return map[string]string{"name": display.Text(login.Name), "issuer": c.svc.SignIn().IssuerOf(login)}, nil
	}
	return map[string]string{"name": display.Text(in.who.Name)}, nil
}

type ceremony struct {
	Options json.RawMessage `json:"options"`
	State   string          `json:"state"`
	// Name is whom an invitation is for.
	Name string `json:"name,omitempty"`
}

func (c *console) beginEnrolment(in *call) (any, error) {
	name, begun, err := c.svc.SignIn().BeginEnrolment(in.ctx, in.Invitation)
	return ceremony{begun.Options, begun.State, display.Text(name)}, err
}

func (c *console) finishEnrolment(in *call) (any, error) {
	session, err := c.svc.SignIn().FinishEnrolment(in.ctx, in.Invitation, in.State, in.Response)
	if err != nil {
		return nil, err
	}
	return c.admit(in, session)
}

func (c *console) beginSignIn(in *call) (any, error) {
	begun, err := c.svc.SignIn().BeginSignIn(in.ctx)
	return ceremony{Options: begun.Options, State: begun.State}, err
}

func (c *console) finishSignIn(in *call) (any, error) {
	session, err := c.svc.SignIn().FinishSignIn(in.ctx, in.State, in.Response)
	if err != nil {
		return nil, err
	}
	return c.admit(in, session)
}

func (c *console) admit(in *call, session signin.Session) (any, error) {
	c.setCookie(in, session.Secret, int(time.Until(session.Expires).Seconds()))
	return struct{}{}, nil
}

func (c *console) signOut(in *call) (any, error) {
	if err := c.svc.SignIn().SignOut(in.ctx, in.secret); err != nil {
		return nil, err
	}
	c.setCookie(in, "", -1)
	return struct{}{}, nil
}
