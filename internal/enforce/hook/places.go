package hook

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
)

// The hosts add tools with every version, so a place is known by its argument's name.
var (
	pathName   = regexp.MustCompile(`(?i)(path|file|filename|dir|directory|attachment|^root|^cwd)s?$`)
	outputName = regexp.MustCompile(`(?i)^(out|dest|save)`)
	urlName    = regexp.MustCompile(`(?i)(url|uri|^ws|^ref_id)s?$`)
)

// guessPlaces has the paths and URLs that one of the host's own tools carries meet restrictions.
func (e *event) guessPlaces() error {
	return e.guess(func() error { return e.places("", e.input) })
}

func (e *event) places(name string, v canonjson.Value) error {
	for _, item := range v.Items {
		if err := e.places(name, item); err != nil {
			return err
		}
	}
	for _, m := range v.Members {
		inner := m.Name
		// In {"files": {"page.html": "src/a.html"}}, the outer name says what the text is.
		if pathName.MatchString(name) && !pathName.MatchString(inner) && !urlName.MatchString(inner) && inner != "content" {
			inner = name
		}
		if err := e.places(inner, m.Value); err != nil {
			return err
		}
	}
	switch {
	case v.Kind != canonjson.String || v.Text == "":
	case urlName.MatchString(name):
		return e.placeAtURL(v.Text)
	case pathName.MatchString(name):
		return e.placeAtPath(name, v.Text)
	}
	return nil
}

func (e *event) placeAtPath(name, path string) error {
	verb := "read"
	if outputName.MatchString(name) {
		verb = "write"
	}
	err := e.path(verb, path, e.cwd, e.input)
	if root, _ := e.input.Get("root"); err == nil && root.Text != "" && name != "root" {
		return e.path(verb, root.Text+"/"+path, e.cwd, e.input)
	}
	return err
}

func (e *event) placeAtURL(text string) error {
	if u, err := url.Parse(text); err == nil && u.Scheme == "file" && u.Path != "" {
		return e.path("read", u.Path, e.cwd, e.input)
	}
	err := e.add("network", "get", text, e.input)
	// A WebSocket opens with a GET of the same address, so a denial of https://h/ holds for wss://h/.
	scheme, rest, _ := strings.Cut(text, ":")
	if plain, socket := map[string]string{"ws": "http:", "wss": "https:"}[strings.ToLower(scheme)]; socket && err == nil {
		return e.add("network", "get", plain+rest, e.input)
	}
	return err
}
