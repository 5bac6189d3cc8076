package canonjson

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Text returns a string. It must be valid UTF-8.
func Text(s string) Value { return Value{Kind: String, Text: s} }

// Int returns an integer.
func Int(n int64) Value { return Value{Kind: Number, Text: strconv.FormatInt(n, 10)} }

// Boolean returns true or false.
func Boolean(b bool) Value { return Value{Kind: Bool, Text: strconv.FormatBool(b)} }

// List returns an array.
func List(items ...Value) Value { return Value{Kind: Array, Items: items} }

// Texts returns an array of strings.
func Texts(texts []string) Value {
	items := make([]Value, len(texts))
	for i, s := range texts {
		items[i] = Text(s)
	}
	return List(items...)
}

// Field returns a member for Map.
func Field(name string, v Value) Member { return Member{Name: name, Value: v} }

// Map returns an object, and sorts members in place. Their names must differ.
func Map(members ...Member) Value {
	if !sorted(members) {
		slices.SortFunc(members, func(a, b Member) int {
			if order := strings.Compare(a.Name, b.Name); order != 0 {
				return order
			}
			return a.Pos.Compare(b.Pos)
		})
	}
	return Value{Kind: Object, Members: members}
}

// UniqueMap is Map for members that were read from a document: it refuses a repeated name.
func UniqueMap(members []Member) (Value, error) {
	v := Map(members...)
	// The earliest repeat is the one to mend: where a list's item has lost its dash, all its keys repeat.
	var first, again *Member
	for i := 1; i < len(members); i++ {
		if members[i-1].Name == members[i].Name && (again == nil || members[i].Pos.Compare(again.Pos) < 0) {
			first, again = &members[i-1], &members[i]
		}
	}
	if again == nil {
		return v, nil
	}
	return Value{}, &Error{Pos: again.Pos, Message: fmt.Sprintf(
		"%s is repeated (it is also at line %d, column %d): keep only one",
		describeKey(again.Name), first.Pos.Line, first.Pos.Column)}
}

// describeKey quotes only a short lower-case name, since any other might be a secret.
func describeKey(name string) string {
	if name == "" || len(name) > 20 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_") != "" {
		return "a key"
	}
	return "the key `" + name + "`"
}

// sorted relies on UTF-8 ordering bytes as Unicode orders code points.
func sorted(members []Member) bool {
	for i := 1; i < len(members); i++ {
		if members[i-1].Name > members[i].Name {
			return false
		}
	}
	return true
}

// Get returns an object's member.
func (v Value) Get(name string) (Value, bool) {
	for i := range v.Members {
		if v.Members[i].Name == name {
			return v.Members[i].Value, true
		}
	}
	return Value{}, false
}

// Compare orders positions as they come in the text.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Line, other.Line), cmp.Compare(p.Column, other.Column))
}

// Describe names the kind as a message to a person would, such as "a list".
func (k Kind) Describe() string {
	return [...]string{"null", "true or false", "a number", "text", "a list", "an object"}[k]
}

// TooDeep returns the error for a value at pos that is nested past MaxDepth.
func TooDeep(pos Position) *Error {
	return &Error{TooLarge: true, Pos: pos, Message: fmt.Sprintf("nesting is deeper than the limit of %d levels", MaxDepth)}
}
