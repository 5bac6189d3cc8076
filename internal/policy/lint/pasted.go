package lint

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/target"
	"github.com/writ/writ/internal/wire/display"
)

const (
	singleQuotes = "‘’‚‛‹›′´ʼ"
	doubleQuotes = "“”„‟«»″「」『』〝〞〟"
	// nameQuotes stand around whole names in French, Russian, Japanese and other languages.
	nameQuotes = "«»‹›「」『』"
	// Each of the lookAlikes is a Cyrillic or Greek letter that is drawn like the Latin one below it.
	lookAlikes = "аеорсухіјѕԁһԛԝӏАВЕКМНОРСТХУІЈЅονιρυΑΒΕΖΗΙΚΜΝΟΡΤΥΧ"
	latinTwins = "aeopcyxijsdhqwlABEKMHOPCTXYIJSovipuABEZHIKMNOPTYX"
)

var (
	twinOf = func() map[rune]string {
		twins := map[rune]string{}
		for i, r := range []rune(lookAlikes) {
			twins[r] = latinTwins[i : i+1]
		}
		return twins
	}()
	signs = map[rune]string{'∕': "/", '⁄': "/", '⧸': "/", '∖': `\`, '∗': "*", '⁎': "*", '∼': "~", '˜': "~", '〜': "~",
		'․': ".", '。': ".", '、': ",", '∶': ":", '꞉': ":"}

	eastAsian = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Bopomofo}
	rightToLeft = []*unicode.RangeTable{unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko,
		unicode.Adlam}
	// unspaced scripts mark the ends of words with a zero-width space.
	unspaced = []*unicode.RangeTable{unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
		unicode.Javanese}
)

func isLower(r rune) bool           { return 'a' <= r && r <= 'z' }
func isLatin(r rune) bool           { return isLower(r) || 'A' <= r && r <= 'Z' }
func isAlphanumeric(r rune) bool    { return isLatin(r) || '0' <= r && r <= '9' }
func isWide(r rune) bool            { return r >= utf8.RuneSelf }
func oneOf(r rune, set string) bool { return strings.ContainsRune(set, r) }

// isCode reports whether a value is written for a machine, so that no typography belongs in it.
func (v value) isCode() bool {
	return v.in(verb|currency|command) || v.in(targets) && v.coversOnly(action.Process)
}

// wrapped finds quotes or brackets around a value, and the half that is left when a comma splits “a, b”.
func wrapped(v value) *finding {
	body, end := strings.TrimSpace(v.text), ""
	if v.in(prefix) {
		body, end = strings.TrimSuffix(body, "/"), "/"
	}
	quotes := singleQuotes + doubleQuotes + "＂＇"
	if !v.in(command) && (!v.in(targets) || !v.covers(action.Process)) { // A shell has a use for straight quotes.
		quotes += "'\"`"
	}
	inner := strings.Trim(body, quotes)
	first, _ := utf8.DecodeRuneInString(body)
	last, _ := utf8.DecodeLastRuneInString(body)
	opens, closes := oneOf(first, quotes), oneOf(last, quotes)
	plain := v.isCode() || !strings.ContainsFunc(inner,
		func(r rune) bool { return !isLower(r) && !oneOf(r, "0123456789/~*._-:@") })
	cause := "has quotation marks that are part of the text"
	switch {
	case v.in(words) && first == '[' && last == ']' && !strings.Contains(body, ":"):
		inner, cause = body[1:len(body)-1], "has brackets that are part of the text"
	case !opens && !closes, strings.ContainsAny(inner, doubleQuotes+`"`),
		strings.ContainsAny(inner, singleQuotes+"'") && opens != closes:
		return nil
	case opens && strings.IndexAny(inner, "/~") == 0:
	case opens && closes:
		if oneOf(first, nameQuotes) && !plain {
			return nil
		}
	case !plain && !oneOf(first, "“„") && last != '”', !v.isCode() && oneOf(last, "’'′″\"") && v.in(targets):
		return nil // Jones’, ’t Hooft and 12″ are names.
	}
	v.text = strings.TrimSuffix(strings.TrimSpace(inner), end) + end
	mended, _ := retype(v)
	return &finding{code: codePasted, cause: cause, mend: write(mended)}
}

// pasted finds the characters that a word processor, a web page or another keyboard puts in place of plain ones.
func pasted(v value) *finding {
	mended, cause := retype(v)
	if cause == "" || v.foldsLike(mended) {
		return nil
	}
	return &finding{code: codePasted, cause: cause, mend: write(mended)}
}

