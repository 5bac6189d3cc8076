// Package canonjson reads JSON strictly and writes it canonically, so that a document has one digest
// however it was spelled. A Value that came from this package has no repeated key, no invalid
// Unicode, no number that would lose digits, and at most MaxDepth levels.
package canonjson

// MaxDepth is the deepest nesting of arrays and objects that a document may have.
const MaxDepth = 64

// Kind is the JSON type of a Value.
type Kind uint8

// The JSON types. The zero Value is null.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// Position is a place in a document's text. Both count from 1, and the column counts characters.
// It is zero for a value that did not come from text.
type Position struct {
	Line, Column int32
}

// Value is a JSON value.
type Value struct {
	Kind Kind
	Pos  Position
	// Text is a string's content, a number's canonical spelling, or "true" or "false".
	Text string
	// Items are an array's elements.
	Items []Value
	// Members are an object's members, in any order.
	Members []Member
}

// Member is a named value in an object.
type Member struct {
	Name  string
	Pos   Position // of the name
	Value Value
}

// Error says why a document cannot be read. It never quotes a value from the document.
type Error struct {
	// TooLarge is set when the cause is a limit, not the document's form.
	TooLarge bool
	Pos      Position
	Message  string
}

func (e *Error) Error() string { return e.Message }
