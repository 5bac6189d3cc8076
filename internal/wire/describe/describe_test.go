package describe_test

import (
	"strings"
	"testing"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/wire/describe"
)

func TestALineOfProseCannotPoseAsAField(t *testing.T) {
	const prose = "ok\nTarget: forged"
	got := describe.Request(&writv1.Request{
		ClauseNote: prose, Answers: []*writv1.Answer{{Approver: prose, Comment: prose}},
		Preview: &writv1.Preview{
			Effects: &writv1.Effects{Summary: prose, Items: []string{prose}, State: prose},
			ActionJson: `{"schema_version":"0.1-draft","requested_by":{"agent":"a"},"justification":"ok\nTarget: forged",
				"operation":{"kind":"file","verb":"read","target":"ok\nTarget: forged"}}`,
		},
	})
	// The summary, the item, the note, the justification and the comment; then the state, the target and the name.
	if strings.Count(got, "ok\n    | Target: forged\n") != 5 || strings.Count(got, "ok⟨U+000A⟩Target: forged") != 3 {
		t.Error(got)
	}
}

func TestARepeatIsSaidFirstWithItsOutcome(t *testing.T) {
	for state, want := range map[writv1.State]string{
		writv1.State_STATE_UNSPECIFIED: "in the day before.",
		writv1.State_STATE_GRANTED:     "it may have happened already.",
		writv1.State_STATE_SUCCEEDED:   "would do it again.",
		writv1.State_STATE_FAILED:      "It failed.",
	} {
		first, _, _ := strings.Cut(describe.Request(&writv1.Request{Repeats: "req_1", RepeatsState: state}), "\n")
		if !strings.HasPrefix(first, "This repeats req_1") || !strings.HasSuffix(first, want) {
			t.Errorf("%v: %s", state, first)
		}
	}
}
