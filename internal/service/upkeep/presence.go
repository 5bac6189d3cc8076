package upkeep

import (
	"context"
	"fmt"

	"github.com/writ/writ/internal/store"
)

// shownKeys is how many of the newest generations a server shows, since each may take a lock.
const shownKeys = 16

// Attend makes this server count as one that uses the store, for as long as Run lasts. It comes after Start.
func (k *Keeper) Attend(ctx context.Context, site store.Site) {
	k.site = site
	_ = k.showPresence(ctx) // Run tries again, and logs a failure
	k.cfg.Principals.OnChange(k.NoteRules)
	_ = k.recordRules(ctx) // likewise
	k.ProbeStore(ctx)
}

func (k *Keeper) presence() store.Presence {
	p := store.Presence{Freezes: store.SumFreezes(k.Freezes()), Keys: map[int]uint32{}, Rules: k.shownRules()}
	sets := k.cfg.Keys.Keys().Sets
	for _, set := range sets[max(0, len(sets)-shownKeys):] {
		p.Keys[set.ID] = store.SumKey(set.Fingerprint)
	}
	return p
}

func (k *Keeper) showPresence(ctx context.Context) error {
	k.showing.Lock()
	defer k.showing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, 2*ReadWithin)
	defer cancel()
	return k.site.Show(ctx, k.presence())
}

func (k *Keeper) showChanges(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-k.freezesChanged:
			_ = k.showPresence(ctx) // its own task tries again, and logs a failure
		}
	}
}

// compareKeys fails while another running server has other keys under the same number. While the store
// is down, the last answer stands.
func (k *Keeper) compareKeys(ctx context.Context) error {
	if own, servers, err := k.survey(ctx); err == nil {
		k.keysDiffer.set(differing(own, servers))
	}
	return k.keysDiffer.get()
}

// survey returns what this server shows, and what all running servers do.
func (k *Keeper) survey(ctx context.Context) (own store.Presence, servers []store.Presence, err error) {
	// This server is among those that it finds, so what it shows must not be older than what it holds.
	k.showing.Lock()
	defer k.showing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, 2*ReadWithin)
	defer cancel()
	own = k.presence()
	if err = k.site.Show(ctx, own); err == nil {
		servers, err = k.site.Servers(ctx)
	}
	if err != nil {
		return own, nil, err
	}
	return own, servers, nil
}

func differing(own store.Presence, servers []store.Presence) error {
	oldest := 0
	for _, other := range servers {
		for id, theirs := range other.Keys {
			if ours, held := own.Keys[id]; held && ours != theirs && (oldest == 0 || id < oldest) {
				oldest = id
			}
		}
	}
	if oldest == 0 {
		return nil
	}
	return fmt.Errorf("another running server has different keys as generation %d, so each refuses the other's tokens "+
		"and receipts once it signs: rotate in one folder only, and give every replica a copy of that folder", oldest)
}
