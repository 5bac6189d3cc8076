package cli

import (
	"context"
	"fmt"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/wire/describe"
)

type pendingCmd struct{ remote }

func (c *pendingCmd) Run(ctx context.Context, t *terminal) error {
	conn, err := c.dial(ctx, t)
	if err != nil {
		return err
	}
	defer conn.Close()
	inbox := writv1.NewApprovalServiceClient(conn.Conn())
	total := 0
	for req := (&writv1.ListRequestsRequest{State: writv1.State_STATE_PENDING, PageSize: 200}); ; {
		page, err := inbox.ListRequests(ctx, req)
		if err != nil {
			return err
		}
		for _, r := range page.GetRequests() {
			printPending(t, r)
			total++
		}
		if req.PageToken = page.GetNextPageToken(); req.PageToken == "" {
			break
		}
	}
	if total == 0 {
		line(t.err, "Nothing is waiting for you.")
	} else {
		line(t.err, `%s. "writ approve ID" and "writ reject ID" show the whole of one before they ask.`, count(total, "request", "requests"))
	}
	return nil
}

func printPending(t *terminal, r *writv1.Request) {
	p := r.GetPreview()
	a := action.Parse([]byte(p.GetActionJson()))
	left := max(time.Until(p.GetExpiresAt().AsTime()), 0).Round(time.Second)
	line(t.out, "%s  %s %s", r.GetId(), shorten(a.Verb), shorten(a.Target))
	if repeats := describe.Repeats(r); repeats != "" {
		fmt.Fprintf(t.out, "    %s\n", repeats) // it has been through display
	}
	line(t.out, "    %s", shorten(p.GetEffects().GetSummary()))
	line(t.out, "    from %s under %s, expires in %s", p.GetCaller(), p.GetMandateId(), left)
	printProgress(t, r)
}

func printProgress(t *terminal, r *writv1.Request) {
	for _, progress := range describe.Progress(r.GetNeeds()) {
		fmt.Fprintf(t.out, "    approvals: %s\n", progress) // it has been through display
	}
}

func shorten(text string) string {
	if end := skip(text, 100); end < len(text) {
		return text[:end] + "..."
	}
	return text
}