// foldsLike reports whether the engine reads a value as it does other text.
func (v value) foldsLike(text string) bool {
	if v.permits() || v.in(group|command|literal) {
		return false
	}
	fold := target.AppendWord
	if v.in(targets) {
		fold = target.AppendFoldedCommand
	}
	return slices.Equal(fold(nil, v.text), fold(nil, text))
}

// typing is a value's characters, and what they tell about the language that it is in.
type typing struct {
	value
	runes                                []rune
	eastAsian, rightToLeft, flag, spaced bool
	// quoted is set within a shell's quotes, and host within a URL's host.
	quoted, host bool
	// latinUntil is the end of the last word that was Latin apart from look-alikes, and wordEnd that of any.
	latinUntil, wordEnd int
}

// retype returns a value as it would be typed, and what the first stray character in it is, if there is one.
func retype(v value) (mended, cause string) {
	t := typing{value: v, runes: []rune(v.text), spaced: strings.Contains(v.text, " ")}
	for _, r := range t.runes {
		if isWide(r) {
			t.eastAsian = t.eastAsian || unicode.In(r, eastAsian...)
			t.rightToLeft = t.rightToLeft || unicode.In(r, rightToLeft...)
			t.flag = t.flag || r == '🏴'
		}
	}
	var b strings.Builder
	for i, r := range t.runes {
		t.quoted = t.quoted != (v.in(command|targets) && oneOf(r, `'"`))
		if r == '/' {
			t.host = t.at(i-1) == '/' && t.at(i-2) == ':'
		}
		plain, what := t.plain(i)
		if what == "" {
			b.WriteRune(r)
			continue
		}
		b.WriteString(plain)
		if cause == "" {
			cause = fmt.Sprintf("has %s (%U)", what, r)
		}
	}
	if mended = b.String(); cause != "" && !v.in(literal) {
		mended = strings.TrimSpace(mended)
	}
	return mended, cause
}

// at returns 0 outside the text.
func (t *typing) at(i int) rune {
	if i < 0 || i >= len(t.runes) {
		return 0
	}
	return t.runes[i]
}

// plain returns what should stand in place of a character, and what it is. It returns no name for one that belongs.
func (t *typing) plain(i int) (text, what string) {
	r, before, after := t.runes[i], t.at(i-1), t.at(i+1)
	code := t.isCode() && !t.quoted || t.host
	inWord := unicode.IsLetter(before) && unicode.IsLetter(after)
	switch {
	case !isWide(r):
		if unicode.IsControl(r) && !unicode.IsSpace(r) && t.in(words) {
			return "", "a control character"
		}
	case unicode.Is(unicode.Zs, r):
		if t.strangeSpace(i, code) {
			return " ", "a no-break or other special space"
		}
	case r == utf8.RuneError:
		return "", "the mark of a character that was lost in a wrong encoding"
	case unicode.In(r, unicode.Cf, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Mn, unicode.Lo, unicode.So):
		if char := string(r); display.Text(char) != char && !t.shapes(i) {
			return "", "an invisible character"
		}
	case unicode.Is(unicode.Pd, r) && r != '〜' || r == '−':
		return t.dash(i, code)
	case oneOf(r, singleQuotes+doubleQuotes):
		if code && !inWord && !isWide(before) && !isWide(after) || code && t.in(command) && oneOf(r, "“”") {
			if !t.in(command | targets) {
				return "", "a curly quote"
			} else if oneOf(r, singleQuotes) {
				return "'", "a curly quote"
			}
			return `"`, "a curly quote"
		}
	case r == '…':
		if code || before == '/' && after == 0 {
			return "...", "an ellipsis"
		}
	case twinOf[r] != "":
		if t.inLatinWord(i) {
			return twinOf[r], "a Cyrillic or Greek letter in a Latin word"
		}
	case 0xff01 <= r && r <= 0xff5e, 0xfe50 <= r && r <= 0xfe6b, 0xfb00 <= r && r <= 0xfb06, 0x1d400 <= r &&
		r <= 0x1d7ff, signs[r] != "":
		if text = signs[r]; text == "" {
			text = norm.NFKC.String(string(r))
		}
		startsPath := i == 0 && t.in(targets) && (text == "/" || text == "~" && oneOf(after, "/／"))
		fraction := r == '⁄' && unicode.IsDigit(before) && unicode.IsDigit(after)
		if !t.eastAsian && !fraction || startsPath || code && !isWide(before) && !isWide(after) {
			return text, "a full-width or other look-alike of " + quote(text)
		}
	}
	return "", ""
}

