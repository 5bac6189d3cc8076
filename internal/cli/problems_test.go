package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/wire/reply"
)

func TestAnExcerptIsShownWhateverEndsALine(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		for _, file := range []string{"purpose: p\n\"typo\": 1\n", "{\n\"purpose\": \"p\",\n\"typo\": 1\n}"} {
			text := []byte(strings.ReplaceAll(file, "\n", end))
			var out strings.Builder
			printProblems(&out, "m", text, reply.Validation(policy.Compile(text), time.Time{}).GetProblems())
			_, after, _ := strings.Cut(out.String(), "[unknown_field]\n")
			lines := strings.Split(after+"\n", "\n")
			if at := strings.Index(lines[0], `"typo"`); at < 0 || at != strings.Index(lines[1], "^") {
				t.Errorf("%q: got\n%s", text, out.String())
			}
		}
	}
}
