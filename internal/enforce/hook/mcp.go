package hook

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/enforce"
)

// maxNameBytes bounds the ways to split a name.
const maxNameBytes = 512

var errShortened = errors.New("the host has shortened this MCP tool's name, so a restriction could miss it: " +
	"give the server or the tool a shorter name")

// other reads a tool as the proxy does. A host's own tool counts as one of a server with the host's name.
func other(e *event) error {
	server, tool := e.host.Name, e.tool
	joined, isMCP := strings.CutPrefix(e.tool, "mcp__")
	guesses := func() error { return e.guessNames(joined, "__") }
	switch {
	case e.mcp.Kind != canonjson.Null: // These are the true names.
		s, _ := e.mcp.Get("server_name")
		t, _ := e.mcp.Get("tool_name")
		server, tool, isMCP, guesses = s.Text, t.Text, true, func() error { return nil }
	case isMCP:
		server, tool, _ = strings.Cut(joined, "__")
	case e.host.Name == "gemini" && strings.HasPrefix(e.tool, "mcp_"):
		guesses = func() error { return e.guessNames(strings.TrimPrefix(e.tool, "mcp_"), "_") }
	default:
		guesses = e.guessPlaces
	}
	if isMCP && server == e.host.Name {
		return fmt.Errorf("an MCP server named %s would pass for the agent's own tools: rename it", server)
	}
	if err := e.addTool(server, tool); err != nil {
		return err
	}
	return e.guess(guesses)
}

func (e *event) addTool(server, tool string) error {
	target, err := enforce.MCPTarget(server, tool)
	if err != nil {
		return err
	}
	return e.add("administrative", "call", target, e.input)
}

// guessNames adds each server and tool that a host may have joined into one name. So a__b__c is
// the tool b__c of the server a, or the tool c of the server a__b.
func (e *event) guessNames(joined, separator string) error {
	if len(joined) > maxNameBytes {
		return fmt.Errorf("an MCP tool's name is longer than %d bytes", maxNameBytes)
	}
	if e.host.Name == "gemini" && strings.Contains(joined, "...") {
		return errShortened
	}
	if e.host.Name == "codex" {
		// Codex adds a hash to a server or tool whose name clashes, and to what is left of a long one.
		hash := regexp.MustCompile(`_[0-9a-f]{12}(__|$)`)
		plain := hash.ReplaceAllString(joined, "$1")
		if plain != joined && (len(e.tool) == 64 || len(e.tool) >= 127) { // Its older limit, and today's.
			return errShortened
		}
		joined = plain
	}
	for at := 1; at+len(separator) < len(joined); at++ {
		if tool, splits := strings.CutPrefix(joined[at:], separator); splits {
			for _, server := range serverNames(joined[:at]) {
				if err := e.addTool(server, tool); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// serverNames returns a name with and without what Claude Code puts before it: plugin_PLUGIN_ for
// a plugin's server, and claude_ai_ for a connector.
func serverNames(server string) []string {
	names := []string{server, strings.TrimPrefix(server, "claude_ai_")}
	for rest, more := strings.CutPrefix(server, "plugin_"); more; {
		_, rest, more = strings.Cut(rest, "_")
		names = append(names, rest)
	}
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
