// Package httpapi serves Validate, Check, the key sets and their descriptions over HTTP, and guards
// every route of the listener against other sites.
package httpapi

import (
	"encoding/json"
	"net/http"

	"github.com/writ/writ/internal/api/jsonapi"
	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/policy/schema"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/service"
)

// Register adds the routes.
func Register(mux *http.ServeMux, api jsonapi.API) {
	mux.Handle("POST /v1/check", post(api, "POST /v1/check", api.Check))
	mux.Handle("POST /v1/validate", post(api, "POST /v1/validate", api.Validate))
	// This one is private to the try-it form, and no part of the API.
	mux.Handle("POST /try/explain", post(api, "POST /try/explain", api.Explainer()))
	mux.Handle("GET /.well-known/jwks.json", keys(api.Service, false))
	mux.Handle("GET /.well-known/hanria-receipt-keys.json", keys(api.Service, true))
	mux.Handle("GET /healthz", health(api.Service))
	mux.Handle("GET /openapi.json", fixed(jsonapi.OpenAPI()))
	mux.Handle("GET /schemas/mandate.json", fixed(json.RawMessage(schema.Mandate)))
	mux.Handle("GET /schemas/action.json", fixed(json.RawMessage(schema.Action)))
}

func fixed(body any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { jsonapi.Write(w, http.StatusOK, body) }
}

func post(api jsonapi.API, name string, call jsonapi.Call) http.HandlerFunc {
	return api.Admit(name, func(w http.ResponseWriter, r *http.Request, in jsonapi.Admitted) error {
		var answer any
		body, err := document.Decode(in.Body)
		if err != nil {
			err = jsonapi.Unreadable(err)
		} else if answer, err = call(r.Context(), in.Who, body); err == nil {
			jsonapi.Write(w, http.StatusOK, answer)
			return nil
		}
		public := api.Service.Public(r.Context(), err)
		api.Failure(r.Context(), public).Write(w)
		return public
	})
}

func keys(svc *service.Service, withInline bool) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		var set []map[string]string
		for _, key := range svc.GetKeys().GetKeys() {
			if withInline || key.GetScope() == receipt.ScopeOperator {
				set = append(set, map[string]string{
					"kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "use": "sig", "kid": key.GetKid(), "x": key.GetX(), "scope": key.GetScope(),
				})
			}
		}
		jsonapi.Write(w, http.StatusOK, map[string]any{"keys": set})
	}
}
