package target

import (
	"bytes"
	"cmp"
	"strings"
)

// Identity gives one name to all the spellings of a folded target, where a restriction would use its aliases.
// A URL loses its query, fragment and ;parameters, and a tool is named as a host would name it. With a
// workspace, which may be nil, a path from the home or the checkout becomes a full one.
//
// Totals are stored under these names, so they must not change.
func Identity(folded []byte, w *Workspace) string {
	var a Aliases
	switch a.AddTool(folded); {
	case a.Tool != nil:
		folded = a.Tool
	case IsURL(folded):
		if end := bytes.IndexAny(folded, "?#"); end >= 0 {
			folded = folded[:end]
		}
		folded = appendWithoutParams(nil, folded)
		for bytes.Contains(folded, []byte("//")) || bytes.Contains(folded, []byte("/./")) {
			folded = bytes.ReplaceAll(bytes.ReplaceAll(folded, []byte("//"), []byte("/")), []byte("/./"), []byte("/"))
		}
	case w == nil:
	case InHome(folded) && len(w.home.folded) > 0:
		folded = a.join(string(w.home.folded), folded[len(Home):])
	case !IsPlaced(string(folded)) && len(w.checkout.folded) > 0:
		folded = a.join(string(w.checkout.folded), folded[len(Relative):])
	}
	text := string(folded)
	return cmp.Or(strings.TrimSuffix(strings.TrimPrefix(text, Relative), "/"), text)
}
