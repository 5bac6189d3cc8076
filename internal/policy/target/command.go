package target

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// AppendFoldedCommand folds the text of a command, which is never unsafe: it keeps a `..` segment,
// and leaves out a step that would fail. It agrees with AppendFolded wherever that succeeds.
func AppendFoldedCommand(dst []byte, text string) []byte {
	if folded, err := AppendFolded(dst, text, true); err == nil {
		return folded
	}
	if normal, err := appendURL(nil, text); err == nil {
		text = string(normal)
	}
	if decoded, err := decode(text); err == nil {
		text = decoded
	}
	text = strings.ReplaceAll(norm.NFC.String(foldCase(norm.NFC.String(text))), `\`, "/")
	if strings.HasPrefix(text, Absolute) {
		dst = append(dst, Absolute...)
	} else {
		dst = append(dst, Relative...)
	}
	for segment := range strings.SplitSeq(text, "/") {
		if segment != "" && segment != "." {
			dst = append(append(dst, segment...), '/')
		}
	}
	return dst
}

// Climbs reports whether a command's word may name a parent directory, as `..`, `a/../b` and
// `-C../b` do, and `./...` and `a..b` do not.
func Climbs(word string) bool {
	word, err := decode(word)
	if err != nil {
		return true
	}
	for {
		at := strings.Index(word, "..")
		if at < 0 {
			return false
		}
		rest := strings.TrimLeft(word[at:], ".")
		if len(word)-at-len(rest) == 2 && (rest == "" || !isLetter(rest[0]) && (rest[0] < '0' || rest[0] > '9')) {
			return true
		}
		word = rest
	}
}

// CheckExact says why no action could have a text as its target, and how to mend it.
func CheckExact(text string) error {
	_, err := AppendFolded(nil, text, false)
	return withRemedy("target", err)
}
