package diff

import (
	"cmp"
	"slices"
	"time"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
)

// witness replays the most general actions of a cell, in the plainest spellings first, until one is looser.
func (s *search) witness(g *goal, c *cell, samples []canonjson.Value, blockers []blocker) bool {
	if len(samples) == 0 {
		return false
	}
	targets := s.targets(c.place, blockers)
	spellings := [][wordCount]string{s.spell(c, false), s.spell(c, true)}
	for _, words := range slices.Compact(spellings) {
		a := action.Action{Kind: s.kind, Verb: words[verb], Counterparty: words[counterparty], Agent: words[agent]}
		if g.ceiling != nil {
			a.Amount = &action.Amount{Value: *g.ceiling, Currency: words[currency]}
		}
		for _, a.Target = range targets {
			for _, a.Parameters = range samples {
				if s.left < 0 {
					return false
				}
				if s.replay(&a) {
					return true
				}
			}
		}
	}
	return false
}

// spell returns a cell's words. With odd, those that need only match folded are spelled as no clause spells them.
func (s *search) spell(c *cell, odd bool) (words [wordCount]string) {
	unused := func(text, suffix string) string {
		for s.from.spellings[text] || s.to.spellings[text] {
			text += suffix
		}
		return text
	}
	for w, chosen := range c.words {
		if words[w] = chosen.written; odd && !chosen.fixed && chosen.written != "" {
			words[w] = unused(chosen.folded+" ", " ")
		}
	}
	words[verb], words[agent] = cmp.Or(words[verb], unused("other", "s")), cmp.Or(words[agent], unused("agent", "s"))
	return words
}

// replay asks both engines about an action, and records it if it is looser.
func (s *search) replay(fields *action.Action) bool {
	s.spend(replayCost + 4*len(fields.Target))
	a := action.Read(document(fields))
	ask := func(x *side, at *time.Time) answer {
		return answer{x.policy.Decide(a, *cmp.Or(at, &time.Time{})), at}
	}
	f := finding{action: a, before: ask(s.from, s.times[0]), after: ask(s.to, s.times[1])}
	if f.what = loosening(f.before.Verdict, f.after.Verdict); f.what == "" {
		return false
	}
	if group := f.group(); !s.groups[group] {
		s.groups[group], s.found = true, append(s.found, f)
	}
	return true
}

func document(a *action.Action) canonjson.Value {
	text := func(name, value string) canonjson.Member { return canonjson.Field(name, canonjson.Text(value)) }
	operation := []canonjson.Member{text("kind", a.Kind.String()), text("verb", a.Verb), text("target", a.Target)}
	if a.Counterparty != "" {
		operation = append(operation, text("counterparty", a.Counterparty))
	}
	if a.Amount != nil {
		operation = append(operation, canonjson.Field("amount", canonjson.Map(text("value", a.Amount.Value.String()), text("currency", a.Amount.Currency))))
	}
	if len(a.Parameters.Members) > 0 {
		operation = append(operation, canonjson.Field("parameters", a.Parameters))
	}
	return canonjson.Map(
		text("schema_version", action.SchemaVersion),
		canonjson.Field("requested_by", canonjson.Map(text("agent", a.Agent))),
		canonjson.Field("operation", canonjson.Map(operation...)),
		text("justification", "Shows a change."),
	)
}
