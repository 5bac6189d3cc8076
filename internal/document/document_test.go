package document

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/writ/writ/internal/document/canonjson"
)

func read(file string) (string, error) {
	text, err := Decode([]byte(file))
	if err != nil {
		return "", err
	}
	v, err := Parse(text)
	return string(canonjson.Append(nil, v)), err
}

func TestYAMLMeansWhatTheJSONDoes(t *testing.T) {
	for text, want := range map[string]string{
		"b: 2999-01-01T00:00:00Z\na: 2999-01-01 # a date\n":   `{"a":"2999-01-01","b":"2999-01-01T00:00:00Z"}`,
		"a: [no, on, True, false, ~, null, '1', !!str 2, <<]": `{"a":["no","on",true,false,null,null,"1","2","<<"]}`,
		"a: [1.0, -3, 1e3, 123456789012345678901234567890]":   `{"a":[1,-3,1000,123456789012345678901234567890]}`,
		"a: &x [~/b/]\nc: *x\nd:\n'<<': 0.2-draft":            `{"<<":"0.2-draft","a":["~/b/"],"c":["~/b/"],"d":null}`,
		"---\n{a: b}\n...\n":                                  `{"a":"b"}`,
		"a: |\r\n  one\r\n  two\r\n":                          `{"a":"one\ntwo\n"}`,
	} {
		if got, err := read(text); err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, clean := range []string{"{\n\t\"a\": \"é報📝\"\n}\n", "# note\na: é報📝\n"} {
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(crlf)
		for _, file := range []string{clean, crlf, "\ufeff" + crlf, little, big, strings.ReplaceAll(clean, "\n", "\r")} {
			if got, err := read(file); err != nil || got != `{"a":"\u00e9\u5831\ud83d\udcdd"}` {
				t.Errorf("%q: got %s, %v", file, got, err)
			}
		}
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text
}

func nested(depth int, inner string) string {
	return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		text, cause string
		line        int32
	}{
		{"# nothing\n", "empty", 1},
		{"a: 1\nb: 2\n'a': 3", "`a` is repeated", 3},
		{"&k a: 1\n*k : 2", "`a` is repeated", 2},
		{"a: &x {b: 1}\nc:\n  <<: *x", "merge keys", 3},
		{"a: !Hunter2 b", "tags", 1},
		{"a: !!binary aGk=", "tags", 1},
		{"# 5%TAG\n%TAG !a! b\n---\na: 1", "%TAG line", 2},
		{"```yaml\na: 1\n```", "fence", 1},
		{"// note\n{\n\"a\": 1}", "// comment", 3},
		{"a:\u00a0b\nc: d", "no-break space", 1},
		{"a: !!set {b}", "tags", 1},
		{"a: 1\n---\nb: 2", "second YAML document", 2},
		{"a: 1\n? [b]\n: 2", "key must be text", 2},
		{"a: 010", "disagree", 1},
		{"a: .inf", "disagree", 1},
		{"a: 1e999", "2^53", 1},
		{"a: *Hunter2", "no anchor", 1},
		{"a: &x [*x]", "its own anchor", 1},
		{"a:\n\tb: 1", "tabs", 2},
		{`a: "C:\Users\me"`, "single quotes", 1},
		{`a: "\ud800"`, "not valid YAML", 1},
		{"{\n\"a\": 1,\n}", "not valid JSON", 2},
		{"{\"a\": 1 # note\n}", "not valid JSON", 1},
		{"{a: b}", "quote the keys", 1},
		{"a: b\nc: caf\xe9", "UTF-8", 2},
		{"\ufeffa: caf\xe9", "UTF-8", 1},
		{"a\x00:\x00 \x00b\x00", "UTF-16", 1},
		{"\xff\xfea\x00\x00\xd8a\x00", "UTF-16", 0},
		{aliasBomb(), "aliases expand past the limit", 7},
		{"a: &x " + strings.Repeat("y", 1<<20) + "\nb: [*x, *x, *x, *x, *x]", "aliases expand past the limit", 2},
		{"a: " + nested(64, ""), "limit of 64 levels", 1},
		{"a: " + strings.Repeat("[", 1<<20), "limit of 64 levels", 1},
		{strings.Repeat("- ", 1<<20), "limit of 64 levels", 1},
		{"a: &x " + nested(40, "") + "\nb: " + nested(40, "*x"), "limit of 64 levels", 2},
	} {
		_, err := read(c.text)
		e, ok := errors.AsType[*canonjson.Error](err)
		if !ok || !strings.Contains(e.Message, c.cause) || e.Pos.Line != c.line || strings.Contains(e.Message, "Hunter2") ||
			e.TooLarge != strings.Contains(c.cause, "limit") {
			t.Errorf("%.40q: got %#v; want %q on line %d", c.text, err, c.cause, c.line)
		}
	}
	if _, err := read("a: " + nested(63, "1")); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

func TestAnyTextSurvivesYAML(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, texts := rapid.StringMatching(`[a-z]{1,5}`).Draw(t, "key"), rapid.SliceOf(rapid.String()).Draw(t, "texts")
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, s := range texts {
			list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: s})
		}
		text, err := yaml.Dump(map[string]any{key: list})
		if err != nil {
			t.Fatal(err)
		}
		want := canonjson.Append(nil, canonjson.Map(canonjson.Field(key, canonjson.Texts(texts))))
		if got, err := read(string(text)); err != nil || got != string(want) {
			t.Fatalf("%s: got %s, %v; want %s", text, got, err, want)
		}
	})
}
