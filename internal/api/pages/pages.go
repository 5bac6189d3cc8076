// Package pages holds what Writ's pages share: the security headers, the stylesheet and the DOM helpers.
// Under these headers a page runs only scripts that this server serves, and cannot turn text into markup.
package pages

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed assets
var assets embed.FS

// No Trusted Types policy may be made, so every sink such as innerHTML throws. No form may be
// submitted, so a field's value cannot reach a URL when a script fails to load.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Register serves the shared assets under /assets/.
func Register(mux *http.ServeMux) { Assets(mux, "/assets/", assets) }

// Assets serves each file in the "assets" folder of files under prefix, which ends in a slash.
func Assets(mux *http.ServeMux, prefix string, files fs.FS) {
	names, _ := fs.Glob(files, "assets/*") // Only a malformed pattern fails.
	for _, name := range names {
		mux.Handle("GET "+prefix+name[len("assets/"):], File(files, name))
	}
}

// File serves one file with the security headers.
func File(files fs.FS, name string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		SetHeaders(w.Header())
		http.ServeFileFS(w, r, files, name)
	})
}

// SetHeaders sets the headers that every page, and everything that a page loads, must carry.
func SetHeaders(h http.Header) {
	h.Set("Content-Security-Policy", contentPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	// Nothing private stays on disk, and an upgraded server never runs an older script.
	h.Set("Cache-Control", "no-store")
}
