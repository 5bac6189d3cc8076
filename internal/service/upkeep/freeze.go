package upkeep

import (
	"context"
	"maps"

	"github.com/writ/writ/internal/store"
)

// frozenSet is what was frozen when the store was last read, for the calls that never touch it.
type frozenSet struct {
	list []store.Freeze
	has  map[store.Target]bool
}

func (k *Keeper) readFreezes(ctx context.Context) error {
	freezes, err := k.cfg.Store.View(ctx).Freezes()
	if err != nil {
		return err
	}
	has := map[store.Target]bool{}
	var approvers []string
	for _, f := range freezes {
		has[f.Target] = true
		if f.Scope == store.ScopeApprover {
			approvers = append(approvers, f.Name)
		}
	}
	k.cfg.Principals.Freeze(approvers)
	if before := k.frozen.Swap(&frozenSet{freezes, has}); !maps.Equal(before.has, has) {
		k.cfg.Log.Warn("freezes changed", "frozen", freezes)
		select {
		case k.freezesChanged <- struct{}{}:
		default:
		}
	}
	return nil
}

// Freezes returns all that is frozen, as last read. The caller must not change it.
func (k *Keeper) Freezes() []store.Freeze { return k.frozen.Load().list }

// Frozen gives the scope of a freeze on the caller or the mandate, as last read, or else "".
func (k *Keeper) Frozen(caller, mandateID string) string {
	switch has := k.frozen.Load().has; {
	case has[store.Target{Scope: store.ScopeCaller, Name: caller}]:
		return store.ScopeCaller
	case has[store.Target{Scope: store.ScopeMandate, Name: mandateID}]:
		return store.ScopeMandate
	}
	return ""
}
