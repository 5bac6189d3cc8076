package proxy

import (
	_ "embed"
	"path/filepath"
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

// GitMap is the map for mcp-server-git.
//
//go:embed git.yaml
var GitMap []byte

// Map says which actions a request stands for. The zero Map gives every tool the default action.
type Map struct {
	// File is what a warning calls the map.
	File string

	tools              map[string][]rule
	lines              map[string]int32
	resources, prompts []rule
	base               string
	repositories       []string
	hasPaths           bool
}

// In returns a built-in map for a server that works in dir.
func (m Map) In(dir string) Map {
	m.base, m.repositories = dir, []string{dir}
	return m
}

// rule gives one action for each target. Its target, path, tree, base and of name arguments.
type rule struct {
	kind, verb, target, prefix, path, tree, base, git, of string
	list                                                  bool
}

// ParseMap reads a map in JSON or YAML. Every error is a *canonjson.Error.
func ParseMap(text []byte) (Map, error) {
	doc, err := document.Parse(text)
	if err != nil {
		return Map{}, err
	}
	var r document.Reader
	root := document.At(&doc, "")
	if len(doc.Members) == 0 {
		r.Fail(root, "must be an object with tools, resources or prompts")
	}
	top := r.Object(root, "base", "repositories", "tools", "resources", "prompts")
	m := Map{tools: map[string][]rule{}, lines: map[string]int32{}, base: readFolder(&r, top.Get("base"))}
	if list := top.Get("repositories"); list.Given() {
		for _, item := range r.List(list) {
			m.repositories = append(m.repositories, readFolder(&r, item))
		}
	}
	if tools := top.Get("tools"); tools.Given() && r.Is(tools, canonjson.Object, "each tool's name is a key") {
		for i := range tools.Members {
			name, rules := tools.Member(i)
			m.tools[readWord(&r, name)] = m.readRules(&r, rules)
			m.lines[name.Text] = name.Pos.Line
		}
	}
	m.resources, m.prompts = m.readRules(&r, top.Get("resources")), m.readRules(&r, top.Get("prompts"))
	if slices.ContainsFunc(m.resources, func(one rule) bool { return one.target != "uri" || one.list }) {
		r.Fail(top.Get("resources"), `needs "target: uri" in each action`)
	}
	if err := r.Err(); err != nil {
		return Map{}, err
	}
	return m, nil
}

func (m *Map) readRules(r *document.Reader, list document.Node) (rules []rule) {
	if !list.Given() {
		return nil
	}
	if len(list.Items) == 0 {
		r.Fail(list, "must be a list of one or more actions")
	}
	for _, item := range r.List(list) {
		one := readRule(r, item)
		m.hasPaths = m.hasPaths || one.path != ""
		rules = append(rules, one)
	}
	return rules
}

func readRule(r *document.Reader, n document.Node) rule {
	fields := r.Object(n, "kind", "verb", "target", "prefix", "path", "tree", "list", "base", "git", "of")
	word := func(name string) string { return readWord(r, fields.Get(name)) }
	one := rule{
		list: r.Bool(fields.Get("list")), kind: action.KindNames[r.Choice(fields.Get("kind"), action.KindNames[:])],
		verb: word("verb"), target: word("target"), prefix: word("prefix"), path: word("path"), tree: word("tree"),
		base: word("base"), of: word("of"),
	}
	if use := fields.Get("git"); use.Given() {
		one.git = gitUses[r.Choice(use, gitUses)]
	}
	switch {
	case one.verb == "":
		r.Missing(fields.Get("verb"), "an action needs a kind and a verb")
	case one.target != "" && one.path != "":
		r.Fail(n, "must have target or path, not both")
	case one.prefix != "" && one.target == "":
		r.Fail(fields.Get("prefix"), "needs target")
	case one.tree != "" && (one.path == "" || one.list && one.tree != one.path):
		r.Fail(fields.Get("tree"), "needs a single path, or the same list as path")
	case one.base != "" && (one.path == "" || one.base == one.path || filepath.IsAbs(one.base)):
		r.Fail(fields.Get("base"), "needs path, and names another argument: a folder goes at the top of the map")
	case one.git != "" && (one.path == "" || one.list || one.tree != "" || one.base != ""):
		r.Fail(fields.Get("git"), "needs a single path, without tree or base")
	case (one.of != "") != slices.Contains([]string{gitDiff, gitShow, gitAdd}, one.git):
		r.Fail(fields.Get("of"), "must be given with git: diff, show or add, and only with those")
	case one.list && one.target == "" && one.path == "":
		r.Fail(fields.Get("list"), "needs target or path")
	}
	return one
}

func readFolder(r *document.Reader, n document.Node) string {
	dir := r.Optional(n)
	if !n.Given() {
		return ""
	}
	if !filepath.IsAbs(dir) || climbs(dir) {
		r.Fail(n, `must be a folder's full path, without ~ or ".."`)
	}
	return filepath.Clean(dir)
}

// readWord returns "" for a field that is left out.
func readWord(r *document.Reader, n document.Node) string {
	word := r.Optional(n)
	if n.Given() && !isWord(word) {
		r.Fail(n, "must not be empty, or have space around it")
	}
	return word
}

func isWord(s string) bool { return s != "" && s == strings.TrimSpace(s) }
