// Package message reads MCP's JSON-RPC without changing it. Of a client's messages, it refuses
// those that the proxy and the server behind it could take differently.
package message

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxBytes is the size of the largest message that a client may send.
const MaxBytes = 16 << 20

// The methods that the proxy acts on.
const (
	CallTool     = "tools/call"
	ReadResource = "resources/read"
	GetPrompt    = "prompts/get"
	Cancelled    = "notifications/cancelled"
	ListTools    = "tools/list"
	Initialize   = "initialize"
	Initialized  = "notifications/initialized"
	progress     = "notifications/progress"
)

// ErrTooLarge is the error for a message of more than MaxBytes.
var ErrTooLarge = fmt.Errorf("the message is larger than the limit of %d MiB", MaxBytes>>20)

// Message is a request, a notification or a response from a client.
type Message struct {
	Raw []byte
	// Method is empty for a response.
	Method string
	// ID is a request's id as it was written, and Key is the same for all spellings of one id.
	ID  jsontext.Value
	Key string
	// Name is the tool, the prompt, the resource's URI or the task.
	Name string
	// Arguments is a JSON object, or nil. A resource's is {"uri": …}.
	Arguments []byte
	// Cancels is the Key of the request that a cancellation names.
	Cancels string
	// Version is the protocol version in _meta, where requests carry it from 2026-07-28 on.
	Version string
	// Task is set when the client expects a task in place of a result.
	Task bool
	// ProgressToken is set when the client wants to hear of progress.
	ProgressToken jsontext.Value
}

type object = map[string]jsontext.Value

// Read reads one message. Beside an error it returns the request's id, if it got that far.
func Read(raw []byte) (*Message, error) {
	m := &Message{Raw: raw}
	if len(raw) > MaxBytes {
		return m, ErrTooLarge
	}
	if jsontext.Value(raw).Kind() == '[' {
		return m, errors.New("batches are not supported: send one message at a time")
	}
	var top object
	if err := json.Unmarshal(raw, &top); err != nil || top == nil {
		m.ID = requestID(raw)
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return m, errors.New("a key is repeated")
		}
		return m, errors.New("the message is not exactly one JSON object in valid Unicode")
	}
	method, hasMethod := top["method"]
	if m.Key = Key(top["id"]); hasMethod && m.Key != "" {
		m.ID = top["id"]
	}
	for name := range top {
		if !slices.Contains([]string{"jsonrpc", "id", "method", "params", "result", "error"}, name) {
			return m, fmt.Errorf("%.40q is not a key of JSON-RPC", name)
		}
	}
	isResponse := top["result"] != nil || top["error"] != nil
	m.Method = text(method)
	switch {
	case text(top["jsonrpc"]) != "2.0":
		return m, errors.New(`"jsonrpc" must be "2.0"`)
	case hasMethod == isResponse:
		return m, errors.New("a message has either a method, or a result or an error")
	case isResponse:
		return m, nil
	case top["id"] != nil && m.ID == nil:
		return m, errors.New("an id must be a string or a number")
	case m.Method == "" || strings.ContainsFunc(m.Method, func(r rune) bool { return r <= ' ' || r > '~' }):
		return m, errors.New("a method must be printable ASCII")
	}
	if err := spelled(m.Method, CallTool, ReadResource, GetPrompt, Cancelled); err != nil {
		return m, err
	}
	return m, m.readParams(top["params"])
}

func (m *Message) readParams(raw jsontext.Value) error {
	var params, meta object
	if raw != nil && json.Unmarshal(raw, &params) != nil {
		return errors.New(`"params" must be an object`)
	}
	if json.Unmarshal(params["_meta"], &meta) == nil {
		m.Version = text(meta["io.modelcontextprotocol/protocolVersion"])
		if token := meta["progressToken"]; Key(token) != "" {
			m.ProgressToken = token
		}
	}
	subject := "name"
	switch m.Method {
	case CallTool, GetPrompt:
	case ReadResource:
		subject = "uri"
	case Cancelled:
		m.Cancels = Key(params["requestId"])
		return nil
	default:
		m.Name = text(params["taskId"])
		return nil
	}
	if m.ID == nil {
		return fmt.Errorf("%s needs an id: it cannot be a notification", m.Method)
	}
	for name := range params {
		if err := spelled(name, subject, "arguments", "task", "_meta"); err != nil {
			return err
		}
	}
	if err := distinctKeys(raw); err != nil {
		return err
	}
	if m.Name = text(params[subject]); m.Name == "" || strings.ContainsFunc(m.Name, unicode.IsControl) {
		return fmt.Errorf("%q must be a string, not empty and without control characters", subject)
	}
	m.Task = params["task"].Kind() == '{'
	switch arguments := params["arguments"]; {
	case m.Method == ReadResource:
		m.Arguments = fmt.Appendf(nil, `{"uri":%s}`, params["uri"])
	case arguments.Kind() == '{':
		m.Arguments = arguments
	case arguments != nil && arguments.Kind() != 'n':
		return errors.New(`"arguments" must be an object`)
	}
	return nil
}

// spelled refuses a word that is one of the known ones in another case.
func spelled(word string, known ...string) error {
	for _, want := range known {
		if word != want && strings.EqualFold(word, want) {
			return fmt.Errorf("%q must be spelled %q", word, want)
		}
	}
	return nil
}

// distinctKeys refuses, at any depth, two keys that Go's encoding/json would take for one, and a
// key that a reader in C would cut short. A mandate's condition may read any of them.
func distinctKeys(raw []byte) error {
	type key struct {
		object int
		folded string
	}
	seen, open := map[key]bool{}, []int{}
	for d, n := jsontext.NewDecoder(bytes.NewBuffer(raw)), 0; ; n++ {
		token, err := d.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch within, count := d.StackIndex(d.StackDepth()); {
		case token.Kind() == '{':
			open = append(open, n)
		case token.Kind() == '}':
			open = open[:len(open)-1]
		case token.Kind() == '"' && within == '{' && count%2 == 1:
			name := token.String()
			k := key{open[len(open)-1], strings.Map(fold, name)}
			if seen[k] {
				return fmt.Errorf("the key %.40q is repeated in another case", name)
			}
			if strings.ContainsRune(name, 0) {
				return fmt.Errorf("the key %.40q holds a NUL", name)
			}
			seen[k] = true
		}
	}
}

// fold returns the least of the characters that differ from r only in case.
func fold(r rune) rune {
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}

// text returns a JSON string's content, and "" for anything else.
func text(v jsontext.Value) string {
	s, _ := jsontext.AppendUnquote(nil, v)
	return string(s)
}

// Key returns what identifies an id, or "" for a value that is none. Numbers count as doubles,
// since many servers round them, and would then answer two requests under one id.
func Key(id jsontext.Value) string {
	if id.Kind() == '"' {
		return `"` + text(id)
	}
	number, err := strconv.ParseFloat(string(id), 64)
	if err != nil {
		return ""
	}
	if number == 0 {
		return "0" // and not -0
	}
	return strconv.FormatFloat(number, 'g', -1, 64)
}
