package notify

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/writ/writ/internal/document/canonjson"
)

const (
	testSecret = "whsec_PRIVATEPRIVATEPRIVATEPRIVATEPRIVATEP"
	testURL    = "https://hooks.example.com/PRIVATE"
	goodFile   = "destinations:\n" +
		"  - name: ops\n    url: " + testURL + "\n    secret: " + testSecret + "\n" +
		"  - name: chat\n    url: http://localhost:1/PRIVATE\n    format: slack\n    mandates: [pay]\n" +
		"    events: [approval.approved, approval.expired]\n    details: true\n"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(goodFile)
	for _, file := range []string{goodFile, "\ufeff" + strings.ReplaceAll(goodFile, "\n", "\r\n"), utf16} {
		all, err := parse([]byte(file))
		if err != nil || !all[0].covers("mail") || !all[1].covers("pay") || all[1].covers("mail") ||
			!all[0].onlyAsks() || !slices.Equal(all[1].events(), []string{approved, expired}) || all[0].details || !all[1].details ||
			all[0].url.String() != testURL || all[0].slack || !all[1].slack {
			t.Errorf("%q: got %v, %v", file, all, err)
		}
	}
}

func TestBadFilesNameLineAndCauseAndQuoteNothing(t *testing.T) {
	for _, c := range []struct {
		old, new string
		line     int32
		words    string
	}{
		{"https:", "http:", 3, "must use https"},
		{"localhost", "localhost.example.com", 6, "must use https"},
		{"https://", "", 3, "a scheme and a host"},
		{"com/", "com/%zz", 3, "a scheme and a host"},
		{"com/", "com/\u200b", 3, "invisible"},
		{"hooks.", "me:PRIVATE@", 3, "password"},
		{"whsec_", "", 4, "whsec_ followed by base64"},
		{testSecret, "whsec_PRIVATEP", 4, "24 to 64"},
		{"    secret: " + testSecret + "\n", "", 2, "`secret` is missing"},
		{"    url: " + testURL + "\n", "", 2, "`url` is missing"},
		{"secret: " + testSecret, testSecret + ": x", 4, "not a known field"},
		{"secret: " + testSecret, testSecret + ": x\n    " + testSecret + ": x", 5, "repeated"},
		{"url: " + testURL, testURL + ": x\n    " + testURL + ": x", 4, "repeated"},
		{"secret: ", "secret: *", 4, "alias"},
		{"ops", testSecret, 2, "`name` must be"},
		{"ops", testURL, 2, "`name` must be"},
		{"chat", "ops", 5, "same `name`"},
		{"slack", testURL, 7, "standard or slack"},
		{"mandates: [pay]", "secret: " + testSecret, 8, "not used in the slack format"},
		{"[pay]", "[]", 8, "one or more"},
		{"[pay]", "", 8, "one or more"},
		{"[pay]", "[1]", 8, "must be text"},
		{"approval.expired", testSecret, 9, "one of approval.requested, approval.approved, approval.rejected, approval.withdrawn"},
		{"[approval.approved, approval.expired]", "[]", 9, "one or more of approval.requested"},
		{"[approval.approved, approval.expired]", "approval.approved", 9, "a list of one or more of approval.requested"},
		{"true", "'true'", 10, "true or false"},
		{"destinations:", "", 2, "must be an object"},
		{goodFile, `{"destinations": [{"secret": ` + testSecret + `}]}`, 1, "not valid JSON"},
		{goodFile, "destinations: [" + strings.Repeat("{},", maxDestinations+1) + "]", 1, "the limit is 100"},
	} {
		_, err := parse([]byte(strings.Replace(goodFile, c.old, c.new, 1)))
		cause, ok := errors.AsType[*canonjson.Error](err)
		if !ok || cause.Pos.Line != c.line || !strings.Contains(err.Error(), c.words) || strings.Contains(err.Error(), "PRIVATE") {
			t.Errorf("%q for %q: got %#v", c.new, c.old, err)
		}
	}
	if _, err := Load(testURL); err == nil || strings.Contains(err.Error(), "PRIVATE") {
		t.Errorf("a URL in place of the path: got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(goodFile))
	f.Fuzz(func(t *testing.T, file []byte) {
		all, err := parse(file)
		if err != nil && (strings.Contains(err.Error(), testSecret) || strings.Contains(err.Error(), testURL)) {
			t.Errorf("the error quotes a secret: %v", err)
		}
		for _, d := range all {
			if d.Name == "" || d.url == nil || d.slack == (d.signer != nil) {
				t.Errorf("accepted %+v", d)
			}
		}
	})
}
