package cli

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/lint"
	"github.com/writ/writ/internal/wire/display"
)

// How many characters of a line an excerpt shows on each side of the caret.
const excerptBefore, excerptAfter = 60, 50

// printProblems writes problems as a compiler would, so that editors can jump to them.
func printProblems(w io.Writer, name string, text []byte, problems []*writv1.Problem) {
	if len(problems) == 0 {
		return
	}
	source := withLineFeeds(string(text))
	if holdsSecret(source, problems) {
		source = ""
	}
	for _, p := range problems {
		place, path := name, ""
		if p.GetLine() > 0 {
			place = fmt.Sprintf("%s:%d:%d", name, p.GetLine(), max(p.GetColumn(), 1))
		}
		if p.GetPath() != "" {
			path = p.GetPath() + ": "
		}
		advice := ""
		if policy.IsAdvice(p.GetCode()) {
			advice = " (advice)"
		}
		line(w, "%s: %s: %s%s [%s]%s", place, p.GetSeverity(), path, p.GetMessage(), p.GetCode(), advice)
		if shown, caret := excerpt(lineAt(source, int(p.GetLine())), int(p.GetColumn())); shown != "" {
			number := strconv.Itoa(int(p.GetLine()))
			fmt.Fprintf(w, "  %s | %s\n  %*s | %*s^\n", number, shown, len(number), "", caret, "")
		}
		if p.GetWitness() != "" {
			line(w, "  witness: %s", p.GetWitness())
		}
	}
}

var fieldName = regexp.MustCompile(`([\w.-]+)["']?[ \t]*[:=]`)

// holdsSecret judges the whole file, because a key may span lines or be cut by an excerpt's edge.
// It works on the text, because a file with a syntax error has no fields to look at.
func holdsSecret(source string, problems []*writv1.Problem) bool {
	if lint.MayHideSecret(source) {
		return true
	}
	if slices.ContainsFunc(problems, func(p *writv1.Problem) bool { return p.GetCode() == "credential" }) {
		return true
	}
	for rest := source; ; {
		at := fieldName.FindStringSubmatchIndex(rest)
		if at == nil {
			return false
		}
		field := canonjson.Field(rest[at[2]:at[3]], canonjson.Text("value"))
		if _, _, found := credential.FindParameter(canonjson.Map(field)); found {
			return true
		}
		rest = rest[at[1]:]
	}
}

// withLineFeeds ends lines with LF where their reader does: a lone CR ends one in YAML, and not in JSON.
func withLineFeeds(source string) string {
	source = strings.ReplaceAll(source, "\r\n", "\n")
	if strings.IndexAny(strings.TrimLeft(source, " \t\r\n"), "{[") == 0 {
		return strings.ReplaceAll(source, "\r", " ")
	}
	return strings.ReplaceAll(source, "\r", "\n")
}

func lineAt(source string, number int) string {
	for text := range strings.Lines(source) {
		if number--; number == 0 {
			return strings.TrimSuffix(text, "\n")
		}
	}
	return ""
}

// excerpt returns the part of a line around a column, and how many cells stand before that column.
func excerpt(text string, column int) (shown string, caret int) {
	start := skip(text, column-1-excerptBefore)
	at := skip(text, column-1)
	end := at + skip(text[at:], excerptAfter)
	before, after := visible(text[start:at]), visible(text[at:end])
	if start > 0 {
		before = "..." + before
	}
	if end < len(text) {
		after += "..."
	}
	return before + after, cells(before)
}

// skip returns the offset that lies n characters into text, or its end.
func skip(text string, n int) (offset int) {
	for ; n > 0 && offset < len(text); n-- {
		_, size := utf8.DecodeRuneInString(text[offset:])
		offset += size
	}
	return offset
}

func visible(text string) string { return display.Text(strings.ReplaceAll(text, "\t", " ")) }

func cells(text string) (n int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
