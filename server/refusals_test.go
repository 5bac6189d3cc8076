package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
)

// recording starts a server that records refusals, whose mandates "no" and "ask" deny and escalate a read.
func recording(r *rig) *rig {
	r.cfg.RecordRefusals = true
	r.write("no.json", mandateText("no", "deny"))
	r.write("ask.json", mandateText("ask", "escalate"))
	r.caller = r.header("Bearer " + must(identity.Add(r.cfg.DataDir,
		identity.Principal{Name: "bot", Role: identity.Caller, Mandates: []string{"m", "no", "ask", "absent"}})))
	return r.start()
}

func reading(target string) string {
	return strings.Replace(readAction, `"/w/x"`, string(must(json.Marshal(target))), 1)
}

func (r *rig) checkUnder(id, action string) {
	must(r.Check(r.caller, &writv1.CheckRequest{MandateId: id, ActionJson: action}))
}

// refusals reads every page.
func (r *rig) refusals(who context.Context, f *writv1.RefusalFilter) (all []*writv1.Refusal) {
	for req := (&writv1.ListRefusalsRequest{Filter: f, PageSize: 3}); ; {
		page := must(r.ListRefusals(who, req))
		if all, req.PageToken = append(all, page.GetRefusals()...), page.GetNextPageToken(); req.GetPageToken() == "" {
			return all
		}
	}
}

// wantRefusals takes "mandate/code" and a count for each kind that there should be.
func (r *rig) wantRefusals(who context.Context, f *writv1.RefusalFilter, want map[string]int64) {
	r.t.Helper()
	listed, ranked := map[string]int64{}, map[string]int64{}
	for _, row := range r.refusals(who, f) {
		listed[row.GetMandateId()+"/"+row.GetCode()] += row.GetCount()
	}
	for _, g := range must(r.GetActivity(who, &writv1.GetActivityRequest{Filter: f})).GetByClause() {
		ranked[g.GetExample().GetMandateId()+"/"+g.GetExample().GetCode()] += g.GetCount()
	}
	if fmt.Sprint(listed) != fmt.Sprint(want) || fmt.Sprint(ranked) != fmt.Sprint(want) {
		r.t.Errorf("with {%v}: listed %v and ranked %v, want %v", f, listed, ranked, want)
	}
}

func TestWhichRefusalsAreRecorded(t *testing.T) {
	overEach(t, func(t *testing.T, r *rig) {
		recording(r)
		for _, id := range []string{"m", "no", "no", "ask", "absent"} {
			r.checkUnder(id, readAction)
		}
		r.checkUnder("m", "{")
		items := []*writv1.CheckItem{{ActionJson: readAction}, {ActionJson: strings.Replace(readAction, `"read"`, `"write"`, 1)}}
		must(r.CheckBatch(r.caller, &writv1.CheckBatchRequest{MandateId: "m", Checks: items}))
		must(r.CheckBatch(r.caller, &writv1.CheckBatchRequest{MandateId: "m", Checks: items, Shadow: true}))
		must(r.CheckBatch(r.caller, &writv1.CheckBatchRequest{MandateId: "m", Checks: items, Shadow: true, Probe: true}))
		wantStatus(t, errOf(r.CheckBatch(r.caller, &writv1.CheckBatchRequest{MandateId: "m", Checks: items, Probe: true})),
			codes.InvalidArgument, "probe needs shadow")
		previewed := must(r.Preview(r.caller,
			&writv1.PreviewRequest{MandateId: "no", ActionJson: readAction, Effects: &writv1.Effects{Summary: "Read it."}}))
		if previewed.GetDecision().GetOutcome() != writv1.Outcome_OUTCOME_DENY {
			t.Fatalf("the preview was not denied: %v", previewed)
		}
		// This one poses as the mandate that the approver holds.
		must(r.Check(t.Context(), &writv1.CheckRequest{MandateText: mandateText("m", "deny"), ActionJson: readAction}))

		ofM := map[string]int64{"m/default": 2, "m/unreadable": 1}
		r.wantRefusals(r.auditor, nil, map[string]int64{
			"m/default": 2, "m/unreadable": 1, "no/clause": 2, "ask/clause": 1, "absent/unknown_mandate": 1, "/clause": 1,
		})
		r.wantRefusals(r.auditor, &writv1.RefusalFilter{MandateId: "m"}, ofM)
		r.wantRefusals(r.approver, nil, ofM)
		r.wantRefusals(r.approver, &writv1.RefusalFilter{Clause: "c"}, nil)
		other := &writv1.RefusalFilter{MandateId: "no"}
		wantStatus(t, errOf(r.ListRefusals(r.approver, &writv1.ListRefusalsRequest{Filter: other})), codes.PermissionDenied, "list")
		wantStatus(t, errOf(r.GetActivity(r.approver, &writv1.GetActivityRequest{Filter: other})), codes.PermissionDenied, "list")
		wantStatus(t, errOf(r.GetActivity(r.caller, &writv1.GetActivityRequest{Filter: other})), codes.PermissionDenied, "")
		if got := must(r.GetActivity(r.auditor, &writv1.GetActivityRequest{})); got.GetRefusals() != 8 || got.GetShadow() != 1 || !got.GetRecording() {
			t.Errorf("got %v", got)
		}
	})
}

