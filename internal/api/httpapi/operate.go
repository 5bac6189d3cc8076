package httpapi

import (
	"net/http"
	"strings"

	"github.com/writ/writ/internal/api/jsonapi"
	"github.com/writ/writ/internal/service"
)

// health is 200 even while the store is down, since Validate, Check and Preview go on.
func health(svc *service.Service) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		store := "up"
		if !svc.StoreUp() {
			store = "down"
		}
		jsonapi.Write(w, http.StatusOK, map[string]string{"status": "ok", "store": store})
	}
}

// Metrics serves /metrics. On a loopback listener it needs no key, unless a proxy says that it
// forwarded the request.
func Metrics(api jsonapi.API, onLoopback bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		local := onLoopback && r.Header.Get("Forwarded") == "" && r.Header.Get("X-Forwarded-For") == ""
		var scraper http.Handler
		who, err := api.Authenticate(r)
		if err == nil {
			scraper, err = api.Service.Scraper(who, local)
		}
		if err != nil {
			api.Failure(r.Context(), err).Write(w)
			return
		}
		scraper.ServeHTTP(w, r)
	}
}

// Bound limits the requests that carry no key: those for pages and the console. The routes that take
// a key have their sender's limits, and health and metrics must answer under overload.
func Bound(next http.Handler, api jsonapi.API) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var err error
		switch path := r.URL.Path; {
		case path == "/healthz", path == "/metrics", path == "/mcp", strings.HasPrefix(path, "/v1/"):
			next.ServeHTTP(w, r)
			return
		case strings.HasPrefix(path, "/approvals/api/sign-in/"), strings.HasPrefix(path, "/approvals/api/enrol/"):
			err = api.Service.AdmitCeremony()
		}
		if err == nil {
			err = api.Service.OpenAccount().While(service.Calls, func() error { next.ServeHTTP(w, r); return nil })
		}
		if err != nil {
			api.Failure(r.Context(), err).Write(w)
		}
	}
}
