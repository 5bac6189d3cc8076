package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/suite"
)

// With the lines that close a report, these make a screen of 24.
const maxChangeLines, maxSkippedLines = 14, 6

const maxExamples, maxExampleRunes = 3, 80

// recordGroups counts records by what became of them, and keeps the first few that differ.
type recordGroups struct {
	total  int
	byWhat map[string]*recordGroup
}

type recordGroup struct {
	what            string
	count           int
	places, actions []string
}

func (gs *recordGroups) add(what, path string, c suite.Case) {
	if gs.total++; gs.byWhat == nil {
		gs.byWhat = map[string]*recordGroup{}
	}
	g := gs.byWhat[what]
	if g == nil {
		g = &recordGroup{what: what}
		gs.byWhat[what] = g
	}
	if g.count++; len(g.actions) < maxExamples {
		if text := recordExample(c); !slices.Contains(g.actions, text) {
			g.places, g.actions = append(g.places, fmt.Sprintf("%s:%d", path, c.Line)), append(g.actions, text)
		}
	}
}

// recordExample is the command or the path. Reports end up in build logs, so it never holds a secret.
func recordExample(c suite.Case) string {
	text := c.Action.Verb + " " + c.Action.Target
	switch {
	case c.Action.Fault != nil:
		text = cmp.Or(c.Notes.Reason, c.Name)
	case c.Action.Kind == action.Process:
		text = c.Action.Target
	}
	if _, secret := credential.InText(text); secret {
		return "(withheld)"
	}
	text = strings.ReplaceAll(text, "\n", " ⏎ ")
	if runes := []rune(text); len(runes) > maxExampleRunes {
		return string(runes[:maxExampleRunes/2]) + "..." + string(runes[len(runes)-maxExampleRunes/2+3:])
	}
	return text
}

// print gives the largest groups a heading each, and as many examples as the lines allow.
func (gs *recordGroups) print(w io.Writer, heading, label string, lines int) {
	groups := slices.SortedFunc(maps.Values(gs.byWhat), func(a, b *recordGroup) int {
		return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.what, b.what))
	})
	shown, rest := groups[:min(len(groups), lines/2)], gs.total
	for _, g := range shown {
		line(w, heading, g.count, g.what)
		for i := range min(len(g.actions), lines/len(shown)-1) {
			line(w, "  %s: %s%s", g.places[i], label, g.actions[i])
		}
		rest -= g.count
	}
	if rest > 0 {
		line(w, "%d more, in %s: --junit lists every record.", rest,
			count(len(groups)-len(shown), "other group", "other groups"))
	}
}