func TestWhatIsKeptOfARefusal(t *testing.T) {
	r := recording(newRig(t))
	r.checkUnder("no", `{"schema_version":"0.1-draft","requested_by":{"agent":"a","session":"s","on_behalf_of":"u"},
		"operation":{"kind":"transaction","verb":"pay","target":"invoice\u0000 7","counterparty":"Acme",
		"amount":{"value":"12.5","currency":"EUR"},"parameters":{"note":"private"}},"justification":"private"}`)
	got := r.refusals(r.auditor, nil)
	want := &writv1.Refusal{
		FirstTime: got[0].GetFirstTime(), LastTime: got[0].GetFirstTime(), Count: 1, Caller: "bot", Agent: "a", Session: "s",
		User: "u", MandateId: "no", Outcome: writv1.Outcome_OUTCOME_DENY, Code: got[0].GetCode(), Kind: "transaction", Verb: "pay",
		Target: "invoice\ufffd 7", Subject: "invoice\ufffd 7", Counterparty: "Acme", Amount: "12.5 EUR",
	}
	if len(got) != 1 || !proto.Equal(got[0], want) || time.Since(got[0].GetFirstTime().AsTime()).Abs() > time.Minute {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestFilteringRefusals(t *testing.T) {
	r := recording(newRig(t))
	start := time.Now()
	r.checkUnder("no", reading("/early"))
	middle := timestamppb.New(time.Now().Add(time.Microsecond))
	r.checkUnder("ask", strings.Replace(readAction, `"agent":"a"`, `"agent":"b"`, 1))
	early, late := map[string]int64{"no/clause": 1}, map[string]int64{"ask/clause": 1}
	for f, want := range map[*writv1.RefusalFilter]map[string]int64{
		{Until: middle}: early, {Since: middle}: late, {Agent: "b"}: late, {Subject: "/early"}: early,
		{Caller: "bot", Clause: "c", Code: "clause", Agent: "a"}: early,
		{Caller: "other"}: nil, {Clause: "other"}: nil, {Code: "default"}: nil, {Agent: "\x00"}: nil, {MandateId: "\x00"}: nil,
	} {
		r.wantRefusals(r.auditor, f, want)
	}
	hour, since := durationpb.New(time.Hour), &writv1.RefusalFilter{Since: timestamppb.New(start.Add(-150 * time.Minute))}
	periods := must(r.GetActivity(r.auditor, &writv1.GetActivityRequest{Filter: since, Step: hour})).GetPeriods()
	if len(periods) != 3 || periods[1].GetRefusals() != 0 || periods[2].GetRefusals() != 2 {
		t.Errorf("got %v", periods)
	}
	for words, req := range map[string]*writv1.GetActivityRequest{
		"needs filter.since": {Step: hour}, "1000 periods": {Filter: since, Step: durationpb.New(time.Second)},
		"step": {Filter: since, Step: durationpb.New(0)}, "limit": {Limit: -1},
		"in that order": {Filter: &writv1.RefusalFilter{Since: middle, Until: since.GetSince()}},
	} {
		wantStatus(t, errOf(r.GetActivity(r.auditor, req)), codes.InvalidArgument, words)
	}
	wantStatus(t, errOf(r.ListRefusals(r.auditor, &writv1.ListRefusalsRequest{PageToken: "x"})), codes.InvalidArgument, "page_token")
}

func TestRefusalsAreWrittenAtAStopAndOnlyIfAskedFor(t *testing.T) {
	r := recording(newRig(t))
	batch := &writv1.CheckBatchRequest{MandateId: "no", OmitReceipt: true}
	for i := range 600 {
		batch.Checks = append(batch.Checks, &writv1.CheckItem{ActionJson: reading(fmt.Sprint("/w/", i))})
	}
	must(r.CheckBatch(r.caller, batch))
	r.stop()
	r.cfg.RecordRefusals = false
	r.start().checkUnder("no", readAction)
	if got := must(r.GetActivity(r.auditor, &writv1.GetActivityRequest{})); got.GetRefusals() != 600 || got.GetRecording() {
		t.Errorf("there are %d refusals, and recording is %v", got.GetRefusals(), got.GetRecording())
	}
}
