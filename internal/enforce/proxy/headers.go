package proxy

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/writ/writ/internal/enforce/proxy/message"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	methodHeader  = "Mcp-Method"
	nameHeader    = "Mcp-Name"
	paramHeader   = "Mcp-Param-"
)

// names matches a header's name as plain returns it.
func names(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)$`) })
	return func(name string) bool { return compiled().MatchString(plain(name)) }
}

// plain reads _ as -, as CGI and the servers that descend from it do.
func plain(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

var (
	oneHop = names(`connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|` +
		`content-length`)
	// The proxy writes or answers these itself. It must be able to read a reply, so none is compressed.
	ownRequest = names(`host|origin|expect|content-type|accept-encoding|writ-.*`)
	// A server could take these for another body, method, route or sender than the proxy has seen.
	misleading = names(`content-.*|x-(http-)?method(-override)?|x-(original|rewrite)-.*|` +
		`forwarded|x-forwarded-.*|x-real-ip`)
	// These would lead a client round the proxy, or let other sites' pages in.
	ownResponse = names(`location|refresh|alt-svc|strict-transport-security|access-control-.*`)
	ofProtocol  = names(`mcp-(session-id|protocol-version|method|name|param-.*)`)
	// These differ between two sendings of one call, and say nothing of who asks. Any other header might.
	incidental = names(`accept(-.*)?|user-agent|cache-control|pragma|priority|date|via|referer|last-event-id|` +
		`sec-(ch|fetch)-.*|trace(parent|state)|.*trace(-?(id|bin|context))?|(x-)?b3(-.*)?|baggage|` +
		`x-datadog-(parent-id|sampling-priority|origin|tags)|.*(request|correlation)-id|(x-)?idempotency-key|` +
		`content-.*|forwarded|x-forwarded-(for|host|port|proto|server)|x-real-ip`)
	secretHeader = names(`.*(auth|key|token|secret|password|cookie|signature|credential).*`)

	// writSecret finds a key of Writ's, whatever scheme or quotes stand before it, or its console's cookie.
	writSecret = regexp.MustCompile(`writ_[\w-]{43}|writ-session\d*=`)
)

// endToEnd returns the headers that are not for one connection only, less those that drop names.
func endToEnd(from http.Header, drop func(name string, values []string) bool) http.Header {
	named := strings.FieldsFunc(plain(strings.Join(from["Connection"], ",")), func(r rune) bool {
		return r == ',' || r <= ' '
	})
	slices.Sort(named)
	kept := http.Header{}
	for name, values := range from {
		if _, hop := slices.BinarySearch(named, plain(name)); !hop && !oneHop(name) && !drop(name, values) {
			kept[name] = values
		}
	}
	return kept
}

// passed returns the headers of a client's request that go upstream.
func (r *relay) passed(from http.Header) http.Header {
	userToken := from.Get(userHeader)
	private := func(value string) bool {
		return holdsWritSecret(value) || userToken != "" && strings.Contains(value, userToken)
	}
	return endToEnd(from, func(name string, values []string) bool {
		why := ""
		switch {
		case ownRequest(name):
			return true
		case misleading(name), ofProtocol(name) && strings.Contains(name, "_") && !strings.HasPrefix(name, paramHeader):
			why = "the server could take it for another request than was judged"
		case !ofProtocol(name) && slices.ContainsFunc(values, private):
			why = "it holds a credential that is for Writ"
		default:
			return false
		}
		if r.dropped.first(name) {
			r.Logf("a client's header %.60s is not passed on, as %s", name, why)
		}
		return true
	})
}

func holdsWritSecret(value string) bool {
	user, password, _ := (&http.Request{Header: http.Header{"Authorization": {value}}}).BasicAuth()
	return slices.ContainsFunc([]string{value, user, password}, writSecret.MatchString)
}

// maxNoted keeps a client from filling the log.
const maxNoted = 100

// noted is what the operator has been told of.
type noted struct {
	mu   sync.Mutex
	told []string
}

func (n *noted) first(name string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	first := len(n.told) < maxNoted && !slices.Contains(n.told, name)
	if first {
		n.told = append(n.told, name)
	}
	return first
}

// presented returns a client's own headers, whether or not they go upstream: a gateway in front of the proxy may
// be all that names the client, in X-Forwarded-User. A user's token is left out, as it may be renewed.
func presented(from http.Header) http.Header {
	userToken := from.Get(userHeader)
	return endToEnd(from, func(name string, values []string) bool {
		return ownRequest(name) || userToken != "" && strings.Contains(strings.Join(values, ","), userToken)
	})
}

// askerOf is a digest of the headers that may say who asks, or with what rights. A verified user stands in
// for their credentials, which they may then renew.
func askerOf(verified bool, headers ...http.Header) string {
	var lines []byte
	for i, header := range headers {
		for _, name := range slices.Sorted(maps.Keys(header)) {
			if !incidental(name) && !ofProtocol(name) && (!verified || !secretHeader(name)) {
				lines = fmt.Appendf(lines, "%d %s %q\n", i, name, header[name])
			}
		}
	}
	if lines == nil {
		return ""
	}
	sum := sha256.Sum256(append([]byte("writ-asker-v1\n"), lines...))
	return hex.EncodeToString(sum[:])
}

// agree refuses headers by which a server could route another call than the body holds.
func agree(header http.Header, m *message.Message) error {
	scalars := sync.OnceValue(m.Scalars)
	for name, values := range header {
		if strings.HasPrefix(name, "Mcp-") && len(values) > 1 {
			return fmt.Errorf("the header %s is repeated", name)
		}
		agrees := true
		switch argument, isParam := strings.CutPrefix(name, paramHeader); {
		case name == methodHeader:
			agrees = values[0] == m.Method
		case name == nameHeader:
			agrees = values[0] == encodeHeader(m.Name) || values[0] == wrapHeader(m.Name)
		case isParam:
			// Only the tool's schema says which argument it repeats. Failing one of its name, any will do.
			agrees = cmp.Or(scalars()[plain(argument)], scalars()[""]).Has(decodeHeader(values[0]))
		}
		if !agrees {
			return fmt.Errorf("the header %s disagrees with the body", name)
		}
	}
	return nil
}

// encodeHeader writes a name as 2026-07-28 has it: in base64, unless it is plain ASCII.
func encodeHeader(value string) string {
	ascii := !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' })
	if ascii && value == strings.TrimSpace(value) && !strings.HasPrefix(value, "=?base64?") {
		return value
	}
	return wrapHeader(value)
}

func wrapHeader(value string) string {
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(value)) + "?="
}

func decodeHeader(value string) string {
	inner := strings.TrimSuffix(strings.TrimPrefix(value, "=?base64?"), "?=")
	if text, err := base64.StdEncoding.DecodeString(inner); err == nil && wrapHeader(string(text)) == value {
		return string(text)
	}
	return value
}
