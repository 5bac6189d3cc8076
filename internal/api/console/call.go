package console

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"

	"github.com/writ/writ/internal/api/httpapi"
	"github.com/writ/writ/internal/api/pages"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/wire/display"
)

// maxBodyBytes is room for a link, a comment and an attestation, several times over.
const maxBodyBytes = 128 << 10

// body has the fields of every post. Each route reads its own.
type body struct {
	// RequestID or Fragment names a request.
	RequestID string `json:"request_id"`
	Fragment  string `json:"fragment"`
	Comment   string `json:"comment"`

	Invitation string `json:"invitation"`
	// State and Response finish a passkey ceremony.
	State    string          `json:"state"`
	Response json.RawMessage `json:"response"`

	// Issuer, Fresh and Code are for single sign-on. Permit is leave to enrol a passkey without an invitation.
	Issuer string `json:"issuer"`
	Fresh  bool   `json:"fresh"`
	Code   string `json:"code"`
	Permit string `json:"permit"`

	Search  string `json:"search"`
	Partial bool   `json:"partial"`
	Filter  string `json:"filter"`
	Page    string `json:"page"`
	Scope   scope  `json:"scope"`
}

// call is one request to the API.
type call struct {
	body
	ctx context.Context
	w   http.ResponseWriter
	r   *http.Request
	// secret and who are the session's, on a private route.
	secret string
	who    *identity.Principal
}

// A route gives a value to send as JSON, or nil if it has answered for itself.
type route func(*call) (any, error)

func (c *console) serve(handle route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		pages.SetHeaders(w.Header())
		in := &call{ctx: r.Context(), w: w, r: r}
		if r.Method == http.MethodPost {
			if refusal := c.readPost(in); refusal != nil {
				refusal.Write(w)
				return
			}
		}
		answer, err := handle(in)
		if err != nil {
			f := c.failure(r, err)
			f.Reason = display.Text(f.Reason) // it may quote a comment or an action
			httpapi.Write(w, f.Status, f)     // not f.Write, which would invite a key
		} else if answer != nil {
			httpapi.Write(w, http.StatusOK, answer)
		}
	}
}

// readPost accepts only what one of our own pages can send. The cookie's SameSite is not enough,
// since another port or a sibling domain is the same site.
func (c *console) readPost(in *call) *httpapi.Failure {
	if c.origin == "" || in.r.Header.Get("Origin") != c.origin {
		return &httpapi.Failure{Status: http.StatusForbidden, Error: "permission_denied", Reason: "the post does not come from a page at the server's public URL"}
	}
	if kind, _, _ := mime.ParseMediaType(in.r.Header.Get("Content-Type")); kind != "application/json" {
		return &httpapi.Failure{Status: http.StatusUnsupportedMediaType, Error: "bad_request", Reason: "the body must be application/json"}
	}
	text, err := io.ReadAll(http.MaxBytesReader(in.w, in.r.Body, maxBodyBytes))
	if _, past := errors.AsType[*http.MaxBytesError](err); past {
		return &httpapi.Failure{Status: http.StatusRequestEntityTooLarge, Error: "too_large", Reason: "the body is larger than 128 KiB"}
	}
	if err != nil || json.Unmarshal(text, &in.body) != nil {
		return &httpapi.Failure{Status: http.StatusBadRequest, Error: "bad_request", Reason: "the body is not the JSON that this route takes"}
	}
	return nil
}
