package message

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// WithArguments returns m with other values for some of its arguments. Every other byte stays.
func (m *Message) WithArguments(values map[string]jsontext.Value) (*Message, error) {
	if len(values) == 0 {
		return m, nil
	}
	var raw []byte
	done, d := 0, jsontext.NewDecoder(bytes.NewReader(m.Raw))
	replace := func(name string) error {
		old, err := d.ReadValue()
		if value, ok := values[name]; ok && err == nil {
			end := int(d.InputOffset())
			raw, done = append(append(raw, m.Raw[done:end-len(old)]...), value...), end
		}
		return err
	}
	within := func(want string, inner func(string) error) func(string) error {
		return func(name string) error {
			if name != want {
				return d.SkipValue()
			}
			return members(d, inner)
		}
	}
	if err := members(d, within("params", within("arguments", replace))); err != nil {
		return nil, err
	}
	return Read(append(raw, m.Raw[done:]...))
}

// members calls value with the name of each member of the object that comes next, for it to read the value.
func members(d *jsontext.Decoder, value func(name string) error) error {
	if d.PeekKind() != '{' {
		return d.SkipValue()
	}
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	for {
		name, err := d.ReadToken()
		if err != nil || name.Kind() == '}' {
			return err
		}
		if err := value(name.String()); err != nil {
			return err
		}
	}
}

// Values is a set of strings, numbers and booleans.
type Values struct{ keys map[string]bool }

// Has reports whether text is one of the values, as a header would repeat it.
func (v *Values) Has(text string) bool {
	return v != nil && (v.keys[`"`+text] || text != "" && text[0] != '"' && v.keys[Key([]byte(text))])
}

// Scalars returns the values of the arguments and of the objects in them, by their names in lower case
// with - for _. All of them are also under "".
func (m *Message) Scalars() map[string]*Values {
	found, d := map[string]*Values{}, jsontext.NewDecoder(bytes.NewReader(m.Arguments))
	var read func(string) error
	read = func(name string) error {
		if d.PeekKind() == '{' {
			return members(d, read)
		}
		value, err := d.ReadValue()
		key := Key(value)
		if kind := value.Kind(); kind == 't' || kind == 'f' {
			key = `"` + string(value)
		}
		for _, under := range []string{"", strings.ReplaceAll(strings.ToLower(name), "_", "-")} {
			if found[under] == nil {
				found[under] = &Values{map[string]bool{}}
			}
			found[under].keys[key] = key != ""
		}
		return err
	}
	_ = members(d, read) // Read has checked them, and a message without arguments has no values.
	return found
}
