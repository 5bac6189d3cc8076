// Package activity says what is kept of a Check that did not permit, and ranks and prints such refusals,
// whether a server or a shadow file kept them. A Refusal has no place for parameters or a justification,
// and what is printed is safe for a terminal.
package activity

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/document/credential"
)

// Withheld stands for a text in which a credential was found.
const Withheld = "(withheld)"

// The most bytes that are kept of a target, of a subject and of each other text. The store has 2,000 for all.
const MaxTarget, maxSubject, MaxText = 512, 256, 128

// maxName is for the names that the operator chose. Who may see a refusal depends on them, so they are kept whole
// as far as the store takes any name.
const maxName = 2000

// Window is how the day is divided: refusals that are alike become a count within one. Every time zone's day
// begins with one.
const Window = 15 * time.Minute

// Facts is what was refused, and why. Refusals with equal facts are alike. The fields are those of
// writv1.Refusal, with Outcome as a word such as "deny".
type Facts struct {
	Caller, Agent, Session, User     string
	MandateID, Clause, Outcome, Code string
	Kind, Verb, Target, Subject      string
	Counterparty, Amount             string
	Shadow                           bool
}

// Refusal is one or more refusals that are alike.
type Refusal struct {
	Facts
	First, Last time.Time
	Count       int64
}

// Merge counts in another that is alike.
func (r *Refusal) Merge(other *Refusal) {
	if r.Count += other.Count; other.First.Before(r.First) {
		r.First = other.First
	}
	if other.Last.After(r.Last) {
		r.Last = other.Last
	}
}

// Clean returns the facts as they may be kept: credentials are withheld, long texts are cut, and every text is
// UTF-8 without NUL. The result shares no memory with a request, which may be large.
func (f Facts) Clean() Facts {
	whole := f.Target
	f.Target = clean(whole, MaxTarget)
	// A part of the target may hold a piece of the credential that cannot be recognised alone.
	if f.Target == Withheld && !plainName(f.Subject) {
		f.Subject = Withheld
	}
	f.Subject = clean(f.Subject, maxSubject)
	for _, text := range []*string{
		&f.Agent, &f.Session, &f.User, &f.Clause, &f.Kind, &f.Verb, &f.Counterparty, &f.Amount,
	} {
		*text = clean(*text, MaxText)
	}
	f.Caller, f.MandateID = clean(f.Caller, maxName), clean(f.MandateID, maxName)
	return f
}

// plainName reports whether the text is like the name of a program.
func plainName(text string) bool {
	return len(text) <= 16 && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789.-") == ""
}

// clean searches before it cuts, since half of a credential may not be recognised.
func clean(text string, limit int) string {
	if _, found := credential.InText(text); found {
		return Withheld
	}
	text = strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), 2*limit)], "\x00", "\ufffd"), "\ufffd")
	if len(text) <= limit {
		return strings.Clone(text)
	}
	for limit -= len("…"); !utf8.RuneStart(text[limit]); {
		limit--
	}
	return text[:limit] + "…"
}

// Proto returns the refusal as the API gives it.
func (r *Refusal) Proto() *writv1.Refusal {
	return &writv1.Refusal{
		FirstTime: timestamppb.New(r.First), LastTime: timestamppb.New(r.Last), Count: r.Count,
		Caller: r.Caller, Agent: r.Agent, Session: r.Session, User: r.User,
		MandateId: r.MandateID, Clause: r.Clause, Code: r.Code,
		Outcome: writv1.Outcome(writv1.Outcome_value["OUTCOME_"+strings.ToUpper(r.Outcome)]),
		Kind:    r.Kind, Verb: r.Verb, Target: r.Target, Subject: r.Subject,
		Counterparty: r.Counterparty, Amount: r.Amount, Shadow: r.Shadow,
	}
}

// Matches reports whether the filter selects the refusal. A nil one selects all.
func (r *Refusal) Matches(f *writv1.RefusalFilter) bool {
	differs := func(pair [2]string) bool { return cmp.Or(pair[0], pair[1]) != pair[1] }
	return (f.GetSince() == nil || !r.Last.Before(f.GetSince().AsTime())) &&
		(f.GetUntil() == nil || r.First.Before(f.GetUntil().AsTime())) &&
		!slices.ContainsFunc([][2]string{
			{f.GetMandateId(), r.MandateID}, {f.GetCaller(), r.Caller}, {f.GetAgent(), r.Agent},
			{f.GetClause(), r.Clause}, {f.GetCode(), r.Code}, {f.GetSubject(), r.Subject},
		}, differs)
}
