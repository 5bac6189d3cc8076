package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/writ/writ/internal/document/canonjson"
)

func parseYAML(ctx context.Context, text []byte) (canonjson.Value, error) {
	if err := canonjson.CheckUTF8(text); err != nil {
		return canonjson.Value{}, err
	}
	if err := refuseTagDirectives(text); err != nil {
		return canonjson.Value{}, err
	}
	var guard depthGuard
	loader, err := yaml.NewLoader(stoppable{ctx, bytes.NewReader(text)}, yaml.WithPlugin(&guard))
	if err != nil {
		return canonjson.Value{}, guard.explain(err)
	}
	var first, second yaml.Node
	if err := loader.Load(&first); err != nil {
		return canonjson.Value{}, guard.explain(err)
	}
	if err := loader.Load(&second); err == nil {
		return canonjson.Value{}, refuse(&second, "a second YAML document starts here: keep one document in a file")
	} else if !errors.Is(err, io.EOF) {
		return canonjson.Value{}, guard.explain(err)
	}
	c := converter{anchors: map[*yaml.Node]converted{}}
	root, err := c.node(first.Content[0], 0)
	return root.value, err
}

// stoppable fails once its context has ended. The YAML library reads a few hundred bytes at a time.
type stoppable struct {
	ctx  context.Context
	text io.Reader
}

func (s stoppable) Read(into []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.text.Read(into)
}

// refuseTagDirectives runs before the YAML library, which takes quadratic time over many of them.
func refuseTagDirectives(text []byte) error {
	const lineStarts = "\n\r\u0085\u2028\u2029\ufeff"
	for at := 0; ; at++ {
		next := bytes.Index(text[at:], []byte("%TAG"))
		if next < 0 {
			return nil
		}
		at += next
		if last, _ := utf8.DecodeLastRune(text[:at]); at == 0 || strings.ContainsRune(lineStarts, last) {
			line := 1 + bytes.Count(text[:at], []byte("\n"))
			return &canonjson.Error{Pos: position(line, 1), Message: "YAML tags are not supported: remove this %TAG line"}
		}
	}
}

// depthGuard stops the YAML scanner at the nesting limit, before it has built a deep tree.
type depthGuard struct{ tripped bool }

func (g *depthGuard) CheckDepth(depth int, _ *yaml.DepthContext) error {
	if depth <= canonjson.MaxDepth {
		return nil
	}
	g.tripped = true
	return canonjson.TooDeep(start)
}

// CheckAlias allows all: loading into a Node expands nothing, and the converter has its own budget.
func (*depthGuard) CheckAlias(int, int) error { return nil }

func (g *depthGuard) explain(err error) *canonjson.Error {
	if errors.Is(err, io.EOF) {
		return &canonjson.Error{Pos: start, Message: "the document is empty"}
	}
	cause, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &canonjson.Error{Pos: start, Message: "not valid YAML"}
	}
	pos, message := position(cause.Mark.Line, cause.Mark.Column), cause.Message
	opened := position(cause.ContextMark.Line, cause.ContextMark.Column)
	switch {
	case g.tripped:
		return canonjson.TooDeep(pos)
	case strings.HasPrefix(message, "unknown anchor"): // The library's message quotes the document.
		message = "this alias has no anchor above it; quote text that starts with *"
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, " tab"):
		message = "indent with spaces, not tabs, remove any ``` fence, and quote text that starts with @ or %"
	case strings.HasPrefix(message, "mapping values are not allowed"):
		message = "here or above, look for wrong indentation, a missing or unquoted colon, " +
			"a no-break space after a key, or a // comment"
	case strings.Contains(message, "escape") || strings.Contains(message, "hex"):
		message = `put text that has a \ in single quotes`
	case strings.Contains(message, "control char"):
		message = "there is a control character here or below: remove it"
	case strings.Contains(cause.ContextMsg, "quoted"):
		pos, message = opened, "the quote that opens here is not closed"
	case strings.Contains(cause.ContextMsg, "simple key"):
		pos, message = opened, "a colon is missing after the field's name"
	case strings.Contains(cause.ContextMsg, "flow"):
		message = fmt.Sprintf("the bracket on line %d is not closed, or a comma or quote is missing within it", opened.Line)
	default:
		message = "here or just above, look for wrong indentation, or a missing dash, colon, quote or bracket"
	}
	return &canonjson.Error{Pos: pos, Message: "not valid YAML: " + message}
}

func position(line, column int) canonjson.Position {
	if line == 0 {
		return canonjson.Position{}
	}
	return canonjson.Position{Line: int32(line), Column: int32(max(column, 1))}
}

func refuse(n *yaml.Node, message string) error {
	return &canonjson.Error{Pos: position(n.Line, n.Column), Message: message}
}
