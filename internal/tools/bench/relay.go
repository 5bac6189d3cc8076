package main

import (
	"bytes"
	"context"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// relay puts a server at a distance. Each reply is held for the delay from its own arrival, so ten replies that
// arrive together leave together, as they would over a long cable.
type relay struct {
	listener net.Listener
	target   string
	delay    time.Duration
	// held is the nanoseconds for which the replies were really kept, which a busy machine stretches.
	held, replies atomic.Int64
}

func startRelay(target string, delay time.Duration) (*relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &relay{listener: listener, target: target, delay: delay}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.carry(client)
		}
	}()
	return r, nil
}

// via turns an address of the target into one of the relay.
func (r *relay) via(url string) string {
	return strings.Replace(url, r.target, r.listener.Addr().String(), 1)
}

func (r *relay) carry(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", r.target)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client) // either end may hang up
		server.Close()
	}()
	type reply struct {
		data    []byte
		arrived time.Time
	}
	replies := make(chan reply, 4096)
	go func() {
		defer close(replies)
		for buffer := make([]byte, 64<<10); ; {
			n, err := server.Read(buffer)
			if err != nil {
				return
			}
			replies <- reply{bytes.Clone(buffer[:n]), time.Now()}
		}
	}()
	for next := range replies {
		time.Sleep(r.delay - time.Since(next.arrived))
		r.held.Add(int64(time.Since(next.arrived)))
		r.replies.Add(1)
		_, _ = client.Write(next.data) // if it has gone, the copy above ends the rest
	}
}

// meanDelay is in microseconds.
func (r *relay) meanDelay() float64 {
	return micros(time.Duration(r.held.Load() / max(r.replies.Load(), 1)))
}

// roundTrip is the median time of an empty query, in microseconds.
func roundTrip(ctx context.Context, url string) (float64, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	t, err := drive(ctx, 1, upTo(100), func(ctx context.Context, _ int) error { return conn.Ping(ctx) })
	if err != nil {
		return 0, err
	}
	var pings contender
	pings.record(t)
	return pings.p50.median(), nil
}
