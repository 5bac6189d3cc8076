package credential

import (
	"encoding/base64"
	"strings"
)

// key accepts a run of from least to most bytes of one class.
func key(c class, least, most int) func(string) bool {
	return func(rest string) bool {
		body := run(rest, c)
		return least <= len(body) && len(body) <= most && !placeholder(body)
	}
}

func randomKey(rest string) bool {
	body := run(rest, urlSafe)
	return len(body) >= 20 && looksRandom(body)
}

// writKey wants a capital, which a name in code, such as that of a metric, does not have.
func writKey(rest string) bool {
	body := run(rest, urlSafe)
	return len(body) == 43 && classesIn(body)&upper != 0 && !placeholder(body)
}

func awsID(rest string) bool {
	body := run(rest, alnum)
	return len(body) == 16 && classesIn(body)&lower == 0 && !placeholder(body)
}

// temporaryAWSID wants a digit, since its prefix is also a word.
func temporaryAWSID(rest string) bool { return awsID(rest) && classesIn(rest[:16])&digit != 0 }

func slack(rest string) bool {
	body := run(rest, urlSafe)
	return len(body) >= 14 && strings.ContainsAny(body[:1], "abeprs") && body[1] == '-' && is(body[2], digit) && !placeholder(body)
}

func webToken(rest string) bool {
	for _, least := range [...]int{8, 3} { // the header and the claims
		n := span(rest, urlSafe)
		if n < least || !strings.HasPrefix(rest[n:], ".") {
			return false
		}
		rest = rest[n+1:]
	}
	signature := run(rest, urlSafe)
	return len(signature) >= 10 && !placeholder(signature)
}

func bearer(rest string) bool {
	value := run(rest[span(rest, space):], urlSafe|plus|dot)
	return len(value) >= 16 && looksRandom(value)
}

// basic accepts base64 that decodes to a printable name, a colon and a password.
func basic(rest string) bool {
	var encoded [256]byte
	var decoded [192]byte
	n := copy(encoded[:], run(rest[span(rest, space):], standard))
	n, err := base64.RawStdEncoding.Decode(decoded[:], encoded[:n])
	if err != nil || n < 6 {
		return false
	}
	colon := false
	for _, b := range decoded[:n] {
		if b < ' ' || b > '~' {
			return false
		}
		colon = colon || b == ':'
	}
	return colon
}

// privateKey wants something after the PEM header, which code that handles keys mentions alone.
func privateKey(rest string) bool {
	label := run(rest[:min(len(rest), 40)], upper|digit|space)
	rest, closed := strings.CutPrefix(rest[len(label):], "-----")
	if !closed || !strings.HasSuffix(strings.TrimSuffix(label, " BLOCK"), "PRIVATE KEY") {
		return false
	}
	rest, quoted := skipLineBreak(rest)
	body := run(rest, standard)
	if after := rest[len(body):]; strings.HasPrefix(after, "...") || strings.HasPrefix(after, "…") {
		return false
	}
	return body != "" && (!quoted || len(body) >= 40) && !placeholder(body)
}

// skipLineBreak skips space, escaped or not, and the marks that join one string literal to the next.
func skipLineBreak(s string) (rest string, quoted bool) {
	for ; s != ""; s = s[1:] {
		switch {
		case strings.HasPrefix(s, `\n`) || strings.HasPrefix(s, `\r`):
			s = s[1:]
		case strings.ContainsAny(s[:1], `"'+,`):
			quoted = true
		case !is(s[0], space):
			return s, quoted
		}
	}
	return "", quoted
}

func urlPassword(rest string) bool {
	authority := run(rest, urlSafe|dot|userinfo)
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return false
	}
	user, password, _ := strings.Cut(authority[:at], ":")
	return password != "" && password != user && !variable(password) && !standsForPassword(user, password)
}

// variable recognises $NAME, %NAME%, %s and NAME_IN_CAPITALS. Braces and angle brackets end an authority.
func variable(s string) bool {
	switch s[0] {
	case '$':
		return true
	case '%':
		return len(s) <= 2 || strings.HasSuffix(s, "%")
	default:
		return span(s, upper|dash) == len(s) && strings.Contains(s, "_")
	}
}

// standsForPassword recognises what manuals write where a password would go.
func standsForPassword(user, password string) bool {
	if strings.Trim(password, "xX*.") == "" || placeholder(password) {
		return true
	}
	rest, last := cutLastWord(password)
	if oneOf(last, "password", "passwd", "pass", "pwd", "pw", "mypassword", "mypass", "changeme", "token") {
		return span(rest, letter|dash) == len(rest)
	}
	return oneOf(user, "user", "username", "foo") && oneOf(password, "secret", "bar")
}

// placeholder recognises the filler in a key that was written for a manual.
func placeholder(s string) bool {
	for i := range len(s) {
		for _, word := range [...]string{"example", "your", "xxxxxx", "placeholder", "redacted"} {
			if s[i]|0x20 == word[0] && oneOf(s[i:min(i+len(word), len(s))], word) {
				return true
			}
		}
	}
	return false
}

// looksRandom tells a generated value from words joined into a name or a path: it has a long
// stretch of letters with several digits, or it keeps switching between cases and digits.
func looksRandom(s string) bool {
	switches, stretch, digits, mixed := 0, 0, 0, false
	for i := range len(s) {
		if !is(s[i], alnum) {
			stretch, digits = 0, 0
			continue
		}
		if is(s[i], digit) {
			digits++
		}
		// A capital followed by a small letter is how words start, and so is no switch.
		if stretch > 0 && classes[s[i]] != classes[s[i-1]] && (!is(s[i-1], upper) || !is(s[i], lower)) {
			switches++
		}
		stretch++
		mixed = mixed || stretch >= 16 && digits >= 3 && digits < stretch
	}
	return (mixed || switches*4 > len(s)) && !placeholder(s)
}
