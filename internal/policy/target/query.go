package target

import (
	"bytes"
	"strings"
)

// maxCuts bounds the places at which a folded URL is taken to end. The place where it really does is always tried.
const maxCuts = 8

// IsURL reports whether a folded target or prefix begins with a scheme. One letter is a drive.
func IsURL(folded []byte) bool {
	subject := Subject(folded)
	end := bytes.IndexByte(subject, '/')
	return end > 2 && subject[end-1] == ':' && isLetter(subject[0])
}

// AddURL adds the names of a URL without what a server may ignore. For https://h/a;v=1/b?x#top they are those of
// https://h/a;v=1/b and https://h/a/b, and of the URL without its query alone or its fragment alone.
// It fails if that reveals a `..` segment, as in /a/..;/b.
//
// With onlyPrefixes, it leaves out an ordinary URL's name without its query, which is under no further prefix.
func (a *Aliases) AddURL(written string, folded []byte, onlyPrefixes bool) error {
	ordinary := bytes.IndexByte(folded, ';') < 0 && strings.IndexByte(written, '%') < 0 &&
		strings.IndexByte(written, '#') < 0
	if ordinary && onlyPrefixes || !IsURL(folded) {
		return nil
	}
	if query := bytes.IndexByte(folded, '?'); ordinary && query < 0 {
		return nil
	} else if ordinary && folded[query-1] == '/' {
		a.Names, a.Parameters = append(a.Names, folded[:query]), appendParameters(a.Parameters, folded[query:])
		return nil
	}
	return a.addUnusualURL(written, folded)
}

func (a *Aliases) addUnusualURL(written string, folded []byte) error {
	if !bytes.ContainsAny(folded, "?#;") {
		return nil
	}
	// Folding has decoded %3F, so any mark may be the one that starts the query.
	for end, cuts := 0, 0; cuts < maxCuts; end, cuts = end+1, cuts+1 {
		next := bytes.IndexAny(folded[end:], "?#")
		if next < 0 {
			break
		}
		end += next
		a.addPath(folded[:end])
	}
	if bytes.IndexByte(folded, ';') >= 0 {
		a.addPath(folded)
	}
	a.Parameters = appendParameters(a.Parameters, folded)

	end := queryStart(written)
	path := written[:end]
	if fragment := strings.IndexByte(written, '#'); fragment > end {
		_ = a.addWritten(written[:fragment])
		_ = a.addWritten(path + written[fragment:])
	}
	_ = a.addWritten(path)
	if u, isURL := splitURL(path); isURL && strings.Contains(u.rest, ";") {
		return a.addWritten(string(appendWithoutParams([]byte(path[:len(path)-len(u.rest)]), []byte(u.rest))))
	}
	return nil
}

func (a *Aliases) addWritten(text string) (err error) {
	start := len(a.text)
	if a.text, err = AppendFolded(a.text, text, true); err == nil {
		a.add(a.text[start:])
	}
	return err
}

// addPath adds the start of a folded URL, both with and without the ;parameters of its segments.
// It leaves out a name with a `..`, which may only have been in the query.
func (a *Aliases) addPath(path []byte) {
	for _, bare := range [...]bool{false, true} {
		start := len(a.text)
		if bare {
			a.text = appendWithoutParams(a.text, path)
		} else {
			a.text = append(a.text, path...)
		}
		var err error
		if a.text, err = cleanSegments(a.text, start); err == nil {
			a.add(a.text[start:])
		}
	}
}

func appendWithoutParams(dst, path []byte) []byte {
	inParams := false
	for _, c := range path {
		if inParams = c == ';' || inParams && c != '/' && c != '\\'; !inParams {
			dst = append(dst, c)
		}
	}
	return dst
}

// appendParameters appends what lies between the marks of a folded URL's query and fragment.
func appendParameters(dst [][]byte, folded []byte) [][]byte {
	for at := bytes.IndexAny(folded, "?#"); at >= 0; {
		folded = folded[at+1:]
		piece := folded
		if at = bytes.IndexAny(folded, "?#&;"); at >= 0 {
			piece = folded[:at]
		}
		if piece = bytes.Trim(piece, "/"); len(piece) > 0 {
			dst = append(dst, piece)
		}
	}
	return dst
}

// Query is a restriction's URL that names a query. A target meets it if one of its names matches Base, and each of
// Parameters matches one of its own, in any order and among any others.
type Query struct {
	// Path is the folded URL without the query, and empty for a glob.
	Path       string
	Base       *Glob
	Parameters []*Glob
}

// ExactQuery returns the query that a target names, or nil.
func ExactQuery(text string) *Query {
	end := queryStart(text)
	if end == len(text) {
		return nil
	}
	path := AppendFoldedCommand(nil, text[:end])
	q := &Query{Path: string(path), Base: Exactly(string(path))}
	for _, piece := range appendParameters(nil, AppendFoldedCommand(nil, text[end:])) {
		q.Parameters = append(q.Parameters, &Glob{stem: string(piece)})
	}
	if !IsURL(path) || q.Parameters == nil {
		return nil
	}
	return q
}

// GlobQuery returns the query that a glob names, or nil. A ? is also a wildcard, so the query is taken to start at the
// last one before the first =, or else at the last one of all.
func GlobQuery(pattern string) *Query {
	before, _, _ := strings.Cut(pattern, "=")
	end := strings.LastIndexByte(before, '?')
	if end <= 0 || strings.Contains(before[end:], "/") {
		return nil
	}
	q := &Query{Base: FoldedGlob(pattern[:end]).Widened()}
	for _, piece := range appendParameters(nil, []byte("?"+foldPattern(pattern[end+1:]))) {
		q.Parameters = append(q.Parameters, newGlob(&Glob{}, tokenize(string(piece), '{', 0)))
	}
	if q.Parameters == nil {
		return nil
	}
	return q
}
