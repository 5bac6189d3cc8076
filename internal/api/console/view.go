package console

import (
	"math"
	"slices"
	"strings"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/wire"
	"github.com/writ/writ/internal/wire/describe"
	"github.com/writ/writ/internal/wire/display"
)

// The types here are all that a page learns of a request. Every user's string in them has been
// through display, and no number of an action reaches JavaScript as a number.

// rowRunes bounds a text in a list, where nothing can be answered. A request's page cuts nothing.
const rowRunes = 200

// row is a request in a list.
type row struct {
	ID        string    `json:"id"`
	State     string    `json:"state"`
	Erased    bool      `json:"erased"`
	Summary   string    `json:"summary"`
	Operation string    `json:"operation"`
	Caller    string    `json:"caller"`
	Mandate   string    `json:"mandate"`
	Created   time.Time `json:"created"`
	// LeftMS is by the server's clock, which is the one that counts.
	LeftMS int64 `json:"left_ms"`
	// Progress says how far each need is met, unless any one approver is enough.
	Progress []string `json:"progress,omitempty"`
	// Waits says why a pending request needs no approval from the approver who looks, if it needs none.
	Waits string `json:"waits,omitempty"`
	// Repeat is set if the same operation was granted shortly before.
	Repeat bool `json:"repeat,omitempty"`
	// WaitedS is the seconds until its first answer, if it had to wait for that.
	WaitedS int64 `json:"waited_s,omitempty"`
}

func rowOf(who approval.Approver, r *writv1.Request) row {
	p := r.GetPreview()
	a := wire.Asked(p.GetCaller(), p.GetActionJson(), p.GetUserJson())
	return row{
		ID: r.GetId(), State: stateName(r.GetState()), Erased: p.GetActionJson() == "",
		Summary: short(p.GetEffects().GetSummary()), Operation: short(strings.TrimSpace(a.Verb + " " + a.Target)),
		Caller: display.Text(p.GetCaller()), Mandate: display.Text(p.GetMandateId()),
		Created: r.GetCreatedAt().AsTime(), LeftMS: time.Until(p.GetExpiresAt().AsTime()).Milliseconds(),
		Progress: describe.Progress(r.GetNeeds()),
		Waits:    describe.Waits(who, r, a),
		Repeat:   r.GetRepeats() != "",
		WaitedS:  waited(r),
	}
}

func waited(r *writv1.Request) int64 {
	if len(r.GetAnswers()) == 0 {
		return 0
	}
	return int64(math.Ceil(max(0, r.GetAnswers()[0].GetAnsweredAt().AsTime().Sub(r.GetCreatedAt().AsTime()).Seconds())))
}

func stateName(s writv1.State) string {
	return strings.ToLower(strings.TrimPrefix(s.String(), "STATE_"))
}

func short(text string) string {
	runes := 0
	for i := range text {
		if runes++; runes > rowRunes {
			return display.Text(text[:i]) + "…"
		}
	}
	return display.Text(text)
}

// detail is a request on its own page.
type detail struct {
	row
	Items         []string        `json:"items,omitempty"`
	EffectsState  string          `json:"effects_state"`
	Fields        []display.Field `json:"fields,omitempty"`
	Parameters    []display.Field `json:"parameters,omitempty"`
	Verified      []display.Field `json:"verified"`
	Stated        []display.Field `json:"stated,omitempty"`
	Rule          []display.Field `json:"rule"`
	Budgets       []display.Field `json:"budgets,omitempty"`
	Released      bool            `json:"released,omitempty"`
	Justification string          `json:"justification"`
	Answers       []answer        `json:"answers,omitempty"`
	Report        string          `json:"report"`
	Log           *log            `json:"log,omitempty"`
	Repeats       *earlier        `json:"repeats,omitempty"`
	Frozen        string          `json:"frozen,omitempty"`
	OverBudget    bool            `json:"over_budget,omitempty"`
	CallerGone    bool            `json:"caller_gone,omitempty"`
	SettledBy     string          `json:"settled_by,omitempty"`
	SettledByMe   bool            `json:"settled_by_me,omitempty"`
}

// earlier is a granted request for the same operation.
type earlier struct {
	ID    string `json:"id"`
	State string `json:"state"`
}

type answer struct {
	Approver string    `json:"approver"`
	Approved bool      `json:"approved"`
	Comment  string    `json:"comment,omitempty"`
	At       time.Time `json:"at"`
	Mine     bool      `json:"mine,omitempty"`
	Void     string    `json:"void,omitempty"`
}

func detailOf(who approval.Approver, r *writv1.Request, standing service.Standing, state *records.LogState) detail {
	p := r.GetPreview()
	a := wire.Asked(p.GetCaller(), p.GetActionJson(), p.GetUserJson())
	d := detail{
		row: rowOf(who, r), EffectsState: display.Text(p.GetEffects().GetState()),
		Rule:          display.Rule(p.GetMandateId(), r.GetClause(), r.GetClauseNote(), display.Prose),
		Justification: display.Prose(a.Justification), Report: display.Prose(r.GetReportDetail()), Log: logOf(state),
	}
	d.Verified, d.Stated = display.Asker(a, p.GetCaller())
	d.Budgets, d.Released = describe.Budgets(r.GetBudgets()), r.GetReleased()
	d.Summary = display.Prose(p.GetEffects().GetSummary())
	d.OverBudget = slices.ContainsFunc(r.GetBudgets(), describe.Blocks)
	d.Frozen, d.CallerGone = standing.Frozen, standing.CallerGone
	d.SettledBy, d.SettledByMe = display.Text(r.GetSettledBy()), r.GetSettledBy() == who.Name
	if r.GetRepeats() != "" {
		d.Repeats = &earlier{ID: r.GetRepeats(), State: stateName(r.GetRepeatsState())}
	}
	if !d.Erased {
		d.Fields, d.Parameters = display.Operation(a), display.Parameters(a)
	}
	for _, item := range p.GetEffects().GetItems() {
		d.Items = append(d.Items, display.Prose(item))
	}
	for i, given := range r.GetAnswers() {
		d.Answers = append(d.Answers, answer{
			Approver: display.Text(given.GetApprover()), Approved: given.GetApproved(),
			Comment: display.Prose(given.GetComment()), At: given.GetAnsweredAt().AsTime(),
			Mine: standing.Answers[i].Mine, Void: standing.Answers[i].Void,
		})
	}
	return d
}

type log struct {
	Size    int64              `json:"size"`
	Root    string             `json:"root"`
	Entries []records.LogEntry `json:"entries,omitempty"`
}

func logOf(state *records.LogState) *log {
	if state == nil {
		return nil
	}
	l := &log{Size: state.Size, Root: state.Root}
	for _, e := range state.Entries {
		e.Actor = display.Text(e.Actor)
		l.Entries = append(l.Entries, e)
	}
	return l
}