func (t *typing) strangeSpace(i int, code bool) bool {
	before, after := t.at(i-1), t.at(i+1)
	switch {
	case oneOf(before, "\x00/") || oneOf(after, "\x00/"):
		return true
	case t.runes[i] == '\u3000':
		return !t.eastAsian || code && (!isWide(before) || !isWide(after))
	}
	// French sets these off, many languages do so with units, and macOS with the AM in a screenshot's name.
	return code || !oneOf(after, ";:!?»›%€$–—") && !oneOf(before, "«‹°º№§") && !unicode.IsDigit(before)
}

// shapes reports whether an invisible character is part of how its script or emoji is written.
func (t *typing) shapes(i int) bool {
	r, before, after := t.runes[i], t.at(i-1), t.at(i+1)
	joins := func(r rune) bool {
		return isWide(r) && unicode.In(r, unicode.L, unicode.M, unicode.So, unicode.Sk, unicode.Nd) &&
			!unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek) && !unicode.In(r, eastAsian...)
	}
	switch {
	case r == '\u200c' || r == '\u200d' || r == '\u180e' || r == '\u034f':
		return joins(before) || joins(after)
	case r == '\u200b':
		return unicode.In(before, unspaced...) && unicode.In(after, unspaced...)
	case unicode.Is(unicode.Variation_Selector, r):
		return isWide(before) || after == '\u20e3'
	case 0xe0020 <= r && r <= 0xe007f:
		return t.flag
	case unicode.Is(unicode.Bidi_Control, r):
		overrides := r == '\u202d' || r == '\u202e'
		return t.rightToLeft && !overrides && (i > 0 || isWide(after) || !t.in(targets))
	}
	return unicode.Is(unicode.Prepended_Concatenation_Mark, r) || !unicode.In(r, unicode.Cf, unicode.Cc) &&
		unicode.In(before, unicode.Khmer, unicode.Hangul)
}

// dash lets Bose–Einstein, 2020–2024 and “Report – final” pass, and not –force or prod–db.
func (t *typing) dash(i int, code bool) (text, what string) {
	const name = "a typographic dash"
	r, before, after := t.runes[i], t.at(i-1), t.at(i+1)
	long := oneOf(r, "–—―")
	switch {
	case isWide(before) && !unicode.In(before, unicode.Pd, unicode.Zs) || isWide(after) &&
		!unicode.Is(unicode.Pd, after):
		return "", ""
	case (before == 0 || unicode.IsSpace(before)) && isLatin(after) &&
		(code || isLower(after) && (before == 0 || t.in(literal) || t.covers(action.Process))):
		// An editor makes one dash of the two in --force, and leaves one in -rf or -f.
		letters := 0
		for letters < 3 && isLatin(t.at(i+1+letters)) {
			letters++
		}
		if long && letters == 3 {
			return "--", name
		}
	case code:
	case long && (t.spaced || !isLower(before) || !isAlphanumeric(after) || !t.lowerAround(i)):
		return "", ""
	case !long && (!isAlphanumeric(before) || !isAlphanumeric(after)):
		return "", ""
	}
	return "-", name
}

// lowerAround reports whether the words on both sides of a character have no capital.
func (t *typing) lowerAround(i int) bool {
	start := i
	for unicode.IsLetter(t.at(start - 1)) {
		start--
	}
	return !unicode.IsUpper(t.at(start)) && !unicode.IsUpper(t.at(i+1))
}

// inLatinWord reports whether a letter is in a word that has Latin letters, and otherwise only look-alikes.
func (t *typing) inLatinWord(i int) bool {
	if i >= t.wordEnd {
		start := i
		for unicode.IsLetter(t.at(start - 1)) {
			start--
		}
		for t.wordEnd = i; unicode.IsLetter(t.at(t.wordEnd)); {
			t.wordEnd++
		}
		word := t.runes[start:t.wordEnd]
		foreign := func(r rune) bool { return twinOf[r] == "" && !unicode.Is(unicode.Latin, r) }
		if slices.ContainsFunc(word, isLatin) && !slices.ContainsFunc(word, foreign) {
			t.latinUntil = t.wordEnd
		}
	}
	return i < t.latinUntil
}
