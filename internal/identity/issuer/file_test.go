package issuer

import (
	"encoding/binary"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/writ/writ/internal/identity/issuer/issuertest"
)

// No address here is asked for anything: Open fetches nothing.
const exampleURL = "https://127.0.0.1:1"

func TestFilesThatAreRefused(t *testing.T) {
	const staff = `{name: NAME, url: "URL", approvers: {client_id: ID, grants: [{member_of: a, groups: [b]}]}}`
	approvers := func(name, id string) string { return strings.NewReplacer("NAME", name, "ID", id).Replace(staff) }
	beside := func(entry string) string { return strings.Replace(oneIssuer, "]", ", "+entry+"]", 1) }
	for text, words := range map[string]string{
		"issuers:\n  - name: a\n    url: URL\n    audiense: b\n":                           "issuers.yaml:4:5: `audiense` is not a known field",
		`issuers: [{name: a, url: "URL"}]`:                                                 "audience` is missing",
		`issuers: [{name: a, url: "URL", audience: ""}]`:                                   "blank",
		strings.Replace(oneIssuer, "URL", "http://a.invalid", 1):                           "must use https",
		strings.Replace(oneIssuer, "URL", "URL?a", 1):                                      "query",
		with("users: null"):                                                                "users",
		with("jwks_file: absent"):                                                          "does not exist",
		with("jwks_file: issuers.yaml"):                                                    "not a JSON key set",
		with("ca_file: issuers.yaml"):                                                      "no certificate",
		with("approvers: {client_id: c, grants: []}"):                                      "is not used by `approvers`",
		with("users: {}, approvers: {client_id: writ, grants: []}"):                        "each use needs its own",
		with("users: {}, approvers: {client_id: c, grants: [{member_of: a}]}"):             "gives nothing",
		with("users: {}, approvers: {client_id: c, client_secret_file: hush, grants: []}"): "client_secret_file cannot be used",
		with("users: {}, approvers: {client_id: c, client_secret: hush, grants: []}"):      "client_secret_file",
		beside(`{name: cluster, url: "URL", audience: b}`):                                 "same `name`",
		beside(`{name: b, url: "URL", audience: writ, users: {}}`):                         "each use needs its own",
		beside(approvers("b", "writ")):                                                     "each use needs its own",
		beside(approvers("b", "x") + ", " + approvers("c", "y")):                           "put all the `grants` in one",
		"": "issuers.yaml",
	} {
		path := issuertest.File(t, strings.ReplaceAll(text, "URL", exampleURL))
		_, err := Open(path, slog.New(slog.DiscardHandler), time.Now)
		if got := fmt.Sprint(err); err == nil || !strings.Contains(got, words) || strings.Contains(got, "hush") {
			t.Errorf("%s\ngot %v, want %q", text, err, words)
		}
	}
}

func TestAFileAsEditorsSaveIt(t *testing.T) {
	text := strings.ReplaceAll(threeUses, "URL", exampleURL)
	want := must(parse([]byte(text), ""))
	saved := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	for _, file := range [][]byte{[]byte(saved), must(binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(saved))))} {
		if got, err := parse(file, ""); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(strings.ReplaceAll(threeUses, "URL", exampleURL)))
	f.Fuzz(func(t *testing.T, file []byte) {
		entries, _ := parse(file, "")
		for _, e := range entries {
			if checkURL(e.URL) != nil || e.Serves(ForWorkloads) == (e.Serves(ForUsers) || e.Serves(ForApprovers)) {
				t.Errorf("%+v was accepted", e)
			}
		}
	})
}
