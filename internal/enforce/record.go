package enforce

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/user"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/enforce/withhold"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/suite"
)

// recorder writes a shadow's record.
type recorder struct {
	key []byte
	// user runs this process, and session names this run of it. They are for a call that names none.
	user, session string

	mu sync.Mutex
	to io.Writer
}

type decided struct {
	raw    client.RawAction
	answer Answer
}

// RecordFile is a shadow's file, with the key of its digests.
type RecordFile struct {
	*os.File
	key []byte
}

// OpenRecord opens a file for Shadow. It is private, since it shows what somebody worked on.
func OpenRecord(path string) (*RecordFile, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	record := &RecordFile{File: file, key: []byte(rand.Text())}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		record.shareKey(path + ".key")
	}
	return record, nil
}

// shareKey has every process use one key, which stays behind when the record is passed on. If that fails,
// the digests are as safe, and only cannot be compared with those of another process.
func (f *RecordFile) shareKey(path string) {
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_, _ = file.Write(f.key)
		_ = file.Close()
	} else if key, _ := os.ReadFile(path); len(key) == len(f.key) {
		f.key = key
	}
}

// Shadow makes Decide append each action and its answer to record, as a case for "writ test", with its
// contents withheld. Nothing is charged.
func (g *Gate) Shadow(record io.Writer) {
	r := &recorder{to: record, key: []byte(rand.Text()), session: newID()}
	if file, ok := record.(*RecordFile); ok {
		r.key = file.key
	}
	if u, err := user.Current(); err == nil {
		r.user = u.Username
	}
	g.recorder.Store(r)
}

func newID() string { return rand.Text()[:12] }

// Unjudged has a shadow record a call that never came to Decide. It returns cause, with any failure to write.
func (g *Gate) Unjudged(agent string, call Call, cause error) error {
	r := g.recorder.Load()
	if r == nil {
		return cause
	}
	line := r.unjudged(g, call, cause)
	line.Agent = agent
	if err := r.append(line); err != nil {
		return fmt.Errorf("%w, and the record cannot be written: %w", cause, err)
	}
	return cause
}

// RecordFailure is Unjudged for a shadow that could not make its gate.
func RecordFailure(path, agent string, cause error) error {
	file, err := OpenRecord(path)
	if err != nil {
		return fmt.Errorf("%w, and the record cannot be written: %w", cause, err)
	}
	defer file.Close()
	var g Gate
	g.Shadow(file)
	return g.Unjudged(agent, Call{}, cause)
}

func (r *recorder) begin(g *Gate, call Call) suite.Record {
	line := suite.Record{Name: withoutSecret(call.Summary), Time: time.Now().UTC().Truncate(time.Second)}
	line.Notes = suite.Notes{
		Call: newID(), User: r.user, Session: brief(cmp.Or(call.Session, r.session)), Mandate: g.mandateID,
	}
	if g.policy != nil {
		line.Mandate = g.policy.ID()
	}
	return line
}

func (r *recorder) unjudged(g *Gate, call Call, cause error) suite.Record {
	line := r.begin(g, call)
	line.Outcome, line.Code, line.Reason = string(client.Error), suite.CodeNotJudged, brief(cause.Error())
	return line
}

func brief(text string) string { return fmt.Sprintf("%.200s", withoutSecret(text)) }

func (r *recorder) write(ctx context.Context, g *Gate, call Call, whole Answer) error {
	if whole.Cause != nil {
		line := r.unjudged(g, call, whole.Cause)
		if parts, _, _ := call.parts(); len(parts) > 0 {
			r.keep(&line, parts[0].raw)
		}
		return r.append(line)
	}
	lines := slices.Repeat([]suite.Record{r.begin(g, call)}, len(whole.decided))
	for i, one := range whole.decided {
		line, a := &lines[i], one.answer
		line.Outcome, line.Clause, line.Code = string(a.Outcome), a.Clause, a.Code
		line.Restricted = suite.Restricted(decide.Answer{Outcome: line.Outcome, Code: a.Code, Reason: a.Reason})
		retargeted := r.keep(line, one.raw)
		if retargeted == nil {
			line.Outcome, line.Clause, line.Code, line.Reason = string(client.Error), "", suite.CodeNotJudged, brief(a.Reason)
			continue
		}
		if _, cut := line.Withheld["target"]; cut {
			line.Inexact = !g.answersAlike(ctx, retargeted, a)
		}
		if a.Outcome != client.Permit {
			g.annotate(line, retargeted, a)
		}
	}
	return r.append(lines...)
}

