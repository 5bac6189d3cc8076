package proxy

import (
	"io"
	"os"
	"testing"
	"time"
)

func TestTheChildAndItsOwnChildrenEndWithTheProxy(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"it ends with its input": "sleep 100 & echo up; cat",
		"it needs a signal":      "sleep 100 & echo up; wait",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, stderr, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			p := withoutWrit(t).stdio(Command([]string{"sh", "-c", script}, stderr))
			contains(t, p.next(), "up")
			_, _ = stderr.Close(), p.in.Close()
			_ = r.SetReadDeadline(time.Now().Add(patience))
			if _, err := io.ReadAll(r); err != nil {
				t.Errorf("a process still holds its standard error: %v", err)
			}
		})
	}
}
