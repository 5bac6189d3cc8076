package withhold_test

import (
	"testing"

	"github.com/writ/writ/internal/enforce/withhold"
	"github.com/writ/writ/internal/policy/action"
)

func TestSecretsLeaveALineOnlyIfThatHidesNothing(t *testing.T) {
	const url, random = "postgres://app:tiger42@h/app", "h7Gk2LmP9qRs4TvW8xYz1AbC3dEf5GhJ6kLm0NpQ" // These are made up.
	for line, want := range map[string]string{
		"psql " + url:                 "psql postgres://app:REDACTED@h/app",
		"x --db='" + url + "?ssl=no'": "x --db='postgres://app:REDACTED@h/app?ssl=no'",
		"A=AKIA" + "Q7PXM4ZB2LK9TDWN B=" + random + " ls": "A=AKIAREDACTED B=REDACTED ls",
		"cat " + url:                             "",
		"x Bearer private/" + random:             "",
		"echo Bearer users/" + random:            "",
		"curl https://a:tiger42&reboot&b@h.test": "",
	} {
		draft := action.Draft{Agent: "a", Kind: "process", Verb: "execute", Target: line, Justification: "j"}
		draft.Links = []action.Link{{Path: "/a", Unknown: true}}
		a := action.Read(withhold.Secrets(draft, nil, nil))
		_, denied := a.Credential()
		if want == "" && (!denied || a.Links != nil) || want != "" && (a.Target != want || a.Withheld == "") {
			t.Errorf("%s became %s, withholding %q", line, a.Target, a.Withheld)
		}
	}
}
