package upkeep

import (
	"context"
	"maps"

	"github.com/writ/writ/internal/store"
)

// frozenSet is what was frozen when the store was last read, for the calls that never touch it.
type frozenSet map[store.Target]bool

func (k *Keeper) readFreezes(ctx context.Context) error {
	freezes, err := k.cfg.Store.View(ctx).Freezes()
	if err != nil {
		return err
	}
	set := frozenSet{}
	for _, f := range freezes {
		set[f.Target] = true
	}
	if before := k.frozen.Swap(&set); before == nil && len(set) > 0 || before != nil && !maps.Equal(*before, set) {
		k.cfg.Log.Warn("freezes changed", "frozen", freezes)
	}
	return nil
}

// Frozen gives the scope of a freeze on the caller or the mandate, as last read, or else "".
func (k *Keeper) Frozen(caller, mandateID string) string {
	switch set := k.frozen.Load(); {
	case set == nil:
	case (*set)[store.Target{Scope: store.ScopeCaller, Name: caller}]:
		return store.ScopeCaller
	case (*set)[store.Target{Scope: store.ScopeMandate, Name: mandateID}]:
		return store.ScopeMandate
	}
	return ""
}
