package proxy

import (
	"cmp"
	"sync"
	"time"

	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/enforce/proxy/message"
)

const (
	defaultPulse = 5 * time.Second
	// pulses make one unit of progress. It must only ever rise, and the server's own count comes after ours.
	pulses = 1e6
)

// progress returns functions that start and stop telling a client that its call waits. A client that hears
// nothing gives up. Nothing is sent once stop has returned.
func (p *Proxy) progress(m *message.Message, send func([]byte)) (start func(*enforce.Pending), stop func()) {
	if m.ProgressToken == nil || send == nil {
		return nil, func() {}
	}
	var sending sync.WaitGroup
	done := make(chan struct{})
	start = func(pending *enforce.Pending) {
		sending.Go(func() {
			for n := 1.0; ; n++ {
				send(m.Progress(n/pulses, pending.Error()))
				select {
				case <-done:
					return
				case <-time.After(cmp.Or(p.pulse, defaultPulse)):
				}
			}
		})
	}
	return start, sync.OnceFunc(func() {
		close(done)
		sending.Wait()
	})
}
