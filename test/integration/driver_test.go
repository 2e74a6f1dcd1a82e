package integration

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/crd-registrar/registrar/pkg/controller"
	"github.com/crd-registrar/registrar/pkg/driver"
)

// fakeDriver keeps a color for each name, as an outside system would. An object's color can ask it to misbehave.
type fakeDriver struct {
	stall   chan struct{} // if set, Observe waits for it
	stalled atomic.Int64
	outage  atomic.Bool
	things  sync.Map
	applies atomic.Int64
}

type thing struct{ color, owner string }

func (d *fakeDriver) serving(kinds ...*kind) settings {
	var s settings
	s.config.Drivers = map[schema.GroupKind]driver.Driver{}
	for _, k := range kinds {
		s.config.Drivers[schema.GroupKind{Group: k.group, Kind: k.kind}] = d
	}
	return s
}

func (d *fakeDriver) thing(name string) thing {
	stored, _ := d.things.Load(name)
	found, _ := stored.(thing)
	return found
}

func colorOf(req *driver.Request) string { return fmt.Sprint(field(req.Object, "spec/color")) }

func (d *fakeDriver) Observe(ctx context.Context, req *driver.Request) (driver.Observation, error) {
	if d.stall != nil {
		d.stalled.Add(1)
		defer d.stalled.Add(-1)
		select {
		case <-d.stall:
		case <-ctx.Done():
			return driver.Observation{}, ctx.Err()
		}
	}
	switch colorOf(req) {
	case "panic":
		panic("no such color")
	case "hopeless":
		return driver.Observation{}, reconcile.TerminalError(errors.New("never"))
	}
	if d.outage.Load() {
		return driver.Observation{}, errors.New("outage")
	}
	found := d.thing(req.Object.GetName())
	exists := found != thing{}
	return driver.Observation{
		Exists:   exists,
		Foreign:  exists && found.owner != req.State,
		UpToDate: found.color == colorOf(req),
		Result:   driver.Result{Status: map[string]any{"color": found.color, "undeclared": []int{1}}},
	}, nil
}

func (d *fakeDriver) Apply(ctx context.Context, req *driver.Request, _ driver.Observation) (driver.Result, error) {
	d.applies.Add(1)
	if len(req.Object.GetFinalizers()) != 2 {
		return driver.Result{}, reconcile.TerminalError(errors.New("Apply was called before the finalizers were stored"))
	}
	if err := req.Checkpoint(ctx, "ticket-"+string(req.Object.GetUID())); err != nil {
		return driver.Result{}, err
	}
	d.things.Store(req.Object.GetName(), thing{colorOf(req), req.State})
	return driver.Result{Status: map[string]any{"color": colorOf(req), "undeclared": []int{1}}}, nil
}

func (d *fakeDriver) Delete(_ context.Context, req *driver.Request) (driver.Result, error) {
	if d.outage.Load() {
		return driver.Result{}, errors.New("outage")
	}
	if d.thing(req.Object.GetName()).owner == req.State {
		d.things.Delete(req.Object.GetName())
	}
	return driver.Result{}, nil
}

func TestAGoDriverServesItsKind(t *testing.T) {
	w := parallel(t)
	k, d := w.install(definition{}), &fakeDriver{}
	s := d.serving(k)
	s.config.ResyncPeriod = restless.config.ResyncPeriod
	o := w.start(s)
	widget := k.ready("one")
	k.registration.awaitField("status/driver", "go")
	widget.awaitField("status/color", "red")
	o.staysQuiet(k)
	w.equal("calls of Apply", d.applies.Load(), 1)

	owner := d.thing("one").owner
	d.things.Store("one", thing{"drifted", owner})
	w.eventually("the repair", func() error { return differs(d.thing("one").color, "red") })

	d.outage.Store(true)
	widget.awaitReason("UpdateFailed", "outage")
	widget.delete()
	widget.awaitReason("DeleteFailed", "outage", policyKey+"=abandon")
	w.equal("calls of Apply", d.applies.Load(), 2)
	d.outage.Store(false)
	widget.awaitGone()
	w.equal("the thing", d.thing("one"), thing{})
}

func TestACheckpointIsBoundToItsObject(t *testing.T) {
	w := parallel(t)
	k, d := w.install(definition{}), &fakeDriver{}
	d.things.Store("copy", thing{"green", "ticket-of-another"})
	clone := k.create("copy", "spec: {color: red}")
	clone.patch("status: {checkpoint: 'another-uid:ticket-of-another'}", "status")
	w.start(d.serving(k))

	clone.awaitReason("Conflict", adoptKey)
	w.equal("the foreign thing", d.thing("copy").color, "green")
	clone.annotate(adoptKey, "true")
	clone.awaitReady()
	w.equal("the adopted thing", d.thing("copy").color, "red")
}

