package upkeep

import (
	"context"
	"maps"
	"slices"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/store"
)

// An open request changes its state with no write when its time runs out, its caller is removed, or the mandate or
// the approvers change. The tasks here announce that. Each looks with plain reads, writes only if it finds something,
// and looks again under the lock, where it sees whether a call or another replica came first.

// watchBatch is how many requests one write deals with.
const watchBatch = 200

// expiries returns the task that announces the expiries which are at least that old.
func (k *Keeper) expiries(age time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		for {
			ids, err := k.cfg.Store.View(ctx).WatchedPast(k.cfg.Now().Add(-age), watchBatch)
			if err != nil || len(ids) == 0 {
				return err
			}
			if err := k.underLock(ctx, ids, func(tx *store.Tx, r *approval.Request, announced approval.State) {
				if announced != "" {
					k.cfg.Webhooks.Announce(tx, r, approval.Expired, k.cfg.Now())
					tx.Unwatch(r.ID)
				}
			}); err != nil {
				return err
			}
		}
	}
}

// underLock calls do, in one write, for each of those requests that is still open, and stops watching the others.
// announced is empty for one that is not watched.
func (k *Keeper) underLock(
	ctx context.Context, ids []string, do func(tx *store.Tx, r *approval.Request, announced approval.State),
) error {
	var w store.Write
	for _, id := range ids {
		w.Keys = append(w.Keys, store.RequestKey(id))
	}
	return k.cfg.Store.Apply(ctx, w, func(tx *store.Tx) error {
		announced, err := tx.Watched(ids)
		if err != nil {
			return err
		}
		for _, id := range ids {
			switch r, err := tx.Request(id); {
			case err != nil:
				return err
			case r != nil && r.Stage == approval.Open:
				do(tx, r, announced[id])
			case announced[id] != "":
				tx.Unwatch(id)
			}
		}
		return nil
	})
}

// reviews returns the task that goes through the live requests: at the start, after a change to the principals or the
// mandates, and when a mandate comes into force.
func (k *Keeper) reviews() func(context.Context) error {
	rv := &review{Keeper: k, started: k.cfg.Now()}
	var principals uint64
	var mandates map[string]*policy.Policy
	owed := 1
	return func(ctx context.Context) error {
		p, m := k.cfg.Principals.Changes(), k.cfg.Mandates.All()
		if p != principals || !maps.Equal(m, mandates) || !rv.due.IsZero() && !k.cfg.Now().Before(rv.due) {
			principals, mandates, owed = p, m, 2 // the second sees the writes that were under way during the first
		}
		if owed == 0 {
			return nil
		}
		err := rv.all(ctx)
		if err == nil {
			owed--
		}
		return err
	}
}

// review brings what has been announced of live requests into line with how they stand.
type review struct {
	*Keeper
	started time.Time
	// due is when a mandate next comes into force for a live request, or zero.
	due time.Time
}

func (rv *review) all(ctx context.Context) error {
	for _, who := range rv.cfg.Principals.All() {
		rv.met.Store(who.ID, true)
	}
	rv.due = time.Time{}
	view := rv.cfg.Store.View(ctx)
	live, err := view.Live(rv.cfg.Now())
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(live, watchBatch) {
		var entries []int64
		for _, opening := range batch {
			entries = append(entries, opening.Entry)
		}
		requests, err := view.OpenedBy(entries)
		if err != nil {
			return err
		}
		requests = slices.DeleteFunc(requests, func(r *approval.Request) bool { return !rv.cfg.Webhooks.Watches(r) })
		if err := rv.some(ctx, requests); err != nil {
			return err
		}
	}
	return nil
}

// finding is a request's state, and the number of answers on which that rests.
type finding struct {
	state   approval.State
	answers int
}

func (rv *review) some(ctx context.Context, requests []*approval.Request) error {
	view, now := rv.cfg.Store.View(ctx), rv.cfg.Now()
	var ids []string
	for _, r := range requests {
		ids = append(ids, r.ID)
	}
	before, err := view.Watched(ids)
	if err != nil {
		return err
	}
	news := map[string]finding{}
	for _, r := range rv.cfg.Records.Together(view, requests) {
		state, err := rv.stateOf(r, now)
		if err != nil {
			return err
		}
		if was := before[r.ID]; state != "" && state != was && (was != "" || state != approval.Expired) {
			news[r.ID] = finding{state, len(r.Answers)}
		}
		if due := rv.cfg.Records.Due(r.Request, now); due.Before(r.Expires) && (rv.due.IsZero() || due.Before(rv.due)) {
			rv.due = due
		}
	}
	if len(news) == 0 {
		return nil
	}
	ids = slices.Collect(maps.Keys(news))
	return rv.underLock(ctx, ids, func(tx *store.Tx, r *approval.Request, announced approval.State) {
		switch found, now := news[r.ID], rv.cfg.Now(); {
		case announced != before[r.ID] || len(r.Answers) != found.answers || !r.Live(now):
		case announced == "" || found.state == approval.Pending: // neither is an event
			tx.Watch(r, found.state)
		default:
			rv.cfg.Webhooks.Announce(tx, r, found.state, now)
		}
	})
}

// stateOf is empty for a request that is not live, or whose caller this server has never met although the request is
// younger than the server. Its files may be behind another replica's, so it must not take that caller for removed.
func (rv *review) stateOf(r records.Found, now time.Time) (approval.State, error) {
	if !r.Live(now) {
		return "", nil
	}
	if !rv.cfg.Records.Owned(r.Request) {
		if _, met := rv.met.Load(r.CallerID); met || r.Created.Before(rv.started) {
			return approval.Expired, nil
		}
		return "", nil
	}
	approved, err := r.InState(writv1.State_STATE_APPROVED, now)
	if approved {
		return approval.Approved, nil
	}
	return approval.Pending, err
}
