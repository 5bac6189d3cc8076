package message

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

const start = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`

var ambiguous = []string{
	`[` + start + `{"name":"a"}}]`,
	`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"a"}}`,
	`{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/call"}`,
	`{"jsonrpc":"2.0","id":1,"method":"ping","Method":"tools/call"}`,
	`{"jsonrpc":"2.0","id":1,"method":"Tools/Call"}`,
	`{"jsonrpc":"2.0","id":1,"method":"tools/call\u0000"}`,
	start + `{"name":"a","argumentſ":{}}}`,
	start + `{"name":"a","arguments":{"x":[{"k":1,"\u212a":2}]}}}`,
	start + "{\"name\":\"\xff\"}}",
	start + `{"name":"a"}} {}`,
	`{"jsonrpc":"2.0","method":"x","params":{"a":` + "\r" + start + `{"name":"a"}}` + "\r}}",
}

func TestAmbiguousMessagesAreRefused(t *testing.T) {
	for _, line := range ambiguous {
		if _, err := ReadLine([]byte(line)); err == nil {
			t.Errorf("accepted %q", line)
		}
	}
}

// FuzzRead holds the reader to what a server that uses encoding/json would see.
func FuzzRead(f *testing.F) {
	for _, line := range append(ambiguous, `{"jsonrpc":"2.0","id":1,"method":"tools\/call","params":{"name":"a"}}`) {
		f.Add([]byte(line))
	}
	f.Add([]byte(start + `{"p":1,"name":"a","arguments":{"q":{"p":2}, "\u0070" : [ 3 ] ,"n":1.50}}}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		m, err := ReadLine(raw)
		if !json.Valid(m.Error(CodeInvalid, "no")) {
			t.Fatal("the error is not JSON")
		}
		if strings.Contains(string(m.Error(CodeInvalid, "no")), `"id":null`) {
			t.Fatal("the error has a null id")
		}
		if err == nil && m.Method == CallTool {
			m.Scalars()
			var was, is map[string]json.RawMessage
			changed, err := m.WithArguments(map[string]jsontext.Value{"p": []byte(`"new"`)})
			if _ = json.Unmarshal(m.Arguments, &was); was["p"] != nil {
				was["p"] = []byte(`"new"`)
			}
			if err != nil || changed.Arguments != nil && json.Unmarshal(changed.Arguments, &is) != nil ||
				!reflect.DeepEqual(was, is) {
				t.Fatalf("the arguments became %s: %v", is, err)
			}
		}
		var seen struct {
			Method string
			Params struct{ Name string }
		}
		_ = json.Unmarshal(raw, &seen)
		if err == nil && (seen.Method != m.Method || m.Method == CallTool && seen.Params.Name != m.Name) {
			t.Fatalf("read %q %q, and a server %+v", m.Method, m.Name, seen)
		}
	})
}
