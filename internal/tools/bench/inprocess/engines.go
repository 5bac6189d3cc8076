package main

import (
	"context"
	"errors"
	"time"

	"github.com/cedar-policy/cedar-go"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/tools/bench/workload"
)

var started = time.Now()

var engines = []struct {
	name    string
	compile func(clauses int) (engine, error)
}{
	{workload.WritMatch, writ((*decide.Index).Match)},
	{workload.WritDecide, writ(func(x *decide.Index, a *action.Action) decide.Verdict { return x.Decide(a, started) })},
	{workload.OPA, opa},
	{workload.Cedar, cedarGo},
}

func writ(answer func(*decide.Index, *action.Action) decide.Verdict) func(int) (engine, error) {
	return func(clauses int) (engine, error) {
		p := policy.Compile([]byte(workload.Mandate("sandbox", clauses)))
		if !p.Valid() {
			return nil, errors.New(p.Report(started).Reason)
		}
		index := decide.Compile(p.Mandate())
		return func(a workload.Action) decision {
			parsed := action.Parse([]byte(a.JSON("")))
			return func() (bool, error) {
				verdict := answer(index, parsed)
				if verdict.Outcome == decide.Error {
					return false, errors.New(verdict.Reason)
				}
				return verdict.Outcome == decide.Permit, nil
			}
		}, nil
	}
}

func opa(clauses int) (engine, error) {
	ctx := context.Background()
	query, err := rego.New(rego.Query("data.sandbox.allow"), rego.Module("sandbox.rego", workload.Rego(clauses))).PrepareForEval(ctx)
	return func(a workload.Action) decision {
		input := ast.MustInterfaceToValue(map[string]any{"kind": a.Kind, "verb": a.Verb, "target": a.Target})
		options := []rego.EvalOption{rego.EvalParsedInput(input), rego.EvalMetrics(metrics.NoOp())}
		return func() (bool, error) {
			results, err := query.Eval(ctx, options...)
			return results.Allowed(), err
		}
	}, err
}

func cedarGo(clauses int) (engine, error) {
	policies, err := cedar.NewPolicySetFromBytes("sandbox.cedar", []byte(workload.CedarPolicies(clauses)))
	entities := cedar.EntityMap{}
	return func(a workload.Action) decision {
		request := cedar.Request{
			Principal: cedar.NewEntityUID("Agent", workload.Agent),
			Action:    cedar.NewEntityUID("Action", cedar.String(a.Verb)),
			Resource:  cedar.NewEntityUID(cedar.EntityType(a.Kind), cedar.String(a.Target)),
			Context:   cedar.NewRecord(cedar.RecordMap{"target": cedar.String(a.Target)}),
		}
		return func() (bool, error) {
			answer, diagnostic := cedar.Authorize(policies, entities, request)
			if len(diagnostic.Errors) > 0 {
				return false, errors.New(diagnostic.Errors[0].Message)
			}
			return answer == cedar.Allow, nil
		}
	}, err
}
