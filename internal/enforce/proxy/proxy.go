// Package proxy is an MCP server in front of another. It relays JSON-RPC as raw bytes, and forwards
// a tool call only when a mandate permits it or a person has approved it.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/enforce/proxy/message"
)

// Proxy judges the requests to one MCP server.
type Proxy struct {
	// Name is the server's, as it stands in targets.
	Name string
	// Agent is the name under which actions are asked.
	Agent string
	// UserClaim is the claim that names the user in an HTTP client's token. If empty, it is sub.
	UserClaim string
	Gate      *enforce.Gate
	Map       Map
	// Wait is how long a call waits for approval before its link is returned.
	Wait time.Duration
	// Shadow forwards every call that can be read, whatever the answer.
	Shadow bool
	// Logf tells the operator of something. It must be safe for concurrent use.
	Logf func(format string, args ...any)
}

// forwarder sends a request upstream. It fails only if it sent nothing. If watch is set, it waits
// for the reply and returns its outcome.
type forwarder func(watch bool) (message.Outcome, error)

var summaries = map[string]string{
	message.CallTool:     "Call %.200s on the MCP server %s",
	message.ReadResource: "Read %.200s from the MCP server %s",
	message.GetPrompt:    "Get the prompt %.200s from the MCP server %s",
}

// judge calls forward at most once. It fails if, and only if, the request was not forwarded.
// The user is the one whose token is in ctx, or empty.
func (p *Proxy) judge(ctx context.Context, m *message.Message, user string, forward forwarder) error {
	call, steps, err := p.call(m, user)
	answer := enforce.Answer{Outcome: client.Error}
	if err != nil {
		answer.Reason = err.Error()
	} else {
		answer = p.Gate.Decide(ctx, call)
	}
	if answer.Unrecorded != nil {
		p.Logf("cannot write the shadow record: %v", answer.Unrecorded)
	}
	switch {
	case answer.Outcome == client.Permit:
	case p.Shadow:
		p.Logf("shadow: the outcome for %.100q would be %s", m.Name, answer.Outcome)
	case answer.Outcome == client.Escalate:
		return p.approved(ctx, m, call, steps, answer, forward)
	case answer.Outcome == client.Deny:
		return errors.New("denied: " + answer.Reason)
	default:
		return errors.New("not run, since it could not be decided: " + answer.Reason)
	}
	outcome, err := forward(answer.Charged())
	if err != nil || outcome == message.Unsent {
		if kept := p.Gate.GiveBack(ctx, answer); kept != nil {
			p.Logf("%.100q was not sent, and %v", m.Name, kept)
		}
	}
	return err
}

func (p *Proxy) call(m *message.Message, user string) (enforce.Call, []step, error) {
	call := enforce.Call{Summary: fmt.Sprintf(summaries[m.Method], m.Name, p.Name), Alternatives: map[int]bool{}}
	steps, err := p.Map.steps(p.Name, m)
	if err != nil {
		return call, nil, err
	}
	for i, s := range steps {
		a, err := enforce.Build(enforce.Operation{
			Agent: p.Agent, OnBehalfOf: user, Kind: s.kind, Verb: s.verb, Target: s.target, Parameters: m.Arguments,
		})
		if err != nil {
			return call, nil, err
		}
		call.Actions, call.Alternatives[i] = append(call.Actions, a), s.alternative
	}
	return call, steps, nil
}

// approved spends an approval on one sending. A call that comes back with more input is a new
// sending, since nothing shows that the server has not acted on the first.
func (p *Proxy) approved(ctx context.Context, m *message.Message, call enforce.Call, steps []step, answer enforce.Answer, forward forwarder) error {
	sent := false
	err := p.Gate.Approved(ctx, call, answer, p.Wait, func(context.Context) error {
		if now, err := p.Map.steps(p.Name, m); err != nil || !slices.Equal(now, steps) {
			return enforce.NotRunError{Err: errors.New("not run, since its paths changed while it waited for approval")}
		}
		outcome, err := forward(true)
		if err != nil {
			return enforce.NotRunError{Err: err}
		}
		sent = true
		switch outcome {
		case message.Succeeded:
			return nil
		case message.Failed:
			return errors.New("the MCP server answered with an error")
		case message.Unsent: // The client has been told.
			return enforce.NotRunError{Err: errors.New("the MCP server could not be reached")}
		default:
			return client.ErrOutcomeUnknown
		}
	})
	if errors.Is(err, client.ErrUnreported) || errors.Is(err, enforce.ErrKept) ||
		errors.Is(err, enforce.ErrNotWithdrawn) {
		p.Logf("%.100q: %v", m.Name, err)
	}
	if sent {
		return nil
	}
	return err
}
