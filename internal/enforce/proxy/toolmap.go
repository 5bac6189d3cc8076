package proxy

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
)

// FilesystemMap is the map for @modelcontextprotocol/server-filesystem.
//
//go:embed filesystem.yaml
var FilesystemMap []byte

// Map says which actions a request stands for. The zero Map gives every tool the default action.
type Map struct {
	tools              map[string][]rule
	resources, prompts []rule
	hasPaths           bool
}

// rule gives one action for each target. Its target, path and tree name arguments.
type rule struct {
	kind, verb, target, prefix, path, tree string
	list                                   bool
}

// ParseMap reads a map in JSON or YAML. Every error is a *canonjson.Error.
func ParseMap(text []byte) (Map, error) {
	doc, err := document.Parse(text)
	if err != nil {
		return Map{}, err
	}
	if len(doc.Members) == 0 {
		return Map{}, at(doc.Pos, "a map must be an object with tools, resources or prompts")
	}
	m := Map{tools: map[string][]rule{}}
	for _, member := range doc.Members {
		switch member.Name {
		case "tools":
			err = m.readTools(member)
		case "resources":
			m.resources, err = m.readRules(member)
			if slices.ContainsFunc(m.resources, func(r rule) bool { return r.target != "uri" || r.list }) {
				err = at(member.Pos, `each action for resources needs "target: uri"`)
			}
		case "prompts":
			m.prompts, err = m.readRules(member)
		default:
			err = at(member.Pos, "unknown key %q: a map has tools, resources and prompts", member.Name)
		}
		if err != nil {
			return Map{}, err
		}
	}
	return m, nil
}

func (m *Map) readTools(tools canonjson.Member) (err error) {
	if tools.Value.Kind != canonjson.Object {
		return at(tools.Pos, "tools must be an object, with each tool's name as a key")
	}
	for _, tool := range tools.Value.Members {
		if !isWord(tool.Name) {
			return at(tool.Pos, "the tool's name %q is empty, or has space around it", tool.Name)
		}
		if m.tools[tool.Name], err = m.readRules(tool); err != nil {
			return err
		}
	}
	return nil
}

func (m *Map) readRules(list canonjson.Member) ([]rule, error) {
	if len(list.Value.Items) == 0 {
		return nil, at(list.Pos, "%q must be a list of one or more actions", list.Name)
	}
	var rules []rule
	for _, item := range list.Value.Items {
		r, err := readRule(item)
		if err != nil {
			return nil, err
		}
		m.hasPaths = m.hasPaths || r.path != ""
		rules = append(rules, r)
	}
	return rules, nil
}

func readRule(v canonjson.Value) (r rule, err error) {
	fields := map[string]*string{"kind": &r.kind, "verb": &r.verb, "target": &r.target, "prefix": &r.prefix, "path": &r.path, "tree": &r.tree}
	for _, member := range v.Members {
		switch field, value := fields[member.Name], member.Value; {
		case member.Name == "list" && value.Kind == canonjson.Bool:
			r.list = value.Text == "true"
		case member.Name == "list":
			return r, at(member.Pos, "list must be true or false")
		case field == nil:
			return r, at(member.Pos, "unknown key %q: an action has kind, verb, target, prefix, path, tree and list", member.Name)
		case value.Kind != canonjson.String || !isWord(value.Text):
			return r, at(member.Pos, "%s must be a string, not empty and with no space around it", member.Name)
		case member.Name == "kind" && !slices.Contains(action.KindNames[:], value.Text):
			return r, at(member.Pos, "kind must be one of %s", strings.Join(action.KindNames[:], ", "))
		default:
			*field = value.Text
		}
	}
	switch {
	case r.kind == "" || r.verb == "":
		err = at(v.Pos, "an action must be an object with a kind and a verb")
	case r.target != "" && r.path != "":
		err = at(v.Pos, "give target or path, not both")
	case r.prefix != "" && r.target == "":
		err = at(v.Pos, "prefix needs target")
	case r.tree != "" && (r.path == "" || r.list):
		err = at(v.Pos, "tree needs a single path")
	case r.list && r.target == "" && r.path == "":
		err = at(v.Pos, "list needs target or path")
	}
	return r, err
}

func isWord(s string) bool { return s != "" && s == strings.TrimSpace(s) }

func at(pos canonjson.Position, format string, args ...any) error {
	return &canonjson.Error{Pos: pos, Message: fmt.Sprintf(format, args...)}
}
