package telemetry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	otelcodes "go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/platform/version"
)

// Tracer sends one span for each call to an OpenTelemetry collector.
type Tracer struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
}

// OpenTracer follows the standard OTEL_ variables. It returns nil unless they name an endpoint.
func OpenTracer(ctx context.Context, log *slog.Logger) (*Tracer, error) {
	endpoint := otlpSetting("ENDPOINT")
	if endpoint == "" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none" {
		return nil, nil
	}
	protocol := otlpSetting("PROTOCOL")
	if protocol == "grpc" && !strings.Contains(endpoint, "://") {
		endpoint = withScheme(endpoint)
	}
	// The exporters would fall back to an address of their own.
	if u, err := url.Parse(endpoint); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the OTLP endpoint in OTEL_EXPORTER_OTLP_ENDPOINT or OTEL_EXPORTER_OTLP_TRACES_ENDPOINT " +
			"must be an http or https URL, or HOST:PORT with OTEL_EXPORTER_OTLP_PROTOCOL=grpc")
	}
	about, err := resource.New(ctx, resource.WithAttributes(
		attribute.String("service.name", "writ"), attribute.String("service.version", version.String())), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("reading OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	var exporter sdk.SpanExporter
	switch protocol {
	case "", "http/protobuf":
		exporter, err = otlptracehttp.New(ctx)
	case "grpc":
		exporter, err = otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(endpoint),
			// Or the first export waits for a DNS TXT lookup, which some resolvers never answer.
			otlptracegrpc.WithDialOption(grpc.WithDisableServiceConfig()))
	default:
		err = fmt.Errorf("the OTLP protocol %q is not http/protobuf or grpc", protocol)
	}
	if err != nil {
		return nil, err
	}
	provider := sdk.NewTracerProvider(sdk.WithResource(about), sdk.WithBatcher(logged{exporter, log}))
	return &Tracer{provider, provider.Tracer("writ")}, nil
}

// withScheme makes a URL of HOST:PORT, which has TLS unless the INSECURE variable is true, as OpenTelemetry
// specifies. It gives nothing for any other text.
func withScheme(hostPort string) string {
	if host, _, err := net.SplitHostPort(hostPort); err != nil || host == "" || strings.Contains(hostPort, "/") {
		return ""
	}
	if strings.EqualFold(otlpSetting("INSECURE"), "true") {
		return "http://" + hostPort
	}
	return "https://" + hostPort
}

func otlpSetting(name string) string {
	return cmp.Or(strings.TrimSpace(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name)), strings.TrimSpace(os.Getenv("OTEL_EXPORTER_OTLP_"+name)))
}

// Span records a finished call, under the W3C traceparent that came with it, if any.
func (t *Tracer) Span(traceparent, method, principal string, code codes.Code, began time.Time) {
	ctx := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": traceparent})
	_, span := t.tracer.Start(ctx, method, trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(began),
		trace.WithAttributes(attribute.String("writ.principal", principal), attribute.String("writ.code", code.String())))
	if code == codes.Internal || code == codes.Unavailable || code == codes.DataLoss {
		span.SetStatus(otelcodes.Error, "")
	}
	span.End()
}

// Close sends the last spans, if the collector is quick.
func (t *Tracer) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeWithin)
	defer cancel()
	_ = t.provider.Shutdown(ctx) // a lost span is no reason for a stop to fail
}

// logged sends failures to the server's log, in place of OpenTelemetry's global one.
type logged struct {
	sdk.SpanExporter
	log *slog.Logger
}

func (l logged) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	if err := l.SpanExporter.ExportSpans(ctx, spans); err != nil {
		l.log.Warn("spans were not exported", "spans", len(spans), "error", err)
	}
	return nil
}
