package console

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/activity"
	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire"
	"github.com/writ/writ/internal/wire/describe"
	"github.com/writ/writ/internal/wire/display"
)

// ranked is how many rows each of the Activity page's rankings has, and refusalsAtOnce how many a page of refusals.
const ranked, refusalsAtOnce = 5, 50

// overview is the Activity page.
type overview struct {
	Recording bool  `json:"recording"`
	Refusals  int64 `json:"refusals"`
	Shadow    int64 `json:"shadow"`
	Dropped   int64 `json:"dropped"`
	// Hours has the refusals and the requests of each hour. Only the page knows where its days begin.
	Hours     [][2]int64       `json:"hours"`
	Requests  map[string]int64 `json:"requests"`
	ByClause  []group          `json:"by_clause,omitempty"`
	BySubject []group          `json:"by_subject,omitempty"`
	Totals    []total          `json:"totals,omitempty"`
	Gaps      []string         `json:"gaps,omitempty"`
	Frozen    []freeze         `json:"frozen,omitempty"`
}

type group struct {
	Name    string `json:"name"`
	Mandate string `json:"mandate,omitempty"`
	Example string `json:"example"`
	Count   int64  `json:"count"`
	Scope   scope  `json:"scope"`
}

type total struct {
	Budget  string  `json:"budget"`
	Mandate string  `json:"mandate"`
	Per     string  `json:"per"`
	Erased  bool    `json:"erased"`
	Used    string  `json:"used"`
	Max     string  `json:"max"`
	Window  string  `json:"window"`
	Share   float64 `json:"share"`
	Scope   scope   `json:"scope"`
	// Charges and Unlisted add up to Used.
	Charges  []charge `json:"charges"`
	Unlisted string   `json:"unlisted"`
}

type charge struct {
	At     time.Time `json:"at"`
	Amount string    `json:"amount"`
}

type freeze struct {
	What  string    `json:"what"`
	Name  string    `json:"name"`
	Since time.Time `json:"since"`
	// Raw is the name for a scope.
	Raw string `json:"raw"`
}

func (c *console) activity(in *call) (any, error) {
	a, err := c.svc.GetActivity(in.ctx, in.who, &writv1.GetActivityRequest{
		Filter: scope{Since: in.Scope.Since, Until: in.Scope.Until}.refusals(),
		Limit:  ranked, Step: durationpb.New(time.Hour),
	})
	if err != nil {
		return nil, err
	}
	totals, err := c.svc.Spending(in.ctx, in.who, ranked)
	if err != nil {
		return nil, err
	}
	freezes, err := c.svc.Freezes(in.ctx, in.who)
	if err != nil {
		return nil, err
	}
	o := overviewOf(a)
	for i, t := range totals.GetTotals() {
		o.Totals = append(o.Totals, totalOf(t, totals.Charges[i]))
	}
	for _, gap := range totals.GetGaps() {
		o.Gaps = append(o.Gaps, display.Text(gap))
	}
	for _, f := range freezes {
		o.Frozen = append(o.Frozen, freeze{f.Scope, display.Text(f.Name), f.Since, f.Name})
	}
	return o, nil
}

func overviewOf(a *writv1.GetActivityResponse) overview {
	r := a.GetRequests()
	o := overview{
		Recording: a.GetRecording(), Refusals: a.GetRefusals(), Shadow: a.GetShadow(), Dropped: a.GetDropped(),
		Requests: map[string]int64{
			"opened": r.GetOpened(), "answered": r.GetAnswered(), "by_link": r.GetAnsweredByLink(),
			"waiting": r.GetWaiting(), "expired": r.GetExpired(), "withdrawn": r.GetWithdrawn(),
			"median": r.GetMedianWait().GetSeconds(), "p90": r.GetP90Wait().GetSeconds(),
		},
	}
	for _, p := range a.GetPeriods() {
		o.Hours = append(o.Hours, [2]int64{p.GetRefusals(), p.GetRequests()})
	}
	for _, g := range a.GetByClause() {
		e := g.GetExample()
		o.ByClause = append(o.ByClause, group{
			Name: short(activity.Why(e)), Mandate: short(activity.Mandate(e)), Example: short(activity.Example(e)),
			Count: g.GetCount(), Scope: scope{Mandate: e.GetMandateId(), Clause: e.GetClause(), Code: e.GetCode()},
		})
	}
	for _, g := range a.GetBySubject() {
		e := g.GetExample()
		o.BySubject = append(o.BySubject, group{
			Name: short(e.GetSubject()), Example: short(activity.Example(e)),
			Count: g.GetCount(), Scope: scope{Subject: e.GetSubject()},
		})
	}
	return o
}

func totalOf(t *writv1.BudgetTotal, latest store.LatestCharges) total {
	// The service wrote these decimals, and their ratio only sets the length of a bar.
	used, _ := strconv.ParseFloat(t.GetUsed(), 64)
	most, _ := strconv.ParseFloat(t.GetMax(), 64)
	share := 1.0
	if most > 0 {
		share = used / most
	}
	charges := make([]charge, len(latest.Charges))
	for i, c := range latest.Charges {
		charges[i] = charge{c.At, c.Amount.String()}
	}
	return total{
		Charges: charges, Unlisted: latest.Unlisted.String(),
		Budget: short(t.GetBudget()), Mandate: short(t.GetMandateId()), Erased: t.GetErased(),
		Per: describe.Per(t.GetPer()), Used: t.GetUsed(), Share: share,
		Max:    display.Text(strings.TrimSpace(t.GetMax() + " " + t.GetCurrency())),
		Window: budget.WindowText(t.GetWindow().AsDuration()), Scope: scope{Mandate: t.GetMandateId()},
	}
}

// refusal is a row of the page of refusals.
type refusal struct {
	Action  string          `json:"action"`
	Outcome string          `json:"outcome"`
	Shadow  bool            `json:"shadow"`
	Count   int64           `json:"count"`
	First   time.Time       `json:"first"`
	Last    time.Time       `json:"last"`
	Fields  []display.Field `json:"fields"`
}

func (c *console) refusals(in *call) (any, error) {
	resp, err := c.svc.ListRefusals(in.ctx, in.who, &writv1.ListRefusalsRequest{
		Filter: in.Scope.refusals(), PageSize: refusalsAtOnce, PageToken: in.Page,
	})
	if err != nil {
		return nil, err
	}
	rows := make([]refusal, len(resp.GetRefusals()))
	for i, r := range resp.GetRefusals() {
		field := func(label, value string) display.Field {
			return display.Field{Label: label, Value: display.Text(value)}
		}
		rows[i] = refusal{
			Action: display.Text(activity.Example(r)), Outcome: wire.Word(r.GetOutcome()), Shadow: r.GetShadow(),
			Count: r.GetCount(), First: r.GetFirstTime().AsTime(), Last: r.GetLastTime().AsTime(),
			Fields: slices.DeleteFunc([]display.Field{
				field("Mandate", activity.Mandate(r)), field("Clause", activity.Why(r)), field("Kind", r.GetKind()),
				field("Caller", r.GetCaller()), field("Agent", r.GetAgent()), field("Session", r.GetSession()),
				field("User", r.GetUser()),
			}, func(f display.Field) bool { return f.Value == "" }),
		}
	}
	return map[string]any{"rows": rows, "next": resp.GetNextPageToken()}, nil
}
