package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"google.golang.org/protobuf/encoding/protojson"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/wire/describe"
	"github.com/writ/writ/internal/wire/display"
)

type budgetsCmd struct {
	MandateID string `placeholder:"ID" help:"List only this mandate's totals."`
	Limit     int32  `default:"20" env:"-" placeholder:"N" help:"How many to list: 20 by default, and at most 200."`
	JSON      bool   `name:"json" help:"Print the totals as JSON."`
	remote
}

func (c *budgetsCmd) Run(ctx context.Context, t *terminal) error {
	if c.Limit < 1 {
		return errors.New("--limit must be at least 1")
	}
	conn, err := c.dial(ctx, t)
	if err != nil {
		return err
	}
	defer conn.Close()
	list, err := writv1.NewAuditServiceClient(conn.Conn()).ListTotals(ctx,
		&writv1.ListTotalsRequest{MandateId: c.MandateID, Limit: c.Limit})
	if err != nil {
		return err
	}
	for _, gap := range list.GetGaps() {
		line(t.err, "Note: %s.", gap)
	}
	switch {
	case c.JSON:
		text, err := protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(list)
		if err != nil {
			return err
		}
		return t.printJSON(json.RawMessage(text))
	case len(list.GetTotals()) == 0:
		line(t.err, "There are no totals to list.")
		return nil
	}
	table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MANDATE\tBUDGET\tUSED\tCAP\tWINDOW\tFOR")
	for _, total := range list.GetTotals() {
		whose := cmp.Or(describe.Per(total.GetPer()), "all")
		if total.GetErased() {
			whose = "(erased)"
		}
		for _, cell := range []string{
			total.GetMandateId(), total.GetBudget(), total.GetUsed(), strings.TrimSpace(total.GetMax() + " " + total.GetCurrency()),
			budget.WindowText(total.GetWindow().AsDuration()),
		} {
			fmt.Fprint(table, display.Text(cell), "\t")
		}
		fmt.Fprintln(table, whose)
	}
	return table.Flush()
}
