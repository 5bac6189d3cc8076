package suite_test

import (
	"testing"

	"github.com/writ/writ/internal/policy/suite"
)

func TestCheckoutAndHomeBecomeTheWorkspace(t *testing.T) {
	const read = "kind: file, verb: read, target: /a, outcome: deny"
	for text, want := range map[string][2]string{
		head + "{" + read + "}":                                           {"", ""},
		"checkout: /app\nhome: /ci\n" + head + "{" + read + "}":           {"/app", "/ci"},
		"checkout: /app\nhome: /ci\n" + head + "{home: /b, " + read + "}": {"/app", "/b"},
		"checkout: /app\n" + head + "{checkout: /b, " + read + "}":        {"/b", ""},
	} {
		f, problems := suite.Parse([]byte(text))
		if problems != nil {
			t.Fatal(text, problems)
		}
		if a := f.Cases[0].Action; [2]string{a.Checkout, a.Home} != want {
			t.Errorf("%s: got %q and %q, want %q", text, a.Checkout, a.Home, want)
		}
	}
	for _, fields := range []string{"checkout: app, " + read, "home: /ci, action: {}, outcome: deny"} {
		if _, problems := suite.Parse([]byte(head + "{" + fields + "}")); problems == nil {
			t.Errorf("%s was accepted", fields)
		}
	}
}
