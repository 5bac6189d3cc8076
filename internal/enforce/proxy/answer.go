package proxy

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"

	"github.com/writ/writ/internal/enforce/proxy/message"
)

const (
	eventStream = "text/event-stream"
	// maxChallengeBytes is how much of a 401's body is relayed.
	maxChallengeBytes = 1 << 20
)

// answer is the response to an HTTP client. It is the upstream's own, unless progress has made it a stream.
type answer struct {
	w         http.ResponseWriter
	streaming bool
	// challenge is a 401's body. It goes out last, so that a client who tries again at once finds its grant kept.
	challenge *bytes.Buffer
}

func (a *answer) finish() {
	if a.challenge != nil {
		a.w.WriteHeader(http.StatusUnauthorized)
		_, _ = a.challenge.WriteTo(a.w)
	}
}

func (a *answer) event(text []byte) {
	if !a.streaming {
		a.streaming = true
		maps.Copy(a.w.Header(), http.Header{
			"Content-Type": {eventStream}, "Cache-Control": {"no-cache"}, "X-Accel-Buffering": {"no"},
		})
	}
	_, _ = fmt.Fprintf(flusher{a.w}, "event: message\ndata: %s\n\n", oneLine(text))
}

func (a *answer) respond(status int, body []byte) {
	if a.streaming {
		a.event(body)
	} else {
		respond(a.w, status, body)
	}
}

// relay passes on the upstream's response, and calls seen, if it is set, with each message in it. When either
// side breaks off, the response ends, and that is all that either can be told.
func (a *answer) relay(resp *http.Response, header http.Header, m *message.Message, seen func(message.Reply)) {
	if a.streaming {
		a.goOn(resp, m, seen)
		return
	}
	maps.Copy(a.w.Header(), header)
	a.w.Header().Set("X-Content-Type-Options", "nosniff")
	if resp.StatusCode == http.StatusUnauthorized {
		a.challenge = new(bytes.Buffer)
		_, _ = io.CopyN(a.challenge, resp.Body, maxChallengeBytes)
		return
	}
	a.w.WriteHeader(resp.StatusCode)
	out := flusher{a.w}
	if resp.ContentLength < 0 {
		_, _ = out.Write(nil) // A stream may stay silent for long.
	}
	if seen != nil {
		_ = message.Each(io.TeeReader(resp.Body, out), resp.Header.Get("Content-Type"), func(text []byte) {
			seen(message.ReadReply(text))
		})
	}
	_, _ = io.Copy(out, resp.Body)
}

// goOn is relay within a stream that has begun, which can no longer take the upstream's status.
func (a *answer) goOn(resp *http.Response, m *message.Message, seen func(message.Reply)) {
	contentType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	switch {
	case resp.StatusCode == http.StatusUnauthorized:
		a.event(m.Error(message.CodeInternal, errTurnedAway.Error()))
		return
	case resp.StatusCode == http.StatusOK && contentType == eventStream:
		_ = message.Events(resp.Body, func(event, text []byte) {
			reply := message.ReadReply(text)
			if seen(reply); reply.NoProgress == "" {
				_, _ = flusher{a.w}.Write(event) // whole, since a client resumes by its id
			}
		})
		return
	}
	answered := false
	_ = message.Each(resp.Body, contentType, func(text []byte) {
		if reply := message.ReadReply(text); reply.Key == m.Key {
			answered = true
			seen(reply)
			a.event(text)
		}
	})
	if !answered {
		a.event(m.Error(message.CodeInternal, noReply(resp).Error()))
	}
}

func noReply(resp *http.Response) error {
	return fmt.Errorf("the MCP server gave no reply, with the HTTP status %d", resp.StatusCode)
}

// oneLine changes nothing that counts: in JSON, a line ending can only be white space.
func oneLine(text []byte) []byte {
	text = bytes.ReplaceAll(bytes.TrimSpace(text), []byte("\r"), []byte(" "))
	return bytes.ReplaceAll(text, []byte("\n"), []byte(" "))
}

type flusher struct{ w http.ResponseWriter }

func (f flusher) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	return n, cmp.Or(err, http.NewResponseController(f.w).Flush())
}

func respond(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}
