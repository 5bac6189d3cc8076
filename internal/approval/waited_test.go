package approval_test

import (
	"testing"
	"time"

	"github.com/writ/writ/internal/approval"
)

func TestAWaitIsRoundedUpToAStep(t *testing.T) {
	created := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for took, want := range map[time.Duration]approval.Wait{
		0: approval.AnsweredByLink, -time.Minute: 1, time.Microsecond: 1, time.Minute: 60,
		time.Minute + time.Microsecond: 90, 18 * time.Hour: 64800, 19 * time.Hour: 86400, 49 * time.Hour: 3 * 86400,
	} {
		answers := []approval.Answer{{At: created.Add(took)}, {At: created.Add(100 * time.Hour)}}
		r := approval.Request{Stage: approval.Withdrawn, Created: created, Answers: answers}
		if got := r.Waited(); got != want {
			t.Errorf("after %v: got %d, want %d", took, got, want)
		}
	}
}