func TestACheckpointNeedsRoomInStatus(t *testing.T) {
	w := parallel(t)
	k, d := w.install(definition{noSubresource: true}), &fakeDriver{}
	w.start(d.serving(k))
	k.create("one", "spec: {color: red}").awaitReason("UpdateFailed", "status.checkpoint")
	w.equal("the thing", d.thing("one"), thing{})
}

func TestADriversFailureStaysWithOneObject(t *testing.T) {
	w := parallel(t)
	k := w.install(definition{})
	w.start((&fakeDriver{}).serving(k))
	panicking := k.create("panicking", "spec: {color: panic}")
	panicking.awaitReason("UpdateFailed", "panic: no such color")
	hopeless := k.create("hopeless", "spec: {color: hopeless}").awaitReason("UpdateFailed")
	w.equal("Stalled", []any{condition(hopeless, "Stalled")["status"], condition(hopeless, "Stalled")["message"]}, "[True never]")
	k.ready("fine")

	k.awaitResyncs(1) // Three more retries, here.
	w.equal("Events of a failure that repeats", len(panicking.events()), 1)
	k.object("hopeless").patch("spec: {color: red}")
	w.equal("Stalled", condition(k.object("hopeless").awaitReady(), "Stalled"), "map[]")
}

func TestHangingKindsStarveNoOther(t *testing.T) {
	w := parallel(t)
	first, second := w.install(definition{kind: "First"}), w.install(definition{kind: "Second"})
	k := w.widgets()
	hanging := &fakeDriver{stall: make(chan struct{})}
	s := hanging.serving(first, second)
	s.deps.Workers = 8
	w.start(s)
	for _, stuck := range []struct {
		kind    *kind
		workers int
	}{{first, 4}, {second, 6}} {
		for i := range 12 {
			stuck.kind.create(fmt.Sprint("stuck-", i), "spec: {color: red}")
		}
		w.eventually("workers to hang", func() error { return differs(hanging.stalled.Load(), stuck.workers) })
	}

	widget := k.ready("one")
	widget.delete()
	widget.awaitGone()
	w.equal("hanging workers", hanging.stalled.Load(), 6)

	// Stopping a kind cancels its reconciles.
	first.unlabel()
	first.registration.awaitGone()
	close(hanging.stall)
	second.object("stuck-11").awaitReady()
}

func TestAReconcileEndsAtItsTimeLimit(t *testing.T) {
	w := parallel(t)
	k := w.install(definition{})
	s := (&fakeDriver{stall: make(chan struct{})}).serving(k)
	s.deps.ReconcileTimeout = 300 * time.Millisecond
	w.start(s)
	k.create("one", "spec: {color: red}").awaitReason("UpdateFailed", "300ms", "--reconcile-timeout")
}

func TestTheReconcileIntervalIsPerObject(t *testing.T) {
	w := parallel(t)
	k, d := w.install(definition{}), &fakeDriver{}
	w.start(d.serving(k))
	widget := k.ready("one")
	widget.annotate("registrar.dev/reconcile-interval", "soon")
	widget.awaitReason("UpToDate", `"soon"`, "10m0s is used")

	widget.annotate("registrar.dev/reconcile-interval", "1s")
	widget.await("to lose the complaint", func(object *unstructured.Unstructured) error {
		return differs(condition(object, "Ready")["message"], "")
	})
	for range 2 {
		d.things.Store("one", thing{"drifted", d.thing("one").owner})
		w.eventually("the repair", func() error { return differs(d.thing("one").color, "red") })
	}
}

// interrupted is a driver whose kind ends while it creates.
type interrupted struct {
	fakeDriver
	creating chan struct{}
}

func (d *interrupted) Apply(ctx context.Context, req *driver.Request, seen driver.Observation) (driver.Result, error) {
	close(d.creating) // A second creation panics.
	<-ctx.Done()
	return d.fakeDriver.Apply(ctx, req, seen)
}

func TestACheckpointOutlivesItsKind(t *testing.T) {
	w := parallel(t)
	k, d := w.install(definition{}), &interrupted{creating: make(chan struct{})}
	w.start(settings{config: controller.Config{Drivers: map[schema.GroupKind]driver.Driver{{Group: k.group, Kind: k.kind}: d}}})
	widget := k.create("one", "spec: {color: red}")
	<-d.creating
	k.crd.patch(`[{op: replace, path: /spec/versions/0/storage, value: false}, {op: add, path: /spec/versions/-, value: ` + k.versionEntry("v2", true) + `}]`)
	widget.awaitReady()
}

func TestADroppedCheckpointIsNotTakenForNothingToDelete(t *testing.T) {
	w := parallel(t)
	k := w.install(definition{})
	w.start((&fakeDriver{}).serving(k))
	widget := k.ready("one")
	k.crd.patch(`[{op: remove, path: /spec/versions/0/schema/openAPIV3Schema/properties/status/properties/checkpoint}]`)
	k.awaitHold("/status/checkpoint")
	widget.delete()
	widget.awaitReason("DeleteFailed", "status.checkpoint")
	widget.annotate(policyKey, "abandon")
	widget.awaitGone()
}
