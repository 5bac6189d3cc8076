// Package console serves the approvers' pages. The pages are static, and get all that they show from
// the routes under /approvals/api/, which are private to them and open only to a session's cookie.
package console

import (
	"embed"
	"net/http"
	"net/url"
	"strings"

	"github.com/writ/writ/internal/api/httpapi"
	"github.com/writ/writ/internal/api/pages"
	"github.com/writ/writ/internal/service"
)

//go:embed page.html assets
var files embed.FS

type console struct {
	svc *service.Service
	// origin is the public URL as a browser writes it, or empty if there is none.
	origin string
	cookie http.Cookie
}

// Register serves the console at /approvals. It also needs pages.Register.
func Register(mux *http.ServeMux, svc *service.Service, publicURL *url.URL) {
	c := &console{svc: svc, origin: originOf(publicURL), cookie: cookieFor(publicURL)}
	for _, page := range []string{
		"", "/history", "/activity", "/refusals", "/requests/{id}", "/preview", "/enrol", "/passkeys", "/sign-on/{issuer}",
	} {
		mux.Handle("GET /approvals"+page, pages.File(files, "page.html"))
	}
	mux.Handle("GET /approvals/{$}", http.RedirectHandler("/approvals", http.StatusFound))
	pages.Assets(mux, "/approvals/assets/", files)

	for pattern, handle := range map[string]route{
		"GET site":            c.site,
		"POST enrol/begin":    c.beginEnrolment,
		"POST enrol/finish":   c.finishEnrolment,
		"POST sign-in/begin":  c.beginSignIn,
		"POST sign-in/finish": c.finishSignIn,
		"POST sign-on/begin":  c.beginSignOn,
		"POST sign-on/finish": c.finishSignOn,
		"GET passkeys":        c.private(c.passkeys),
		"POST vouch/begin":    c.private(c.beginVouching),
		"POST vouch/finish":   c.private(c.finishVouching),
		"POST passkey/begin":  c.private(c.beginPasskey),
		"POST passkey/finish": c.private(c.finishPasskey),
		"POST sign-out":       c.private(c.signOut),
		"GET session":         c.private(c.session),
		"GET events":          c.private(c.events),
		"POST history":        c.private(c.history),
		"POST activity":       c.private(c.activity),
		"POST refusals":       c.private(c.refusals),
		"POST inspect":        c.private(c.inspect),
		"POST approve/begin":  c.private(c.beginApproval),
		"POST approve/finish": c.private(c.finishApproval),
		"POST reject":         c.private(c.reject),
		"POST settle/done":    c.private(c.settle(true)),
		"POST settle/undone":  c.private(c.settle(false)),
	} {
		mux.Handle(strings.Replace(pattern, " ", " /approvals/api/", 1), c.serve(handle))
	}
}

func originOf(u *url.URL) string {
	if u.Host == "" {
		return ""
	}
	implied := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), implied)
}

// site tells a page where it belongs. The page moves itself there: a redirect by the Host header
// would loop behind a proxy that rewrites it.
func (c *console) site(*call) (any, error) {
	return map[string]any{"origin": c.origin, "issuers": c.svc.SignIn().Issuers()}, nil
}

func (c *console) failure(r *http.Request, err error) httpapi.Failure {
	return httpapi.FailureOf(c.svc.Door().Public(r.Context(), err))
}
