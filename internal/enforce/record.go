package enforce

import (
	"encoding/json"
	"io"
	"os"
	"sync"
	"time"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/suite"
)

type recorder struct {
	mu sync.Mutex
	to io.Writer
}

type decided struct {
	raw    client.RawAction
	answer Answer
}

// Shadow makes Decide append each action and its answer to record, as a case for "writ test".
// It leaves out an action that holds a credential, and one that got no answer. Nothing is charged.
func (g *Gate) Shadow(record io.Writer) {
	g.recorder.Store(&recorder{to: record})
}

// OpenRecord opens a file for Shadow. It is private, since it holds arguments.
func OpenRecord(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

func (r *recorder) write(_ *Gate, call Call, whole Answer) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	// An Encoder writes a line at once, so lines from several processes do not mix.
	lines := json.NewEncoder(r.to)
	lines.SetEscapeHTML(false)
	for _, one := range whole.decided {
		read := action.Parse(one.raw)
		if read.Fault != nil { // It could not be searched for a credential.
			continue
		}
		if _, found := read.Credential(); found {
			continue
		}
		if err := lines.Encode(suite.Record{
			Name: withoutSecret(call.Summary), Time: time.Now().UTC().Truncate(time.Second), Action: json.RawMessage(one.raw),
			Outcome: string(one.answer.Outcome), Clause: one.answer.Clause, Code: one.answer.Code,
		}); err != nil {
			return err
		}
	}
	return nil
}
