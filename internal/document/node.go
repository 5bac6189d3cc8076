package document

import (
	"strconv"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
)

// Node is a value with its place in a document. A field that was left out is a null that is not Given.
type Node struct {
	*canonjson.Value
	// Pos is where the value stands or, for a field that was left out, where its object does.
	Pos canonjson.Position
	// The two are joined only for a problem, so that reading a sound action allocates no path.
	parent, name string
}

var absent canonjson.Value

// At returns the node for a value. The path of a whole document is empty.
func At(v *canonjson.Value, path string) Node { return Node{Value: v, Pos: v.Pos, name: path} }

// Given reports whether the document has the node.
func (n Node) Given() bool { return n.Value != &absent }

// Path returns a place such as clauses[1].match.verb[0]. It hides a name that looks like a secret.
func (n Node) Path() string {
	if n.parent == "" {
		return n.name
	}
	return credential.Join(n.parent, n.name)
}

// Item returns an item of a list.
func (n Node) Item(i int) Node {
	return At(&n.Items[i], credential.Join(n.Path(), "["+strconv.Itoa(i)+"]"))
}

// Member returns the name and the value of an object's member, which have the same path.
func (n Node) Member(i int) (name, value Node) {
	m := &n.Members[i]
	value = Node{&m.Value, m.Value.Pos, n.Path(), credential.Label(m.Name)}
	return Node{&canonjson.Value{Kind: canonjson.String, Text: m.Name}, m.Pos, value.parent, value.name}, value
}

// Fields finds an object's fields by name.
type Fields struct {
	object *canonjson.Value
	pos    canonjson.Position
	path   string
}

// Fields is for an object whose fields depend on one of them, such as a version. It checks nothing,
// so Reader.Object must follow.
func (n Node) Fields() Fields { return Fields{n.Value, n.Pos, n.Path()} }

// Get returns a field, whether or not it is given.
func (f Fields) Get(name string) Node {
	for i := range f.object.Members {
		if m := &f.object.Members[i]; m.Name == name {
			return Node{&m.Value, m.Value.Pos, f.path, name}
		}
	}
	return Node{&absent, f.pos, f.path, name}
}
