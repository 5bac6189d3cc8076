package proxy

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/enforce/proxy/message"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/suite"
)

func TestStdioRelaysOnlyWhatIsPermitted(t *testing.T) {
	t.Parallel()
	p := newWrit(t).mirror()
	p.passes(call(1, "ok"))
	p.passes(reply)
	contains(t, p.ask(call(2, "no")), `"Writ: denied`)
	contains(t, p.ask("["+call(3, "ok")+"]"), "batches")
	// Nor is the end of a line that is too long taken for a message.
	contains(t, p.ask(strings.Repeat(" ", message.MaxBytes)+call(4, "ok")), "16 MiB")
	p.passes(ping(5))
	p.end()
}

func TestStdioGoesOnWhileACallWaits(t *testing.T) {
	w := newWrit(t)
	p := w.mirror()
	p.send(call(1, "ask"))
	id := w.pending()
	p.passes(call(2, "ok"))
	p.passes(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":2,"progress":1}}`)
	p.passes(request(3, "roots/list", "{}"))
	p.passes(reply) // It answers nothing that was sent, so the id stays taken.
	contains(t, p.ask(call(1, "ok")), errInFlight.Error())

	p.passes(cancel)
	eventually(t, "the call to end", func() bool { return p.ask(ping(1)) == ping(1) })
	w.reaches(id, writv1.State_STATE_WITHDRAWN)

	p.send(call(4, "ask"))
	id = w.pending()
	p.stop()
	w.reaches(id, writv1.State_STATE_WITHDRAWN)
}

func TestAnApprovalCoversOneSendingAndGetsItsOutcome(t *testing.T) {
	w := newWrit(t)
	w.Wait = 0
	for answer, state := range map[string]writv1.State{
		`"result":{}`:                              writv1.State_STATE_SUCCEEDED,
		`"result":{"isError":true}`:                writv1.State_STATE_FAILED,
		`"error":{"code":1}`:                       writv1.State_STATE_FAILED,
		`"result":{"resultType":"input_required"}`: writv1.State_STATE_GRANTED,
	} {
		p, arguments := w.mirror(), "{"+answer+"}"
		contains(t, p.ask(callWith(1, "ask", arguments)), "must approve")
		id := w.pending()
		w.approve(id)
		p.passes(callWith(1, "ask", arguments))
		contains(t, p.ask(callWith(2, "ask", arguments)), `"Writ: `)
		p.passes(`{"jsonrpc":"2.0","id":1,` + answer + `}`)
		w.reaches(id, state)
		p.end()
		w.reaches(id, state)
		for _, r := range must(w.inbox.ListRequests(t.Context(), &writv1.ListRequestsRequest{State: writv1.State_STATE_PENDING})).GetRequests() {
			w.approve(r.GetId()) // to clear the inbox
		}
	}
}

func TestNothingRunsWhileWritHangs(t *testing.T) {
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	w := &writ{Proxy: proxyTo(t, client.Config{Addr: silent.Addr().String(), Key: "k", Timeout: 50 * time.Millisecond}), t: t}
	p := w.mirror()
	contains(t, p.ask(call(1, "ok")), "could not be decided")
	p.passes(ping(1))
	p.end()
}

func TestShadowForwardsAndRecordsCases(t *testing.T) {
	w, path := newWrit(t), filepath.Join(t.TempDir(), "seen.jsonl")
	record := must(enforce.OpenRecord(path))
	defer record.Close()
	w.Gate.Shadow(record)
	w.Shadow = true
	p := w.mirror()
	for i, tool := range []string{"ok", "no", "ask"} {
		p.passes(call(i, tool))
	}
	contains(t, p.ask("["+call(3, "ok")+"]"), "batches")
	p.end()
	var outcomes []string
	runner := suite.NewRunner(policy.Compile([]byte(mandate))).Play(time.Now())
	for c, problem := range suite.Records(bytes.NewReader(must(os.ReadFile(path)))) {
		if result, _ := runner.Run(c); problem != nil || !result.Passed {
			t.Fatalf("%+v fails: %v", c, problem)
		}
		outcomes = append(outcomes, c.Want.Outcome)
	}
	if !slices.Equal(outcomes, []string{"permit", "deny", "escalate"}) {
		t.Errorf("recorded %q", outcomes)
	}
}

func TestTheProxyEndsWithTheChildWhichHasNoKey(t *testing.T) {
	t.Setenv("WRIT_KEY", "secret")
	t.Setenv("OTHER", "kept")
	p := withoutWrit(t).stdio(Command([]string{"sh", "-c", `printf "[$WRIT_KEY$OTHER]"; exit 3`}, nil))
	contains(t, p.next(), "[kept]")
	contains(t, fmt.Sprint(receive(t, p.done)), "exit status 3")
}
