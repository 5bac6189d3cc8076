package server_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/api"
	"github.com/writ/writ/internal/service/admit"
)

func wantRefusal(t *testing.T, err error, code codes.Code, reason string) {
	t.Helper()
	s := status.Convert(err)
	if details := s.Details(); s.Code() != code || !strings.HasPrefix(s.Message(), reason+": ") ||
		len(details) != 1 || details[0].(*errdetails.ErrorInfo).GetReason() != reason {
		t.Errorf("got %v with %v, want %v and %s", err, details, code, reason)
	}
}

func TestTwoPhasesOverEachTransport(t *testing.T) {
	overEach(t, func(t *testing.T, r *rig) {
		p := r.start().preview("Read it.")
		confirm := func(attempt string, change func(*writv1.Preview)) (*writv1.ConfirmResponse, error) {
			shown := proto.CloneOf(p)
			if change != nil {
				change(shown)
			}
			return r.Confirm(r.caller, &writv1.ConfirmRequest{Preview: shown, AttemptId: attempt})
		}
		watch := must(r.WatchRequests(r.approver, &writv1.WatchRequestsRequest{}))
		waited := make(chan *writv1.Request, 1)
		go func() {
			resp, _ := r.RequestApproval(r.caller, &writv1.RequestApprovalRequest{Preview: p, Wait: durationpb.New(time.Minute)})
			waited <- resp.GetRequest()
		}()
		id := must(watch.Recv()).GetRequest().GetId()
		wantRefusal(t, errOf(confirm("1", nil)), codes.FailedPrecondition, "APPROVAL_PENDING")
		must(r.Approve(r.approver, &writv1.ApproveRequest{RequestId: id}))
		if state := (<-waited).GetState(); state != writv1.State_STATE_APPROVED {
			t.Errorf("the wait ended with %v", state)
		}

		wantRefusal(t, errOf(confirm("1", func(p *writv1.Preview) { p.ConfirmToken = "x" })), codes.PermissionDenied, "TOKEN_INVALID")
		otherAction := func(p *writv1.Preview) { p.ActionJson = strings.Replace(readAction, "/w/x", "/w/y", 1) }
		wantRefusal(t, errOf(confirm("1", otherAction)), codes.FailedPrecondition, "ACTION_CHANGED")
		otherEffects := func(p *writv1.Preview) { p.Effects.State = "2" }
		wantRefusal(t, errOf(confirm("1", otherEffects)), codes.FailedPrecondition, "EFFECTS_CHANGED")
		if grant := must(confirm("1", nil)).GetGrant(); grant.GetRequestId() != id {
			t.Errorf("the grant is %v", grant)
		}
		wantRefusal(t, errOf(confirm("2", nil)), codes.FailedPrecondition, "ALREADY_USED")
		must(r.Report(r.caller, &writv1.ReportRequest{RequestId: id, AttemptId: "1", Succeeded: true}))
		for must(watch.Recv()).GetRequest().GetState() != writv1.State_STATE_SUCCEEDED {
		}

		p = r.preview("Read it again.")
		must(r.Reject(r.approver, &writv1.RejectRequest{Preview: p, Comment: "Not today."}))
		wantRefusal(t, errOf(confirm("3", nil)), codes.FailedPrecondition, "REJECTED")

		export, entries := must(r.Export(r.auditor, &writv1.ExportRequest{})), 0
		page := must(export.Recv())
		for ; page.GetCheckpoint() == ""; page = must(export.Recv()) {
			entries += len(page.GetEntries())
		}
		if err := errOf(export.Recv()); !errors.Is(err, io.EOF) || entries < len(r.ruleChanges())+6 {
			t.Errorf("the export had %d entries, and ended with %v", entries, err)
		}
		r.stop()
		var err error
		for err == nil {
			_, err = watch.Recv()
		}
		wantStatus(t, err, codes.Unavailable, "stopping")
	})
}

