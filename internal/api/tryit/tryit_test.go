package tryit_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/writ/writ/internal/api/pages"
	"github.com/writ/writ/internal/api/tryit"
	"github.com/writ/writ/internal/policy/starter"
)

func get(t *testing.T, path string) []byte {
	t.Helper()
	mux, w := http.NewServeMux(), httptest.NewRecorder()
	pages.Register(mux)
	tryit.Register(mux)
	mux.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
	if w.Code != http.StatusOK || w.Header().Get("Content-Security-Policy") == "" {
		t.Fatalf("%s: got %d %v", path, w.Code, w.Header())
	}
	return w.Body.Bytes()
}

func TestAllThatThePageLoadsIsEmbedded(t *testing.T) {
	links := regexp.MustCompile(`<(?:link|script|img) [^>]*(?:href|src)="([^"]+)"`).FindAllSubmatch(get(t, "/try"), -1)
	if len(links) == 0 {
		t.Fatal("the page loads nothing")
	}
	for _, link := range links {
		get(t, string(link[1]))
	}
}

func TestTemplatesAreTheStarters(t *testing.T) {
	var got []struct{ Mandate, Action string }
	want := starter.All()
	if err := json.Unmarshal(get(t, "/try/templates.json"), &got); err != nil || len(got) != len(want) {
		t.Fatalf("got %d templates, %v; want %d", len(got), err, len(want))
	}
	for i, s := range want {
		if got[i].Mandate != string(s.Mandate) || got[i].Action != string(s.Action) {
			t.Errorf("%s: got %v", s.ID, got[i])
		}
	}
}
