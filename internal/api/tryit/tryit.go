// Package tryit serves the try-it form. The form is an ordinary client of /v1/validate and /v1/check,
// and of /try/explain, which has their rules, so it can do nothing that its user could not do with curl.
package tryit

import (
	"embed"
	"encoding/json"
	"net/http"

	"github.com/writ/writ/internal/api/pages"
	"github.com/writ/writ/internal/policy/starter"
)

//go:embed page.html assets
var files embed.FS

// Register serves the form at /try. It also needs pages.Register and the HTTP API on the same origin.
func Register(mux *http.ServeMux) {
	mux.Handle("GET /try", pages.File(files, "page.html"))
	mux.Handle("GET /try/{$}", http.RedirectHandler("/try", http.StatusFound))
	mux.HandleFunc("GET /try/templates.json", serveTemplates)
	pages.Assets(mux, "/try/", files)
}

type template struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	Mandate string `json:"mandate"`
	Action  string `json:"action"`
	Outcome string `json:"outcome"`
	User    string `json:"user"`
}

func serveTemplates(w http.ResponseWriter, _ *http.Request) {
	var templates []template
	for _, s := range starter.All() {
		templates = append(templates, template{s.ID, s.Title, string(s.Mandate), string(s.Action), s.Outcome, s.User})
	}
	pages.SetHeaders(w.Header())
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(templates) // It fails only when the browser has gone.
}
