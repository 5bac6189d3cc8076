// Package admit is the one door of the service. Every call, by any transport, passes [Door.Admit]
// before any of its request is read. The table in methods.go says who may make it, under which limits,
// and what record it leaves. A method that is not in the table is refused.
package admit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"runtime/debug"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/telemetry"
	"github.com/writ/writ/internal/store"
)

// Config is what a Door is made of.
type Config struct {
	Principals *identity.Registry
	Log        *slog.Logger
	Now        func() time.Time
	Metrics    *telemetry.Metrics
	// Tracer is nil unless traces are configured.
	Tracer *telemetry.Tracer
	// RateLimit is how many calls and checks a caller may make in a second, or 0 for any number.
	RateLimit int
}

// Door is safe for concurrent use.
type Door struct {
	cfg     Config
	methods map[string]*metered
	*ledger
}

// metered is a row with its series, which is nil if its calls are not counted.
type metered struct {
	method
	series *telemetry.Method
}

// New returns a Door, and adds the series of its methods and limits to cfg.Metrics.
func New(cfg Config) *Door {
	d := &Door{cfg: cfg, methods: map[string]*metered{}, ledger: newLedger(cfg.RateLimit)}
	for name, m := range methods {
		d.methods[name] = &metered{method: m}
		if m.counted {
			d.methods[name].series = cfg.Metrics.Method(name)
		}
	}
	d.addMetrics(cfg.Metrics)
	return d
}

// Knock is what a face knows of a call before it reads the request.
type Knock struct {
	// Method is an RPC, as "writ.v1.DecisionService/Check", or one of this package's names.
	Method string
	identity.Credentials
	// AllowAnonymous is the listener's setting.
	AllowAnonymous bool
	Traceparent    []string
}

var (
	// ErrNoMethod refuses a method that is not in the table.
	ErrNoMethod = failure.New(codes.Unimplemented, "this server has no such method")
	errInternal = failure.New(codes.Internal, "an internal fault, which the server's log describes")
)

// Admit runs handle if the sender may make the call now, and holds the sender's limits meanwhile.
// Its error is nil or a *failure.Error, even if handle panics.
func (d *Door) Admit(ctx context.Context, k Knock, handle func(*Call) error) error {
	m := d.methods[k.Method]
	if m == nil {
		return ErrNoMethod
	}
	began, call := time.Now(), &Call{method: &m.method}
	err := d.guarded(ctx, func() error { return d.enter(call, k) })
	// A call is logged only once it is in, so that a flood of refusals is not a flood of lines.
	entered := err == nil
	if entered {
		err = d.guarded(ctx, func() error { return call.run(handle) })
	}
	call.leave()

	code, took := codes.OK, time.Since(began)
	if err != nil {
		code = err.Code
	}
	if m.counted {
		m.series.Done(code, took)
	}
	if entered && m.traced && d.cfg.Tracer != nil {
		d.cfg.Tracer.Span(strings.Join(k.Traceparent, ","), k.Method, call.sender(), code, began)
	}
	if entered && m.logged {
		// The error's text is left out, since it may hold an approver's comment.
		d.cfg.Log.InfoContext(ctx, "call", "method", path.Base(k.Method), "code", code.String(),
			"time_ms", fmt.Sprint(float32(took.Microseconds())/1000), "principal", call.sender())
	}
	if err != nil {
		return err
	}
	return nil
}

// enter finds the sender, and takes their rate and the method's first limit.
func (d *Door) enter(call *Call, k Knock) (err error) {
	m := call.method
	if m.key != keyIgnored {
		call.Who, err = d.cfg.Principals.Identify(k.Credentials, d.cfg.Now)
	}
	switch {
	case call.Who != nil:
		call.Account = d.Account(call.Who)
	case m.key == keyIgnored || m.key == keyPreferred:
		call.Account = &d.public
	case err != nil:
		return err
	case m.key == keyRequired || !k.AllowAnonymous:
		return identity.ErrNoKey
	default:
		call.Account = d.Account(nil)
	}
	switch m.rate {
	case callerRate:
		err = call.Account.Spend(1)
	case ceremonyRate:
		err = d.spendCeremony()
	case noRate:
		err = nil
	}
	if err != nil {
		return err
	}
	return call.holdUpTo(1)
}

func (d *Door) guarded(ctx context.Context, do func() error) (public *failure.Error) {
	defer func() {
		if recover() != nil { // The value is dropped, since it may hold a request's content.
			d.cfg.Log.Error("a call panicked", "stack", string(debug.Stack()))
			public = errInternal
		}
	}()
	if err := do(); err != nil {
		return d.Public(ctx, err)
	}
	return nil
}

// Public turns any failure of a call into one that a face can send, and logs what it holds back.
func (d *Door) Public(ctx context.Context, err error) *failure.Error {
	if known, ok := errors.AsType[*failure.Error](err); ok {
		return known
	}
	switch {
	case ctx.Err() != nil:
		return failure.New(status.FromContextError(ctx.Err()).Code(), "%v", ctx.Err())
	case errors.Is(err, store.ErrUnavailable):
		d.cfg.Log.Error("store failed", "error", err)
		return failure.New(codes.Unavailable, "the store is unavailable: try again")
	}
	d.cfg.Log.Error("internal fault", "error", err)
	return errInternal
}
