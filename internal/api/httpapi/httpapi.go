// Package httpapi serves every RPC over HTTP in the Connect protocol, and beside them Check and
// Validate in plain JSON, the key sets, health and metrics. Each request passes the door first.
package httpapi

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/writ/writ/internal/api/openapi"
	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy/schema"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/admit"
)

// API is the service as one listener offers it.
type API struct {
	Service                    *service.Service
	AllowAnonymous, OnLoopback bool
}

// Routes returns the listener's routes, among them those of site, which has the pages.
func (api API) Routes(site *http.ServeMux) *Routes {
	site.Handle("GET /openapi.json", fixed(openapi.Document()))
	site.Handle("GET /schemas/mandate.json", fixed(json.RawMessage(schema.Mandate)))
	site.Handle("GET /schemas/action.json", fixed(json.RawMessage(schema.Action)))
	routes := &Routes{
		ServeMux: http.NewServeMux(), site: site,
		page: api.plainly(admit.Pages, site), ceremony: api.plainly(admit.Ceremonies, site),
	}
	api.addRPCs(routes.ServeMux)
	routes.Handle("POST /v1/check", api.post(admit.HTTPCheck, api.Check))
	routes.Handle("POST /v1/validate", api.post(admit.HTTPValidate, api.Validate))
	// This one is private to the try-it form, and no part of the API.
	routes.Handle("POST /try/explain", api.post(admit.Explain, api.explainer()))
	routes.Handle("GET /.well-known/jwks.json", api.plainly(admit.KeySets, api.keys(false)))
	routes.Handle("GET /.well-known/hanria-receipt-keys.json", api.plainly(admit.KeySets, api.keys(true)))
	routes.Handle("GET /healthz", api.plainly(admit.Healthz, http.HandlerFunc(api.health)))
	routes.Handle("GET /metrics", api.metrics())
	return routes
}

// Routes is a ServeMux of routes that have each their own row in the door's table, in front of the pages.
type Routes struct {
	*http.ServeMux
	site           *http.ServeMux
	page, ceremony http.Handler
}

func (routes *Routes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, pattern := routes.Handler(r)
	switch path := r.URL.Path; {
	case pattern != "" || !routes.isPage(r):
		routes.ServeMux.ServeHTTP(w, r)
	case strings.HasPrefix(path, "/approvals/api/sign-in/"), strings.HasPrefix(path, "/approvals/api/enrol/"):
		routes.ceremony.ServeHTTP(w, r)
	default:
		routes.page.ServeHTTP(w, r)
	}
}

// isPage reports whether the site has the path, with any method, so that a wrong one gets the site's 405.
func (routes *Routes) isPage(r *http.Request) bool {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		if _, pattern := routes.site.Handler(&http.Request{Method: method, Host: r.Host, URL: r.URL}); pattern != "" {
			return true
		}
	}
	return false
}

func (api API) admit(method string, r *http.Request, handle func(*admit.Call) error) error {
	knock := admit.Knock{Method: method, AllowAnonymous: api.AllowAnonymous, Traceparent: r.Header.Values("Traceparent")}
	knock.Authorization, knock.TLS = r.Header.Values("Authorization"), r.TLS
	knock.UserToken = r.Header.Values(identity.UserTokenHeader)
	return api.Service.Door().Admit(r.Context(), knock, handle)
}

// Route runs handle for the requests that the door admits, and answers any error with a Failure.
func (api API) Route(method string, handle func(http.ResponseWriter, *http.Request, *admit.Call) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := api.admit(method, r, func(call *admit.Call) error { return handle(w, r, call) }); err != nil {
			FailureOf(api.Service.Door().Public(r.Context(), err)).Write(w)
		}
	}
}

// plainly is Route for a handler that answers for itself, whoever asks.
func (api API) plainly(method string, next http.Handler) http.HandlerFunc {
	return api.Route(method, func(w http.ResponseWriter, r *http.Request, _ *admit.Call) error {
		next.ServeHTTP(w, r)
		return nil
	})
}

func (api API) post(method string, answer Call) http.HandlerFunc {
	return api.Route(method, func(w http.ResponseWriter, r *http.Request, call *admit.Call) error {
		body, err := ReadBody(r, call)
		if err != nil {
			return err
		}
		if body, err = document.Decode(body); err != nil {
			return unreadable(err)
		}
		release, err := api.Service.HoldValues(call.Who, func() int { return document.Marks(body) })
		if err != nil {
			return err
		}
		defer release()
		reply, err := answer(r.Context(), call.Who, body)
		if err == nil {
			Write(w, http.StatusOK, reply)
		}
		return err
	})
}

func fixed(body any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { Write(w, http.StatusOK, body) }
}

func (api API) keys(withInline bool) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		var set []map[string]string
		for _, key := range api.Service.GetKeys().GetKeys() {
			if withInline || key.GetScope() == receipt.ScopeOperator {
				set = append(set, map[string]string{
					"kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "use": "sig",
					"kid": key.GetKid(), "x": key.GetX(), "scope": key.GetScope(),
				})
			}
		}
		Write(w, http.StatusOK, map[string]any{"keys": set})
	}
}

// health is 200 even while the store is down, since Validate, Check and Preview go on.
func (api API) health(w http.ResponseWriter, _ *http.Request) {
	store := "up"
	name, logID, fault := api.Service.Upkeep().Store()
	if fault != nil {
		store = "down"
	}
	Write(w, http.StatusOK, map[string]string{"status": "ok", "store": store, "store_name": name, "log_id": logID})
}

// metrics takes a request on a loopback listener to be local, unless a proxy says that it forwarded it.
func (api API) metrics() http.HandlerFunc {
	series := api.Service.Metrics().Handler()
	local, remote := api.plainly(admit.LocalMetrics, series), api.plainly(admit.Metrics, series)
	return func(w http.ResponseWriter, r *http.Request) {
		if api.OnLoopback && r.Header.Get("Forwarded") == "" && r.Header.Get("X-Forwarded-For") == "" {
			local(w, r)
		} else {
			remote(w, r)
		}
	}
}
