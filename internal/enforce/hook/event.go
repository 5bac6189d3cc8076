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
	"github.com/writ/writ/internal/policy/action"
)

// maxCallBytes bounds a call's actions together, since each repeats the arguments.
const maxCallBytes = 32 << 20

var errTooMany = fmt.Errorf("it comes to more than %d actions or %d MiB: split it", enforce.MaxActions, maxCallBytes>>20)

// event is a host's message, and the actions that have been found in it so far.
type event struct {
	host            *Host
	tool, cwd, mode string
	session         string
	input, mcp      canonjson.Value

	// trial is set for an event of Prove's.
	trial bool
	// These are known only for Codex's Bash: see placeCommand.
	project, workdir, shell string

	checkout, home folder
	resolved       map[string]string
	key            func() []byte

	actions, guesses []client.AnyAction
	alternatives     map[int]bool
	guessing         bool
	size             int
}

// wording is what a model puts afresh when it sends a call again, and does not change what the call does.
// The arguments of a tool that Writ does not know all count: there a description may be what is published.
var wording = []string{
	"description", "justification", "instruction", "timeout", "timeout_ms", "yield_time_ms", "max_output_tokens",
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
	e := &event{host: h, alternatives: map[int]bool{}, resolved: map[string]string{}}
	for name, to := range map[string]*string{"tool_name": &e.tool, "cwd": &e.cwd, "permission_mode": &e.mode} {
		if *to, err = textIn(doc, name); err != nil {
			return nil, err
		}
	}
	e.session, _ = textIn(doc, "session_id")
	e.mcp, _ = doc.Get("mcp_context")
	if e.input, _ = doc.Get("tool_input"); e.tool == "" || e.input.Kind != canonjson.Object {
		return nil, errors.New("it needs a tool_name, and an object as tool_input")
	}
	_, e.trial = doc.Get(trialEvent)
	if e.builtIn() && h.tools[e.tool] != nil {
		e.input.Members = e.without(wording...)
	}
	if h.Name == "gemini" { // It adds this to every tool, and keeps it from an MCP server.
		e.input.Members = e.without("wait_for_previous")
	}
	if h.Name == "codex" && e.tool == "Bash" {
		e.placeCommand(doc)
	}
	return e, e.findWorkspace()
}

// builtIn reports whether the tool is the host's own.
func (e *event) builtIn() bool {
	return e.mcp.Kind == canonjson.Null && !strings.HasPrefix(e.tool, "mcp_")
}

// canAsk reports whether "ask" reaches a person. In its other modes, Claude Code may answer for them.
func (e *event) canAsk() bool {
	return e.host.readsReply() && slices.Contains([]string{"", "default", "acceptEdits", "plan", "auto"}, e.mode)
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
	summary := fmt.Sprintf("Let %s call %.128s", e.host.Name, e.tool)
	return enforce.Call{
		Summary: summary, Session: e.session, Actions: e.actions, Alternatives: e.alternatives, Guesses: e.guesses,
		OneRequest: true,
	}, err
}

func (e *event) add(kind, verb, target string, parameters canonjson.Value) error {
	var links []action.Link
	switch kind {
	case "file":
		links = e.names(target)
	case "process":
		dir, _ := parameters.Get("cwd")
		links = e.links(target, dir.Text)
	}
	text := canonjson.Append(nil, parameters)
	a, err := enforce.Build(enforce.Operation{
		Agent: e.host.Name, Kind: kind, Verb: verb, Target: target, Parameters: text,
		Checkout: e.checkout[0], Home: e.home[0], Links: links, Existing: e.existing(parameters), Key: e.key,
	})
	if err != nil {
		return err
	}
	if e.guessing {
		e.guesses = append(e.guesses, a)
	} else {
		e.actions = append(e.actions, a)
	}
	if e.size += min(len(text), 1<<20); len(e.actions)+len(e.guesses) > enforce.MaxActions || e.size > maxCallBytes {
		return errTooMany
	}
	return nil
}

// oneThing makes the actions from that index on readings of one thing, which a budget counts once.
func (e *event) oneThing(first int) {
	for i := first + 1; i < len(e.actions); i++ {
		e.alternatives[i] = true
	}
}

// guess has the actions that find adds count for restrictions only.
func (e *event) guess(find func() error) error {
	defer func(was bool) { e.guessing = was }(e.guessing)
	e.guessing = true
	return find()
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
