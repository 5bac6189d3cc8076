package action

import (
	"fmt"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
)

// Limits on a workspace's links.
const (
	// MaxLinks bounds the links, and also all that they reach.
	MaxLinks = 1024
	// MaxNames bounds the names of all links together.
	MaxNames = 64
)

// Link is what a caller found on its file system about one path of an action.
type Link struct {
	// Path is spelled as the engine spells it.
	Path string
	// Reaches has the other files that the path leads to. Each is decided too.
	Reaches []string
	// Names has what else the path is called. It, and all below it, also meet restrictions by those names.
	Names []string
	// Unknown is set when the path may lead to more than Reaches.
	Unknown bool
}

var linkFields = []string{"path", "reaches", "names", "unknown"}

// readLinks has a reader of its own. One that reads a list is allocated, which an action with no links is spared.
func readLinks(list document.Node) (links []Link, _ *document.Problem) {
	r := new(document.Reader)
	paths := func(n document.Node, room *int) (all []string) {
		if n.Given() {
			for _, item := range r.List(n) {
				all = append(all, readFolder(r, item))
			}
		}
		*room -= len(all)
		return all
	}
	reaches, names := MaxLinks, MaxNames
	for _, item := range r.List(list) {
		f := r.Object(item, linkFields...)
		links = append(links, Link{
			Path: r.Filled(f.Get("path")), Unknown: r.Bool(f.Get("unknown")),
			Reaches: paths(f.Get("reaches"), &reaches), Names: paths(f.Get("names"), &names),
		})
		if len(links) > MaxLinks || reaches < 0 || names < 0 {
			r.Fail(list, fmt.Sprintf("must have at most %d links, %[1]d files that they reach and %d names", MaxLinks, MaxNames))
		}
	}
	return links, r.First
}

// linksValue leaves out what is empty, as a protobuf message's JSON does.
func linksValue(links []Link) canonjson.Value {
	items := make([]canonjson.Value, len(links))
	for i, l := range links {
		var m members
		if len(l.Names) > 0 {
			m.value("names", canonjson.Texts(l.Names))
		}
		if m.text("path", l.Path, false); len(l.Reaches) > 0 {
			m.value("reaches", canonjson.Texts(l.Reaches))
		}
		if l.Unknown {
			m.value("unknown", canonjson.Boolean(true))
		}
		items[i] = m.take()
	}
	return canonjson.List(items...)
}
