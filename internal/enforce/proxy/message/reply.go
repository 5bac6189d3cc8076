package message

import (
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The codes of the errors that the proxy makes itself.
const (
	CodeInvalid        = -32600
	CodeInternal       = -32603
	CodeHeaderMismatch = -32020
	CodeRefused        = 403
)

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

type envelope struct {
	ID     jsontext.Value `json:"id"`
	Method jsontext.Value `json:"method"`
	Params jsontext.Value `json:"params"`
	Result jsontext.Value `json:"result"`
	Error  jsontext.Value `json:"error"`
}

// requestID finds the id of a request that Read refuses, so that its sender is not left waiting.
func requestID(raw []byte) jsontext.Value {
	var e envelope
	if json.Unmarshal(raw, &e, lenient) != nil || e.Method == nil || Key(e.ID) == "" || !e.ID.IsValid() {
		return nil
	}
	return e.ID
}

// Reply is a server's response.
type Reply struct {
	// Key is that of the request. It is empty if the message is no response.
	Key string
	// NoProgress is the Key of the token in a notification of progress that has yet to pass zero.
	NoProgress string
	body       envelope
}

// ReadReply reads a message from a server, which is relayed whatever it holds.
func ReadReply(raw []byte) Reply {
	var e envelope
	if json.Unmarshal(raw, &e, lenient) != nil {
		return Reply{}
	}
	if e.Method == nil {
		return Reply{Key: Key(e.ID), body: e}
	}
	if text(e.Method) == progress && Key(member(e.Params, "progress")) == "0" {
		return Reply{NoProgress: Key(member(e.Params, "progressToken"))}
	}
	return Reply{}
}

// member returns nothing if v is no object, or lacks the name.
func member(v jsontext.Value, name string) jsontext.Value {
	var members object
	_ = json.Unmarshal(v, &members, lenient)
	return members[name]
}

// Outcome is what a reply says of an execution.
type Outcome int

// A task, a request for more input and a missing reply all leave the outcome Unknown.
const (
	Unknown Outcome = iota
	Succeeded
	Failed
	// Unsent is for a request that certainly did not reach the server. No reply has it.
	Unsent
	// TurnedAway is for one whose credential the server refused.
	TurnedAway
)

// Outcome says how the request went.
func (r Reply) Outcome() Outcome {
	var result struct {
		Type    string         `json:"resultType"`
		IsError bool           `json:"isError"`
		Task    jsontext.Value `json:"task"`
	}
	switch {
	case r.body.Error.Kind() == '{':
		return Failed
	case r.body.Result.Kind() != '{' || json.Unmarshal(r.body.Result, &result, lenient) != nil:
		return Unknown
	case result.Type != "" && result.Type != "complete" || result.Task.Kind() == '{':
		return Unknown
	case result.IsError:
		return Failed
	}
	return Succeeded
}

// Version is the protocol version that a reply to initialize settles on.
func (r Reply) Version() string { return text(member(r.body.Result, "protocolVersion")) }

// Error returns a JSON-RPC error in answer to m. Where JSON-RPC has a null id, MCP has none.
func (m *Message) Error(code int, reason string) []byte {
	id := ""
	if m.ID != nil {
		id = `"id":` + string(m.ID) + ","
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0",%s"error":{"code":%d,"message":%s}}`, id, code, quote(reason))
}

// Progress returns a notification for a request that has a ProgressToken.
func (m *Message) Progress(done float64, note string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":{"progressToken":%s,"progress":%s,"message":%s}}`,
		progress, m.ProgressToken, strconv.FormatFloat(done, 'f', -1, 64), quote(note))
}

// Refusal tells the client why m was not forwarded: as a tool's result, which the model reads,
// wherever the client expects one.
func (m *Message) Refusal(reason string) []byte {
	if m.Method != CallTool || m.Task {
		return m.Error(CodeRefused, reason)
	}
	resultType := ""
	if m.Version != "" {
		resultType = `"resultType":"complete",`
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":{%s"content":[{"type":"text","text":%s}],"isError":true}}`,
		m.ID, resultType, quote(reason))
}

func quote(reason string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, "Writ: "+reason) // It replaces what is not UTF-8.
	return quoted
}
