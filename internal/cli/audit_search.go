package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"text/tabwriter"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/wire/display"
)

// auditListing is the flags of a command that lists part of the log. No filter has a variable, since one that was set
// for another command would hide rows.
type auditListing struct {
	periodFlags
	JSON bool `name:"json" env:"-" xor:"format" help:"Print each row as a line of JSON."`
	CSV  bool `name:"csv" env:"-" xor:"format" help:"Print CSV, in which a spreadsheet takes no cell for a formula."`
	remote
}

const auditPageSize = 500

type auditSearchCmd struct {
	Agent     string `env:"-" placeholder:"NAME" help:"Only this agent's, in any case."`
	Caller    string `env:"-" placeholder:"NAME" help:"Only this caller's."`
	Approver  string `env:"-" placeholder:"NAME" help:"Only what this person approved or rejected."`
	Verb      string `env:"-" placeholder:"WORD" help:"Only verbs with this word: delete finds delete_user and DeleteBucket."`
	MandateID string `env:"-" placeholder:"ID" help:"Only those under this mandate."`
	auditListing
}

func (c *auditSearchCmd) Run(ctx context.Context, t *terminal) error {
	return listing[*writv1.AuditRow]{
		one: "request or charge", many: "requests and charges",
		page: func(log writv1.AuditServiceClient, p period, token string) ([]*writv1.AuditRow, string, error) {
			page, err := log.Search(ctx, &writv1.SearchRequest{
				Agent: c.Agent, Caller: c.Caller, Approver: c.Approver, Verb: c.Verb, MandateId: c.MandateID,
				Since: bound(p.since), Until: bound(p.until), PageSize: auditPageSize, PageToken: token,
			})
			return page.GetRows(), page.GetNextPageToken(), err
		},
		screen: func(r *writv1.AuditRow) []string {
			target, outcome := shorten(r.GetTarget()), r.GetOutcome()
			if r.GetErased() {
				target = "(erased)"
			}
			if r.GetRejectedBy() != "" {
				outcome += " by " + r.GetRejectedBy()
			}
			if r.GetReleased() && r.GetRequestId() != "" {
				outcome += ", released"
			}
			return []string{
				localTime(r.GetTime()), joined(r.GetAgents()), joined(r.GetVerbs()), target, outcome, joined(r.GetApprovers()),
				r.GetCaller(), r.GetMandateId(), cmp.Or(r.GetRequestId(), r.GetChargeId()), indexes(r.GetEntries()),
			}
		},
		heading: "TIME\tAGENT\tVERB\tTARGET\tOUTCOME\tAPPROVED BY\tCALLER\tMANDATE\tID\tENTRIES",
		columns: "time request_id charge_id caller agents mandate_id clause kind verbs target approvers rejected_by " +
			"outcome released erased entries",
		cells: func(r *writv1.AuditRow) []string {
			return []string{
				utc(r.GetTime().AsTime()), r.GetRequestId(), r.GetChargeId(), r.GetCaller(), joined(r.GetAgents()),
				r.GetMandateId(), r.GetClause(), r.GetKind(), joined(r.GetVerbs()), r.GetTarget(), joined(r.GetApprovers()),
				r.GetRejectedBy(), r.GetOutcome(), fmt.Sprint(r.GetReleased()), fmt.Sprint(r.GetErased()), indexes(r.GetEntries()),
			}
		},
	}.run(ctx, t, c.auditListing)
}

type auditChangesCmd struct{ auditListing }

func (c *auditChangesCmd) Run(ctx context.Context, t *terminal) error {
	return listing[*writv1.RuleChange]{
		one: "change", many: "changes",
		page: func(log writv1.AuditServiceClient, p period, token string) ([]*writv1.RuleChange, string, error) {
			page, err := log.ListRuleChanges(ctx, &writv1.ListRuleChangesRequest{
				Since: bound(p.since), Until: bound(p.until), PageSize: auditPageSize, PageToken: token,
			})
			return page.GetChanges(), page.GetNextPageToken(), err
		},
		heading: "TIME\tENTRY\tCHANGE\tRULE\tNAME\tDETAIL",
		screen: func(r *writv1.RuleChange) []string {
			return []string{
				localTime(r.GetTime()), fmt.Sprint(r.GetIndex()), r.GetChange(), r.GetRule(), r.GetName(),
				cmp.Or(r.GetSettingsJson(), r.GetReason()),
			}
		},
		columns: "time index change rule name settings_json reason",
		cells: func(r *writv1.RuleChange) []string {
			return []string{
				utc(r.GetTime().AsTime()), fmt.Sprint(r.GetIndex()), r.GetChange(), r.GetRule(), r.GetName(),
				r.GetSettingsJson(), r.GetReason(),
			}
		},
	}.run(ctx, t, c.auditListing)
}

// listing prints rows of one kind as they come, so that any number take little memory.
type listing[Row proto.Message] struct {
	one, many string
	page      func(log writv1.AuditServiceClient, p period, token string) (rows []Row, next string, err error)
	// screen gives a row's cells under heading, and cells gives them for CSV, under columns.
	heading, columns string
	screen, cells    func(Row) []string
}

func (l listing[Row]) run(ctx context.Context, t *terminal, flags auditListing) error {
	p, err := flags.period(time.Now())
	if err != nil {
		return err
	}
	conn, err := flags.dial(ctx, t)
	if err != nil {
		return err
	}
	defer conn.Close()
	total, printPage := 0, l.printer(t, flags)
	for rows, err := range l.pages(t, writv1.NewAuditServiceClient(conn.Conn()), p) {
		if err == nil {
			err = printPage(rows)
		}
		if total += len(rows); err != nil {
			return err
		}
	}
	line(t.err, "Found %s %s.", count(total, l.one, l.many), p)
	return nil
}

func (l listing[Row]) pages(t *terminal, log writv1.AuditServiceClient, p period) iter.Seq2[[]Row, error] {
	return func(yield func([]Row, error) bool) {
		for token := ""; ; {
			rows, next, err := l.page(log, p, token)
			if status.Code(err) == codes.Aborted { // each call takes the index further
				line(t.err, "Waiting: %s.", strings.TrimSuffix(status.Convert(err).Message(), ": search again shortly"))
				continue
			}
			if token = next; !yield(rows, err) || token == "" {
				return
			}
		}
	}
}

func (l listing[Row]) printer(t *terminal, flags auditListing) func([]Row) error {
	switch {
	case flags.JSON:
		return func(rows []Row) error {
			for _, r := range rows {
				text, err := protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(r)
				if err := cmp.Or(err, t.printJSON(json.RawMessage(text))); err != nil {
					return err
				}
			}
			return nil
		}
	case flags.CSV:
		sheet := newSheet(t.out, strings.Fields(l.columns)...)
		return func(rows []Row) error {
			for _, r := range rows {
				sheet.row(l.cells(r)...)
			}
			return sheet.flush()
		}
	}
	table, heading := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0), l.heading+"\n"
	return func(rows []Row) error {
		for _, r := range rows {
			cells := l.screen(r)
			for i, cell := range cells {
				cells[i] = display.Text(cmp.Or(cell, "-"))
			}
			fmt.Fprint(table, heading, strings.Join(cells, "\t"), "\n")
			heading = ""
		}
		return table.Flush()
	}
}

func bound(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

func localTime(t *timestamppb.Timestamp) string {
	return t.AsTime().Local().Format("2006-01-02 15:04:05 MST")
}

func joined(names []string) string { return strings.Join(names, ", ") }

// indexes are parted by a comma and a space, which no spreadsheet takes for one number.
func indexes(entries []int64) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(entries), "[]"), " ", ", ")
}
