package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/writ/writ/internal/tools/bench/workload"
)

// rest is a way to ask a server with JSON over HTTP/1.1.
type rest struct {
	server *process
	// key is empty if the server takes none.
	url, key string
	request  func(workload.Action) string
	// permits reads a reply. It is decided only if its answer came from the policy.
	permits func(reply string) (permitted, decided bool)
}

// overHTTP keeps a connection alive for each call in flight.
func (b *bench) overHTTP(name string, clauses int, r rest) *contender {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: inFlight, MaxConnsPerHost: inFlight, DisableCompression: true}}
	c := &contender{name: name, clauses: clauses, servers: []*process{r.server}, weight: 1}
	c.answeredBy(func(ctx context.Context, a workload.Action) (bool, error) { return r.post(ctx, client, a) })
	c.load = b.asking(inFlight, c.ask)
	return c
}

func (r rest) post(ctx context.Context, client *http.Client, a workload.Action) (bool, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, strings.NewReader(r.request(a)))
	if err != nil {
		return false, err
	}
	request.Header.Set("Content-Type", "application/json")
	if r.key != "" {
		request.Header.Set("Authorization", "Bearer "+r.key)
	}
	reply, err := client.Do(request)
	if err != nil {
		return false, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return false, err
	}
	permitted, decided := r.permits(strings.TrimSpace(string(body)))
	if !decided {
		return false, fmt.Errorf("%s: %s", reply.Status, body)
	}
	return permitted, nil
}

// unsignedREST is /v1/check with omit_receipt.
func (w *writ) unsignedREST() rest {
	return rest{
		server: w.replicas[0], url: "http://" + w.httpAddr + "/v1/check", key: w.callerKey,
		request: func(a workload.Action) string {
			return fmt.Sprintf(`{"mandate_id":%q,"omit_receipt":true,"action":%s}`, mandateID, a.JSON(""))
		},
		permits: func(reply string) (permitted, decided bool) {
			has := func(member string) bool { return strings.Contains(reply, member) }
			return has(`"outcome":"permit"`), (has(`"code":"clause"`) || has(`"code":"default"`)) && !has(`"receipt"`)
		},
	}
}
