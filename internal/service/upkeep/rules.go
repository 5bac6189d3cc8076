package upkeep

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/store"
)

// Each replica reads its own files, so each sees a change for itself, some late, and for a while they may disagree.
// Three things keep the log true and short:
//
//   - A server logs a change of its own, and never a mere difference from the log. So replicas that disagree fall silent.
//   - It passes over a change that the log has gained since it was last in step. If one replica has logged B and then C,
//     another that comes to B late finds it there.
//   - When all running servers have the same rules and the log has others, they are logged. That happens when the one
//     replica with a trial version is stopped.

const (
	// rulesAtOnce is how many changes one write logs.
	rulesAtOnce = 200
	// agreeFor is at how many looks in a row the servers must agree, since one that reconnects is unseen for a moment.
	agreeFor = 3
)

// version is what an entry says of a rule.
type version struct {
	number int64
	json   string
}

// ruleLog is what the log says of the rules, and how far this server has come through it. One task uses it.
type ruleLog struct {
	versions map[audit.Rule][]version
	// next is the number of the next change, and lastIndex the entry of the one before it.
	next, lastIndex int64
	// This server is past the changes numbered below inStep, and for each rule in passed, below that number too.
	inStep int64
	passed map[audit.Rule]int64
	// agreed counts the looks in a row at which all servers had the same rules.
	agreed int
	// compared is set once what the server started with has been held against the log, and caughtUp once that is logged.
	compared bool
	caughtUp atomic.Bool
}

func (l *ruleLog) add(rule audit.Rule, json string) {
	l.versions[rule] = append(l.versions[rule], version{l.next, json})
	l.next++
}

func (l *ruleLog) latest(rule audit.Rule) string {
	if versions := l.versions[rule]; len(versions) > 0 {
		return versions[len(versions)-1].json
	}
	return ""
}

// read takes in the changes that others have logged. It starts again if the last one that it knew is gone, as after
// a restore.
func (l *ruleLog) read(v store.View) error {
	for {
		changes, err := v.RuleChanges(max(l.next-1, 0))
		switch {
		case err != nil:
			return err
		case l.versions == nil || l.next > 0 && (len(changes) == 0 || changes[0].Index != l.lastIndex):
			l.versions, l.passed, l.next = map[audit.Rule][]version{}, map[audit.Rule]int64{}, 0
			l.inStep, l.agreed = -1, 0
			continue
		case l.next > 0:
			changes = changes[1:]
		}
		for _, c := range changes {
			l.add(audit.Rule{Kind: c.Rule, Name: c.Name}, string(c.Settings))
			l.lastIndex = c.Index
		}
		if len(changes) == 0 {
			if l.inStep < 0 {
				l.inStep = l.next
			}
			return nil
		}
	}
}

// lacks returns the changes that would make the log say what a server has.
func (l *ruleLog) lacks(rules ruleSet, now func() time.Time) (changes []change) {
	for _, kind := range ruleKinds {
		logged := standings{}
		for rule := range l.versions {
			if rule.Kind == kind {
				logged[rule.Name] = standing{json: l.latest(rule)}
			}
		}
		changes = append(changes, differences(kind, logged, rules.byKind[kind], now)...)
	}
	return changes
}

// write logs the first changes, but for those that the log has already, and returns how many it has dealt with. That is
// none if another replica has logged something since the last read.
func (l *ruleLog) write(ctx context.Context, s *store.Store, changes []change) (done int, _ error) {
	var events []audit.Event
	passed := map[audit.Rule]int64{}
	for _, c := range changes[:min(len(changes), rulesAtOnce)] {
		if _, twice := passed[c.Rule]; twice {
			break
		}
		versions, from := l.versions[c.Rule], max(l.inStep, l.passed[c.Rule])
		switch i := slices.IndexFunc(versions, func(v version) bool { return v.number >= from && v.json == c.json }); {
		case i >= 0:
			passed[c.Rule] = versions[i].number + 1
		case c.json == l.latest(c.Rule):
			passed[c.Rule] = l.next
		default:
			events = append(events, c.event(l.latest(c.Rule) != ""))
			passed[c.Rule] = l.next + int64(len(events))
		}
	}
	if len(events) > 0 {
		last, ok, err := s.LogRules(ctx, l.next, events)
		if !ok {
			return 0, err
		}
		for _, e := range events {
			l.add(e.Rule, e.Settings.JSON())
		}
		l.lastIndex = last
	}
	for rule, number := range passed {
		l.passed[rule] = number
	}
	return len(passed), nil
}

