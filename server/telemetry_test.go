package server_test

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

func (r *rig) scrape() string {
	_, text := r.send(r.t.Context(), "GET", "/metrics", "")
	return string(text)
}

func (r *rig) waitForSeries(lines ...string) {
	r.t.Helper()
	for _, line := range lines {
		r.waitUntil(line, func() bool { return strings.Contains(r.scrape(), "\n"+line) })
	}
}

// checkStrangers checks under mandates whose names are the caller's own text.
func (r *rig) checkStrangers() {
	inline := strings.Replace(mandateText("stranger", "permit"), `"id":"c"`, `"id":"stranger"`, 1)
	must(r.Check(r.caller, &writv1.CheckRequest{MandateText: inline, ActionJson: readAction}))
	r.answer("stranger")
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	r := newRig(t, "stranger")
	r.write("old.json", strings.Replace(mandateText("old", "deny"), "{", `{"not_valid_after":"2020-01-01T00:00:00Z",`, 1))
	r.start().answer("m")
	r.checkStrangers()
	r.openRequest(r.preview("Read it."))
	r.waitForSeries(
		`writ_decisions_total{clause="c",mandate="m",outcome="permit"} 1`,
		`writ_decisions_total{clause="",mandate="",outcome="permit"} 1`,
		`writ_decisions_total{clause="",mandate="",outcome="error"} 1`,
		`writ_call_duration_seconds_count{method="writ.v1.DecisionService/Check"} 3`,
		`writ_pending_requests{mandate="m"} 1`, `writ_mandate_expires_in_seconds{mandate="old"} -`, "writ_store_up 1", "go_goroutines ",
	)
	if strings.Contains(r.scrape(), "stranger") {
		t.Error("a caller chose a label")
	}
	r.write("m.json", "{")
	r.waitForSeries(`writ_mandate_valid{mandate="m"} 0`, `writ_reload_failures_total{source="mandates"} 1`)
	r.waitUntil("the clause's series to go", func() bool { return !strings.Contains(r.scrape(), `clause="c"`) })

	for who, want := range map[context.Context]int{t.Context(): 401, r.caller: 403, r.approver: 403, r.auditor: 200} {
		if got, _ := r.send(who, "GET", "/metrics", "", "X-Forwarded-For", "192.0.2.1"); got != want {
			t.Errorf("through a proxy, got %d, want %d", got, want)
		}
	}
}

func TestHealthSaysWhichIsWhich(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	db := must(sql.Open("sqlite3", filepath.Join(r.cfg.DataDir, "writ.db")))
	defer db.Close()
	health := func() string {
		_, body := r.send(t.Context(), "GET", "/healthz", "")
		said := decode[map[string]string](body)
		all := fmt.Sprintf("map[status:%s store:%s]", said["status"], said["store"])
		for _, name := range []string{"", "writ.v1.DecisionService", "writ.v1.ApprovalService", "writ.v1.AuditService"} {
			all += " " + must(grpc_health_v1.NewHealthClient(r.conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: name})).GetStatus().String()
		}
		return all
	}
	must(db.Exec("ALTER TABLE log_state RENAME TO away"))
	r.waitUntil("down", func() bool { return health() == "map[status:ok store:down] SERVING SERVING NOT_SERVING NOT_SERVING" })
	r.waitForSeries("writ_store_up 0")
	r.soon("m", permit)
	must(db.Exec("ALTER TABLE away RENAME TO log_state"))
	r.waitUntil("up", func() bool { return health() == "map[status:ok store:up] SERVING SERVING SERVING SERVING" })
}

func TestDecisionLog(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	r := newRig(t, "stranger")
	r.cfg.DecisionLogFile = r.path("decisions.log")
	defer r.start().conn.Close()
	d := must(r.Check(r.caller, &writv1.CheckRequest{MandateId: "m", ActionJson: readAction})).GetDecision()
	r.checkStrangers()
	r.preview("Read it.")
	r.stop()
	text := string(must(os.ReadFile(r.cfg.DecisionLogFile)))
	lines := strings.Split(strings.TrimSpace(text), "\n")
	first := decode[map[string]string]([]byte(lines[0]))
	if len(lines) != 3 || strings.Contains(text, "stranger") || strings.Contains(text, "/w/x") || first["caller"] != "caller" || first["clause"] != "c" ||
		first["outcome"] != "permit" || first["action_digest"] != d.GetActionDigest() || first["mandate_digest"] != d.GetReceipt().GetMandateDigest() {
		t.Errorf("the log has:\n%s", text)
	}
	if mode := must(os.Stat(r.cfg.DecisionLogFile)).Mode(); runtime.GOOS != "windows" && mode&0o077 != 0 {
		t.Errorf("other users can read the log: %v", mode)
	}
}

func TestTraces(t *testing.T) { overEach(t, traces, "stranger") }

func traces(t *testing.T, r *rig) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	var mu sync.Mutex
	var got []byte
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		got = append(got, must(io.ReadAll(r.Body))...)
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", collector.URL+"/v1/traces")
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/protobuf")
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	r.start()
	defer r.conn.Close()
	r.caller = metadata.AppendToOutgoingContext(r.caller, "traceparent", "00-"+traceID+"-b7ad6b7169203331-01")
	r.checkStrangers()
	r.openRequest(r.preview("Read it."))
	r.send(r.caller, "POST", "/v1/check", `{"mandate_id":"m","action":`+readAction+`}`)
	r.stop()
	mu.Lock()
	defer mu.Unlock()
	for text, want := range map[string]bool{
		"DecisionService/Check": true, "DecisionService/RequestApproval": true, "POST /v1/check": true, string(must(hex.DecodeString(traceID))): true,
		"Preview": false, "stranger": false, "/w/x": false, "Read it": false, "writ_": false,
	} {
		if strings.Contains(string(got), text) != want {
			t.Errorf("the spans should have %q: %v", text, want)
		}
	}
}
