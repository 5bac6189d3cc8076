// Package document reads a file that a person wrote, in JSON or YAML. Both forms of a document give
// the same value, and so the same digest. Whatever two readers could take differently is refused.
// A Reader then checks the value's shape.
// Cost is linear in the text, aliases included; the caller limits the text's size.
package document

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/writ/writ/internal/document/canonjson"
)

// Decode turns a file's bytes into UTF-8 text. A byte order mark may declare UTF-8 or UTF-16.
func Decode(file []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err == nil {
		err = canonjson.CheckUTF8(text)
	}
	if err != nil {
		return nil, err
	}
	// The UTF-16 decoder replaces what it cannot read, which could change what a denial covers.
	if !utf8.Valid(file) && bytes.ContainsRune(text, utf8.RuneError) {
		return nil, &canonjson.Error{Message: "the text is damaged UTF-16: save it as UTF-8"}
	}
	return text, nil
}

// Parse reads JSON or YAML text. Every error is a *canonjson.Error.
//
// Text that starts with { or [ is JSON and nothing else: to try it again as YAML would accept
// broken JSON under another meaning.
func Parse(text []byte) (canonjson.Value, error) { return ParseContext(context.Background(), text) }

// ParseContext is Parse, and stops with ctx's error when ctx ends.
func ParseContext(ctx context.Context, text []byte) (canonjson.Value, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	v, err := parse(ctx, text)
	if cause, ok := errors.AsType[*canonjson.Error](err); ok && strings.HasPrefix(cause.Message, "not valid ") {
		if pos, advice := findSlip(ctx, string(text), int(cause.Pos.Line)); advice != "" {
			format, _, _ := strings.Cut(cause.Message, ":")
			err = &canonjson.Error{Pos: pos, Message: format + ": " + advice}
		}
	}
	if ctx.Err() != nil {
		return canonjson.Value{}, ctx.Err()
	}
	return v, err
}

func parse(ctx context.Context, text []byte) (canonjson.Value, error) {
	if bytes.IndexByte(text, 0) >= 0 {
		return canonjson.Value{}, &canonjson.Error{Pos: start, Message: "the text has NUL bytes, as UTF-16 does: save it as UTF-8"}
	}
	body := bytes.TrimLeft(text, whitespace)
	if len(body) == 0 || body[0] != '{' && body[0] != '[' {
		return parseYAML(ctx, text)
	}
	v, err := canonjson.Parse(text)
	if cause, ok := errors.AsType[*canonjson.Error](err); ok && startsWithBareKey(body) {
		cause.Message += " (text that starts with { is read as JSON: quote the keys, or start with a line of --- for YAML)"
	}
	return v, err
}

const whitespace = " \t\r\n"

var start = canonjson.Position{Line: 1, Column: 1}

func startsWithBareKey(body []byte) bool {
	rest := bytes.TrimLeft(body[1:], whitespace)
	return body[0] == '{' && len(rest) > 0 && 'a' <= rest[0] && rest[0] <= 'z'
}
