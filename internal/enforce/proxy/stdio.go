package proxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/writ/writ/internal/enforce/proxy/message"
)

// grace is how long each stage of stopping may take.
const grace = 2 * time.Second

var errStopping = errors.New("not run, since the proxy is stopping")

// Upstream is the server behind a proxy that serves stdio. Command and Endpoint.Upstream make one.
type Upstream interface {
	// start has s.deliver called with each of the server's messages, as a line. The channel gets
	// the reason if the server ends.
	start(s *session) (<-chan error, error)
	// send is called by one goroutine at a time. A request's ctx ends when it is answered or cancelled.
	send(ctx context.Context, m *message.Message)
	// asker is askerOf the credentials that the server is sent.
	asker() string
	// stop gives the server a moment to answer, and ends it.
	stop()
}

type session struct {
	*Proxy
	upstream Upstream
	flights  flights
	judging  sync.WaitGroup
	// sending keeps a cancellation from overtaking its request.
	sending sync.Mutex
	writing sync.Mutex
	out     io.Writer
	broken  chan error
	// waited has the progress token of each open request that the proxy has reported on, and lists the key of
	// each open tools/list.
	waited, lists sync.Map
}

// ServeStdio serves one client until it, the upstream or ctx ends. It may leave a Read of in blocked.
func (p *Proxy) ServeStdio(ctx context.Context, in io.Reader, out io.Writer, upstream Upstream) error {
	s := &session{Proxy: p, upstream: upstream, out: out, broken: make(chan error, 1)}
	ended, err := upstream.start(s)
	if err != nil {
		return err
	}
	// Requests outlive ctx by the time that the upstream takes to stop, so that late replies are reported.
	open, abandon := context.WithCancelCause(context.WithoutCancel(ctx))
	admitting, refuse := context.WithCancelCause(ctx)
	read := make(chan error, 1)
	var reading sync.Mutex // held while a message is taken in, so that none is once stopping has begun
	go func() {
		read <- s.read(bufio.NewReaderSize(in, 64<<10), func(m *message.Message) {
			if reading.TryLock() {
				defer reading.Unlock()
				s.take(open, admitting, m)
			}
		})
	}()
	select {
	case err = <-read:
		within(grace, s.judging.Wait) // A script may close its end as soon as it has written.
	case err = <-ended:
	case err = <-s.broken:
	case <-ctx.Done():
	}
	refuse(errStopping)
	upstream.stop()
	abandon(errStopping)
	within(grace, func() {
		reading.Lock()
		s.judging.Wait()
	})
	return err
}

// within reports whether wait returned in time.
func within(limit time.Duration, wait func()) bool {
	done := make(chan struct{})
	go func() {
		wait()
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

func (s *session) read(in *bufio.Reader, take func(*message.Message)) error {
	for {
		line, err := message.Line(in, message.MaxBytes)
		switch {
		case errors.Is(err, bufio.ErrTooLong):
			s.reply(new(message.Message).Error(message.CodeInvalid, message.ErrTooLarge.Error()))
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case len(bytes.TrimSpace(line)) > 0:
			if m, err := message.ReadLine(line); err != nil {
				s.reply(m.Error(message.CodeInvalid, err.Error()))
			} else {
				take(m)
			}
		}
	}
}

func (s *session) take(open, admitting context.Context, m *message.Message) {
	if m.ID == nil {
		s.flights.cancel(m.Cancels)
		s.sending.Lock()
		defer s.sending.Unlock()
		s.upstream.send(open, m)
		return
	}
	ctx, f, err := s.flights.open(open, m.Key, true)
	if err != nil {
		s.reply(m.Error(message.CodeInvalid, err.Error()))
		return
	}
	forward := func(m *message.Message, watch bool) (message.Outcome, error) {
		if admitting.Err() != nil {
			return message.Unknown, errStopping
		}
		if err := s.send(ctx, f, m); err != nil || !watch {
			return message.Unknown, err
		}
		<-ctx.Done()
		select {
		case outcome := <-f.outcome:
			return outcome, nil
		default:
			return message.Unknown, nil
		}
	}
	finish := func(err error) {
		if err == nil {
			return
		}
		s.flights.close(f)
		if !errors.Is(context.Cause(ctx), errCancelled) {
			s.reply(m.Refusal(err.Error()))
		}
	}
	if s.Map.rules(m) == nil {
		if m.Method == message.ListTools {
			s.lists.Store(m.Key, nil)
		}
		_, err := forward(m, false)
		finish(err)
		return
	}
	token := message.Key(m.ProgressToken)
	notify := func(text []byte) {
		s.waited.Store(token, nil)
		s.reply(text)
	}
	s.judging.Go(func() {
		defer s.waited.Delete(token)
		finish(s.judge(ctx, m, sender{asker: s.upstream.asker(), notify: notify, forward: forward}))
	})
}

func (s *session) send(ctx context.Context, f *flight, m *message.Message) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	if err := s.flights.send(ctx, f); err != nil {
		return err
	}
	s.upstream.send(ctx, m)
	return nil
}

func (s *session) deliver(line []byte) {
	reply := message.ReadReply(line)
	if _, behind := s.waited.Load(reply.NoProgress); behind {
		return
	}
	if _, asked := s.lists.LoadAndDelete(reply.Key); asked {
		s.listed(reply)
	}
	s.flights.answer(reply.Key, reply.Outcome)
	s.write(line)
}

// lost answers a request whose reply will not come.
func (s *session) lost(m *message.Message, err error) {
	s.flights.answer(m.Key, func() message.Outcome { return outcomeOf(err) })
	s.reply(m.Error(message.CodeInternal, err.Error()))
}

func (s *session) reply(text []byte) { s.write(append(text, '\n')) }

func (s *session) write(line []byte) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if _, err := s.out.Write(line); err != nil {
		select {
		case s.broken <- err:
		default:
		}
	}
}
