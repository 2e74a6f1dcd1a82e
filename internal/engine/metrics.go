package engine

import (
	"context"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

// metrics reads the kinds at each scrape, so a kind's series go with the kind and nothing has to be deleted.
type metrics struct {
	kinds      func() []*Kind
	registered bool

	duration                             *prometheus.HistogramVec
	running, objects, queued, reconciles *prometheus.Desc
}

func newMetrics(manager string, kinds func() []*Kind) *metrics {
	constant := prometheus.Labels{"manager": manager}
	perKind := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, append([]string{"kind"}, labels...), constant)
	}
	return &metrics{
		kinds: kinds,
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:        "registrar_reconcile_duration_seconds",
			Help:        "Time per reconcile, over all kinds.",
			ConstLabels: constant,
			Buckets:     []float64{.001, .01, .05, .25, 1, 5, 30, 300},
		}, []string{"controller"}),
		running:    perKind("registrar_kind_running", "1 if all of a kind's controllers run on a working watch, else 0."),
		objects:    perKind("registrar_kind_objects", "Objects of a kind that this manager watches."),
		queued:     perKind("registrar_kind_queue_depth", "Reconciles of a kind that wait for a worker."),
		reconciles: perKind("registrar_reconciles_total", "Finished reconciles.", "controller", "result"),
	}
}

func (m *metrics) register(ctx context.Context) {
	err := ctrlmetrics.Registry.Register(m)
	if m.registered = err == nil; !m.registered {
		logr.FromContextOrDiscard(ctx).Error(err, "Cannot register metrics")
	}
}

func (m *metrics) unregister() {
	if m.registered {
		ctrlmetrics.Registry.Unregister(m)
	}
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	m.duration.Describe(out)
	for _, desc := range []*prometheus.Desc{m.running, m.objects, m.queued, m.reconciles} {
		out <- desc
	}
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.duration.Collect(out)
	for _, k := range m.kinds() {
		var running float64
		if k.running.Load() && k.hindrance.Load() == "" {
			running = 1
		}
		out <- prometheus.MustNewConstMetric(m.running, prometheus.GaugeValue, running, k.Name)
		out <- prometheus.MustNewConstMetric(m.objects, prometheus.GaugeValue, float64(k.objects.Len()), k.Name)
		out <- prometheus.MustNewConstMetric(m.queued, prometheus.GaugeValue, float64(k.lane.Len()), k.Name)
		for _, c := range *k.controllers.Load() {
			for result, count := range map[string]uint64{"success": c.succeeded.Load(), "error": c.failed.Load()} {
				if count > 0 {
					out <- prometheus.MustNewConstMetric(m.reconciles, prometheus.CounterValue, float64(count), k.Name, c.Name, result)
				}
			}
		}
	}
}
