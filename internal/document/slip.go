package document

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
)

// A parser fails where the text stops making sense, which can be far below the slip: an open quote runs on
// to the next one. So the slip is looked for by mending one line at a time, until the text parses. The
// mended text only places the error, and is never used.

// searchBytes is how much text the search may parse in all, which also keeps it from large documents.
const searchBytes = 1 << 20

// slip is one kind of mistake.
type slip struct {
	advice string
	// likely, if set, says whether a line of the text is worth mending.
	likely func(text, line string) bool
	// Each match of place is tried in turn, with its first group replaced by each of the mends.
	place *regexp.Regexp
	mends []string
}

func unpaired(quote string) func(_, line string) bool {
	return func(_, line string) bool { return (strings.Count(line, quote)-strings.Count(line, `\`+quote))%2 == 1 }
}

func fewer(these, than string) func(text, _ string) bool {
	return func(text, _ string) bool { return strings.Count(text, these) < strings.Count(text, than) }
}

var (
	nothingYet = regexp.MustCompile(`(?:":|^) *()$`)
	topField   = regexp.MustCompile(`^\w+: *$`)
	valueStart = regexp.MustCompile(`(?:: |:$|- |^ *)()`)
	valueEnd   = regexp.MustCompile(`()(?:[,:\]}]| #|$)`)
	wordStart  = regexp.MustCompile(`(?:[:,-] |[\[{]|^ *)()`)
)

const misaligned = "this line is indented wrongly: line it up with the fields or items that it belongs with"

// slips has those that a line shows by itself first, since a change of indentation can hide many others.
var slips = []slip{
	{"this line is indented with a tab: indent with spaces, not tabs", nil,
		regexp.MustCompile(`^( *\t\s*)`), indents()},
	{`a closing " is missing on this line`, unpaired(`"`), valueEnd, []string{`"`}},
	{`an opening " is missing on this line`, unpaired(`"`), wordStart, []string{`"`}},
	{"a closing ' is missing on this line", unpaired(`'`), valueEnd, []string{`'`}},
	{"an opening [ is missing on this line", fewer("[", "]"), nothingYet, []string{" ["}},
	{"an opening { is missing on this line", fewer("{", "}"), nothingYet, []string{" {"}},
	{"an opening [ is missing on this line", fewer("[", "]"), valueStart, []string{"[", " ["}},
	{"an opening { is missing on this line", fewer("{", "}"), valueStart, []string{"{", " {"}},
	{"this is a no-break space: type an ordinary one", nil, regexp.MustCompile(`[:-](\x{a0})`), []string{" "}},
	{"a space is missing after the colon", nil, regexp.MustCompile(`^[ -]*\w+:()[^ /]`), []string{" "}},
	{"a colon is missing after the field's name", nil, regexp.MustCompile(`^ *(?:- )?\w+()(?: |$)`), []string{":"}},
	{"a colon is missing after the field's name", nil, regexp.MustCompile(`(?:^|[{,]) *"[^"]*"() *[^ :,\]}]`), []string{":"}},
	{"this comma has nothing after it, or nothing before it: remove it", nil,
		regexp.MustCompile(`(,) *(?:[,\]}]|$)`), []string{""}},
	{"a comma is missing between two items", nil, regexp.MustCompile(`(?:["\]}]|\w$)()(?: |$)`), []string{","}},
	{"a comma is missing between two items", func(_, line string) bool { return strings.ContainsAny(line, "{},") },
		regexp.MustCompile(`\w() \w+: `), []string{","}},
	{"a colon is missing after the field's name", nil, regexp.MustCompile(`[{,] *\w+() `), []string{":"}},
	{"a space is missing after the dash", nil, regexp.MustCompile(`^ *-()[^ -]`), []string{" "}},
	{"this line is out of line with its neighbours: if it starts an item of a list, put a dash before it", nil,
		regexp.MustCompile(`^(?:  )*() [^ -]`), []string{"-"}},
	{"text that has a colon and a space in it must be put in quotes", nil,
		regexp.MustCompile(`^[ -]*\w+: [^"'\[{].*(:)(?: |$)`), []string{""}},
	{misaligned, nil, regexp.MustCompile(`^( (?:  )*)[^ ]`), indents()}, // an odd indent is the likelier slip
	{misaligned, nil, regexp.MustCompile(`^( *)[^ ]`), indents()},
	{"a dash is missing before this item of a list", nil, regexp.MustCompile(`^ *(  )[^ -]`), []string{"- ", "  - "}},
}

func indents() (all []string) {
	for n := range 13 {
		all = append(all, strings.Repeat(" ", n))
	}
	return all
}

// findSlip returns the place to mend and how, for text that the parser gave up on at the given line.
func findSlip(ctx context.Context, text string, failed int) (pos canonjson.Position, advice string) {
	const fewestTries = 8
	if len(text) > searchBytes/fewestTries {
		return pos, ""
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lines, left := strings.Split(text, "\n"), searchBytes
	if pos, advice = unclosed(lines); advice != "" {
		return pos, advice
	}
	for _, s := range slips {
		for _, i := range suspects(lines, failed) {
			line := lines[i]
			if s.likely != nil && !s.likely(text, line) {
				continue
			}
			for _, match := range s.place.FindAllStringSubmatchIndex(line, -1) {
				for _, mend := range s.mends {
					if left -= len(text) + 256; left < 0 || ctx.Err() != nil {
						return pos, ""
					}
					mended := slices.Clone(lines)
					mended[i] = line[:match[2]] + mend + line[match[3]:]
					if _, err := parse(ctx, []byte(strings.Join(mended, "\n"))); err == nil {
						return position(i+1, len([]rune(line[:match[2]]))+1), s.advice
					}
				}
			}
		}
	}
	return pos, ""
}

// suspects lists the lines just above the failure, nearest first, and then any further up that has an open
// quote, lacks a value or may start a long list.
func suspects(lines []string, failed int) (found []int) {
	const nearby = 6
	below := -1
	for i := min(failed, len(lines)) - 1; i >= 0; i-- {
		content := strings.TrimSpace(lines[i])
		if strings.HasPrefix(content, "#") || lines[i] == "" && i > 0 {
			continue
		}
		if below >= 0 && topField.MatchString(lines[i]) && !slices.Contains(found, below) {
			found = append(found, below)
		}
		below = i
		if len(found) < nearby || i == 0 || nothingYet.MatchString(content) ||
			unpaired(`"`)("", content) || unpaired(`'`)("", content) {
			found = append(found, i)
		}
	}
	return found
}

var quotedOrComment = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B'[^']*'\B|(?:^|\s)#.*`)

// unclosed goes by indentation, since a missing ] or } would parse in many places. It finds nothing
// unless all quotes are paired and exactly one bracket is left open.
func unclosed(lines []string) (pos canonjson.Position, advice string) {
	type opening struct {
		closer       byte
		line, indent int
	}
	var open []opening
	balance, last := 0, 0
	blame := func(line int) {
		if advice == "" {
			pos = position(line+1, len([]rune(lines[line]))+1)
			advice = "a closing " + string(open[len(open)-1].closer) + " is missing on this line"
		}
	}
	for i, line := range lines {
		content := strings.TrimLeft(line, " \t")
		indent := len(line) - len(content)
		if content == "" || content[0] == '#' {
			continue
		}
		if len(open) > 0 {
			switch top := open[len(open)-1]; {
			case indent > top.indent, indent == top.indent && content[0] == top.closer:
			case content[0] == ',':
				blame(i)
			default:
				blame(last)
			}
		}
		bare := quotedOrComment.ReplaceAllString(content, "")
		if strings.Contains(bare, `"`) {
			return pos, ""
		}
		for _, c := range []byte(bare) {
			switch c {
			case '[', '{':
				balance++
				open = append(open, opening{"]}"[strings.IndexByte("[{", c)], i, indent})
			case ']', '}':
				if balance--; len(open) > 0 {
					if open[len(open)-1].closer != c {
						blame(i)
					}
					open = open[:len(open)-1]
				}
			}
		}
		last = i
	}
	if balance != 1 {
		return pos, ""
	}
	blame(last)
	return pos, advice
}
