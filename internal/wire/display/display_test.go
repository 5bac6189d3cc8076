package display

import (
	"fmt"
	"slices"
	"testing"

	"github.com/writ/writ/internal/policy/action"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"ñ 報告 مرحبا 📝": "ñ 報告 مرحبا 📝", "a\r\n\x1b[2J": "a⟨U+000D⟩⟨U+000A⟩⟨U+001B⟩[2J",
		"\u202e": "⟨U+202E⟩", "\u200b": "⟨U+200B⟩", "\u00a0": "⟨U+00A0⟩", "\u009b": "⟨U+009B⟩", "\u2028": "⟨U+2028⟩",
		"\u3164": "⟨U+3164⟩", "\u2800": "⟨U+2800⟩", "\ufe0f": "⟨U+FE0F⟩", "\U000e0041": "⟨U+E0041⟩",
		"\xff": "⟨U+FFFD⟩", "⟨U+202E⟩": "⟨U+27E8⟩U+202E⟩",
	} {
		if got := Text(text); got != want {
			t.Errorf("%+q: got %q, want %q", text, got, want)
		}
	}
}

func TestParametersAreShownWhole(t *testing.T) {
	got := Parameters(action.Parse([]byte(`{"schema_version":"0.1-draft","requested_by":{"agent":"a"},"justification":"j",
		"operation":{"kind":"file","verb":"read","target":"/x","parameters":{"a\n":[1,"1",null,true],"b":{"k":"\"\u202e"}}}}`)))
	if want := []Field{{"a⟨U+000A⟩", `[1, "1", null, true]`}, {"b", `{"k": "\"⟨U+202E⟩"}`}}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestProseKeepsLinesAndSpacesAndNothingThatDeceives(t *testing.T) {
	for text, want := range map[string]string{
		"a\r\n\nb\n":                  "a\n\nb",
		"5\u00a0000\u202f€\u3000\tok": "5\u00a0000\u202f€\u3000\tok",
		"a\rb\x1b[1A\v\f\u0085":       "a⟨U+000D⟩b⟨U+001B⟩[1A⟨U+000B⟩⟨U+000C⟩⟨U+0085⟩",
		"\u2028\u202e\u200b\u200a":    "⟨U+2028⟩⟨U+202E⟩⟨U+200B⟩⟨U+200A⟩",
		"a\n\n \n\n\nb":               "a\n\n ⟨U+000A⟩⟨U+000A⟩\nb",
	} {
		if got := Prose(text); got != want {
			t.Errorf("%+q: got %q, want %q", text, got, want)
		}
	}
}

func TestOnlyAVerifiedUserIsShownAsVerified(t *testing.T) {
	a := &action.Action{Agent: "a", OnBehalfOf: "bo"}
	if got := fmt.Sprint(Asker(a, "c")); got != "[{Caller c}] [{Agent a} {On behalf of bo}]" {
		t.Errorf("got %s", got)
	}
	a.User, _ = action.ParseUser(`{"iss":"i","sub":"1"}`)
	if got := fmt.Sprint(Asker(a, "c")); got != `[{Caller c} {On behalf of bo} {User's iss "i"} {User's sub "1"}] [{Agent a}]` {
		t.Errorf("got %s", got)
	}
}

func TestTheWorkspaceIsAmongWhoAsks(t *testing.T) {
	_, got := Asker(action.Parse([]byte(`{"schema_version":"0.1-draft","requested_by":{"agent":"a"},"justification":"j",
		"operation":{"kind":"file","verb":"read","target":"/x"},"workspace":{"checkout":"/w/a\u202e","home":"/h"}}`)), "c")
	if !slices.Contains(got, Field{"Checkout", "/w/a⟨U+202E⟩"}) || !slices.Contains(got, Field{"Home", "/h"}) {
		t.Errorf("got %q", got)
	}
}
