// Package origin keeps the pages of other sites away from an HTTP listener.
package origin

import (
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/writ/writ/internal/platform/loopback"
)

// Guard refuses what a page of another site could make a browser send: a cross-origin post, or any
// request under a name that the site has pointed at this address. Beyond loopback, back ends reach a
// server by names that it cannot know, so there the name is checked only for requests with an Origin.
// The publicURL is nil for a command that has no --public-url.
func Guard(next http.Handler, publicURL *url.URL, onLoopback bool) http.Handler {
	advice := "if it is this one, give it as --public-url"
	if publicURL == nil {
		publicURL, advice = new(url.URL), "reach this one as localhost or by its IP address"
	}
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var reason string
		origin := r.Header.Get("Origin")
		switch {
		case (onLoopback || origin != "") && !isOurs(r.Host, publicURL):
			reason = "the Host header names another site: " + advice
		case crossOrigin.Check(r) != nil && (origin == "" || origin != publicURL.String()):
			reason = "the request comes from a page of another origin"
		default:
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(http.StatusForbidden)
		// It fails only when the client has gone.
		_ = json.NewEncoder(w).Encode(map[string]string{"error": "permission_denied", "reason": reason})
	})
}

// isOurs accepts any IP address, since only a name can be pointed elsewhere.
func isOurs(host string, publicURL *url.URL) bool {
	name := (&url.URL{Host: host}).Hostname()
	_, err := netip.ParseAddr(name)
	return err == nil || loopback.Is(host) || name != "" && strings.EqualFold(name, publicURL.Hostname())
}
