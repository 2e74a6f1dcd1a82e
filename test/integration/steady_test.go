package integration

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

func TestARestartWritesNothingButLeases(t *testing.T) {
	w := parallel(t)
	o := w.start(settings{})
	k, broken, bare := w.install(definition{}), w.install(definition{kind: "Broken"}), w.install(definition{kind: "Bare"})
	k.setBlueprint(workload)
	broken.setBlueprint(misspelt)
	w.define(definition{kind: "Absent"}).setBlueprint(twoConfigMaps)
	for _, name := range []string{"one", "two"} {
		widget := k.create(name, "spec: {color: red}")
		w.markAvailable(w.at(deployments, w.id, name))
		widget.awaitReady()
	}
	k.create("waiting", "spec: {color: red}").awaitReason("Creating")
	k.create("paused", "metadata: {annotations: {"+actuationKey+": paused}}").awaitEvent("Paused")
	broken.create("one", "").awaitEvent("UpdateFailed")
	bare.create("one", "").awaitEvent("Unmanaged")
	broken.blueprint.awaitReason("CompileFailed")
	w.define(definition{kind: "Absent"}).blueprint.awaitReason("CRDNotFound")
	o.stop()

	o = w.start(restless)
	k.awaitResyncs(10)
	w.eventually("the other kinds", func() error {
		return differs(min(broken.metric("registrar_reconciles_total"), bare.metric("registrar_reconciles_total")) > 0, true)
	})
	w.equal("writes", o.writes(), "[]")
	w.equal("reads of single objects", o.sent("GET /apis/"+k.group+"/v1/namespaces/"), "[]")
	w.equal("reads of single children", slices.Concat(o.sent("/deployments/"), o.sent("/secrets/"), o.sent("/services/")), "[]")
}

func allSeries(w *world) (series []string) {
	families, err := metrics.Registry.Gather()
	w.must(err)
	for _, family := range families {
		if family.GetName() == "rest_client_requests_total" {
			continue // It has a series for each method and status code that has happened to occur.
		}
		for _, metric := range family.GetMetric() {
			series = append(series, fmt.Sprint(family.GetName(), metric.GetLabel()))
		}
	}
	return series
}

func TestKindsThatComeAndGoLeaveNothingBehind(t *testing.T) {
	w := alone(t)
	o := w.start(settings{})
	k := w.widgets()
	widget := k.ready("one")
	cycle := func() {
		k.label()
		widget.awaitFinalizers(ourFinalizer, defenderHold)
		k.unlabel()
		k.registration.awaitGone()
		widget.awaitFinalizers()
	}
	cycle()                 // The first also starts what all kinds share.
	const sharedWatches = 5 // CRDs, Registrations, Blueprints, Namespaces, Leases
	settled := func() error {
		return errors.Join(differs(o.watches.Load(), sharedWatches), differs(strings.Contains(fmt.Sprint(allSeries(w)), k.name), false))
	}
	w.eventually("the kind's watches and series to end", settled)
	series, goroutines, known := allSeries(w), runtime.NumGoroutine(), goleak.IgnoreCurrent()

	for range 100 {
		cycle()
	}
	w.eventually("the kind's watches and series to end", settled)
	w.equal("metric series", allSeries(w), series)
	w.eventually("goroutines to end", func() error { return goleak.Find(append(connections, known)...) })
	w.Logf("%d goroutines before and %d after; %d series", goroutines, runtime.NumGoroutine(), len(series))
}

func TestAKindCostsOneWatchAndFourGoroutines(t *testing.T) {
	w := alone(t)
	o := w.start(settings{})
	w.install(definition{}).awaitLoaded()
	w.eventually("the shared watches", func() error { return differs(o.watches.Load(), 6) })
	goroutines := runtime.NumGoroutine()

	const kinds = 20
	for i := range kinds {
		w.install(definition{kind: fmt.Sprint("Kind", i)})
	}
	for i := range kinds {
		w.define(definition{kind: fmt.Sprint("Kind", i)}).awaitLoaded()
	}
	w.equal("watches", o.watches.Load(), 6+kinds)
	w.eventually("goroutines to settle", func() error {
		if more := runtime.NumGoroutine() - goroutines; more > 4*kinds {
			return fmt.Errorf("%d more for %d kinds", more, kinds)
		}
		return nil
	})
}
