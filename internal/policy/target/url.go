package target

import (
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

// maxEncodedHost is well past the longest name in DNS. Punycode takes quadratic time, so a longer
// host stays in Unicode.
const maxEncodedHost = 1024

var browserHosts = idna.New(idna.MapForLookup(), idna.Transitional(false), idna.StrictDomainName(false), idna.ValidateLabels(false))

// url is scheme://authority and what follows it, as written.
type url struct {
	scheme, authority, rest string
}

func isLetter(c byte) bool { return 'a' <= lower(c) && lower(c) <= 'z' }

// cutScheme returns two empty texts when there is no scheme.
func cutScheme(text string) (scheme, rest string) {
	for i := range len(text) {
		switch c := text[i]; {
		case isLetter(c), i > 0 && ('0' <= c && c <= '9' || c == '+' || c == '-' || c == '.'):
		case i > 0 && c == ':':
			return text[:i], text[i+1:]
		default:
			return "", ""
		}
	}
	return "", ""
}

func splitURL(text string) (url, bool) {
	scheme, rest := cutScheme(text)
	rest, found := strings.CutPrefix(rest, "//")
	if !found {
		return url{}, false
	}
	end := queryStart(rest)
	if slash := strings.IndexByte(rest[:end], '/'); slash >= 0 {
		end = slash
	}
	return url{scheme, rest[:end], rest[end:]}, true
}

// queryStart returns the place of the first ? or #, or else the end.
func queryStart(text string) int {
	if i := strings.IndexByte(text, '?'); i >= 0 {
		text = text[:i]
	}
	if i := strings.IndexByte(text, '#'); i >= 0 {
		return i
	}
	return len(text)
}

// webPort returns the default port of a web scheme, and "" for any other.
func webPort(scheme string) string {
	switch {
	case strings.EqualFold(scheme, "https"), strings.EqualFold(scheme, "wss"):
		return "443"
	case strings.EqualFold(scheme, "http"), strings.EqualFold(scheme, "ws"):
		return "80"
	}
	return ""
}

// appendURL appends text, with its authority in the normal form if it is a URL.
func appendURL(dst []byte, text string) ([]byte, error) {
	// Browsers strip control characters from both ends, as they do spaces.
	trimmed := strings.TrimFunc(text, func(r rune) bool { return r <= ' ' || r > '~' && unicode.IsSpace(r) })
	scheme, _ := cutScheme(trimmed)
	defaultPort := webPort(scheme)
	web := defaultPort != ""
	u, isURL := splitURL(text)
	switch {
	case web && len(trimmed) != len(text):
		return nil, errSpace
	case web && !isURL:
		return nil, errNoHost
	case !isURL:
		return append(dst, text...), nil
	}
	host, port, err := u.hostAndPort()
	if err != nil {
		return nil, err
	}
	if web && host == "" {
		return nil, errNoHost
	}
	dst = append(append(append(dst, u.scheme...), ':', '/'), host...)
	if port != "" && port != defaultPort {
		dst = append(append(dst, ':'), port...)
	}
	query := queryStart(u.rest)
	return append(append(append(dst, u.rest[:query]...), '/'), u.rest[query:]...), nil
}

func (u url) hostAndPort() (host, port string, err error) {
	if strings.Contains(u.authority, `\`) {
		return "", "", errBackslash
	}
	userinfo := strings.LastIndexByte(u.authority, '@') + 1
	if _, err := decode(u.authority[:userinfo]); err != nil {
		return "", "", err
	}
	host = u.authority[userinfo:]
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host, port = host[:colon], host[colon+1:]
	}
	for len(port) > 1 && port[0] == '0' {
		port = port[1:]
	}
	host, err = mapHost(host)
	return host, port, err
}

func mapHost(host string) (string, error) {
	host, err := decode(host)
	if err != nil {
		return "", err
	}
	if !isASCII(host) {
		// A name that browsers refuse is still mapped as far as it can be, and compared like that.
		host, _ = browserHosts.ToUnicode(host)
		if len(host) <= maxEncodedHost {
			if encoded, err := idna.Punycode.ToASCII(host); err == nil {
				host = encoded
			}
		}
	}
	if host == ".." { // dropping its final dot would hide it
		return "", errParent
	}
	return strings.TrimSuffix(host, "."), nil
}
