package upkeep

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/writ/writ/internal/audit"
)

// ruleKinds is the order of the changes that are seen together.
var ruleKinds = []string{audit.KeysRule, audit.IssuerRule, audit.MandateRule, audit.PrincipalRule}

// ruleSet is all that a server goes by at one moment. It never changes.
type ruleSet struct {
	byKind map[string]standings
	// sum tells it from another, and is never 0.
	sum uint32
}

// change is a rule's new standing.
type change struct {
	audit.Rule
	standing
	at time.Time
}

// effect follows what is in effect on this server. It never uses the store, so that no change is missed while that is down.
type effect struct {
	mu sync.Mutex
	// first is what the server started with, and unrecorded has the changes from there to now that are still to be logged.
	first, now ruleSet
	unrecorded []change
	// principals is the registry's count of changes at the latest look.
	principals uint64
}

// NoteRules must follow each reload of the mandates, the principals or the keys, so that even a change which is soon
// undone is logged. It does not wait for the store.
func (k *Keeper) NoteRules() {
	e := &k.effect
	e.mu.Lock()
	defer e.mu.Unlock()
	before, principals := e.now.byKind, k.cfg.Principals.Changes()
	now := map[string]standings{
		audit.KeysRule:      keyStandings(k.cfg.Keys.Keys()),
		audit.MandateRule:   mandateStandings(k.cfg.Mandates.Status(), before[audit.MandateRule]),
		audit.PrincipalRule: before[audit.PrincipalRule], audit.IssuerRule: before[audit.IssuerRule],
	}
	kinds := []string{audit.KeysRule, audit.MandateRule}
	if before == nil || principals != e.principals {
		e.principals, kinds = principals, ruleKinds
		now[audit.PrincipalRule] = principalStandings(k.cfg.Principals.All())
		now[audit.IssuerRule] = issuerStandings(k.cfg.Principals.Issuers().All())
	}
	if before == nil {
		e.first = newRuleSet(now)
		e.now = e.first
		return
	}
	var changes []change
	for _, kind := range kinds {
		changes = append(changes, differences(kind, before[kind], now[kind], k.cfg.Now)...)
	}
	if len(changes) > 0 {
		e.now, e.unrecorded = newRuleSet(now), append(e.unrecorded, changes...)
	}
}

func newRuleSet(byKind map[string]standings) ruleSet {
	sum := crc32.NewIEEE()
	for _, kind := range ruleKinds {
		for _, name := range slices.Sorted(maps.Keys(byKind[kind])) {
			if json := byKind[kind][name].json; json != "" {
				fmt.Fprintf(sum, "%s %q %s\n", kind, name, json)
			}
		}
	}
	return ruleSet{byKind, max(sum.Sum32(), 1)}
}

// differences returns the changes that lead from one set of standings to another, by name.
func differences(kind string, before, after standings, now func() time.Time) (changes []change) {
	var names []string
	for _, side := range []standings{before, after} {
		for name := range side {
			if before[name].json != after[name].json {
				names = append(names, name)
			}
		}
	}
	for _, name := range sorted(names) {
		changes = append(changes, change{audit.Rule{Kind: kind, Name: name}, after[name], now()})
	}
	return changes
}

// read returns what is in effect, and the changes that are still to be logged.
func (e *effect) read() (ruleSet, []change) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.now, e.unrecorded
}

// replace puts others in place of the first n changes that are still to be logged.
func (e *effect) replace(n int, others ...change) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.unrecorded = slices.Concat(others, e.unrecorded[n:])
}
