package hook_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/enforce/hook"
	"github.com/writ/writ/server/servertest"
)

func TestAHookSpendsOnceForAPathAndSendsTheRestToTheInbox(t *testing.T) {
	s := servertest.Start(t, `{"schema_version":"writ-1","mandate_id":"m","purpose":"A test.","default":"deny",
		"budgets":[{"id":"b","max_count":2,"window":"1h","over":"escalate"}],
		"clauses":[{"id":"ok","effect":"permit","budgets":["b"],"match":{"kind":["file"]}}]}`)
	c, dialing := client.Dial(client.Config{Addr: s.Addr, Key: s.CallerKey})
	host, finding := hook.Find("claude-code")
	dir := t.TempDir()
	if err := errors.Join(dialing, finding, os.Symlink("file", filepath.Join(dir, "link"))); err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	h := hook.Hook{Host: host, Gate: enforce.Remote(c, "m"), AutoAllow: true}
	event := fmt.Sprintf(`{"hook_event_name":"PreToolUse","tool_name":"Write","cwd":%q,"tool_input":{"file_path":"link"}}`, dir)
	for _, want := range []string{`"allow"`, `"allow"`, "a person must approve this call at"} {
		got, err := h.Answer(t.Context(), []byte(event))
		if err != nil || !strings.Contains(string(got), want) || strings.Contains(string(got), "chg_") {
			t.Fatalf("got %s, %v; want %s", got, err, want)
		}
	}
}
