package canonjson

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// Append appends the canonical JSON of v. It never changes v.
func Append(dst []byte, v Value) []byte { return appendValue(dst, &v) }

func appendValue(dst []byte, v *Value) []byte {
	switch v.Kind {
	case Null:
		return append(dst, "null"...)
	case String:
		return AppendString(dst, v.Text)
	case Array:
		dst = append(dst, '[')
		for i := range v.Items {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = appendValue(dst, &v.Items[i])
		}
		return append(dst, ']')
	case Object:
		return appendObject(dst, v.Members)
	default:
		return append(dst, v.Text...)
	}
}

func appendObject(dst []byte, members []Member) []byte {
	if !sorted(members) {
		members = Map(slices.Clone(members)...).Members
	}
	dst = append(dst, '{')
	for i := range members {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(AppendString(dst, members[i].Name), ':')
		dst = appendValue(dst, &members[i].Value)
	}
	return append(dst, '}')
}

// plain marks the bytes that stand for themselves in a string.
var plain = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

var shortEscapes = [...]byte{'\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't', '"': '"', '\\': '\\'}

// AppendString appends s as a canonical JSON string, which is all ASCII.
func AppendString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for {
		n := 0
		for n < len(s) && plain[s[n]] {
			n++
		}
		dst = append(dst, s[:n]...)
		if n == len(s) {
			return append(dst, '"')
		}
		r, size := utf8.DecodeRuneInString(s[n:])
		dst, s = appendEscape(dst, r), s[n+size:]
	}
}

func appendEscape(dst []byte, r rune) []byte {
	const digits = "0123456789abcdef"
	switch {
	case int(r) < len(shortEscapes) && shortEscapes[r] != 0:
		return append(dst, '\\', shortEscapes[r])
	case r > 0xffff:
		high, low := utf16.EncodeRune(r)
		return appendEscape(appendEscape(dst, high), low)
	default:
		return append(dst, '\\', 'u', digits[r>>12&15], digits[r>>8&15], digits[r>>4&15], digits[r&15])
	}
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Digest returns the SHA-256, in hex, of prefix followed by the canonical JSON of v.
func Digest(prefix string, v Value) string {
	digest, _ := DigestAndSize(prefix, v)
	return digest
}

// DigestAndSize is Digest, and also returns the length of the canonical JSON.
func DigestAndSize(prefix string, v Value) (digest string, size int) {
	buf := buffers.Get().(*[]byte)
	defer buffers.Put(buf)
	*buf = appendValue(append((*buf)[:0], prefix...), &v)
	sum := sha256.Sum256(*buf)
	var text [2 * sha256.Size]byte
	hex.Encode(text[:], sum[:])
	return string(text[:]), len(*buf) - len(prefix)
}
