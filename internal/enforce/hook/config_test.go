package hook_test

import (
	"encoding/json"
	"testing"

	"github.com/writ/writ/internal/enforce/hook"
)

func TestConfigTurnsHooksOnOnlyForGemini(t *testing.T) {
	for agent, wantSwitch := range map[string]bool{"claude-code": false, "codex": false, "gemini": true} {
		host, err := hook.Find(agent)
		if err != nil {
			t.Fatal(err)
		}
		text := host.Config("writ hook")
		var settings map[string]map[string]any
		if err := json.Unmarshal(text, &settings); err != nil {
			t.Fatal(err)
		}
		if len(settings["hooks"]) != 1 || (settings["hooksConfig"]["enabled"] == true) != wantSwitch {
			t.Errorf("%s: %s", agent, text)
		}
	}
}
