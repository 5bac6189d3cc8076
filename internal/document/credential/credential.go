// Package credential recognises secrets that were put in a document by accident. It is no defence
// against someone who hides one, so where text could be a placeholder or code, it lets it pass.
// A search is one linear pass, allocates only when it finds something, and never returns the secret.
package credential

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/writ/writ/internal/document/canonjson"
)

// Find looks for the shape of a secret in every text of v, keys included. The path is relative to v,
// and what is a phrase such as "a private key".
func Find(v canonjson.Value) (path, what string, found bool) {
	return searcher{InText, func(m *canonjson.Member) (string, bool) { return InText(m.Name) }}.value(v)
}

// FindParameter looks, at any depth of v, for text that is not empty under a name such as password.
func FindParameter(v canonjson.Value) (path, what string, found bool) {
	return searcher{func(string) (string, bool) { return "", false }, namedSecret}.value(v)
}

type searcher struct {
	inText   func(string) (string, bool)
	inMember func(*canonjson.Member) (string, bool)
}

func (s searcher) value(v canonjson.Value) (path, what string, found bool) {
	if v.Kind == canonjson.String {
		what, found = s.inText(v.Text)
		return "", what, found
	}
	for i := range v.Items {
		if path, what, found = s.value(v.Items[i]); found {
			return Join("["+strconv.Itoa(i)+"]", path), what, true
		}
	}
	for i := range v.Members {
		m := &v.Members[i]
		if what, found = s.inMember(m); found {
			return Label(m.Name), what, true
		}
		if path, what, found = s.value(m.Value); found {
			return Join(Label(m.Name), path), what, true
		}
	}
	return "", "", false
}

// Limits on what a message repeats of a document.
const (
	maxLabel = 48
	maxPath  = 240
)

// Label returns a key or an id as it may appear in a path or a message: hidden if it holds a secret,
// and quoted and cut short unless it is a short plain word.
func Label(name string) string {
	if _, found := InText(name); found {
		return "(hidden)"
	}
	if name != "" && len(name) <= maxLabel && span(name, urlSafe) == len(name) {
		return name
	}
	return strconv.Quote(clip(name, maxLabel))
}

// Join returns the path of child within parent, cut short if it is very long. Either may be empty.
func Join(parent, child string) string {
	if parent != "" && child != "" && !strings.HasPrefix(child, "[") {
		return clip(parent+"."+child, maxPath)
	}
	return clip(parent+child, maxPath)
}

func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit] + "…"
}
