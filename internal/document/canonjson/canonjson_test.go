package canonjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCanonicalForm(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff {\r\n\"b\": [ ], \"a\": {}}\r\n":           `{"a":{},"b":[]}`,
		`[null,true,false]`:                                `[null,true,false]`,
		`"\/\u0041é📝\u007F\u0000\b\f\n\r\t\"\\<"`:          `"/A\u00e9\ud83d\udcdd\u007f\u0000\b\f\n\r\t\"\\<"`,
		`{"📝":1,"～":2,"a":3,"B":4,"":5}`:                   `{"":5,"B":4,"a":3,"\uff5e":2,"\ud83d\udcdd":1}`,
		`[123456789012345678901234567890,-0,-0.0]`:         `[123456789012345678901234567890,0,0]`,
		`[1.0,1E3,0.10,1e-6,1e-7,-1.5e-10,1e-999]`:         `[1,1000,0.1,0.000001,1e-7,-1.5e-10,0]`,
		`[0.30000000000000004,9007199254740991.0]`:         `[0.30000000000000004,9007199254740991]`,
		`[1.50000000000000000000,0.000000000000000000001]`: `[1.5,1e-21]`,
		nested(MaxDepth):                                   nested(MaxDepth),
	} {
		v, err := Parse([]byte(text))
		if got := string(Append(nil, v)); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		text, cause string
		pos         Position
	}{
		{"", "empty", Position{1, 1}},
		{`{"a":`, "ends too soon", Position{1, 6}},
		{"{}\n {}", "more follows", Position{2, 2}},
		{"{\"a\":1,\n \"\\u0061\":2}", "`a` is repeated (it is also at line 1, column 2)", Position{2, 2}},
		{`{"Hunter2":1,"Hunter2":1}`, "a key is repeated", Position{1, 14}},
		{`{"Hunter2":[1,]}`, "comma", Position{1, 14}},
		{`{"é":x}`, "missing comma, colon, quote", Position{1, 6}},
		{`{[]:1}`, "missing comma, colon, quote", Position{1, 2}},
		{`"\ud800"`, "surrogate", Position{1, 2}},
		{`"\udc00 and more"`, "surrogate", Position{1, 2}},
		{"[\n\"caf\xe9\"]", "UTF-8", Position{2, 5}},
		{`[0.123456789012345678]`, "17 significant", Position{1, 2}},
		{`9007199254740992.0`, "2^53", Position{1, 1}},
		{`-1e999`, "2^53", Position{1, 1}},
		{nested(MaxDepth + 1), "64 levels", Position{1, 65}},
		{strings.Repeat(`{"a":`, 1<<18), "64 levels", Position{1, 321}},
	} {
		_, err := Parse([]byte(c.text))
		e, ok := errors.AsType[*Error](err)
		if !ok || !strings.Contains(e.Message, c.cause) || e.Pos != c.pos || strings.Contains(e.Message, "Hunter2") ||
			e.TooLarge != (c.cause == "64 levels") {
			t.Errorf("%.40q: got %#v; want %q at %v", c.text, err, c.cause, c.pos)
		}
	}
}

func TestPositionsCountCharacters(t *testing.T) {
	v, err := Parse([]byte("\ufeff{\r\n  \"報告\": [\"é\", 7]}"))
	if err != nil {
		t.Fatal(err)
	}
	m := v.Members[0]
	got := []Position{v.Pos, m.Pos, m.Value.Pos, m.Value.Items[0].Pos, m.Value.Items[1].Pos}
	if want := []Position{{1, 1}, {2, 3}, {2, 9}, {2, 10}, {2, 15}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFloatRefusesWhatItCannotKeep(t *testing.T) {
	for _, f := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1 << 53, -(1 << 53)} {
		if v, err := Float(f); err == nil {
			t.Errorf("%v became %s", f, v.Text)
		}
	}
}

func TestAppendLeavesItsValueAlone(t *testing.T) {
	v := Value{Kind: Object, Members: []Member{Field("b", Texts([]string{"é"})), Field("a", Int(1))}}
	if got := string(Append(nil, v)); got != `{"a":1,"b":["\u00e9"]}` || v.Members[0].Name != "b" {
		t.Errorf("got %s from %v", got, v)
	}
	v, buf := Map(v.Members...), make([]byte, 0, 64)
	if n := testing.AllocsPerRun(10, func() { Append(buf, v) }); n != 0 {
		t.Errorf("%v allocations for sorted members", n)
	}
}

func anyValue(t *rapid.T, depth int) Value {
	switch rapid.IntRange(0, 4+min(depth, 2)).Draw(t, "kind") {
	case 0:
		return Value{}
	case 1:
		return Boolean(rapid.Bool().Draw(t, "bool"))
	case 2:
		return Int(rapid.Int64().Draw(t, "int"))
	case 3:
		f := rapid.Float64Range(-1<<52, 1<<52).Draw(t, "float")
		v, _ := Float(f)
		if back, err := strconv.ParseFloat(v.Text, 64); err != nil || back != f {
			t.Fatalf("%v became %q", f, v.Text)
		}
		return v
	case 4:
		return Text(rapid.String().Draw(t, "text"))
	case 5:
		var items []Value
		for range rapid.IntRange(0, 4).Draw(t, "items") {
			items = append(items, anyValue(t, depth-1))
		}
		return List(items...)
	default:
		var members []Member
		for _, name := range rapid.SliceOfNDistinct(rapid.String(), 0, 4, rapid.ID).Draw(t, "names") {
			members = append(members, Field(name, anyValue(t, depth-1)))
		}
		return Value{Kind: Object, Members: members}
	}
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := anyValue(t, 4)
		var spaced bytes.Buffer
		if err := json.Indent(&spaced, Append(nil, v), "", "\t"); err != nil {
			t.Fatal(err)
		}
		if back, err := Parse(spaced.Bytes()); err != nil || Digest("", back) != Digest("", v) {
			t.Fatalf("%s came back as %s, %v", spaced.Bytes(), Append(nil, back), err)
		}
	})
}

// FuzzParse holds that whatever is accepted means the same to another reader, before and after writing.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"b":[1.50,-0,1e-7,null],"a":"é\ud83d\udcdd\n"}`, `{"a":1,"a":2}`, "\ufeff[true]", nested(65)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		v, err := Parse(text)
		if err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || e.Pos.Line < 1 || len(e.Message) > 200 {
				t.Fatalf("%#v", err)
			}
			return
		}
		canonical := Append(nil, v)
		if back, err := Parse(canonical); err != nil || !bytes.Equal(Append(nil, back), canonical) {
			t.Fatalf("%s is not stable: %v", canonical, err)
		}
		text = bytes.TrimPrefix(text, []byte("\ufeff"))
		var before, after any
		errBefore, errAfter := json.Unmarshal(text, &before), json.Unmarshal(canonical, &after)
		if !json.Valid(text) || (errBefore == nil) != (errAfter == nil) || !reflect.DeepEqual(before, after) {
			t.Fatalf("%s became %s", text, canonical)
		}
	})
}
