package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/writ/writ/internal/policy/program"
)

// argument is a word with what its quoting tells.
type argument struct {
	Word
	shape  string // the text with quotedMark in place of whatever is quoted or expanded
	splits bool   // it may become no word or many
	named  bool   // it begins with a plain NAME=, in a declaration

	dollarQuoted bool // it has $'…' or $"…", which not every shell knows

	marks []program.Word // see marked
}

const quotedMark = '\x00'

func known(text string) argument { return argument{Word: Word{Text: text}} }

func unknown(source string) argument {
	return argument{Word: Word{Text: source, Unknown: true}, splits: true}
}

func isHome(text string) bool { return text == "~" || strings.HasPrefix(text, "~/") }

// falseHome reports whether the word looks like the home directory but, being quoted, is not.
func (a argument) falseHome() bool { return isHome(a.Text) && !isHome(a.shape) }

func isAssignment(shape string) bool {
	name, _, found := strings.Cut(shape, "=")
	return found && madeOf(strings.TrimSuffix(name, "+"), "_") && !isNumber(name[:1])
}

func wordsOf(args []argument) []Word {
	var words []Word
	for _, arg := range args {
		words = append(words, arg.Word)
	}
	return words
}

func (s *script) argument(word *syntax.Word) argument { return s.unquote(word.Parts, s.source(word)) }

// unquote removes a word's quotes, or finds that it is unknown.
func (s *script) unquote(parts []syntax.WordPart, source string) argument {
	var text, shape []byte
	var expands, splits, dollarQuoted bool
	for i, part := range parts {
		switch node := part.(type) {
		case *syntax.Lit:
			for j := 0; j < len(node.Value); j++ {
				c := node.Value[j]
				if c == '\\' && j+1 < len(node.Value) {
					j++
					text, shape = append(text, node.Value[j]), append(shape, quotedMark)
					continue
				}
				// Only a word's last $ is plain in every shell.
				splits = splits || c == '$' && (i+1 < len(parts) || j+1 < len(node.Value))
				text, shape = append(text, c), append(shape, c)
			}
			continue
		case *syntax.SglQuoted:
			value, ok := node.Value, true
			if node.Dollar {
				dollarQuoted = true
				value, ok = decodeEscapes(value)
			}
			if strings.Contains(value, "\x00") {
				s.fail(errControl)
			}
			text, expands = append(text, value...), expands || !ok
		case *syntax.DblQuoted:
			dollarQuoted = dollarQuoted || node.Dollar
			for _, inner := range node.Parts {
				if lit, ok := inner.(*syntax.Lit); ok {
					text = append(text, doubleQuoted.Replace(lit.Value)...)
					continue
				}
				_, parameter := inner.(*syntax.ParamExp)
				expands, splits = true, splits || parameter && strings.ContainsAny(s.source(inner), "@!")
			}
		default:
			splits = true
		}
		shape = append(shape, quotedMark)
	}
	arg := argument{Word: Word{Text: string(text)}, shape: string(shape), dollarQuoted: dollarQuoted}
	arg.splits = splits || isPattern(arg.shape)
	if expands || arg.splits || hasUnknownTilde(arg.shape) {
		arg.Word = Word{Text: source, Unknown: true}
		if s.knows {
			arg.marks = s.marks(parts, arg.shape)
		}
	}
	return arg
}

var doubleQuoted = strings.NewReplacer(`\$`, "$", "\\`", "`", `\"`, `"`, `\\`, `\`)

// isPattern reports whether a word of this shape may be a glob or a brace expansion.
func isPattern(shape string) bool {
	braced := between(shape, "{", "}")
	return strings.ContainsAny(shape, "*?") || between(shape, "[", "]") != "" || strings.Contains(braced, ",") || strings.Contains(braced, "..")
}

// between returns the text from the first opening to the last closing after it.
func between(text, opening, closing string) string {
	if from, to := strings.Index(text, opening), strings.LastIndex(text, closing); 0 <= from && from < to {
		return text[from:to]
	}
	return ""
}

// hasUnknownTilde reports whether bash may expand a tilde other than that of a leading ~/.
func hasUnknownTilde(shape string) bool {
	if strings.HasPrefix(shape, "~") {
		return !isHome(shape)
	}
	name, _, _ := strings.Cut(shape, "=")
	return (isAssignment(shape) || strings.Contains(name, "[")) && (strings.Contains(shape, "=~") || strings.Contains(shape, ":~"))
}

// decodeEscapes decodes the inside of $'…'. It gives up on what depends on the locale or the shell.
func decodeEscapes(text string) (string, bool) {
	const letters, meanings = `abeEfnrtv\'"?`, "\a\b\x1b\x1b\f\n\r\t\v\\'\"?"
	var out []byte
	for {
		plain, rest, found := strings.Cut(text, `\`)
		out = append(out, plain...)
		if !found || rest == "" {
			return string(out), !found
		}
		if i := strings.IndexByte(letters, rest[0]); i >= 0 {
			out, text = append(out, meanings[i]), rest[1:]
			continue
		}
		digits, base, width, limit := "0123456789abcdefABCDEF", 16, 2, uint64(0xff)
		switch rest[0] {
		case 'x':
			rest = rest[1:]
		case 'u':
			rest, width, limit = rest[1:], 4, 0x7f
		case 'U':
			rest, width, limit = rest[1:], 8, 0x7f
		default:
			digits, base, width = digits[:8], 8, 3
		}
		number := rest[:min(width, len(rest))]
		number = number[:len(number)-len(strings.TrimLeft(number, digits))]
		value, err := strconv.ParseUint(number, base, 32)
		if err != nil || value > limit {
			return string(out), false
		}
		out, text = append(out, byte(value)), rest[len(number):]
	}
}
