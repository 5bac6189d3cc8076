package service_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/store"
)

// found follows every page, of two rows each.
func (w *world) found(req *writv1.SearchRequest) (rows []string) {
	for req.PageSize = 2; ; {
		page := must(w.Search(w.t.Context(), w.auditor, req))
		for _, r := range page.GetRows() {
			text := fmt.Sprint(r.GetAgents(), r.GetVerbs(), " ", r.GetTarget(), " ", r.GetOutcome(), " ", r.GetRejectedBy(), " ",
				r.GetApprovers(), r.GetEntries())
			if r.GetReleased() {
				text += " given back"
			}
			rows = append(rows, strings.Join(strings.Fields(text), " "))
		}
		if req.PageToken = page.GetNextPageToken(); req.PageToken == "" {
			return rows
		}
	}
}

func TestASearchTellsWhatBecameOfEachRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ctx := t.Context()
	g := must(w.confirm(w.approved("done"), "a"))
	w.want(w.found(&writv1.SearchRequest{}), []string{"[a] [delete_user] users/done granted [ana] [0 1 2]"})
	must(0, w.report(g, "a", true))
	must(w.reject(w.preview("no")))
	must(w.request(w.preview("late")))
	w.pass(48 * time.Hour)
	tuesday := timestamppb.New(w.cfg.Now())
	w.approved("yes")
	must(w.request(w.preview("waits")))
	all := []string{
		"[a] [delete_user] users/waits pending [] [9]", "[a] [delete_user] users/yes approved [ana] [7 8]",
		"[a] [delete_user] users/late expired [] [6]", "[a] [delete_user] users/no rejected ana [] [4 5]",
		"[a] [delete_user] users/done succeeded [ana] [0 1 2 3]",
	}
	w.want(w.found(&writv1.SearchRequest{Agent: "A", Verb: "Delete", Caller: "tool", MandateId: "support"}), all)
	w.want(w.found(&writv1.SearchRequest{Approver: "Ana"}), []string{all[1], all[3], all[4]})
	w.want(w.found(&writv1.SearchRequest{Since: tuesday}), all[:2])
	w.want(w.found(&writv1.SearchRequest{Until: tuesday}), all[2:])
	w.want(w.found(&writv1.SearchRequest{Agent: "a\x00%", Verb: "delete"}), "[]")

	// Neither is indexed before its text goes.
	erased, swept := must(w.request(w.preview("erased"))), must(w.request(w.preview("swept")))
	must(0, w.cfg.Store.Erase(ctx, []string{erased.GetId()}, w.operator()))
	must(w.cfg.Store.Sweep(ctx, swept.GetCreatedAt().AsTime().Add(time.Second)))
	w.want(w.found(&writv1.SearchRequest{Agent: "a", Verb: "delete"})[:2],
		[]string{"[a] [delete_user] pending [] [11]", "[a] [delete_user] pending [] [10 12]"})

	for _, bad := range []*writv1.SearchRequest{
		{PageSize: -1}, {PageToken: "x"}, {Since: tuesday, Until: tuesday}, {Since: &timestamppb.Timestamp{Nanos: -1}},
		{Caller: strings.Repeat("c", 5000)},
	} {
		w.want(outcome(w.Search(ctx, w.auditor, bad)), "InvalidArgument")
	}
	w.remove("audit")
	for _, who := range []*identity.Principal{w.caller, w.approver, w.auditor} {
		if _, err := w.Search(ctx, who, &writv1.SearchRequest{}); err == nil {
			t.Errorf("%s may search", who.Name)
		}
	}
}

func TestASearchFindsCharges(t *testing.T) {
	w := refundWorld(t, "escalate")
	w.setMandate(strings.Replace(fmt.Sprintf(refundMandate, "escalate"), "verb: [refund]", "verb: [refund, void]", 1))
	release := func(id string) { must(w.Release(t.Context(), w.caller, &writv1.ReleaseRequest{ChargeId: id})) }
	release(w.refunded("acme", "5").GetChargeId())
	must(w.CheckBatch(t.Context(), w.caller, &writv1.CheckBatchRequest{
		MandateId: "support", Together: true,
		Checks: []*writv1.CheckItem{
			{ActionJson: refundOf("acme", "1")}, {ActionJson: strings.Replace(refundVerb("void"), `"a"`, `"b"`, 1)},
		},
	}))
	p := w.previewRefund("acme", "7").GetPreview()
	must(w.approve(p))
	granted := must(w.Confirm(t.Context(), w.caller, &writv1.ConfirmRequest{Preview: p, AttemptId: "a"}))
	must(0, w.report(granted.GetGrant(), "a", false))
	release(granted.GetChargeId())
	all := []string{
		"[a] [refund] orders/1 failed [ana] [3 4 5 6 7 8] given back", "[a b] [refund void] orders/1 charged [] [2]",
		"[a] [refund] orders/1 released [] [0 1] given back",
	}
	w.want(w.found(&writv1.SearchRequest{Verb: "refund"}), all)
	w.want(w.found(&writv1.SearchRequest{Verb: "void", Agent: "b"}), all[1:2])
}

func TestASearchNeverAnswersFromPartOfTheLog(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	must(0, w.cfg.Store.Update(t.Context(), func(tx *store.Tx) error {
		for range store.IndexStep {
			tx.Log(audit.Event{What: audit.Refused})
		}
		return nil
	}))
	must(w.reject(w.preview("last")))
	w.cfg.Now = func() time.Time { return time.UnixMicro(w.micros.Add(1_500_000)) } // as on a slow machine
	w.Service = service.New(w.cfg)
	w.want(outcome(w.Search(t.Context(), w.auditor, &writv1.SearchRequest{})), "Aborted")
	w.want(len(w.found(&writv1.SearchRequest{})), 1)
}
