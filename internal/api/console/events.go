package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

const (
	// beatAfter is how long a stream is quiet before it sends a beat, at the watch's next call. That keeps proxies from
	// closing it, and lets a page notice a dead one.
	beatAfter = 5 * time.Second
	// writeWithin is how long a reader may stall.
	writeWithin = 10 * time.Second
)

var errApproverChanged = errors.New("the approver's mandates or groups changed")

// events is a stream of server-sent events: "request" for each pending request, "ready" with who is signed in,
// and then "request" for each change. It ends with the session. A page that reconnects starts afresh.
func (c *console) events(in *call) (any, error) {
	control, ready, wrote := http.NewResponseController(in.w), false, time.Time{}
	send := func(event string, data any) error {
		text, err := json.Marshal(data)
		if err != nil {
			return err
		}
		if wrote.IsZero() {
			in.w.Header().Set("Content-Type", "text/event-stream")
			in.w.Header().Set("X-Accel-Buffering", "no")
		}
		wrote = time.Now()
		_ = control.SetWriteDeadline(wrote.Add(writeWithin)) // the write reports a closed connection
		_, err = fmt.Fprintf(in.w, "event: %s\ndata: %s\n\n", event, text)
		return errors.Join(err, control.Flush(), control.SetWriteDeadline(time.Time{}))
	}
	stillAdmitted := func() error {
		who, err := c.svc.SignIn().SignedIn(in.ctx, in.secret)
		if err == nil && (!slices.Equal(who.Mandates, in.who.Mandates) || !slices.Equal(who.Groups, in.who.Groups)) {
			return errApproverChanged
		}
		return err
	}
	err := c.svc.Watch(in.ctx, in.who, func(r *writv1.Request) error {
		if ready {
			if err := stillAdmitted(); err != nil {
				return err
			}
		}
		return send("request", rowOf(c.svc.Person(in.who), r))
	}, func() error {
		switch {
		case !ready:
			ready = true
			account, err := c.session(in)
			return errors.Join(err, send("ready", account))
		case time.Since(wrote) > beatAfter:
			return errors.Join(stillAdmitted(), send("beat", nil))
		}
		return stillAdmitted()
	})
	if wrote.IsZero() {
		return nil, err
	}
	return nil, nil // the page learns why when it reconnects
}
