package admit

import (
	"sync"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
)

// Limits on one message, on every face.
const (
	// MaxMessageBytes is well past the largest mandate and action, so that those limits refuse by name.
	MaxMessageBytes = 16 << 20
	// SmallMessageBytes is the largest message that is bounded by Calls alone.
	SmallMessageBytes = 16 << 10
	// ReceiveWithin is how long a request may take to arrive.
	ReceiveWithin = time.Minute
)

// Call is a call that was let in. It belongs to the goroutine that handles it.
type Call struct {
	// Who is nil for a call with no key.
	Who     *identity.Principal
	Account *Account

	method *method
	// held is how many of the method's limits the call has taken, and bytes how much of Bytes.
	held, bytes int
}

func (c *Call) run(handle func(*Call) error) error {
	if c.Who != nil && c.method.role != "" {
		if err := c.Who.Need(c.method.role, c.method.also...); err != nil {
			return err
		}
	}
	if err := c.holdUpTo(len(c.method.holds)); err != nil {
		return err
	}
	return handle(c)
}

func (c *Call) holdUpTo(n int) error {
	for ; c.held < min(n, len(c.method.holds)); c.held++ {
		if err := c.Account.Hold(c.method.holds[c.held], 1); err != nil {
			return err
		}
	}
	return nil
}

func (c *Call) leave() {
	for _, limit := range c.method.holds[:c.held] {
		c.Account.Release(limit, 1)
	}
	if c.bytes > 0 {
		c.Account.Release(Bytes, c.bytes)
	}
}

func (c *Call) sender() string {
	if c.Who == nil {
		return ""
	}
	return c.Who.Name
}

// ErrTooLarge refuses a request of more than MaxMessageBytes.
var ErrTooLarge = failure.New(codes.ResourceExhausted, "the message is larger than max (%d bytes)", MaxMessageBytes)

// MakeRoom must be called before a request of that size is read, and again if it proves larger. The
// room is held until the call ends.
func (c *Call) MakeRoom(size int64) error {
	if size > MaxMessageBytes {
		return ErrTooLarge
	}
	if more := int(size) - c.bytes; size > SmallMessageBytes && more > 0 {
		if err := c.Account.Hold(Bytes, more); err != nil {
			return err
		}
		c.bytes += more
	}
	return nil
}

// HoldReply counts a large reply against the sender until they have read it, which may be after the
// call has ended. release may be called more than once, and is nil if nothing is held.
func (c *Call) HoldReply(size int) (release func(), err error) {
	if size <= SmallMessageBytes || c.method.writes {
		return nil, nil
	}
	account := c.Account
	if err := account.Hold(Bytes, size); err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() { account.Release(Bytes, size) }), nil
}
