// Package telemetry counts, traces and logs what a server does. Nothing here is given a key or a
// request's content, no label is a caller's to choose, and nothing leaves unless it is configured to.
package telemetry

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc/codes"
)

// Metrics is one server's series. It is safe for concurrent use.
type Metrics struct {
	registry   *prometheus.Registry
	latency    *prometheus.HistogramVec
	calls      *prometheus.CounterVec
	deliveries *prometheus.CounterVec

	mu       sync.RWMutex
	outcomes map[Outcome]*atomic.Uint64
}

// Outcome names a series of decisions. Mandate and Clause are the operator's, or empty.
type Outcome struct{ Mandate, Clause, Outcome string }

// NewMetrics returns a registry with the Go runtime's and the process's series.
func NewMetrics() *Metrics {
	m := &Metrics{
		registry: prometheus.NewRegistry(),
		outcomes: map[Outcome]*atomic.Uint64{},
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "writ_call_duration_seconds", Help: "The time from a call's headers to its answer.",
			Buckets: []float64{25e-6, 50e-6, 100e-6, 250e-6, 500e-6, .001, .0025, .005, .01, .025, .1, .5, 2.5, 10, 60},
		}, []string{"method"}),
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "writ_calls_total", Help: "Finished calls."}, []string{"method", "code"}),
		deliveries: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "writ_webhook_deliveries_total", Help: "Attempts to deliver an event, and events that were given up.",
		}, []string{"destination", "event", "result"}),
	}
	m.registry.MustRegister(m.latency, m.calls, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.registry.MustRegister(m.deliveries)
	m.Counter("writ_decisions_total", "Decisions of Check and CheckBatch.", []string{"mandate", "clause", "outcome"}, func(emit Emit) {
		m.mu.RLock()
		defer m.mu.RUnlock()
		for o, n := range m.outcomes {
			emit(float64(n.Load()), o.Mandate, o.Clause, o.Outcome)
		}
	})
	return m
}

// Handler serves the series to anyone who reaches it.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

// Count adds one decision. It allocates only for the first of a series.
func (m *Metrics) Count(o Outcome) {
	m.mu.RLock()
	n := m.outcomes[o]
	m.mu.RUnlock()
	if n == nil {
		m.mu.Lock()
		if n = m.outcomes[o]; n == nil {
			n = new(atomic.Uint64)
			m.outcomes[o] = n
		}
		m.mu.Unlock()
	}
	n.Add(1)
}

// Forget drops the series of decisions for which gone is true. It must be quick, since Count waits.
func (m *Metrics) Forget(gone func(Outcome) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for o := range m.outcomes {
		if gone(o) {
			delete(m.outcomes, o)
		}
	}
}

// CountDeliveries adds to a webhook's series. Adding 0 makes the series appear.
func (m *Metrics) CountDeliveries(destination, event, result string, n int) {
	m.deliveries.WithLabelValues(destination, event, result).Add(float64(n))
}

// Method holds one method's series, so that a call looks nothing up.
type Method struct {
	name    string
	latency prometheus.Observer
	ok      prometheus.Counter
	calls   *prometheus.CounterVec
}

// Method is for a name that the program gives, never one from a request.
func (m *Metrics) Method(name string) *Method {
	return &Method{name, m.latency.WithLabelValues(name), m.calls.WithLabelValues(name, codes.OK.String()), m.calls}
}

// Done counts a finished call.
func (m *Method) Done(code codes.Code, took time.Duration) {
	m.latency.Observe(took.Seconds())
	if code == codes.OK {
		m.ok.Inc()
	} else {
		m.calls.WithLabelValues(m.name, code.String()).Inc()
	}
}

// Emit gives one series its value.
type Emit func(value float64, labels ...string)

// Gauge adds series that are read at each scrape.
func (m *Metrics) Gauge(name, help string, labels []string, read func(Emit)) {
	m.registry.MustRegister(reader{prometheus.NewDesc(name, help, labels, nil), prometheus.GaugeValue, read})
}

// Counter is like Gauge, for values that only grow.
func (m *Metrics) Counter(name, help string, labels []string, read func(Emit)) {
	m.registry.MustRegister(reader{prometheus.NewDesc(name, help, labels, nil), prometheus.CounterValue, read})
}

type reader struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
	read func(Emit)
}

func (r reader) Describe(out chan<- *prometheus.Desc) { out <- r.desc }

func (r reader) Collect(out chan<- prometheus.Metric) {
	var all []prometheus.Metric
	r.read(func(value float64, labels ...string) {
		// A file name that is not UTF-8 costs its own series, not the scrape.
		if metric, err := prometheus.NewConstMetric(r.desc, r.kind, value, labels...); err == nil {
			all = append(all, metric)
		}
	})
	for _, metric := range all {
		out <- metric
	}
}
