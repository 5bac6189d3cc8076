package credential

import (
	"cmp"
	"slices"
	"strings"
)

// Span is where a secret lies in a text.
type Span struct{ Start, End int }

// awsSecretBytes is the length of the secret that goes with an AWS access key, and has no prefix of its own.
const awsSecretBytes = 40

// Secrets returns the secrets that InText would find, in order and without their prefixes, and whatever may be
// the other half of an AWS key among them. Spans may overlap.
func Secrets(text string) []Span {
	var spans []Span
	aws := false
	for at, s := next(text, 0); s != nil; at, s = next(text, spans[len(spans)-1].End) {
		start := at + len(s.prefix)
		skip, n := s.extent(text[start:])
		spans, aws = append(spans, Span{start + skip, start + skip + n}), aws || s.what == awsKey
	}
	for i := 0; aws && i < len(text); i++ {
		word := run(text[i:], standard)
		if len(word) == awsSecretBytes && looksRandom(word) {
			spans = append(spans, Span{i, i + len(word)})
		}
		i += len(word)
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	return spans
}

// extent says where the secret lies in the text that follows the prefix.
func (s *shape) extent(rest string) (skip, n int) {
	switch s.prefix {
	case "-----BEGIN ":
		body, _, _ := strings.Cut(rest, "-----END ")
		return 0, len(body)
	case "://":
		authority := run(rest, urlSafe|dot|userinfo)
		skip = strings.IndexByte(authority, ':') + 1
		return skip, strings.LastIndexByte(authority, '@') - skip
	case "eyJ":
		for range 2 {
			n += span(rest[n:], urlSafe) + len(".")
		}
		return 0, n + span(rest[n:], urlSafe)
	}
	if s.what == bearerToken || s.what == basicLogin {
		skip = span(rest, space)
		return skip, span(rest[skip:], urlSafe|plus|dot)
	}
	return 0, span(rest, urlSafe)
}
