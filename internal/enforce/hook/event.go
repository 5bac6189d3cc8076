package hook

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/enforce"
)

// maxCallBytes bounds a call's actions together, since each repeats the arguments.
const maxCallBytes = 32 << 20

var errTooMany = fmt.Errorf("it comes to more than %d actions or %d MiB: split it", enforce.MaxActions, maxCallBytes>>20)

// event is a host's message, and the actions that have been found in it so far.
type event struct {
	host            *Host
	tool, cwd, mode string
	input, mcp      canonjson.Value

	actions []client.AnyAction
	size    int
}

// reader adds the actions of one tool.
type reader func(*event) error

func (h *Host) read(text []byte) (*event, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("standard input is empty")
	}
	doc, err := canonjson.Parse(text)
	if err != nil {
		return nil, err
	}
	if name, _ := doc.Get("hook_event_name"); name.Text != h.event {
		return nil, fmt.Errorf("with --agent %s, hook_event_name must be %s", h.Name, h.event)
	}
	e := &event{host: h}
	for name, to := range map[string]*string{"tool_name": &e.tool, "cwd": &e.cwd, "permission_mode": &e.mode} {
		if *to, err = textIn(doc, name); err != nil {
			return nil, err
		}
	}
	e.mcp, _ = doc.Get("mcp_context")
	if e.input, _ = doc.Get("tool_input"); e.tool == "" || e.input.Kind != canonjson.Object {
		return nil, errors.New("it needs a tool_name, and an object as tool_input")
	}
	return e, nil
}

// canAsk reports whether "ask" reaches a person. In its other modes, Claude Code may answer for them.
func (e *event) canAsk() bool {
	return e.host.prompts && slices.Contains([]string{"", "default", "acceptEdits", "plan"}, e.mode)
}

func (e *event) call() (enforce.Call, error) {
	read, known := e.host.tools[e.tool]
	if !known || e.mcp.Kind != canonjson.Null { // An MCP tool may have the name of a built-in one.
		read = other
	}
	err := read(e)
	if err == nil && len(e.actions) == 0 {
		err = fmt.Errorf("%s names nothing to act on", e.tool)
	}
	return enforce.Call{Summary: fmt.Sprintf("Let %s call %.128s", e.host.Name, e.tool), Actions: e.actions}, err
}

func (e *event) add(kind, verb, target string, parameters canonjson.Value) error {
	text := canonjson.Append(nil, parameters)
	a, err := enforce.Build(enforce.Operation{Agent: e.host.Name, Kind: kind, Verb: verb, Target: target, Parameters: text})
	if err != nil {
		return err
	}
	e.actions, e.size = append(e.actions, a), e.size+min(len(text), 1<<20)
	if len(e.actions) > enforce.MaxActions || e.size > maxCallBytes {
		return errTooMany
	}
	return nil
}

// other reads a tool as the proxy does. A host's own tool counts as one of a server with the host's name.
func other(e *event) error {
	server, tool, named := e.host.Name, e.tool, false
	if e.mcp.Kind != canonjson.Null {
		s, _ := e.mcp.Get("server_name")
		t, _ := e.mcp.Get("tool_name")
		server, tool, named = s.Text, t.Text, true
	} else if rest, ok := strings.CutPrefix(e.tool, "mcp__"); ok {
		server, tool, _ = strings.Cut(rest, "__")
		named = true
	}
	if named && server == e.host.Name {
		return fmt.Errorf("an MCP server named %s would pass for the agent's own tools: rename it", server)
	}
	target, err := enforce.MCPTarget(server, tool)
	if err != nil {
		return err
	}
	return e.add("administrative", "call", target, e.input)
}

// textIn returns a member's text, which is empty if the member is missing or null.
func textIn(object canonjson.Value, name string) (string, error) {
	v, _ := object.Get(name)
	if v.Kind != canonjson.String && v.Kind != canonjson.Null {
		return "", fmt.Errorf("%s is %s, not text", name, v.Kind.Describe())
	}
	return v.Text, nil
}

// texts returns all the text under those arguments. Each may be missing, or a list.
func (e *event) texts(names ...string) ([]string, error) {
	var all []string
	for _, name := range names {
		v, _ := e.input.Get(name)
		items := v.Items
		if v.Kind != canonjson.Array && v.Kind != canonjson.Null {
			items = []canonjson.Value{v}
		}
		for _, item := range items {
			if item.Kind != canonjson.String {
				return nil, fmt.Errorf("%s holds %s, not text", name, item.Kind.Describe())
			}
			if item.Text != "" {
				all = append(all, item.Text)
			}
		}
	}
	return all, nil
}

// each calls do with all the text under those arguments.
func (e *event) each(names []string, do func(string) error) error {
	all, err := e.texts(names...)
	for i := 0; err == nil && i < len(all); i++ {
		err = do(all[i])
	}
	return err
}

// without returns the tool's arguments, apart from those.
func (e *event) without(names ...string) []canonjson.Member {
	return slices.DeleteFunc(slices.Clone(e.input.Members), func(m canonjson.Member) bool { return slices.Contains(names, m.Name) })
}