func TestSizesAndDeadlinesOverEachTransport(t *testing.T) {
	overEach(t, func(t *testing.T, r *rig) {
		p := r.start().preview("Read it.")
		large := &writv1.ValidateRequest{MandateText: mandateText("m", "permit") + strings.Repeat(" ", 1<<20)}
		if !must(r.Validate(r.caller, large)).GetValid() {
			t.Error("a large request was misread")
		}
		if r.codec == nil { // Over HTTP, the refusal may reset the connection while this client is still writing.
			large.MandateText = strings.Repeat(" ", admit.MaxMessageBytes)
			wantStatus(t, errOf(r.Validate(r.caller, large)), codes.ResourceExhausted, "larger than max")
		}
		ctx, cancel := context.WithTimeout(r.caller, 300*time.Millisecond)
		defer cancel()
		wait := &writv1.RequestApprovalRequest{Preview: p, Wait: durationpb.New(time.Hour)}
		wantStatus(t, errOf(r.RequestApproval(ctx, wait)), codes.DeadlineExceeded, "")
		r.waitForSeries(`writ_limit_held{limit="waiters"} 0`, `writ_limit_held{limit="bytes"} 0`, `writ_limit_held{limit="calls"} 0`)
	})
}

func TestConnectRequestsAsPeopleSendThem(t *testing.T) {
	r := newRig(t).start()
	const check, watch = "/writ.v1.DecisionService/Check", "/writ.v1.ApprovalService/WatchRequests"
	const secret = "ghp_0123456789abcdefghijABCDEFGHIJ012345"
	sound := `{"mandate_id":"m","action":` + readAction + "}"
	utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sound))
	stream := []string{"Content-Type", "application/connect+json"}
	for _, c := range []struct {
		path, body string
		headers    []string
		status     int
		want       string
	}{
		{check, sound, nil, 200, `"outcome":"OUTCOME_PERMIT"`},
		{check, "\ufeff" + sound + "\r\n", []string{"Content-Type", "application/json; charset=utf-8"}, 200, "OUTCOME_PERMIT"},
		{check, utf16, nil, 200, "OUTCOME_PERMIT"},
		{"/writ.v1.DecisionService/GetKeys", "", nil, 200, `"scope":"operator"`},
		// Left out, a misspelt counterparty would pass a denial of it.
		{check, strings.Replace(sound, `"verb"`, `"counterpart":"x","verb"`, 1), nil, 400, "unknown field `counterpart`"},
		{check, strings.Replace(sound, `"verb"`, `"verb":"write","verb"`, 1), nil, 400, "duplicate field `verb`"},
		{check, strings.Replace(sound, `"verb"`, `"parameters":{"a":1,"a":2},"verb"`, 1), nil, 400, "duplicate map key"},
		{check, strings.Replace(sound, `"verb"`, `"parameters":{"a":9007199254740993},"verb"`, 1), nil, 200, `"code":"unreadable"`},
		{check, "{\n\"omit_receipt\":\"" + secret + `"}`, nil, 400, "at line 2, column 16: invalid value `omit_receipt`"},
		{check, `{"` + secret + `":1}`, nil, 400, "unknown field"},
		{check, secret, nil, 400, `"code":"invalid_argument"`},
		{check, sound, []string{"Content-Type", "application/x-www-form-urlencoded"}, 415, "must be application/json"},
		{check, sound, []string{"Content-Encoding", "gzip"}, 501, "compressed"},
		{check, sound, []string{"Connect-Timeout-Ms", "5s"}, 400, "Connect-Timeout-Ms"},
		{check, sound, []string{"Origin", "https://other.example"}, 403, "another origin"},
		{check, strings.Repeat(" ", admit.MaxMessageBytes+1), nil, 429, `"code":"resource_exhausted"`},
		{"/writ.v1.DecisionService/Grant", "{}", nil, 404, `"code":"unimplemented"`},
		{watch, "{}", nil, 415, "application/connect+json"},
		{watch, "{}", stream, 200, "after a zero byte"},
		{watch, "\x01\x00\x00\x00\x02{}", stream, 200, "compressed"},
	} {
		who := r.caller
		if c.path == watch {
			who = r.approver
		}
		status, body := r.send(who, "POST", c.path, c.body, c.headers...)
		if status != c.status || !strings.Contains(string(body), c.want) || strings.Contains(string(body), secret) {
			t.Errorf("%.60q with %v: got %d %s, want %d %s", c.body, c.headers, status, body, c.status, c.want)
		}
	}
	for path, want := range map[string]int{check: 405, "/v1/check": 405, "/approvals/api/reject": 405, "/nowhere": 404} {
		if status, _ := r.send(r.caller, http.MethodGet, path, ""); status != want {
			t.Errorf("GET %s: got %d, want %d", path, status, want)
		}
	}
}

