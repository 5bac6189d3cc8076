package target_test

import (
	"math"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/writ/writ/internal/policy/target"
)

func globMatches(g *target.Glob, text []byte) bool {
	matched, _ := g.Match(text, math.MaxInt)
	return matched
}

func TestGlobs(t *testing.T) {
	for _, c := range []struct {
		pattern, text  string
		permit, folded bool
	}{
		{"**/.env", ".env", true, true},
		{"**/.env", "/w/a.env", false, false},
		{"/w/*", "/w/.a", true, true},
		{"/w/*", "/w/a/b", false, false},
		{"/w/*", `/w/a\b`, false, false},
		{"/w/?", "/w/é", true, true},
		{"/w/**", "/W", false, true},
		{"/w/**/a", "/w/a", true, true},
		{`C:\w\**\*.pem`, "c:/w/a/b.PEM", false, true},
		{"https://h.example/s?q=*", "https://H.example:443/s?q=1", false, true},
		{"https://*.example/**", "https://a.b.example/c", true, true},
		{"https://**.example/**", "https://evil/.example/", false, true},
		{"https://*.example/**", "https://evil?.example/", false, true},
		{"https://*.example/**", "https://evil:1.example/", false, true},
		{"https://h.example:*/**", "https://h.example:1@evil/", false, false},
		{"https://h.example:*/**", "https://h.example/a", false, true},
		{"*://h.example/**", "x?://h.example/", false, true},
		{"https://**", "https://u@h.example/a?b", true, true},
	} {
		if err := target.CheckGlob(c.pattern, false); err != nil {
			t.Errorf("%s: %v", c.pattern, err)
		}
		permit := globMatches(target.LiteralGlob(c.pattern, true), []byte(c.text))
		folded := globMatches(target.FoldedGlob(c.pattern), target.Subject(target.AppendFoldedCommand(nil, c.text)))
		if permit != c.permit || folded != c.folded {
			t.Errorf("%s on %s: a permit matches: %t; folded: %t", c.pattern, c.text, permit, folded)
		}
	}
}

func TestClimbs(t *testing.T) {
	for word, want := range map[string]bool{"..": true, "a/../b": true, `-C..\b`: true, "%2e%2E/": true, "cd .. && x": true, "./...": false, "a..b": false} {
		if target.Climbs(word) != want {
			t.Errorf("%s: want %t", word, want)
		}
	}
}

// globForm is a pattern as a regular expression.
func globForm(pattern string) *regexp.Regexp {
	form := `(?s)^`
	for i := 0; i < len(pattern); {
		r, size := utf8.DecodeRuneInString(pattern[i:])
		part := regexp.QuoteMeta(string(r))
		switch {
		case strings.HasPrefix(pattern[i:], "**/") && (i == 0 || pattern[i-1] == '/'):
			part, size = `(.*/)?`, 3
		case strings.HasPrefix(pattern[i:], "**"):
			part, size = `.*`, 2
		case r == '*':
			part = `[^/]*`
		case r == '?':
			part = `[^/]`
		}
		form, i = form+part, i+size
	}
	return regexp.MustCompile(form + `$`)
}

func FuzzGlob(f *testing.F) {
	f.Add("**/a*/**/?.é", "x/ab/c.é")
	f.Add("https://*.h:*/**", "https://a.h:1/b")
	f.Add("~/%2a/**/**/", "~/*/")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if !utf8.ValidString(pattern+" "+text) || target.CheckGlob(pattern, true) != nil {
			return
		}
		subject := target.AppendLiteral(nil, text)
		want := globForm(string(target.AppendLiteral(nil, pattern))).Match(subject)
		matched, work := target.LiteralGlob(pattern, false).Match(subject, math.MaxInt)
		if matched != want || work > len(subject)*(target.MaxGlobBytes+1) || !want && globMatches(target.LiteralGlob(pattern, true), subject) {
			t.Fatalf("got %t with work %d, want %t", matched, work, want)
		}
		folded := target.FoldedGlob(pattern)
		globMatches(folded, target.Subject(target.AppendFoldedCommand(nil, text)))
		if found, _ := target.Find([]*target.Glob{folded}, nil, 100_000); found != "" && !globMatches(folded, []byte(found)) {
			t.Fatalf("Find gave %q, which does not match", found)
		}
	})
}
