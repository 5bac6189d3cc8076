package draft

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/enforce/proxy"
	"github.com/writ/writ/internal/enforce/proxy/message"
)

const callRule = "{kind: administrative, verb: call}"

// builtIn has the maps of the servers whose tools are known, by the names that they give themselves.
var builtIn = map[string][]byte{"secure-filesystem-server": proxy.FilesystemMap, "mcp-git": proxy.GitMap}

var (
	wordPattern = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)

	readingWords  = strings.Fields("get list read search show find describe view count")
	changingWords = strings.Fields(`add append apply approve archive assign call cancel clear close commit copy create
		delete deploy destroy disable drop edit enable erase eval exec execute insert install invoke kill merge modify
		move patch pay post publish purge push put refund remove rename replace reset restart revoke run save send set
		start stop submit transfer truncate update upload upsert wipe write`)
	// An argument that ends in one of these can have a reading tool do anything, or carry data out.
	openWords = strings.Fields("command commands cmd script code sql statement expression url urls uri endpoint")
	pathWords = strings.Fields(`path paths file files filename filenames filepath filepaths dir dirs directory
		directories folder folders cwd workdir`)
	// These name a file only in a tool that is about files, as in move_file.
	endWords = strings.Fields("source src destination dest dst from to")
	// Beside one of these, a path is in some other place than this machine.
	remoteWords = strings.Fields("owner bucket host hostname project_id projectId container pod")
)

// tool is what is drafted for one of a server's tools.
type tool struct {
	name, target, description string
	// rules are the map's, in YAML.
	rules []string
	// doubt says why the tool is not plainly read-only, or is empty.
	doubt string
	// notes are for the reviewer.
	notes []string
	// called is set if the tool's own name is one of its actions.
	called, paths, git bool
}

func words(name string) []string {
	found := wordPattern.FindAllString(name, -1)
	for i := range found {
		found[i] = strings.ToLower(found[i])
	}
	return found
}

func endsIn(name string, list []string) bool {
	all := words(name)
	return len(all) > 0 && slices.Contains(list, all[len(all)-1])
}

func field(v any, name string) any {
	object, _ := v.(map[string]any)
	return object[name]
}

func properties(schema any) map[string]any {
	object, _ := field(schema, "properties").(map[string]any)
	return object
}

func items(v any) []any {
	list, _ := v.([]any)
	return list
}

// as returns the form of a schema that has a type, or nil. An optional value often has several forms.
func as(schema any, kind string) any {
	if t := field(schema, "type"); t == any(kind) || slices.Contains(items(t), any(kind)) {
		return schema
	}
	for _, form := range slices.Concat(items(field(schema, "anyOf")), items(field(schema, "oneOf"))) {
		if found := as(form, kind); found != nil {
			return found
		}
	}
	return nil
}

// doubt is what a tool's hints and name say against its being read-only.
func doubt(t message.Tool) string {
	switch {
	case field(t.Annotations, "readOnlyHint") != true:
		return "the server does not say that it only reads"
	case field(t.Annotations, "destructiveHint") == true:
		return "the server says that it destroys"
	case field(t.Annotations, "openWorldHint") == true:
		return "the server says that it reaches outside, where a request can carry data"
	}
	reads := false // After such a word, as in get_commit, the next is a noun.
	for _, word := range words(t.Name) {
		switch {
		case word == "and" || word == "or" || word == "then":
			reads = false
		case slices.Contains(readingWords, word):
			reads = true
		case !reads && slices.Contains(changingWords, word):
			return "its name has the word " + word
		}
	}
	return ""
}

// known returns the built-in map's tools for a server, or nothing.
func known(server string) canonjson.Value {
	doc, _ := document.Parse(builtIn[server]) // That of an unknown server is empty.
	tools, _ := doc.Get("tools")
	return tools
}

// recognise gives a tool its built-in rules, unless its paths are not the ones that those name.
func (d *tool) recognise(t message.Tool, rules canonjson.Value) bool {
	found, named, writes := *d, map[string]bool{}, false
	for _, rule := range rules.Items {
		var fields []string
		for _, key := range []string{"kind", "verb", "path", "list", "tree", "git", "of"} {
			value, ok := rule.Get(key)
			if !ok {
				continue
			}
			if key == "path" || key == "tree" || key == "of" {
				named[value.Text], found.paths = true, true
			}
			fields = append(fields, key+": "+value.Text)
			found.git, writes = found.git || key == "git", writes || value.Text == "write"
		}
		found.rules = append(found.rules, "{"+strings.Join(fields, ", ")+"}")
	}
	for name := range properties(t.InputSchema) {
		if !named[name] && endsIn(name, pathWords) {
			return false
		}
		delete(named, name)
	}
	if len(named) > 0 || found.rules == nil {
		return false
	}
	found.called = slices.Contains(found.rules, callRule)
	switch {
	case writes:
		found.doubt = "it writes files"
	case found.doubt != "" && !found.called:
		found.rules, found.called = append(found.rules, callRule), true
	}
	*d = found
	return true
}

// guess gives a tool its own name as an action, and takes each of its paths for a tree: nothing says that it
// will not go into a directory.
func (d *tool) guess(t message.Tool, local bool) {
	d.rules, d.called = []string{callRule}, true
	verbs, arguments := []string{"read"}, properties(t.InputSchema)
	if d.doubt != "" {
		verbs = append(verbs, "write")
	}
	doubts := func(why string, name string) {
		if d.doubt == "" {
			d.doubt = "its argument " + excerpt(name) + " " + why
		}
	}
	local = local && !slices.ContainsFunc(remoteWords, func(name string) bool { return arguments[name] != nil })
	aboutFiles := slices.ContainsFunc(words(t.Name), func(word string) bool { return slices.Contains(pathWords, word) })
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		schema := arguments[name]
		list := as(schema, "string") == nil && as(field(as(schema, "array"), "items"), "string") != nil
		text := list || as(schema, "string") != nil
		isPath := endsIn(name, pathWords) || aboutFiles && endsIn(name, endWords)
		switch {
		case endsIn(name, openWords), name == "query" && strings.Contains(strings.ToLower(d.description), "sql"):
			doubts("could have it do more than read", name)
		case !local, as(schema, "boolean") != nil, as(schema, "integer") != nil, as(schema, "number") != nil:
		case isPath && text && fit(name):
			if strings.HasPrefix(strings.ToLower(name), "repo") {
				doubts("is a repository, whose history holds more than its folder", name)
			}
			if !slices.Contains(items(field(t.InputSchema, "required")), any(name)) {
				d.notes = append(d.notes, "A call without "+excerpt(name)+" is refused, as its default is not known.")
			}
			for _, verb := range verbs {
				rule := fmt.Sprintf("{kind: file, verb: %s, path: %s, tree: %[2]s", verb, quote(name))
				if list {
					rule += ", list: true"
				}
				d.rules, d.paths = append(d.rules, rule+"}"), true
			}
		case isPath || speaksOfPaths(schema):
			doubts("may hold a path, which is not checked", name)
		}
	}
}

// speaksOfPaths looks through all that a schema says, at any depth. It cannot see what one refers to.
func speaksOfPaths(schema any) bool {
	switch v := schema.(type) {
	case string:
		return slices.ContainsFunc(words(v), func(word string) bool { return slices.Contains(pathWords, word) })
	case []any:
		return slices.ContainsFunc(v, speaksOfPaths)
	case map[string]any:
		for name, inner := range v {
			if name == "$ref" || speaksOfPaths(name) || speaksOfPaths(inner) {
				return true
			}
		}
	}
	return false
}
