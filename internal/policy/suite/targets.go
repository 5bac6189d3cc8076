package suite

import (
	"slices"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
)

// with returns a case with one more field.
func with(item document.Node, name string, value canonjson.Value) document.Node {
	whole := *item.Value
	whole.Members = canonjson.Map(append(slices.Clone(whole.Members), canonjson.Field(name, value))...).Members
	item.Value = &whole
	return item
}

// inDirectory gives a command line the file's cwd, unless it has parameters of its own.
func inDirectory(item document.Node, cwd string) document.Node {
	if fields := item.Fields(); cwd == "" || fields.Get("kind").Text != "process" || fields.Get("parameters").Given() {
		return item
	}
	return with(item, "parameters", canonjson.Map(canonjson.Field("cwd", canonjson.Text(cwd))))
}

// eachTarget returns a case for each of a case's targets, at that target's line.
func eachTarget(r *document.Reader, item document.Node) (items []document.Node) {
	fields := item.Fields()
	targets := fields.Get("targets")
	if !targets.Given() {
		return []document.Node{item}
	}
	if len(targets.Items) == 0 || fields.Get("target").Given() || fields.Get("action").Given() {
		r.Fail(targets, "must be a list of one or more targets, in a case with no `target` or `action`")
	}
	for _, target := range r.List(targets) {
		one := with(item, "target", *target.Value)
		one.Pos = target.Pos
		items = append(items, one)
	}
	return items
}
