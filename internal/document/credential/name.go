package credential

import (
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
)

func namedSecret(m *canonjson.Member) (what string, found bool) {
	if m.Value.Kind != canonjson.String || m.Value.Text == "" || !secretName(m.Name) {
		return "", false
	}
	return "a secret, going by its name", true
}

// secretName goes by the last words alone, so that password_hint and page_token are ordinary.
func secretName(name string) bool {
	rest, last := cutLastWord(name)
	_, previous := cutLastWord(rest)
	switch {
	case oneOf(last, "token"):
		return previous == "" || oneOf(previous, "access", "refresh", "auth", "session", "bearer")
	case oneOf(last, "key"):
		return oneOf(previous, "api", "access", "private", "secret")
	default:
		return oneOf(last, "password", "passwd", "passphrase", "secret", "credential", "credentials",
			"authorization", "cookie", "apikey")
	}
}

// cutLastWord splits at separators and case changes: adminPassword, APIKey and api_KEY have two words.
func cutLastWord(name string) (rest, word string) {
	end := len(name)
	for end > 0 && is(name[end-1], separator) {
		end--
	}
	start := max(end-1, 0)
	for ; start > 0 && !is(name[start-1], separator); start-- {
		beforeLower := start+1 < end && is(name[start+1], lower)
		if is(name[start], upper) && (beforeLower || !is(name[start-1], upper)) {
			break
		}
	}
	return name[:start], name[start:end]
}

// oneOf reports whether s is one of the words, in any case.
func oneOf(s string, words ...string) bool {
	for _, word := range words {
		if len(s) == len(word) && strings.EqualFold(s, word) {
			return true
		}
	}
	return false
}
