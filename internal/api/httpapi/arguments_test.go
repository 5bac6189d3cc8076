package httpapi

import (
	"encoding/json"
	"testing"
)

func FuzzReadFields(f *testing.F) {
	for _, seed := range []string{`{"mandate": {"a":1,"a":2} , "action":[1e400]}`, `{} {}`, `{"action":1,"action":2}`, `{"action"`, `[]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		fields, err := readFields(text, []string{"mandate", "action"})
		if err != nil {
			return
		}
		var want map[string]json.RawMessage
		if err := json.Unmarshal(text, &want); err != nil || len(want) != len(fields) {
			t.Fatalf("read %d fields, and encoding/json %d: %v", len(fields), len(want), err)
		}
		for name, value := range fields {
			if string(value) != string(want[name]) {
				t.Errorf("%s is %s, want %s", name, value, want[name])
			}
		}
	})
}