// keep gives the line what may be kept of an action. It returns the action with the kept target and all of its
// parameters, or nil if nothing can be kept.
func (r *recorder) keep(line *suite.Record, raw client.RawAction) client.RawAction {
	doc, _ := canonjson.Parse(raw) // An action that is too large still names a program.
	operation, _ := doc.Get("operation")
	kind, _ := operation.Get("kind")
	whole, _ := operation.Get("target")
	parameters, given := operation.Get("parameters")

	target := withhold.Target(kind.Text, whole.Text)
	kept, withheld := withhold.Parameters(kind.Text, target, parameters)
	line.Withheld = map[string]suite.Withheld{}
	if target != whole.Text {
		line.Withheld["target"] = r.digest(whole)
	}
	for _, m := range withheld {
		line.Withheld["parameters."+m.Name] = r.digest(m.Value)
	}
	operation = with(operation, "target", canonjson.Text(target))
	retargeted := canonjson.Append(nil, with(doc, "operation", operation))
	if given {
		operation = with(operation, "parameters", canonjson.Map(kept...))
	}
	a := action.Read(with(doc, "operation", operation))
	if _, found := a.Credential(); found || a.Fault != nil {
		return nil
	}
	line.Action, line.User = canonjson.Append(nil, a.Document), cmp.Or(a.OnBehalfOf, line.User)
	return retargeted
}

func with(object canonjson.Value, name string, v canonjson.Value) canonjson.Value {
	others := slices.DeleteFunc(slices.Clone(object.Members), func(m canonjson.Member) bool { return m.Name == name })
	return canonjson.Map(append(others, canonjson.Field(name, v))...)
}

// digest is of a text's own bytes, and of any other value's canonical JSON.
func (r *recorder) digest(v canonjson.Value) suite.Withheld {
	text := []byte(v.Text)
	if v.Kind != canonjson.String {
		text = canonjson.Append(nil, v)
	}
	size := len(text)
	if _, shrunk := v.Get(digestField); shrunk {
		original, _ := v.Get("bytes")
		size, _ = strconv.Atoi(original.Text)
	}
	return suite.Withheld{Bytes: size, Digest: withhold.Digest(r.key, text)}
}

// answersAlike reports whether an action with less of its target gets the same answer. A server is not asked
// about a refusal again, since it would count another. Less text meets no more clauses, so a default stands.
func (g *Gate) answersAlike(ctx context.Context, less client.RawAction, a Answer) bool {
	if g.client != nil && a.Outcome != client.Permit {
		return a.Code == decide.CodeDefault
	}
	b := g.answers(ctx, []part{{raw: less}}, client.BatchOptions{Together: true, Shadow: true})[0]
	return b.Outcome == a.Outcome && b.Clause == a.Clause && b.Code == a.Code
}

// annotate says which parts of a refused action were at fault, as far as the gate can know.
func (g *Gate) annotate(line *suite.Record, retargeted client.RawAction, answer Answer) {
	a := action.Parse(retargeted)
	if a.Fault != nil {
		return
	}
	if a.Kind == action.Process {
		line.Subject = suite.Subject(a, answer.Reason)
	}
	if line.Inexact {
		return
	}
	if g.policy == nil {
		line.Parts = suite.Sole(a, answer.Reason)
		return
	}
	now, restricted := time.Now(), line.Restricted
	e := g.policy.Explain(a, now)
	if part := e.Verdict.Part; part != nil {
		line.Subject = cmp.Or(part.Program, part.Target, line.Subject)
	}
	line.Judge(g.policy, e, now)
	line.Restricted = line.Restricted || restricted
}

// append writes a call's lines at once, so that those of several processes do not mix.
func (r *recorder) append(lines ...suite.Record) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, line := range lines {
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	_, err := r.to.Write(text.Bytes())
	return err
}
