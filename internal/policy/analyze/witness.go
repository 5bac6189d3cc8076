package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/target"
)

// witness turns the evidence into an action. It takes the speller's spellings, because a
// looser clause has to match literally, and l's where the speller has none.
func (a *analysis) witness(l int, proof evidence) action.Action {
	speller, shadowed := &a.clauses[proof.speller].Match, &a.clauses[l].Match
	witness := a.spell(proof.point, speller, shadowed)
	witness.Target = spellTarget(proof.point.target, speller.TargetPrefixes, shadowed.TargetPrefixes)
	return witness
}

// spell turns all of a point but its target into an action.
func (a *analysis) spell(p point, speller, other *mandate.Match) action.Action {
	for i, folded := range p.words {
		written := slices.Concat(writtenWords(speller)[i], writtenWords(other)[i], []string{folded})
		a.spend(itemCost * len(written))
		p.words[i] = written[slices.IndexFunc(written, func(text string) bool { return foldWord(text) == folded || text == folded })]
	}
	spelled := action.Action{
		Kind: p.kind, Verb: cmp.Or(p.words[verb], a.otherVerb), Counterparty: p.words[counterparty], Agent: cmp.Or(p.words[agent], a.otherAgent),
	}
	if p.amount != nil {
		spelled.Amount = &action.Amount{Value: p.amount.Value, Currency: cmp.Or(speller.MaxAmount, other.MaxAmount, p.amount).Currency}
	}
	return spelled
}

func writeOut(w action.Action) string {
	operation := []canonjson.Member{text("kind", w.Kind.String()), text("verb", w.Verb), text("target", w.Target)}
	if w.Counterparty != "" {
		operation = append(operation, text("counterparty", w.Counterparty))
	}
	if w.Amount != nil {
		operation = append(operation, canonjson.Field("amount", canonjson.Map(text("value", w.Amount.Value.String()), text("currency", w.Amount.Currency))))
	}
	if len(w.Parameters.Members) > 0 {
		operation = append(operation, canonjson.Field("parameters", w.Parameters))
	}
	return string(canonjson.Append(nil, canonjson.Map(
		text("schema_version", action.SchemaVersion),
		canonjson.Field("requested_by", canonjson.Map(text("agent", w.Agent))),
		canonjson.Field("operation", canonjson.Map(operation...)),
		text("justification", "Shows that a clause is shadowed."),
	)))
}

func text(name, value string) canonjson.Member { return canonjson.Field(name, canonjson.Text(value)) }

// spellTarget returns a target with that folded form, literally under one of required if there are
// any, and one of preferred if that can be.
func spellTarget(folded string, required, preferred []string) string {
	start, rest := "", folded
	for _, prefix := range required {
		if below, found := strings.CutPrefix(folded, target.FoldPrefix(prefix)); found {
			start, rest = prefix, below
			break
		}
	}
	for _, prefix := range preferred {
		if strings.HasPrefix(prefix, start) && target.FoldPrefix(prefix) == folded {
			return prefix
		}
	}
	return start + escape(rest)
}

// escape percent-encodes what would be unsafe, or would fold differently, as part of a URL.
func escape(path string) string {
	var b strings.Builder
	for _, r := range path {
		if !unicode.IsControl(r) && !strings.ContainsRune("%?#@", r) {
			b.WriteRune(r)
			continue
		}
		for _, c := range []byte(string(r)) {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}

// decidesAsWritten asks the engine whether a permit that is covered in folded form still decides
// by its own spellings, as one for /Data/ does below one for /data/. It tries each listed value.
func (a *analysis) decidesAsWritten(l int) bool {
	clause := &a.clauses[l]
	if clause.Effect != mandate.Permit {
		return false
	}
	m := &clause.Match
	pick := func(list []string, i int, otherwise string) string {
		if list == nil {
			return otherwise
		}
		return list[i%len(list)]
	}
	for i := range max(len(m.Verbs), len(m.Counterparties), len(m.Agents), len(m.TargetPrefixes), 1) {
		probe := action.Action{
			Verb: pick(m.Verbs, i, a.otherVerb), Counterparty: pick(m.Counterparties, i, ""), Agent: pick(m.Agents, i, a.otherAgent),
			Target: pick(m.TargetPrefixes, i, target.Absolute), Amount: m.MaxAmount,
		}
		for probe.Kind = range action.Kind(len(action.KindNames)) {
			steps := 8 * (itemCost + len(probe.Verb) + len(probe.Counterparty) + len(probe.Target))
			if m.Kinds.Has(probe.Kind) && a.spend(steps) && a.engine.Match(&probe).Clause == clause {
				return true
			}
		}
	}
	return false
}
