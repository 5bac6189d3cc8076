// Package enforce is what the MCP proxy and the coding agents' hook share. It turns a tool call into
// actions, decides them, and has a person approve those that escalate. No failure reads as a permit.
package enforce

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/enforce/withhold"
	"github.com/writ/writ/internal/policy/action"
)

const (
	justification = "The agent called this tool, and an adapter asks on its behalf."
	digestField   = "writ_sha256"
)

// Call is one tool call, as one or more actions: a move has two targets, and a path two spellings.
type Call struct {
	// Summary is for an approver, such as "Call write_file on the MCP server files".
	Summary string
	// Session is the host's name for the conversation, or empty. Only a shadow's record has it.
	Session string
	// Actions come from Build.
	Actions []client.AnyAction
	// Alternatives has the index of each action that is another reading of the one before it, such as the
	// file behind a link. A budget counts them as one.
	Alternatives map[int]bool
	// Guesses are what else the call may amount to, such as another reading of a name. They come from
	// Build too, but need no permit: one counts only if a restriction meets it, or it cannot be decided.
	Guesses []client.AnyAction
	// OneRequest has one request stand for all the actions that need the same approvers, where it can show them all.
	// Readings of one thing are always asked about together.
	OneRequest bool
	// Asker is a digest of what tells the asker from others who share the gate, or empty. An approval is for one.
	Asker string
	// Waiting, if set, is called when the call begins to wait for a person.
	Waiting func(*Pending)
}

// Operation is what Build turns into an action. Nothing in it may vary between two sendings of one
// call, or an approval of the first would not cover the second.
type Operation struct {
	Agent, Kind, Verb, Target string
	// OnBehalfOf is the name of the user whose token comes with the call, or empty.
	OnBehalfOf string
	// Checkout and Home are absolute paths, or empty.
	Checkout, Home string
	Links          []action.Link
	// Parameters is a JSON object, or nil.
	Parameters []byte
	// Existing names the arguments that add no secret to a file, such as the text that an edit removes.
	Existing []string
	// Key gives a private key for telling withheld secrets apart. If it is nil, an approval of one serves only
	// while this process runs.
	Key func() []byte
}

// Build returns op as an action, with every digit of its numbers. If that would be too large, the
// largest arguments are replaced by their Digest. Secrets are withheld.
func Build(op Operation) (client.AnyAction, error) {
	draft := action.Draft{
		Agent: op.Agent, Kind: op.Kind, Verb: op.Verb, Target: op.Target, Justification: justification,
		OnBehalfOf: op.OnBehalfOf, Checkout: op.Checkout, Home: op.Home, Links: op.Links,
	}
	bare, err := draft.Text(nil)
	if err != nil {
		return nil, errors.New("the call's target or name is not UTF-8")
	}
	if len(op.Parameters) == 0 {
		return client.RawAction(canonjson.Append(nil, withhold.Secrets(draft, op.Existing, op.Key))), nil
	}
	if draft.Parameters, err = canonjson.Parse(op.Parameters); err != nil {
		return nil, fmt.Errorf("the arguments cannot be read: %w", err)
	}
	if draft.Parameters.Kind != canonjson.Object {
		return nil, fmt.Errorf("the arguments are %s, not an object", draft.Parameters.Kind.Describe())
	}
	shrink(draft.Parameters.Members, action.MaxBytes-len(bare)-len(`,"parameters":`))
	return client.RawAction(canonjson.Append(nil, withhold.Secrets(draft, op.Existing, op.Key))), nil
}

// Digest stands for v in an action. It is an object, so a condition that searches it as text fails
// instead of finding nothing.
func Digest(v canonjson.Value) canonjson.Value {
	sum, size := canonjson.DigestAndSize("", v)
	return canonjson.Map(
		canonjson.Field(digestField, canonjson.Text(sum)), canonjson.Field("bytes", canonjson.Int(int64(size))))
}

// shrink replaces arguments by their digests, largest first, until all fit in room bytes.
func shrink(arguments []canonjson.Member, room int) {
	size := func(v canonjson.Value) int { return len(canonjson.Append(nil, v)) }
	for i, m := range arguments {
		// An argument that looks like a digest must not share an approval with the one that it names.
		if _, poses := m.Value.Get(digestField); poses {
			arguments[i].Value = Digest(m.Value)
		}
	}
	excess := size(canonjson.Value{Kind: canonjson.Object, Members: arguments}) - room
	if excess <= 0 {
		return
	}
	sizes, order := make([]int, len(arguments)), make([]int, len(arguments))
	for i, m := range arguments {
		sizes[i], order[i] = size(m.Value), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	for _, i := range order {
		digest := Digest(arguments[i].Value)
		saved := sizes[i] - size(digest)
		if excess <= 0 || saved <= 0 {
			return
		}
		arguments[i].Value, excess = digest, excess-saved
	}
}

// MCPTarget returns mcp/SERVER/TOOL. It refuses a name that could add a segment or pose as another.
func MCPTarget(server, tool string) (string, error) {
	for _, name := range []string{server, tool} {
		if strings.Trim(name, ".") == "" || url.PathEscape(name) != name {
			return "", fmt.Errorf("%.64q cannot name a server or a tool: use ASCII letters, digits and _ - . : @", name)
		}
	}
	return "mcp/" + server + "/" + tool, nil
}
