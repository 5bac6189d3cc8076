package admit

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/telemetry"
)

// Limit is something that calls hold while they run.
type Limit int

// The limits.
const (
	Calls Limit = iota
	// Bytes counts the messages that are larger than SmallMessageBytes, so those never crowd out a Check.
	Bytes
	Writes
	Waiters
	// Streams counts watches and exports.
	Streams
	// OpenStreams counts the streams that need no key: health watches and reflection.
	OpenStreams
	KeyLookups
	limitCount
)

// MaxWaiters is how many calls of one caller may wait for an answer.
const MaxWaiters = 1000

// bounds leaves room for others when one principal has all that it may.
var bounds = [limitCount]struct {
	name, what string
	each, all  int64
}{
	Calls:   {"calls", "calls in flight", 4096, 16384},
	Bytes:   {"bytes", "bytes of large messages in flight", 4 * MaxMessageBytes, 8 * MaxMessageBytes},
	Writes:  {"writes", "writes waiting for the store", 1024, 4096},
	Waiters: {"waiters", "calls waiting for an answer", MaxWaiters, 8192},
	Streams: {"streams", "watches and exports", 64, 1024},

	OpenStreams: {"open_streams", "health watches and reflection streams", 4096, 4096},
	KeyLookups:  {"key_lookups", "calls for the public keys", 4096, 16384},
}

const (
	ceremoniesPerSecond = 50
	ceremonyBurst       = 200
)

// ledger is what everyone is using of this server.
type ledger struct {
	held                         [limitCount]atomic.Int64
	refused                      [limitCount]atomic.Uint64
	refusedRate, refusedCeremony atomic.Uint64
	ceremonies                   *rate.Limiter
	rateLimit                    int
	// public is for what needs no key.
	public Account

	mu       sync.RWMutex
	accounts map[string]*Account
}

// Account is what one principal is using of this server. It is safe for concurrent use.
type Account struct {
	name string
	all  *ledger
	held [limitCount]atomic.Int64
	// rate is nil where there is no limit.
	rate *rate.Limiter
}

func newLedger(rateLimit int) *ledger {
	l := &ledger{rateLimit: rateLimit, accounts: map[string]*Account{}, ceremonies: rate.NewLimiter(ceremoniesPerSecond, ceremonyBurst)}
	l.public.name, l.public.all = "the public", l
	return l
}

// Account returns a principal's account. Anonymous calls share one.
func (l *ledger) Account(who *identity.Principal) *Account {
	name := "the anonymous caller" // no principal's name has a space
	if who != nil {
		name = who.Name
	}
	l.mu.RLock()
	a := l.accounts[name]
	l.mu.RUnlock()
	if a != nil {
		return a
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if a = l.accounts[name]; a == nil {
		a = &Account{name: name, all: l}
		if n := l.rateLimit; n > 0 && (who == nil || who.Role == identity.Caller) {
			a.rate = rate.NewLimiter(rate.Limit(n), n)
		}
		l.accounts[name] = a
	}
	return a
}

// Hold takes n of a limit, or fails at once. Unless it fails, Release must follow.
func (a *Account) Hold(limit Limit, n int) error {
	b := &bounds[limit]
	if a.held[limit].Add(int64(n)) > b.each {
		a.held[limit].Add(-int64(n))
		a.all.refused[limit].Add(1)
		return exhausted("%s is at its limit of %d %s: try again later", a.name, b.each, b.what)
	}
	if a.all.held[limit].Add(int64(n)) > b.all {
		a.Release(limit, n)
		a.all.refused[limit].Add(1)
		return exhausted("the server is at its limit of %d %s: try again later", b.all, b.what)
	}
	return nil
}

// Release gives back what Hold took.
func (a *Account) Release(limit Limit, n int) {
	a.held[limit].Add(-int64(n))
	a.all.held[limit].Add(-int64(n))
}

// While runs do with one of a limit held.
func (a *Account) While(limit Limit, do func() error) error {
	if err := a.Hold(limit, 1); err != nil {
		return err
	}
	defer a.Release(limit, 1)
	return do()
}

// Spend takes n calls or checks from the rate.
func (a *Account) Spend(n int) error {
	if a.rate == nil || a.rate.AllowN(time.Now(), n) {
		return nil
	}
	a.all.refusedRate.Add(1)
	if n >= a.rate.Burst() && n > 1 {
		return exhausted("the batch is larger than the rate limit of %d a second: split it", a.rate.Burst())
	}
	return exhausted("%s is past the rate limit of %d a second: slow down", a.name, a.rate.Burst())
}

// spendCeremony bounds the steps of signing in and enrolling, which anyone may send.
func (l *ledger) spendCeremony() error {
	if l.ceremonies.Allow() {
		return nil
	}
	l.refusedCeremony.Add(1)
	return exhausted("too many people are signing in: try again in a moment")
}

func exhausted(format string, args ...any) error {
	return failure.New(codes.ResourceExhausted, format, args...)
}

// Held returns how much of a limit is in use, by everyone.
func (l *ledger) Held(limit Limit) int64 { return l.held[limit].Load() }

func (l *ledger) addMetrics(m *telemetry.Metrics) {
	byLimit := []string{"limit"}
	m.Gauge("writ_limit_held", "How much of each limit is in use.", byLimit, func(emit telemetry.Emit) {
		for limit, b := range bounds {
			emit(float64(l.Held(Limit(limit))), b.name)
		}
	})
	m.Counter("writ_limit_refusals_total", "Calls refused by each limit.", byLimit, func(emit telemetry.Emit) {
		for limit, b := range bounds {
			emit(float64(l.refused[limit].Load()), b.name)
		}
		emit(float64(l.refusedRate.Load()), "rate")
		emit(float64(l.refusedCeremony.Load()), "ceremonies")
	})
}
