package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/tools/bench/workload"
)

const (
	manyTotals  = 1000
	manyCharges = 1_000_000
)

// budgeted permits every file action, and charges it to a budget that never fills.
const budgeted = `{"schema_version":"writ-1","mandate_id":%q,"purpose":"Count file actions.","default":"deny",
"budgets":[{"id":"files","max_count":1000000000,"window":"24h"%s}],
"clauses":[{"id":"counted","effect":"permit","budgets":["files"],"match":{"kind":["file"]}}]}`

// budgets runs Checks that charge, on a PostgreSQL that is a network away, beside whole flows.
func (b *bench) budgets(ctx context.Context) error {
	pg, err := b.startPostgres()
	if err != nil {
		return err
	}
	var contenders []*contender
	for _, row := range []struct {
		name, per   string
		flows, full bool
	}{
		{name: "Two-phase flows with no budget", flows: true},
		{name: "Checks over 1,000 totals", per: `,"per":["target"]`},
		{name: "Checks on one total that starts empty"},
		{name: "Checks on one total with a million charges", full: true},
	} {
		url, err := pg.database()
		if err != nil {
			return err
		}
		var w *writ
		call := (*writ).charge
		if row.flows {
			call = (*writ).flow
			w, err = b.startOnDisk(ctx, b.writ, pg.relay.via(url), 1)
		} else {
			mandates := map[string]string{mandateID: fmt.Sprintf(budgeted, mandateID, row.per)}
			w, err = b.startWrit(ctx, mandates, pg.relay.via(url))
		}
		if err == nil && row.full {
			err = b.fillTotal(ctx, w, url)
		}
		if err != nil {
			return err
		}
		database, err := b.backendCPU(ctx, url)
		if err != nil {
			return err
		}
		contenders = append(contenders, &contender{
			name: row.name, servers: w.replicas, otherCPU: database, weight: 1,
			load: func(ctx context.Context, calls int) (timing, error) {
				return b.callsFor(ctx, inFlight, time.Duration(calls)*200*time.Microsecond,
					func(ctx context.Context, n int) error { return call(w, ctx, n) })
			},
		})
	}
	if err := b.race(ctx, contenders...); err != nil {
		return err
	}
	var rows [][]string
	for _, c := range contenders {
		rows = append(rows, []string{
			c.name, number(c.rate.median()), c.rate.spread(),
			duration(c.cpu.median()), duration(c.p50.median()), duration(c.p99.median()),
		})
	}
	flows, many, one, full := contenders[0], contenders[1], contenders[2], contenders[3]
	heading("Budgets with PostgreSQL at a distance")
	fmt.Printf("The relay held a reply for %s on average.\n\n", duration(pg.relay.meanDelay()))
	table("Load | A second | Spread | CPU of Writ and the database for each | p50 | p99", rows)
	goals(
		atLeast("Budgeted Checks a second against flows", many.rate.over(flows.rate), 3),
		atLeast("One shared total against many", one.rate.over(many.rate), 0.8),
		atMost("A million charges against none: time", one.rate.over(full.rate), 1.5),
		atMost("A million charges against none: CPU", full.cpu.over(one.cpu), 1.5),
	)
	return nil
}

func (w *writ) charge(ctx context.Context, n int) error {
	_, err := w.charged(ctx, n)
	return err
}

// charged makes a signed Check with an attempt's id, as a client does, and returns what its total held.
func (w *writ) charged(ctx context.Context, n int) (before string, _ error) {
	a := workload.Last(2)
	a.Target += fmt.Sprint(".", n%manyTotals)
	reply, err := w.decisions(0).Check(withKey(ctx, w.callerKey),
		&writv1.CheckRequest{MandateId: mandateID, Action: typed(a), AttemptId: fmt.Sprintf("attempt-%016d", n)})
	if err != nil {
		return "", err
	}
	d := reply.GetDecision()
	if d.GetChargeId() == "" || len(d.GetBudgets()) != 1 {
		return "", fmt.Errorf("nothing was charged: %s", d.GetReason())
	}
	return d.GetBudgets()[0].GetBefore(), nil
}

// fillTotal makes one charge, and then turns it into the last of a million that came 50 ms apart. Their
// keys are spread as random ones are, but come in order, which is far quicker to index.
func (b *bench) fillTotal(ctx context.Context, w *writ, url string) error {
	if err := w.charge(ctx, b.fresh(1)); err != nil {
		return err
	}
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, fmt.Sprintf(`
		UPDATE totals SET running = '%[1]d', used = %[1]d;
		UPDATE spending SET opening = '%[2]d';
		INSERT INTO spending (total, at, series, opening, amount)
			SELECT total, latest - (%[1]d - n) * 50000::bigint, series, (n - 1)::text, '1'
			FROM totals, generate_series(1, %[2]d) n;
		INSERT INTO charges (id, attempt, at, expires, record)
			SELECT 'chg_' || upper(key), key, at - (%[1]d - n) * 50000::bigint, expires - (%[1]d - n) * 50000::bigint, '{}'
			FROM charges, generate_series(1, %[2]d) n, rpad(lpad(to_hex(n * 4294::bigint), 8, '0'), 32, '0') key`, manyCharges, manyCharges-1)); err != nil {
		return err
	}
	// Otherwise PostgreSQL would do this by itself, in somebody's round.
	for _, settle := range []string{`VACUUM ANALYZE spending, charges`, `CHECKPOINT`} {
		if _, err := conn.Exec(ctx, settle); err != nil {
			return err
		}
	}
	before, err := w.charged(ctx, b.fresh(1))
	if err == nil && before != strconv.Itoa(manyCharges) {
		err = fmt.Errorf("the filled total holds %s", before)
	}
	return err
}
