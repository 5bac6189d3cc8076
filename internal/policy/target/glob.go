package target

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxGlobBytes is the limit on a pattern, both as written and folded.
const MaxGlobBytes = 500

// A token is a character of a pattern, or else one of these.
const (
	one      rune = -1 - iota // ?
	many                      // *
	anything                  // **
	optional                  // the next two tokens may be left out
	oneOfHost
	manyOfHost
	restOfHost // manyOfHost, and a port too
	// These two stand for a */ that is a whole segment, in a Widened pattern.
	optionalOne // the next token may be left out
	restOfSegment
)

// Glob is a compiled pattern. It is immutable.
type Glob struct {
	// stem and tail are the text that every match begins and ends with. The tokens follow the stem.
	stem, tail string
	tokens     []rune
	// strict keeps * and ? from matching a backslash, and folded marks a pattern for folded targets.
	strict, folded bool
}

var (
	otherSyntax = regexp.MustCompile(`\[.*\]|\{.*\}`)
	// wildLabel finds a wildcard and a character outside ASCII in one label of a host.
	wildLabel = regexp.MustCompile(`^[^/]*://[^/]*([*?][^./]*[^\x00-\x7f]|[^\x00-\x7f][^./]*[*?])`)
	// wildPort finds a port that is only a wildcard, in a folded pattern.
	wildPort = regexp.MustCompile(`^[^/]*:/[^/]*:\*/`)
)

// foldedOne stands for ? while a pattern is folded, so that it is not taken for the start of a query.
const foldedOne = "{"

// CheckGlob says what is wrong with a pattern, and how to mend it. A pattern for commands may have
// what would be unsafe in another target.
func CheckGlob(pattern string, commands bool) error {
	switch {
	case len(pattern) > MaxGlobBytes || len(AppendLiteral(nil, pattern)) > MaxGlobBytes || len(foldPattern(pattern)) > MaxGlobBytes:
		return fmt.Errorf("the pattern is longer than %d bytes: shorten it", MaxGlobBytes)
	case strings.ContainsAny(pattern, "[{") && otherSyntax.MatchString(pattern):
		return errors.New("only `*`, `?` and `**` are special, so `[…]` and `{…}` would not do what they do in a shell: " +
			"list each pattern, or write `?` for a bracket in a name")
	case strings.Contains(pattern, "***"):
		return errors.New("`***` is not a wildcard: write `*` to stay in a segment, or `**` to cross segments")
	case !isASCII(pattern) && wildLabel.MatchString(pattern):
		return errors.New("a wildcard cannot be part of a host's label that is not ASCII: write the label out, or make all of it `*`")
	case commands:
		return nil
	}
	_, err := AppendFolded(nil, strings.ReplaceAll(pattern, "?", foldedOne), false)
	return withRemedy("pattern", err)
}

func foldPattern(pattern string) string {
	return strings.TrimPrefix(string(AppendFoldedCommand(nil, strings.ReplaceAll(pattern, "?", foldedOne))), Relative)
}

// LiteralGlob compiles a pattern that CheckGlob accepts, for targets in NFC. In a permit's pattern,
// a wildcard in a URL's scheme or authority stays there, and only ** matches a backslash.
func LiteralGlob(pattern string, permit bool) *Glob {
	pattern = string(AppendLiteral(nil, pattern))
	authority := 0
	if scheme, rest, isURL := strings.Cut(pattern, "://"); permit && isURL && !strings.ContainsAny(scheme, "/ ") {
		host, _, _ := strings.Cut(rest, "/")
		if authority = len(scheme); host != "**" {
			authority += len("://") + len(host)
		}
	}
	return newGlob(&Glob{strict: permit}, tokenize(pattern, '?', authority))
}

// FoldedGlob compiles a pattern that CheckGlob accepts, for folded targets.
func FoldedGlob(pattern string) *Glob {
	folded := foldPattern(pattern)
	var tokens []rune
	if strings.Contains(folded, ":*/") { // Folding drops a default port, which the wildcard must still cover.
		if end := len(wildPort.FindString(folded)); end > 0 {
			tokens = append(tokenize(folded[:end-len(":*/")], '{', 0), optional, ':', many)
			folded = folded[end-1:]
		}
	}
	return newGlob(&Glob{folded: true}, append(tokens, tokenize(folded, '{', 0)...))
}

// Widened returns a folded pattern in which a * that is a whole segment may also match no segment. As written, /a/*
// matches /a/ and /a/*/b matches /a//b, and folding drops those empty segments. A URL's host is never empty.
func (g *Glob) Widened() *Glob {
	if !slices.Contains(g.tokens, many) {
		return g
	}
	was := g.allTokens()
	tokens := slices.Clone(was)
	for i := range len(was) - 1 {
		isHost := i > 3 && was[i-2] == ':' && slices.Index(was, '/') == i-1 && !strings.HasPrefix(g.stem, "file:")
		if was[i] == many && was[i+1] == '/' && (i == 0 || was[i-1] == '/') && !isHost {
			tokens[i], tokens[i+1] = optionalOne, restOfSegment
		}
	}
	if slices.Equal(was, tokens) {
		return g
	}
	return newGlob(&Glob{folded: true}, tokens)
}

// tokenize reads a pattern in which single stands for one character, and the first bytes are a URL's authority.
func tokenize(pattern string, single rune, authority int) (tokens []rune) {
	for i := 0; i < len(pattern); {
		r, size := utf8.DecodeRuneInString(pattern[i:])
		stars := len(pattern) - i - len(strings.TrimLeft(pattern[i:], "*"))
		switch {
		case stars > 0 && i+stars == authority:
			r, size = restOfHost, stars
		case stars > 0 && i < authority:
			r, size = manyOfHost, stars
		case stars > 1 && (i == 0 || pattern[i-1] == '/') && strings.HasPrefix(pattern[i+stars:], "/"):
			tokens = append(tokens, optional, anything)
			r, size = '/', stars+1
		case stars > 1:
			r, size = anything, stars
		case stars == 1:
			r = many
		case r == single && i < authority:
			r = oneOfHost
		case r == single:
			r = one
		}
		tokens = append(tokens, r)
		i += size
	}
	return tokens
}

func newGlob(g *Glob, tokens []rune) *Glob {
	// Folding can leave a byte that is not UTF-8, which only a token compares rightly.
	plain := func(token rune) bool { return token >= 0 && token != utf8.RuneError && token != '#' }
	start, end := 0, len(tokens)
	for start < end && plain(tokens[start]) {
		start++
	}
	for end > start && plain(tokens[end-1]) && (end < 3 || tokens[end-3] != optional) {
		end--
	}
	g.stem, g.tokens, g.tail = string(tokens[:start]), tokens[start:], string(tokens[end:])
	return g
}

// Stem returns the text that every match begins with, in its Subject form.
func (g *Glob) Stem() string { return g.stem }

// Subject returns the part of a folded target that a folded pattern is matched with.
func Subject(folded []byte) []byte {
	if len(folded) >= len(Relative) && folded[0] == Relative[0] {
		return folded[len(Relative):]
	}
	return folded
}
