package target

import (
	"bytes"
	"fmt"
	"strings"
)

// Workspace is the directories that relative and ~/ patterns refer to. They are cut from the front of a target, and
// never put into a pattern, so a * in one's name is plain text. The zero value has neither.
type Workspace struct {
	checkout, home directory
}

// directory is empty when it was not given. Both forms end in "/".
type directory struct {
	literal, folded []byte
	windows         bool
}

// Set reads two absolute paths, of which either may be empty. It refuses one that does not say where it is, since the
// restrictions that refer to it could not be applied.
func (w *Workspace) Set(checkout, home string) error {
	if err := w.checkout.set(checkout); err != nil {
		return fmt.Errorf("the workspace's checkout is unsafe: %w", err)
	}
	if err := w.home.set(home); err != nil {
		return fmt.Errorf("the workspace's home is unsafe: %w", err)
	}
	return nil
}

func (d *directory) set(path string) (err error) {
	if d.literal, d.folded = d.literal[:0], d.folded[:0]; path == "" {
		return nil
	}
	d.windows = path[0] != '/'
	if d.literal = AppendLiteral(d.literal, path); d.windows {
		toSlashes(d.literal)
	}
	d.literal = append(bytes.TrimRight(d.literal, "/"), '/')
	d.folded, err = AppendFolded(d.folded, path, true)
	return err
}

func toSlashes(path []byte) {
	for i, c := range path {
		if c == '\\' {
			path[i] = '/'
		}
	}
}

func (d *directory) holds(folded []byte) bool {
	return len(d.folded) > 0 && bytes.HasPrefix(folded, d.folded)
}

// isNarrow reports whether the directory was given, and is not the root or a whole drive.
func (d *directory) isNarrow() bool {
	return len(d.folded) > len(Absolute) && (d.folded[0] == '/' || len(d.folded) > len("./c:/"))
}

// IsPlaced reports whether a folded path says where it is: in the root, in the home, on a drive or at a URL.
// Any other is relative to the checkout.
func IsPlaced(folded string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(folded, Relative), "/")
	return strings.HasPrefix(folded, Absolute) || first == "~" || strings.HasSuffix(first, ":")
}

// AddFolded adds the names by which a folded target meets restrictions. With the checkout /srv/ci/app and the home
// /srv/ci, the targets /srv/ci/app/a and ~/app/a each stand for the other, and for ./a.
func (a *Aliases) AddFolded(folded []byte, w *Workspace) {
	if InHome(folded) && len(w.home.folded) > 0 {
		start := len(a.text)
		a.text = append(append(a.text, w.home.folded...), folded[len(Home):]...)
		folded = a.text[start:]
		a.add(folded)
		if n := HomeLength(folded); n > 0 {
			a.add(a.join(Home, folded[n:]))
		}
	} else if w.home.holds(folded) {
		a.add(a.join(Home, folded[len(w.home.folded):]))
	}
	if w.checkout.holds(folded) {
		name := a.join(Relative, folded[len(w.checkout.folded):])
		// A directory in the checkout that is called ~ or c: is not the home or a drive. No pattern has a capital.
		if end := bytes.IndexByte(name[len(Relative):], '/') + 1; end > 1 && (name[end] == ':' || InHome(name)) {
			name[end] = 'X'
		}
		a.add(name)
	}
}

// AddLiteral adds the names by which a literal target meets clauses, where a mandate lets its permits expand.
// A checkout that may hold the home gives none, or a session started in the home would be permitted all of it.
func (a *Aliases) AddLiteral(literal []byte, w *Workspace) {
	if w.home.isNarrow() {
		a.addWithin(&w.home, "~/", literal)
	}
	if !w.checkout.isNarrow() || len(w.home.folded) == 0 || w.checkout.holds(w.home.folded) {
		return
	}
	rest := a.addWithin(&w.checkout, Relative, literal)
	// Without its "./", the rest must not read as a path that starts elsewhere.
	first, _, _ := bytes.Cut(rest, []byte("/"))
	if len(first) > 0 && string(first) != "." && string(first) != "~" && !bytes.ContainsAny(first, `:\`) {
		a.add(rest)
	}
}

// addWithin adds a target's name from a directory that it is in, and returns what follows the lead.
func (a *Aliases) addWithin(d *directory, lead string, literal []byte) []byte {
	if d.windows {
		literal = a.join("", literal)
		toSlashes(literal)
	}
	rest, found := bytes.CutPrefix(literal, d.literal)
	if !found {
		return nil
	}
	a.add(a.join(lead, rest))
	return rest
}
