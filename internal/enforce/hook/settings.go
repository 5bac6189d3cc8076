package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/writ/writ/internal/document/canonjson"
)

// installed matches the command of a Writ hook, whatever the program is called.
var installed = regexp.MustCompile(`^(\w+=\S* )*('[^']*'|"[^"]*"|\S)+ hook (.* )?--mandate(-id)?[ =]`)

var firstIndent = regexp.MustCompile(`\n([ \t]+)"`)

// Merge returns the host's settings with the hook of Config in them, in place of any earlier Writ hook.
// All else stays as it was written. The text is UTF-8, and may be empty.
func (h *Host) Merge(text, config []byte) ([]byte, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return config, nil
	}
	root, err := h.parseSettings(text)
	if err != nil {
		return nil, err
	}
	ours, err := hujson.Parse(config)
	if err != nil {
		return nil, err
	}
	style := layout{indent: "  ", newline: "\n"}
	if found := firstIndent.FindSubmatch(text); found != nil {
		style.indent = string(found[1])
	}
	if bytes.Contains(text, []byte("\r\n")) {
		style.newline = "\r\n"
	}
	if err := h.checkSwitches(&root); err != nil {
		return nil, err
	}
	style.merge(&root, &ours, 0)
	return root.Pack(), nil
}

// parseSettings refuses what the host would not read, since it would then run without the hook.
func (h *Host) parseSettings(text []byte) (hujson.Value, error) {
	root, err := hujson.Parse(text)
	if err != nil {
		// Its message may quote the file, which may hold a key.
		place := regexp.MustCompile(`line \d+, column \d+`).FindString(err.Error())
		return root, fmt.Errorf("it is not JSON, at %s", cmp.Or(place, "its start"))
	}
	if h.Name == "gemini" { // It allows comments, but no comma after a last item.
		text = blankComments(text)
	}
	doc, err := canonjson.Parse(text)
	if cause, is := errors.AsType[*canonjson.Error](err); is {
		return root, fmt.Errorf("it is not JSON as %s reads it, at line %d: %w", h.Name, cause.Pos.Line, err)
	}
	hooks, hasHooks := doc.Get("hooks")
	groups, hasGroups := hooks.Get(h.event)
	switches, hasSwitches := doc.Get("hooksConfig")
	switch {
	case doc.Kind != canonjson.Object:
		return root, fmt.Errorf("it holds %s, not an object", doc.Kind.Describe())
	case hasHooks && hooks.Kind != canonjson.Object, hasSwitches && switches.Kind != canonjson.Object:
		return root, errors.New("its hooks or hooksConfig is not an object")
	case hasGroups && groups.Kind != canonjson.Array:
		return root, fmt.Errorf("its hooks.%s is not a list", h.event)
	}
	return root, nil
}

func blankComments(text []byte) []byte {
	root, _ := hujson.Parse(bytes.Clone(text)) // A clone of the tree would lose a last comma.
	blank := func(extra hujson.Extra) {
		for i, c := range extra {
			if c != '\n' {
				extra[i] = ' '
			}
		}
	}
	for v := range root.All() {
		blank(v.BeforeExtra)
		blank(v.AfterExtra)
		switch inner := v.Value.(type) {
		case *hujson.Object:
			blank(inner.AfterExtra)
		case *hujson.Array:
			blank(inner.AfterExtra)
		}
	}
	return root.Pack()
}

// checkSwitches leaves it to the user to turn hooks on, since that starts their other hooks too.
func (h *Host) checkSwitches(root *hujson.Value) error {
	for name, off := range map[string]hujson.Kind{"disableAllHooks": 't', "hooksConfig/enabled": 'f'} {
		if v := root.Find("/" + name); v != nil && v.Value.Kind() == off {
			return fmt.Errorf("its %s turns every hook off: remove that first", strings.ReplaceAll(name, "/", "."))
		}
	}
	return nil
}

// layout is how a file is laid out.
type layout struct{ indent, newline string }

func (l layout) lineAt(depth int) hujson.Extra {
	return hujson.Extra(l.newline + strings.Repeat(l.indent, depth))
}

