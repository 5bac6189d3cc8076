package service_test

import (
	"testing"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/store"
)

// mentions lists why the Confirms among a request's entries were refused.
func (w *world) mentions(id string) (reasons []string) {
	_, log, err := w.Trail(w.t.Context(), w.approver, id)
	for _, e := range must(log, err).Entries {
		if e.Event == "refused" {
			reasons = append(reasons, e.Reason)
		}
	}
	return reasons
}

func TestARefusedConfirmIsAmongItsOwnRequestsEntries(t *testing.T) {
	w := newWorld(t)
	p, brief := w.previewFor(time.Hour, "one"), w.previewFor(time.Minute, "in other words")
	id, briefID := must(w.approve(p)).GetId(), must(w.request(brief)).GetId()
	w.pass(2 * time.Minute)
	w.want(outcome(w.confirm(brief, "a")), "TOKEN_EXPIRED")
	w.want(outcome(w.confirm(edited(p, func(p *writv1.Preview) { p.Effects.Summary = "More" }), "a")), "EFFECTS_CHANGED")
	must(w.confirm(p, "a"))
	w.want(outcome(w.confirm(p, "b")), "ALREADY_USED")
	w.want(w.mentions(id), "[EFFECTS_CHANGED ALREADY_USED]")
	w.want(w.mentions(briefID), "[TOKEN_EXPIRED]")
}

func TestAnErasureWakesWhoeverShowsTheRequest(t *testing.T) {
	w := newWorld(t)
	id := must(w.request(w.preview("1"))).GetId()
	changed, cancel := w.cfg.Store.Subscribe(id)
	defer cancel()
	for range 25 {
		must(0, w.cfg.Store.Erase(t.Context(), []string{id}, store.Operator{Name: "operator:root", At: time.Now()}))
	}
	select {
	case <-changed:
	default:
		t.Error("nobody was woken")
	}
	_, log, err := w.Trail(t.Context(), w.approver, id)
	w.want(len(must(log, err).Entries), 1+20)
}
