package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/activity"
)

// The most groups in each ranking: the first fits a screen of 24 lines.
const screenGroups, jsonGroups = 7, 200

type activityCmd struct {
	Files []string `arg:"" optional:"" name:"file" help:"Files from --shadow, to read in place of a server."`
	periodFlags
	// A variable that is set for another command must not narrow a report unseen.
	MandateID string `env:"-" placeholder:"ID" help:"Only this mandate's."`
	Caller    string `env:"-" placeholder:"NAME" help:"Only this caller's."`
	Agent     string `env:"-" placeholder:"NAME" help:"Only this agent's."`
	Clause    string `env:"-" placeholder:"ID" help:"Only what this clause refused."`
	List      bool   `env:"-" xor:"form" help:"List the refusals, the latest first, in place of the rankings."`
	JSON      bool   `name:"json" env:"-" xor:"form" help:"Print the rankings and the refusals as JSON."`
	CSV       bool   `name:"csv" env:"-" xor:"form" help:"Print the refusals as CSV."`
	Suggest   bool   `env:"-" xor:"form" help:"Print narrow permits for the commonest of the files' refusals that met no restriction."`
	Mandate   string `env:"-" placeholder:"FILE" help:"For --suggest: the mandate, which can tell what a server's or an old record cannot."`
	remote
}

func (c *activityCmd) Run(ctx context.Context, t *terminal) error {
	switch {
	case c.Mandate != "" && !c.Suggest:
		return errors.New("--mandate is for --suggest: to replay a file under a mandate, use writ test")
	case len(c.Files) > 0:
		return c.fromFiles(ctx, t)
	case c.Suggest:
		return errors.New("--suggest needs a file from --shadow: a server keeps too little of a refusal")
	case c.Since == "" && c.Until == "":
		c.Since = "24h"
	}
	filter, p, err := c.filter()
	if err != nil {
		return err
	}
	conn, err := c.dial(ctx, t)
	if err != nil {
		return err
	}
	defer conn.Close()
	server := writv1.NewAuditServiceClient(conn.Conn())
	summary, err := server.GetActivity(ctx, &writv1.GetActivityRequest{Filter: filter, Limit: c.groups()})
	if err != nil {
		return err
	}
	if !summary.GetRecording() {
		line(t.err, "This server does not record refusals. Start it with: writ serve --record-refusals")
	}
	var rows []*writv1.Refusal
	for req := (&writv1.ListRefusalsRequest{Filter: filter, PageSize: 1000}); c.List || c.JSON || c.CSV; {
		page, err := server.ListRefusals(ctx, req)
		if err != nil {
			return err
		}
		if rows, req.PageToken = append(rows, page.GetRefusals()...), page.GetNextPageToken(); req.GetPageToken() == "" {
			break
		}
	}
	if summary.GetRecording() && summary.GetRefusals() == 0 {
		defer line(t.err, "Only a Check is recorded. A Preview leaves no trace, even when it is denied.")
	}
	return c.print(t, p.String(), summary, rows)
}

func (c *activityCmd) filter() (*writv1.RefusalFilter, period, error) {
	p, err := c.period(time.Now())
	return &writv1.RefusalFilter{
		MandateId: c.MandateID, Caller: c.Caller, Agent: c.Agent, Clause: c.Clause,
		Since: bound(p.since), Until: bound(p.until),
	}, p, err
}

func (c *activityCmd) groups() int32 {
	if c.JSON {
		return jsonGroups
	}
	return screenGroups
}

func (c *activityCmd) print(t *terminal, when string, summary *writv1.GetActivityResponse, rows []*writv1.Refusal) error {
	if !c.List && !c.JSON && !c.CSV {
		return activity.PrintSummary(t.out, summary, " "+when)
	}
	line(t.err, "%s %s.", count(summary.GetRefusals(), "refusal", "refusals"), when)
	if summary.GetDropped() > 0 {
		line(t.err, "%d more were dropped for lack of room, and are not shown.", summary.GetDropped())
	}
	switch {
	case c.JSON:
		return printActivityJSON(t, summary, rows)
	case c.CSV:
		file := newSheet(t.out, activity.Columns...)
		for _, r := range rows {
			file.row(activity.Cells(r)...)
		}
		return file.flush()
	case len(rows) == 0:
		return nil
	}
	return activity.PrintRows(t.out, rows, time.Local)
}

// printActivityJSON prints the summary as the API gives it, with the refusals as its member "rows".
func printActivityJSON(t *terminal, summary *writv1.GetActivityResponse, rows []*writv1.Refusal) error {
	var whole, list map[string]json.RawMessage
	options := protojson.MarshalOptions{EmitDefaultValues: true}
	text, err := options.Marshal(summary)
	listed, listErr := options.Marshal(&writv1.ListRefusalsResponse{Refusals: rows})
	if err = cmp.Or(err, listErr, json.Unmarshal(text, &whole), json.Unmarshal(listed, &list)); err != nil {
		return err
	}
	whole["rows"] = list["refusals"]
	return t.printJSON(whole)
}