func (c change) event(replaces bool) audit.Event {
	e := audit.Event{What: audit.RuleAdded, At: c.at, Rule: c.Rule, Settings: c.settings, Reason: c.reason}
	switch {
	case c.json == "":
		e.What = audit.RuleRemoved
	case replaces:
		e.What = audit.RuleChanged
	}
	if c.Kind == audit.MandateRule {
		digest, _ := c.settings.Value().Get("digest")
		e.MandateID, e.MandateDigest = c.Name, digest.Text
	}
	return e
}

// recordRules brings the log into line with what this server has seen.
func (k *Keeper) recordRules(ctx context.Context) error {
	l := &k.ruleLog
	k.NoteRules()
	for {
		if err := l.read(k.cfg.Store.View(ctx)); err != nil {
			return err
		}
		if !l.compared {
			// A running server with the same rules has logged them, though another may have logged others since.
			if first := k.effect.first; !slices.Contains(k.ruleSums(ctx), first.sum) {
				k.effect.replace(0, l.lacks(first, k.cfg.Now)...)
			}
			l.compared = true
		}
		rules, changes := k.effect.read()
		if len(changes) == 0 {
			l.caughtUp.Store(true)
			return k.settleRules(ctx, rules)
		}
		// The others must learn that this server differs before they read its entry, or they would undo it.
		_ = k.showPresence(ctx) // its own task logs a failure
		l.agreed = 0
		done, err := l.write(ctx, k.cfg.Store, changes)
		if err != nil {
			return err
		}
		k.effect.replace(done)
	}
}

// settleRules logs the rules that all running servers have, where the log has others. It follows a read of the log.
func (k *Keeper) settleRules(ctx context.Context, rules ruleSet) error {
	l := &k.ruleLog
	if l.agreed == agreeFor && l.inStep == l.next {
		return nil
	}
	sums := k.ruleSums(ctx)
	if len(sums) == 0 || slices.ContainsFunc(sums, func(sum uint32) bool { return sum != rules.sum }) {
		l.agreed = 0
		return nil
	}
	if l.agreed = l.agreed%agreeFor + 1; l.agreed < agreeFor {
		return nil
	}
	l.inStep = l.next
	for changes := l.lacks(rules, k.cfg.Now); len(changes) > 0; {
		done, err := l.write(ctx, k.cfg.Store, changes)
		if changes = changes[done:]; done == 0 {
			l.agreed = 0
			return err
		}
	}
	return nil
}

// ruleSums returns what each running server shows of its rules, or nothing if that cannot be learnt.
func (k *Keeper) ruleSums(ctx context.Context) (sums []uint32) {
	_, servers, _ := k.survey(ctx) // the task that shows this server logs a failure
	for _, p := range servers {
		sums = append(sums, p.Rules)
	}
	return sums
}

// shownRules is 0 until the rules that this server started with are in the log.
func (k *Keeper) shownRules() uint32 {
	if !k.ruleLog.caughtUp.Load() {
		return 0
	}
	rules, _ := k.effect.read()
	return rules.sum
}

// recordLastRules is for a server that stops within a second of a change, or of its store's return.
func (k *Keeper) recordLastRules(ctx context.Context) {
	if _, changes := k.effect.read(); len(changes) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), ReadWithin)
	defer cancel()
	if err := k.recordRules(ctx); err != nil {
		_, changes := k.effect.read()
		for _, c := range changes {
			k.cfg.Log.Error("a change to the rules is not in the audit log", "rule", c.Kind, "name", c.Name, "at", c.at)
		}
	}
}
