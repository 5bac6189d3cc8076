package service

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/identity"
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
	limitCount
)

// SmallMessageBytes is the largest message that is bounded by Calls alone.
const SmallMessageBytes = 16 << 10

// bounds leaves room for others when one principal has all that it may.
var bounds = [limitCount]struct {
	name, what string
	each, all  int64
}{
	Calls:   {"calls", "calls in flight", 4096, 16384},
	Bytes:   {"bytes", "bytes of large messages in flight", 4 * MaxMessageBytes, 8 * MaxMessageBytes},
	Writes:  {"writes", "writes waiting for the store", 1024, 4096},
	Waiters: {"waiters", "calls waiting for an answer", maxLiveRequests, 8192},
	Streams: {"streams", "watches and exports", 64, 1024},
}

const (
	ceremoniesPerSecond = 50
	ceremonyBurst       = 200
)

type limits struct {
	held                         [limitCount]atomic.Int64
	refused                      [limitCount]atomic.Uint64
	refusedRate, refusedCeremony atomic.Uint64
	ceremonies                   *rate.Limiter
	open                         Account

	mu       sync.RWMutex
	accounts map[string]*Account
}

// Account is what one principal is using of this server. It is safe for concurrent use.
type Account struct {
	name string
	all  *limits
	held [limitCount]atomic.Int64
	// rate is nil where there is no limit.
	rate *rate.Limiter
}

func newLimits() *limits {
	l := &limits{accounts: map[string]*Account{}, ceremonies: rate.NewLimiter(ceremoniesPerSecond, ceremonyBurst)}
	l.open.name, l.open.all = "the public", l
	return l
}

// Account returns a principal's account. Anonymous calls share one.
func (s *Service) Account(who *identity.Principal) *Account {
	l, name := s.limits, "the anonymous caller" // no principal's name has a space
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
		if n := s.cfg.RateLimit; n > 0 && (who == nil || who.Role == identity.Caller) {
			a.rate = rate.NewLimiter(rate.Limit(n), n)
		}
		l.accounts[name] = a
	}
	return a
}

// OpenAccount is for what needs no key: health, reflection, public keys and pages.
func (s *Service) OpenAccount() *Account { return &s.limits.open }

// Enter admits a call. Unless it fails, Release(Calls, 1) must follow.
func (a *Account) Enter() error {
	if err := a.spend(1); err != nil {
		return err
	}
	return a.Hold(Calls, 1)
}

// Hold takes n of a limit, or fails at once. Unless it fails, Release must follow.
func (a *Account) Hold(limit Limit, n int) error {
	b := &bounds[limit]
	if a.held[limit].Add(int64(n)) > b.each {
		a.held[limit].Add(-int64(n))
		a.all.refused[limit].Add(1)
		return fail(codes.ResourceExhausted, "%s is at its limit of %d %s: try again later", a.name, b.each, b.what)
	}
	if a.all.held[limit].Add(int64(n)) > b.all {
		a.Release(limit, n)
		a.all.refused[limit].Add(1)
		return fail(codes.ResourceExhausted, "the server is at its limit of %d %s: try again later", b.all, b.what)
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

func (a *Account) spend(n int) error {
	if a.rate == nil || a.rate.AllowN(time.Now(), n) {
		return nil
	}
	a.all.refusedRate.Add(1)
	if n >= a.rate.Burst() && n > 1 {
		return fail(codes.ResourceExhausted, "the batch is larger than the rate limit of %d a second: split it", a.rate.Burst())
	}
	return fail(codes.ResourceExhausted, "%s is past the rate limit of %d a second: slow down", a.name, a.rate.Burst())
}

// AdmitCeremony bounds the steps of signing in and enrolling, which anyone may send.
func (s *Service) AdmitCeremony() error {
	if s.limits.ceremonies.Allow() {
		return nil
	}
	s.limits.refusedCeremony.Add(1)
	return fail(codes.ResourceExhausted, "too many people are signing in: try again in a moment")
}
