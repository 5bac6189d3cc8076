package telemetry_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/service/telemetry"
)

func TestTheExporterAsksDNSForNoServiceConfig(t *testing.T) {
	// The address of localhost comes from the hosts file, so any query is for its TXT record.
	var asked atomic.Bool
	usual := net.DefaultResolver
	defer func() { net.DefaultResolver = usual }()
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		asked.Store(true)
		return nil, errors.New("no resolver")
	}}
	collector, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer collector.Close()
	endpoint := "http://" + strings.Replace(collector.Addr().String(), "127.0.0.1", "localhost", 1)
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", endpoint)
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "grpc")
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_TIMEOUT", "500")
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "1")
	tracer, err := telemetry.OpenTracer(t.Context(), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer tracer.Close()
	tracer.Span("", "Check", "tool", codes.OK, time.Now())

	_ = collector.SetDeadline(time.Now().Add(30 * time.Second))
	conn, err := collector.Accept()
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
	if asked.Load() {
		t.Error("the exporter sent a DNS query")
	}
}

func TestAGRPCEndpointNeedsNoScheme(t *testing.T) {
	const plainHTTP2, tlsHandshake = 'P', 0x16
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "grpc")
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_TIMEOUT", "500")
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "1")
	for _, c := range []struct {
		host, insecure string
		first          byte
	}{{"127.0.0.1", "true", plainHTTP2}, {"127.0.0.1", "false", tlsHandshake}, {"localhost", "", tlsHandshake}} {
		t.Run(c.host+" "+c.insecure, func(t *testing.T) {
			collector, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
			if err != nil {
				t.Fatal(err)
			}
			defer collector.Close()
			t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", strings.Replace(collector.Addr().String(), "127.0.0.1", c.host, 1))
			t.Setenv("OTEL_EXPORTER_OTLP_TRACES_INSECURE", c.insecure)
			tracer, err := telemetry.OpenTracer(t.Context(), slog.New(slog.DiscardHandler))
			if err != nil {
				t.Fatal(err)
			}
			defer tracer.Close()
			tracer.Span("", "Check", "tool", codes.OK, time.Now())
			_ = collector.SetDeadline(time.Now().Add(30 * time.Second))
			conn, err := collector.Accept()
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			var first [1]byte
			if _, err := conn.Read(first[:]); err != nil || first[0] != c.first {
				t.Errorf("got %q, %v, want %q", first, err, c.first)
			}
		})
	}
}
