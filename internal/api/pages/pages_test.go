package pages_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/writ/writ/internal/api/pages"
)

func request(method, path string) *httptest.ResponseRecorder {
	mux, w := http.NewServeMux(), httptest.NewRecorder()
	pages.Register(mux)
	mux.ServeHTTP(w, httptest.NewRequest(method, path, nil))
	return w
}

func TestAssetsCarryTheirTypeAndTheSecurityHeaders(t *testing.T) {
	for name, kind := range map[string]string{"writ.css": "text/css", "dom.js": "javascript", "icon.svg": "image/svg+xml"} {
		w := request(http.MethodGet, "/assets/"+name)
		h := w.Header()
		if w.Code != http.StatusOK || !strings.Contains(h.Get("Content-Type"), kind) ||
			h.Get("X-Content-Type-Options") != "nosniff" || h.Get("Referrer-Policy") != "no-referrer" {
			t.Errorf("%s: got %d %v", name, w.Code, h)
		}
		policy := h.Get("Content-Security-Policy")
		for _, want := range []string{"default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'"} {
			if !strings.Contains(policy, want) || strings.Contains(policy, "unsafe") {
				t.Errorf("%s: got %q, want %s and nothing unsafe", name, policy, want)
			}
		}
	}
}

func TestOnlyTheFilesAreServed(t *testing.T) {
	for _, path := range []string{"/assets/", "/assets/web.go", "/assets/dom.js/"} {
		if w := request(http.MethodGet, path); w.Code != http.StatusNotFound {
			t.Errorf("%s: got %d", path, w.Code)
		}
	}
	if w := request(http.MethodPost, "/assets/dom.js"); w.Code != http.StatusMethodNotAllowed {
		t.Errorf("POST: got %d", w.Code)
	}
}