func TestRequestSentInSmallAndLargeFormsHasOneDigest(t *testing.T) {
	overEach(t, func(t *testing.T, r *rig) {
		r.start()
		var digests []string
		// These sizes stand on both sides of a frame's, and of the largest small message's.
		for padding := admit.SmallMessageBytes - len(readAction) - 40; padding < admit.SmallMessageBytes-len(readAction)+8; padding++ {
			req := &writv1.CheckRequest{MandateId: "m", ActionJson: readAction + strings.Repeat(" ", padding), OmitReceipt: true}
			digests = append(digests, must(r.Check(r.caller, req)).GetDecision().GetActionDigest())
		}
		if digests = slices.Compact(digests); len(digests) != 1 || digests[0] == "" {
			t.Errorf("got %v", digests)
		}
	})
}

func TestOpenAPIDescribesTheRPCs(t *testing.T) {
	r := newRig(t).start()
	_, text := r.send(t.Context(), "GET", "/openapi.json", "")
	doc := decode[struct {
		Paths map[string]struct {
			Post struct {
				Description string
				RequestBody openAPIBody
				Responses   map[string]openAPIBody
			}
		}
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}](bytes.ReplaceAll(text, []byte("#/components/schemas/"), []byte("#/$defs/")))
	for _, schema := range doc.Components.Schemas {
		closed(schema)
	}
	fits := func(body openAPIBody, text []byte) error {
		schema := jsonschema.Schema{Ref: body.Content["application/json"].Schema.Ref, Defs: doc.Components.Schemas}
		return must(schema.Resolve(nil)).Validate(decode[any](text))
	}
	for name := range api.RPCs(nil) {
		if doc.Paths["/"+name].Post.Description == "" {
			t.Errorf("%s is not described", name)
		}
	}
	preview := string(must(protojson.Marshal(r.preview("Read it."))))
	for _, c := range []struct {
		who                  context.Context
		method, body, status string
	}{
		{r.caller, "DecisionService/Validate", `{"mandate_text":"{}"}`, "200"},
		{r.caller, "DecisionService/CheckBatch", `{"mandate_id":"m","checks":[{"action":` + readAction + `}]}`, "200"},
		{r.caller, "DecisionService/Preview", `{"mandate_id":"m","action":` + readAction + `,"effects":{"summary":"s"},"ttl":"60s"}`, "200"},
		{r.caller, "DecisionService/Confirm", `{"attempt_id":"1","preview":` + preview + "}", "default"},
		{r.approver, "ApprovalService/Approve", `{"preview":` + preview + "}", "200"},
		{r.caller, "DecisionService/Confirm", `{"attempt_id":"1","preview":` + preview + "}", "200"},
		{r.approver, "ApprovalService/ListRequests", `{"state":"STATE_GRANTED"}`, "200"},
		{r.auditor, "AuditService/GetProof", `{"index":"1"}`, "200"},
		{r.auditor, "AuditService/Search", `{"verb":"read","since":"2020-01-01T00:00:00Z"}`, "200"},
		{r.auditor, "AuditService/ListRuleChanges", `{"page_size":2}`, "200"},
		{r.approver, "AuditService/GetActivity", `{"filter":{"mandate_id":"m"}}`, "200"},
	} {
		operation := doc.Paths["/writ.v1."+c.method].Post
		status, reply := r.send(c.who, "POST", "/writ.v1."+c.method, c.body)
		err := errors.Join(fits(operation.RequestBody, []byte(c.body)), fits(operation.Responses[c.status], reply))
		if err != nil || (status == http.StatusOK) != (c.status == "200") {
			t.Errorf("%s gave %d %s: %v", c.method, status, reply, err)
		}
	}
}
