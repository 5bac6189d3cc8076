package suite

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
)

// Mark stands in a record's target where text was withheld.
const Mark = "…"

// CodeNotJudged is the code of a call that got no decision, and so would have been stopped.
const CodeNotJudged = "not_judged"

// Record is one line of a .jsonl file: an action that was seen, and the answer that it got.
// Write it with a json.Encoder.
type Record struct {
	Name string `json:"name"`
	// Time bears only on totals. The mandate is asked at the time of the run.
	Time time.Time `json:"time"`
	Notes
	// Action is left out only under CodeNotJudged.
	Action json.RawMessage `json:"action,omitempty"`
	// Outcome is permit, deny, escalate or error. Clause is empty when no clause decided.
	Outcome string `json:"outcome"`
	Clause  string `json:"clause"`
	Code    string `json:"code"`
}

// Notes are what a shadow adds to an action and its answer. None of them bears on a decision.
type Notes struct {
	// Call is the same in the lines of one tool call, which stand together.
	Call    string `json:"call,omitempty"`
	Agent   string `json:"agent,omitempty"`
	User    string `json:"user,omitempty"`
	Session string `json:"session,omitempty"`
	Mandate string `json:"mandate_id,omitempty"`
	// Subject is the program or the file that decided a command line's refusal.
	Subject string `json:"subject,omitempty"`
	// Reason is only for CodeNotJudged.
	Reason string `json:"reason,omitempty"`
	// Withheld has "target", and "parameters.NAME" for each one that the action has lost.
	Withheld map[string]Withheld `json:"withheld,omitempty"`
	// Inexact is set unless the kept target is known to get the answer that the whole one got.
	Inexact bool `json:"inexact,omitempty"`
	// Restricted is set when more than the default stood in the action's way.
	Restricted bool `json:"restricted,omitempty"`
	// Draft is set when the mandate is known to have the first format, which has few conditions.
	Draft bool `json:"draft_mandate,omitempty"`
	// KnowsPrograms is set when the mandate is known to have know_programs.
	KnowsPrograms bool `json:"know_programs,omitempty"`
	// Parts are those that were not permitted, if the shadow could tell.
	Parts []Part `json:"parts,omitempty"`
}

// Withheld stands for a value. Its digest is keyed, as a plain one would let a short password be guessed.
type Withheld struct {
	Bytes  int    `json:"bytes"`
	Digest string `json:"hmac_sha256"`
}

// Records reads one case a line, and holds only one line at a time. It goes on after a line that
// is wrong, and stops at one that is too long or cannot be read.
func Records(r io.Reader) iter.Seq2[Case, *Problem] {
	return func(yield func(Case, *Problem) bool) {
		lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
		lines.Buffer(nil, MaxBytes)
		number := int32(1)
		for ; lines.Scan(); number++ {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			c, problem := parseRecord(lines.Bytes())
			if c.Line = int(number); problem != nil {
				problem.Pos.Line = number
			}
			if !yield(c, problem) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			if errors.Is(err, bufio.ErrTooLong) {
				err = fmt.Errorf("the line is longer than the limit of %d MiB", MaxBytes>>20)
			}
			yield(Case{}, &Problem{Pos: canonjson.Position{Line: number, Column: 1}, Message: err.Error()})
		}
	}
}

func parseRecord(line []byte) (Case, *Problem) {
	doc, err := canonjson.Parse(line)
	if err != nil {
		return Case{}, problemOf(err)
	}
	var r document.Reader
	record := document.At(&doc, "")
	fields := r.Object(record, recordFields...)
	seen, notes := readTime(&r, fields.Get("time")), readNotes(&r, record)
	whole := fields.Get("action")
	if !whole.Given() && fields.Get("code").Text == CodeNotJudged {
		return Case{
			Name: "(not judged)", Action: action.Refused(CodeNotJudged, notes.Reason), Seen: seen, Notes: notes,
			Want: Answer{Outcome: decide.Error.String(), Code: CodeNotJudged},
		}, problemOf(r.Err())
	} else if !whole.Given() {
		r.Missing(whole, "")
	}
	who := askers{caller: r.Optional(fields.Get("caller"))}
	if fields.Get("user").Kind != canonjson.String {
		who = who.within(&r, record)
	}
	c, problem := readCase(&r, record, *whole.Value, who)
	c.Seen, c.Notes = seen, notes
	return c, problem
}

var recordFields = strings.Fields(`name time action user caller approved outcome clause code
	call agent session mandate_id subject reason withheld inexact restricted draft_mandate know_programs parts`)

func readNotes(r *document.Reader, record document.Node) *Notes {
	fields := record.Fields()
	text := func(name string) string { return r.Optional(fields.Get(name)) }
	flag := func(n document.Node) bool { return n.Given() && r.Bool(n) }
	notes := &Notes{
		Call: text("call"), Agent: text("agent"), Session: text("session"), Mandate: text("mandate_id"),
		Subject: text("subject"), Reason: text("reason"), Withheld: map[string]Withheld{},
		Inexact: flag(fields.Get("inexact")), Restricted: flag(fields.Get("restricted")),
		Draft: flag(fields.Get("draft_mandate")), KnowsPrograms: flag(fields.Get("know_programs")),
	}
	if fields.Get("user").Kind == canonjson.String {
		notes.User = text("user")
	}
	withheld := fields.Get("withheld")
	if withheld.Given() && withheld.Kind != canonjson.Object {
		r.Fail(withheld, "must be an object")
	}
	for _, m := range withheld.Members {
		size, _ := m.Value.Get("bytes")
		digest, _ := m.Value.Get("hmac_sha256")
		n, _ := strconv.Atoi(size.Text) // It is only for people.
		notes.Withheld[m.Name] = Withheld{Bytes: n, Digest: digest.Text}
	}
	if parts := fields.Get("parts"); parts.Given() {
		for _, item := range r.List(parts) {
			part := r.Object(item, "kind", "verb", "target", "restricted")
			notes.Parts = append(notes.Parts, Part{
				Kind: r.Filled(part.Get("kind")), Verb: r.Filled(part.Get("verb")),
				Target: r.Optional(part.Get("target")), Restricted: flag(part.Get("restricted")),
			})
		}
	}
	return notes
}