// merge adds the members that an object lacks. The only list in ours is that of the hook's one group.
func (l layout) merge(theirs, ours *hujson.Value, depth int) {
	switch into := theirs.Value.(type) {
	case *hujson.Object:
		wanted, _ := ours.Value.(*hujson.Object)
		for i := 0; wanted != nil && i < len(wanted.Members); i++ {
			m := wanted.Members[i]
			if there := theirs.Find("/" + textOf(&m.Name)); there != nil {
				l.merge(there, &m.Value, depth+1)
				continue
			}
			m.Name.BeforeExtra, into.AfterExtra = l.makeRoom(into.AfterExtra, depth)
			m.Value.Value = l.laidOut(m.Value, depth+1).Value
			into.Members = append(into.Members, m)
		}
	case *hujson.Array:
		if group := ours.Find("/0"); group != nil && !takeOver(into, group) {
			added := l.laidOut(*group, depth+1)
			added.BeforeExtra, into.AfterExtra = l.makeRoom(into.AfterExtra, depth)
			into.Elements = append(into.Elements, added)
		}
	}
}

// makeRoom splits what comes before a closing bracket, so that a comment stays with the item that it follows.
func (l layout) makeRoom(end hujson.Extra, depth int) (before, after hujson.Extra) {
	return slices.Concat(bytes.TrimRight(end, " \t\r\n"), l.lineAt(depth+1)), l.lineAt(depth)
}

func (l layout) laidOut(v hujson.Value, depth int) hujson.Value {
	v.BeforeExtra = nil
	switch inner := v.Value.(type) {
	case *hujson.Object:
		for i, m := range inner.Members {
			inner.Members[i].Name.BeforeExtra = l.lineAt(depth + 1)
			inner.Members[i].Value.Value = l.laidOut(m.Value, depth+1).Value
		}
		inner.AfterExtra = l.lineAt(depth)
	case *hujson.Array:
		for i, item := range inner.Elements {
			inner.Elements[i] = l.laidOut(item, depth+1)
			inner.Elements[i].BeforeExtra = l.lineAt(depth + 1)
		}
		inner.AfterExtra = l.lineAt(depth)
	}
	return v
}

// takeOver updates the first Writ hook that runs before every tool, and reports whether there was one.
// It removes any other, since a hook that runs twice spends an approval on its first run.
func takeOver(groups *hujson.Array, ours *hujson.Value) (updated bool) {
	groups.Elements = remove(groups.Elements, func(group hujson.Value) bool {
		var handlers *hujson.Array
		if list := group.Find("/hooks"); list != nil {
			handlers, _ = list.Value.(*hujson.Array)
		}
		if handlers == nil || len(handlers.Elements) == 0 {
			return false
		}
		always := slices.Contains([]string{"", "*", ".*"}, textOf(group.Find("/matcher")))
		handlers.Elements = remove(handlers.Elements, func(handler hujson.Value) bool {
			if !installed.MatchString(textOf(handler.Find("/command"))) {
				return false
			}
			// With async or a condition, it would not hold every tool back.
			plain := handler.Find("/async") == nil && handler.Find("/if") == nil && handler.Find("/timeout") != nil
			if updated || !always || !plain || textOf(handler.Find("/type")) != "command" {
				return true
			}
			for _, name := range []string{"/command", "/timeout"} {
				handler.Find(name).Value = ours.Find("/hooks/0" + name).Value
			}
			updated = true
			return false
		})
		return len(handlers.Elements) == 0
	})
	return updated
}

// remove leaves no comma after the last item.
func remove(items []hujson.Value, drop func(hujson.Value) bool) []hujson.Value {
	if items = slices.DeleteFunc(items, drop); len(items) > 0 {
		items[len(items)-1].AfterExtra = nil
	}
	return items
}

func textOf(v *hujson.Value) string {
	if v == nil || v.Value.Kind() != '"' {
		return ""
	}
	literal, _ := v.Value.(hujson.Literal)
	return literal.String()
}
