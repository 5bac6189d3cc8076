// Package target folds the spellings of a path or URL into one form, and refuses those whose text
// does not say what they reach. Folding takes linear time, and allocates nothing for ASCII text
// without escapes. It compares text alone: it knows nothing of symlinks, redirects or DNS.
//
// A folded target ends in "/" and begins with Absolute or Relative, so one folded target is at or
// under another exactly when the other is a prefix of its text.
package target

import (
	"bytes"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// The two folded targets that, between them, are above all others. URLs count as relative.
const (
	Absolute = "/"
	Relative = "./"
)

const maxEncodingLayers = 8

// The ways to be unsafe. Each completes a sentence about a target or a prefix, and quotes neither.
var (
	errParent    = errors.New("it has a `..` segment")
	errBackslash = errors.New("it has a backslash in the URL's authority")
	errLayers    = errors.New("it has more than eight layers of percent-encoding")
	errControl   = errors.New("it has a control character")
	errSpace     = errors.New("it is a web URL with space around it")
	errNoHost    = errors.New("it is a URL without `//` and a host")
)

// AppendFolded appends the folded form of text to dst, or says why the text is unsafe.
// Control characters are unsafe except in a command line.
func AppendFolded(dst []byte, text string, commandLine bool) ([]byte, error) {
	plain := isPlain(text)
	if !plain && !commandLine && strings.ContainsFunc(text, unicode.IsControl) {
		return dst, errControl
	}
	start := len(dst)
	if plain && strings.HasPrefix(text, "/") { // no URL starts so
		return cleanSegments(append(append(dst, Relative...), text...), start)
	}
	out, err := appendURL(append(dst, Relative...), text)
	if err != nil {
		return dst, err
	}
	if body := start + len(Relative); !plain {
		decoded, err := decode(string(out[body:]))
		if err != nil {
			return dst, err
		}
		// Composing first makes canonically equal spellings fold alike.
		out = append(out[:body], norm.NFC.String(foldCase(norm.NFC.String(decoded)))...)
	}
	return cleanSegments(out, start)
}

// Every decision reads its target through these tables, which cost less than comparisons.
var (
	// unplain is 1 for a byte that is not printable ASCII, or that may start an escape.
	unplain = tableOf(func(c byte) byte {
		if c < ' ' || c > '~' || c == '%' {
			return 1
		}
		return 0
	})
	pathByte = tableOf(func(c byte) byte {
		if c == '\\' {
			return '/'
		}
		return lower(c)
	})
)

func tableOf(value func(byte) byte) (table [256]byte) {
	for c := range table {
		table[c] = value(byte(c))
	}
	return table
}

// isPlain reports whether text is printable ASCII with nothing to decode.
func isPlain(text string) bool {
	var found byte
	for i := range len(text) {
		found |= unplain[text[i]]
	}
	return found == 0
}

// cleanSegments rewrites buf[start:], which is Relative and then a path, in place.
func cleanSegments(buf []byte, start int) ([]byte, error) {
	read := start + len(Relative)
	write := read
	if read < len(buf) && (buf[read] == '/' || buf[read] == '\\') {
		write = start + copy(buf[start:], Absolute)
	}
	buf = append(buf, '/')
	segment := write
	for _, c := range buf[read:] {
		if c = pathByte[c]; c != '/' {
			buf[write] = c
			write++
			continue
		}
		switch string(buf[segment:write]) {
		case "..":
			return buf[:start], errParent
		case "", ".":
			write = segment
		default:
			buf[write] = '/'
			write++
			segment = write
		}
	}
	return buf[:write], nil
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

// decode removes every layer of percent-encoding.
func decode(text string) (string, error) {
	if !strings.Contains(text, "%") {
		return text, nil
	}
	buf := []byte(text)
	for range maxEncodingLayers + 1 {
		decoded := decodeLayer(buf)
		if len(decoded) == len(buf) {
			return string(buf), nil
		}
		buf = decoded
	}
	return "", errLayers
}

// decodeLayer works in place. Unlike net/url, it keeps a % that starts no escape.
func decodeLayer(buf []byte) []byte {
	const digits = "0123456789abcdef"
	out := buf[:0]
	for i := 0; i < len(buf); i++ {
		c := buf[i]
		if c == '%' && i+2 < len(buf) {
			high, low := strings.IndexByte(digits, lower(buf[i+1])), strings.IndexByte(digits, lower(buf[i+2]))
			if high >= 0 && low >= 0 {
				c = byte((high<<4 | low) & 0xff)
				i += 2
			}
		}
		out = append(out, c)
	}
	return out
}

var caseFolder = cases.Fold()

// foldCase lowers after folding, because folding alone swaps the two cases of Cherokee.
func foldCase(text string) string { return strings.ToLower(caseFolder.String(text)) }

func isASCII(text string) bool {
	var bits byte
	for ; len(text) >= 4; text = text[4:] {
		bits |= text[0] | text[1] | text[2] | text[3]
	}
	for i := range len(text) {
		bits |= text[i]
	}
	return bits < utf8.RuneSelf
}

// AppendLiteral appends the form in which a target is compared literally, which is NFC.
func AppendLiteral(dst []byte, text string) []byte {
	if isASCII(text) {
		return append(dst, text...)
	}
	return norm.NFC.AppendString(dst, text)
}

// AppendCaseless appends text with its case folded.
func AppendCaseless(dst []byte, text string) []byte {
	if !isASCII(text) {
		return append(dst, foldCase(text)...)
	}
	for i := range len(text) {
		dst = append(dst, lower(text[i]))
	}
	return dst
}

// AppendWord appends the folded form of a verb, a counterparty or a currency.
func AppendWord(dst []byte, text string) []byte {
	return AppendCaseless(dst, strings.TrimSpace(text))
}

// Home is the folded form of "~/".
const Home = Relative + "~/"

// HomeLength returns the length of the home directory that a folded target is at or under, or 0.
// The target also stands for Home followed by the rest of its text.
func HomeLength(folded []byte) int {
	var parent int
	switch {
	case bytes.HasPrefix(folded, []byte("/root/")):
		return len("/root/")
	case bytes.HasPrefix(folded, []byte("/home/")):
		parent = len("/home/")
	case bytes.HasPrefix(folded, []byte("/users/")):
		parent = len("/users/")
	case len(folded) > 2 && folded[0] == '.' && isLetter(folded[2]) && bytes.HasPrefix(folded[3:], []byte(":/users/")):
		parent = len("./c:/users/")
	default:
		return 0
	}
	name := bytes.IndexByte(folded[parent:], '/')
	if name < 0 {
		return 0
	}
	return parent + name + 1
}
