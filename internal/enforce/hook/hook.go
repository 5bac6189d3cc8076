// Package hook answers the event that a coding agent sends before it runs a tool.
// Every host runs the tool when a hook merely fails, so the caller must turn each error from this
// package into the exit status Block, with the error on standard error.
package hook

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/policy/decide"
)

// Block is the one exit status that stops the tool under every host.
const Block = 2

// MaxEventBytes bounds an event, which holds the whole text of a file that is to be written.
const MaxEventBytes = 16 << 20

// refuses begins the reason of a denial.
const refuses = "Writ refuses this: "

// Hook decides one host's events.
type Hook struct {
	Host *Host
	Gate *enforce.Gate
	// AutoAllow makes a permit skip the host's own prompt, where a hook can.
	AutoAllow bool
	// Shadow leaves every call to the host.
	Shadow bool
}

// Answer returns what to print on standard output, which is nothing if the host may go on as it would have.
func (h Hook) Answer(ctx context.Context, text []byte) ([]byte, error) {
	e, err := h.Host.read(text)
	if err != nil {
		return nil, h.Gate.Unjudged(h.Host.Name, enforce.Call{}, fmt.Errorf("the event cannot be read: %w", err))
	}
	if h.Gate.Served() && !h.Shadow {
		e.key = sync.OnceValue(e.lastingKey)
	}
	call, err := e.call()
	if err != nil {
		return nil, h.Gate.Unjudged(h.Host.Name, call, fmt.Errorf("the call cannot be judged: %w", err))
	}
	ask := h.Gate.Decide
	if e.trial {
		ask = h.Gate.Try
	}
	answer := ask(ctx, call)
	switch {
	case answer.Cause != nil:
		return nil, answer.Cause
	case answer.Unrecorded != nil:
		return nil, fmt.Errorf("the record cannot be written: %w", answer.Unrecorded)
	case answer.Outcome == client.Error:
		return nil, fmt.Errorf("no decision was made (%s): %s", answer.Code, answer.Reason)
	case e.trial && answer.Outcome != client.Deny:
		return nil, errors.New(trialPassed)
	case e.trial && (answer.Code == decide.CodeExpired || answer.Code == decide.CodeNotYetValid):
		return nil, errors.New(answer.Reason)
	case h.Shadow && !e.trial:
		return nil, nil
	case answer.Outcome == client.Permit:
		return h.pass("Writ permits this: " + answer.Reason), nil
	case answer.Outcome == client.Escalate:
		return h.escalate(ctx, e, call, answer)
	}
	return h.deny(refuses + answer.Reason)
}

// deny blocks by the exit status wherever a reply could be spoiled.
func (h Hook) deny(reason string) ([]byte, error) {
	if h.Host.readsReply() {
		return h.Host.reply("deny", reason), nil
	}
	return nil, errors.New(reason)
}

func (h Hook) pass(reason string) []byte {
	if h.AutoAllow && h.Host.prompts {
		return h.Host.reply("allow", reason)
	}
	return nil
}

func (h Hook) escalate(ctx context.Context, e *event, call enforce.Call, answer enforce.Answer) ([]byte, error) {
	if e.canAsk() {
		ruled, err := h.Gate.Ruled(ctx, call, answer)
		if err != nil {
			return nil, err
		}
		if !ruled {
			return h.Host.reply("ask", "Writ asks: "+answer.Reason), nil
		}
	}
	err := h.Gate.Granted(ctx, call, answer)
	_, pending := errors.AsType[*enforce.Pending](err)
	_, refused := errors.AsType[*client.Refusal](err)
	switch {
	case err == nil:
		return h.pass("A person approved this in Writ."), nil
	case errors.Is(err, enforce.ErrNoServer):
		const instead = "Ask the user to do it, or to permit it there."
		return h.deny(fmt.Sprintf("Writ holds this back: %v. %s (Why: %s)", err, instead, answer.Reason))
	case pending, refused:
		return h.deny(fmt.Sprintf("Writ holds this back: %v. (Why: %s)", err, answer.Reason))
	}
	return nil, err
}
