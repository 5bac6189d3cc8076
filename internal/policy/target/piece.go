package target

import (
	"regexp"
	"strings"
	"unicode"
)

// FoldText folds any text as a target, and leaves out the mark of a relative one.
func FoldText(text string) string {
	return strings.TrimPrefix(string(AppendFoldedCommand(nil, text)), Relative)
}

// FoldPiece folds a text that is looked for in what FoldText gives: at its start, at its end, or anywhere.
// A piece is not kept if it is about spelling itself, as // and %2e are, since folded it would be in every target.
func FoldPiece(piece string, atStart, atEnd bool) (folded string, kept bool) {
	// A character on each open side keeps a part of a segment, such as the dot of /., from being read as all of one.
	before, after := "_", "x"
	if atStart {
		before = ""
	}
	if atEnd {
		after = ""
	}
	folded = strings.TrimPrefix(FoldText(before+piece+after), before)
	if !atEnd {
		folded = strings.TrimSuffix(folded, after+"/")
	}
	if strings.ContainsFunc(folded, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return folded, true
	}
	if atEnd {
		return folded, folded == piece+"/" && piece != ""
	}
	return folded, folded == piece
}

// JoinQuery takes out the slash that folding puts before a URL's query or fragment.
func JoinQuery(folded string) string {
	if at := strings.IndexAny(folded, "?#"); at > 0 && folded[at-1] == '/' {
		return folded[:at-1] + folded[at:]
	}
	return folded
}

var foldedScheme = regexp.MustCompile(`^[a-z][a-z0-9+.-]+:/`)

// Plain returns the ways in which a person would write what FoldText gave: with and without the last slash,
// and for a URL with // after the scheme, and with and without a slash before the query.
func Plain(folded string) []string {
	texts := []string{folded}
	if scheme := foldedScheme.FindString(folded); scheme != "" {
		rest := folded[len(scheme):]
		texts = []string{scheme + "/" + rest}
		if joined := JoinQuery(rest); joined != rest {
			texts = append(texts, scheme+"/"+joined)
		}
		if scheme == "file:/" {
			texts = append(texts, "file:///"+rest)
		}
	}
	for _, text := range texts {
		if len(text) > 1 {
			texts = append(texts, strings.TrimSuffix(text, "/"))
		}
	}
	return texts
}
