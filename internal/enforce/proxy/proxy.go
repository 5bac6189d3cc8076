// Package proxy is an MCP server in front of another. It forwards a tool call only when a mandate permits
// it or a person has approved it, and never twice if it may have run. It relays JSON-RPC as raw bytes, but for
// the paths and revisions that it writes out in full.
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
	// Local is set when the gate has no server, and so can verify no user.
	Local bool
	Map   Map
	// Wait is how long a call waits for approval before its link is returned.
	Wait time.Duration
	// Shadow forwards every call that can be read, whatever the answer.
	Shadow bool
	// Logf tells the operator of something. It must be safe for concurrent use.
	Logf func(format string, args ...any)

	listing listing
	// pulse is the time between two notifications of progress, if it is not defaultPulse.
	pulse time.Duration
}

// sender is the client of one request.
type sender struct {
	// user is the one whose token is in the request's context, and asker comes from askerOf. Either may be empty.
	user, asker string
	// notify, if set, sends it a notification.
	notify  func([]byte)
	forward forwarder
}

// forwarder sends a request upstream. It fails only if it sent nothing. If watch is set, it waits
// for the reply and returns its outcome.
type forwarder func(m *message.Message, watch bool) (message.Outcome, error)

var summaries = map[string]string{
	message.CallTool:     "Call %.200s on the MCP server %s",
	message.ReadResource: "Read %.200s from the MCP server %s",
	message.GetPrompt:    "Get the prompt %.200s from the MCP server %s",
}

// judge calls forward at most once. It fails if, and only if, the request was not forwarded.
func (p *Proxy) judge(ctx context.Context, m *message.Message, from sender) error {
	j, err := p.read(ctx, m, from)
	answer := enforce.Answer{Outcome: client.Error}
	if err != nil {
		answer.Reason = p.Gate.Unjudged(p.Agent, j.call, err).Error()
	} else {
		answer = p.Gate.Decide(ctx, j.call)
	}
	if !p.Shadow && err == nil {
		m = j.m
	}
	if answer.Unrecorded != nil {
		p.Logf("cannot write the shadow record: %v", answer.Unrecorded)
	}
	switch {
	case answer.Outcome == client.Permit:
	case p.Shadow:
		p.Logf("shadow: the outcome for %.100q would be %s", m.Name, answer.Outcome)
	case answer.Outcome == client.Escalate && p.Local:
		return fmt.Errorf("not run: %s, and %w", answer.Reason, enforce.ErrNoServer)
	case answer.Outcome == client.Escalate:
		return p.approved(ctx, j, answer, from)
	case answer.Outcome == client.Deny:
		return errors.New("denied: " + answer.Reason)
	default:
		return errors.New("not run, since it could not be decided: " + answer.Reason)
	}
	outcome, err := from.forward(m, answer.Charged())
	if err != nil || outcome == message.Unsent || outcome == message.TurnedAway {
		if kept := p.Gate.GiveBack(ctx, answer); kept != nil {
			p.Logf("%.100q was not sent, and %v", m.Name, kept)
		}
	}
	return err
}

// judged is a request as it is decided and sent.
type judged struct {
	m     *message.Message
	steps []step
	call  enforce.Call
}

func (p *Proxy) read(ctx context.Context, m *message.Message, from sender) (j judged, err error) {
	j.call = enforce.Call{
		Summary: fmt.Sprintf(summaries[m.Method], m.Name, p.Name), Alternatives: map[int]bool{}, Asker: from.asker,
	}
	if j.m, err = p.Map.settled(ctx, m); err != nil {
		return j, err
	}
	if j.steps, err = p.Map.steps(ctx, p.Name, j.m); err != nil {
		return j, err
	}
	for i, s := range j.steps {
		a, err := enforce.Build(enforce.Operation{
			Agent: p.Agent, OnBehalfOf: from.user, Kind: s.kind, Verb: s.verb, Target: s.target,
			Parameters: j.m.Arguments,
		})
		if err != nil {
			return j, err
		}
		j.call.Actions, j.call.Alternatives[i] = append(j.call.Actions, a), s.alternative
	}
	return j, nil
}

// approved spends an approval on one sending. A call that comes back with more input is a new
// sending, since nothing shows that the server has not acted on the first.
func (p *Proxy) approved(ctx context.Context, j judged, answer enforce.Answer, from sender) error {
	m, sent := j.m, false
	waiting, stop := p.progress(m, from.notify)
	defer stop()
	j.call.Waiting = waiting
	err := p.Gate.Approved(ctx, j.call, answer, p.Wait, func(context.Context) error {
		stop()
		if now, err := p.Map.steps(ctx, p.Name, m); err != nil || !slices.Equal(now, j.steps) {
			return enforce.NotRunError{Err: errors.New("not run, since its paths changed while it waited for approval")}
		}
		outcome, err := from.forward(m, true)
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
		case message.TurnedAway:
			return enforce.NotRunError{Err: enforce.ErrTurnedAway}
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
