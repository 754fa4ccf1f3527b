package web

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// Metrics count what one process has done. No label holds anything that a request or a run's data can choose.
type Metrics struct {
	events, attempts *prometheus.CounterVec
	requests         *prometheus.HistogramVec
}

// NewMetrics comes before the engine, which needs Observe.
func NewMetrics() *Metrics {
	return &Metrics{
		events: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "tarry_events_total", Help: "Events that this process has saved in journals.",
		}, []string{"event"}),
		attempts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "tarry_task_attempts_total", Help: "Attempts at tasks and child runs, by how they ended.",
		}, []string{"task", "outcome"}),
		requests: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tarry_http_request_duration_seconds", Help: "How long requests took.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}, []string{"method", "code"}),
	}
}

// Observe is for engine.Options.
func (m *Metrics) Observe(o engine.Observation) {
	m.events.WithLabelValues(o.Kind).Inc()
	switch o.Kind {
	case run.Replied, run.Retrying, run.Redelivered, run.Failed, run.Unknown:
		if counter, err := m.attempts.GetMetricWithLabelValues(o.Name, o.Kind); err == nil { // a name may not be UTF-8
			counter.Inc()
		}
	}
}

func (m *Metrics) measure(next http.Handler) http.Handler {
	return promhttp.InstrumentHandlerDuration(m.requests, next)
}

func (m *Metrics) handler(s *Server) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.events, m.attempts, m.requests,
		census{s, prometheus.NewDesc("tarry_runs", "Runs in the namespace, whichever process has them.", []string{"state"}, nil)},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(s.Logger.Handler(), slog.LevelError),
	})
}

// A census counts the runs at each scrape.
type census struct {
	server *Server
	runs   *prometheus.Desc
}

const censusPatience = 5 * time.Second

func (c census) Describe(descriptions chan<- *prometheus.Desc) { descriptions <- c.runs }

func (c census) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(c.server.Stopping, censusPatience)
	defer cancel()
	counts, err := c.server.Store.Count(ctx, c.server.Engine.Namespace)
	if err != nil {
		metrics <- prometheus.NewInvalidMetric(c.runs, err)
		return
	}
	for _, state := range store.States() {
		metrics <- prometheus.MustNewConstMetric(c.runs, prometheus.GaugeValue, float64(counts[state]), string(state))
	}
}
