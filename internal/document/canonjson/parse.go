package canonjson

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Parse reads one JSON value, after an optional byte order mark. Every error is an *Error.
// The result shares no memory with text, and its members are sorted.
func Parse(text []byte) (Value, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if err := CheckUTF8(text); err != nil {
		return Value{}, err
	}
	p := parsers.Get().(*parser)
	p.reset(text)
	defer p.release()

	v, err := p.value(0)
	if err != nil {
		return Value{}, err
	}
	if rest := strings.TrimLeft(p.text[p.decoder.InputOffset():], " \t\r\n"); rest != "" {
		return Value{}, &Error{Pos: p.position(len(p.text) - len(rest)), Message: "not valid JSON: more follows the end of the document"}
	}
	return v, nil
}

// CheckUTF8 returns an *Error with the position of the first byte that is not UTF-8, if there is one.
func CheckUTF8(text []byte) error {
	if utf8.Valid(text) {
		return nil
	}
	offset := 0
	for {
		r, size := utf8.DecodeRune(text[offset:])
		if r == utf8.RuneError && size == 1 {
			c := cursor{text: string(text[:offset])}
			return &Error{Pos: c.position(offset), Message: "the text is not valid UTF-8: save it as UTF-8"}
		}
		offset += size
	}
}

// cursor turns offsets into positions. It only moves forward, so a whole document costs one pass.
type cursor struct {
	text         string
	offset       int
	line, column int32 // from 0
}

func (c *cursor) position(offset int) Position {
	line, column, i := c.line, c.column, c.offset
	for end := min(offset, len(c.text)); i < end; i++ {
		if b := c.text[i]; b == '\n' {
			line, column = line+1, 0
		} else if utf8.RuneStart(b) {
			column++
		}
	}
	c.line, c.column, c.offset = line, column, i
	return Position{line + 1, column + 1}
}

type parser struct {
	cursor
	input   bytes.Buffer
	decoder jsontext.Decoder
	// The children of every open array and object wait here, so that each is allocated once, at its size.
	items   []Value
	members []Member
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func (p *parser) reset(text []byte) {
	p.cursor = cursor{text: string(text)}
	p.input = *bytes.NewBuffer(text)
	// Repeated keys are found by UniqueMap, which can give both places.
	p.decoder.Reset(&p.input, jsontext.AllowDuplicateNames(true))
}

func (p *parser) release() {
	const keep = 1024
	if cap(p.items) > keep || cap(p.members) > keep || len(p.items)+len(p.members) > 0 {
		return
	}
	p.reset(nil)
	parsers.Put(p)
}

func (p *parser) value(depth int) (Value, error) {
	kind := p.decoder.PeekKind()
	if kind != '{' && kind != '[' {
		return p.scalar()
	}
	if err := p.delimiter(); err != nil {
		return Value{}, err
	}
	pos := p.position(int(p.decoder.InputOffset()) - 1)
	if depth == MaxDepth {
		return Value{}, TooDeep(pos)
	}
	read := p.array
	if kind == '{' {
		read = p.object
	}
	v, err := read(depth + 1)
	v.Pos = pos
	return v, err
}

func (p *parser) array(depth int) (Value, error) {
	start := len(p.items)
	for p.decoder.PeekKind() != ']' {
		item, err := p.value(depth)
		if err != nil {
			return Value{}, err
		}
		p.items = push(p.items, item)
	}
	return List(pop(&p.items, start)...), p.delimiter()
}

func (p *parser) object(depth int) (Value, error) {
	start := len(p.members)
	for p.decoder.PeekKind() != '}' {
		name, err := p.scalar()
		if err != nil {
			return Value{}, err
		}
		v, err := p.value(depth)
		if err != nil {
			return Value{}, err
		}
		p.members = push(p.members, Member{Name: name.Text, Pos: name.Pos, Value: v})
	}
	if err := p.delimiter(); err != nil {
		return Value{}, err
	}
	return UniqueMap(pop(&p.members, start))
}

// push doubles the stack when it is full, where append would copy a long one many times over.
func push[T any](stack []T, top T) []T {
	if len(stack) == cap(stack) {
		stack = slices.Grow(stack, len(stack))
	}
	return append(stack, top)
}

func pop[T any](stack *[]T, start int) []T {
	top := slices.Clone((*stack)[start:])
	clear((*stack)[start:])
	*stack = (*stack)[:start]
	if len(top) == 0 {
		return nil
	}
	return top
}

func (p *parser) delimiter() error {
	if _, err := p.decoder.ReadToken(); err != nil {
		return p.syntaxError(err)
	}
	return nil
}

func (p *parser) scalar() (Value, error) {
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return Value{}, p.syntaxError(err)
	}
	end := int(p.decoder.InputOffset())
	literal, pos := p.text[end-len(raw):end], p.position(end-len(raw))
	var v Value
	switch literal[0] {
	case 'n':
	case 't', 'f':
		v = Boolean(literal[0] == 't')
	case '"':
		v, err = unquote(literal)
	default:
		v, err = number(literal)
	}
	if err != nil {
		return Value{}, &Error{Pos: pos, Message: err.Error()}
	}
	v.Pos = pos
	return v, nil
}

func unquote(literal string) (Value, error) {
	if strings.IndexByte(literal, '\\') < 0 {
		return Text(literal[1 : len(literal)-1]), nil
	}
	text, err := jsontext.AppendUnquote(make([]byte, 0, len(literal)), literal)
	return Text(string(text)), err
}

// syntaxError puts the decoder's cause in plain words, which quote nothing of a text that might hold secrets.
func (p *parser) syntaxError(err error) error {
	offset := len(p.text)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = int(syntax.ByteOffset), syntax.Err
	}
	cause := "here or just before, look for a missing comma, colon, quote or bracket"
	switch {
	case errors.Is(err, io.EOF):
		cause = "the document is empty"
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause = "the document ends too soon; look for a missing quote or bracket"
	case strings.HasPrefix(p.text[min(offset, len(p.text)):], ",") && strings.Contains(err.Error(), "at start of value"):
		cause = "this comma has no value after it, or none before it"
	case strings.Contains(err.Error(), "surrogate"):
		cause = "this escape is half of a surrogate pair: write the whole character"
	case strings.Contains(err.Error(), "escape"):
		cause = `this escape is not known: write \\ for a backslash`
	case strings.Contains(err.Error(), "in string"):
		cause = `a closing quote is missing, or the text has a line break or tab that must be written \n or \t`
	}
	return &Error{Pos: p.position(offset), Message: "not valid JSON: " + cause}
}
