package drivertest_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/crd-registrar/registrar/pkg/driver"
	"github.com/crd-registrar/registrar/pkg/driver/drivertest"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

var errDown = errors.New("the service is down")

// cloud is a service that numbers its disks and lets names repeat. A disk's zone cannot change.
type cloud struct {
	disks  map[int]*disk
	lastID int
	down   bool
}

type disk struct {
	id                 int
	name, zone, colour string
	tag                string
}

func (c *cloud) add(d disk) *disk {
	c.lastID++
	d.id = c.lastID
	c.disks[d.id] = &d
	return &d
}

func (c *cloud) reach(ctx context.Context) error {
	if c.down {
		return errDown
	}
	return ctx.Err()
}

func (c *cloud) find(match func(*disk) bool) *disk {
	for _, d := range c.disks {
		if match(d) {
			return d
		}
	}
	return nil
}

func wanted(req *driver.Request) disk {
	spec, _, _ := unstructured.NestedStringMap(req.Object.Object, "spec")
	return disk{name: spec["name"], zone: spec["zone"], colour: spec["colour"]}
}

func set(field, value string) func(*unstructured.Unstructured) {
	return func(object *unstructured.Unstructured) { object.Object["spec"].(map[string]any)[field] = value }
}

func subject(newDriver func(*cloud) driver.Driver) drivertest.Subject {
	c := &cloud{disks: map[int]*disk{}}
	return drivertest.Subject{
		NewDriver: func() driver.Driver { return newDriver(c) },
		Object: &unstructured.Unstructured{Object: map[string]any{
			"metadata": map[string]any{"name": "data"},
			"spec":     map[string]any{"name": "data", "zone": "north", "colour": "red"},
		}},
		List: func() map[string]string {
			list := map[string]string{}
			for id, d := range c.disks {
				list[strconv.Itoa(id)] = fmt.Sprint(d.name, " ", d.zone, " ", d.colour)
			}
			return list
		},
		Edits:  []func(*unstructured.Unstructured){set("colour", "blue"), set("zone", "south")},
		Drift:  func() { c.find(func(*disk) bool { return true }).colour = "grey" },
		Remove: func() { clear(c.disks) },
		Plant:  func() { c.add(disk{name: "data", zone: "north", colour: "green"}) },
		Outage: func() func() {
			c.down = true
			return func() { c.down = false }
		},
	}
}

// tagger is a right driver unless it has a flaw. It checkpoints a tag, and owns the disk that has it.
type tagger struct {
	*cloud
	flaw    flaw
	applied bool
}

type flaw string

func (d *tagger) tag(req *driver.Request) string {
	if d.flaw == ownsByObjectName {
		return req.Object.GetName()
	}
	return string(req.Object.GetUID())
}

func (d *tagger) look(req *driver.Request) (found *disk, ours bool) {
	tag := req.State
	switch d.flaw {
	case ownsByObjectName:
		tag = d.tag(req)
	case trustsStatus:
		if shown, _, _ := unstructured.NestedString(req.Object.Object, "status", "tag"); shown != "" {
			tag = shown
		}
	}
	if found = d.find(func(k *disk) bool { return tag != "" && k.tag == tag }); found != nil {
		return found, true
	}
	if d.flaw == checkpointsLate || d.flaw == ignoresCheckpointError {
		return nil, false
	}
	found = d.find(func(k *disk) bool { return k.name == wanted(req).name })
	return found, found != nil && (d.flaw == ownsWhatItFinds || d.flaw == ownsByDiskName && req.State != "")
}

func (d *tagger) Observe(ctx context.Context, req *driver.Request) (driver.Observation, error) {
	switch err := d.reach(ctx); {
	case err == nil:
	case d.flaw == outageIsAbsence:
		return driver.Observation{}, nil
	case d.flaw == outageIsFine:
		return driver.Observation{Exists: true, UpToDate: true}, nil
	case d.flaw == outageIsTerminal:
		return driver.Observation{}, reconcile.TerminalError(err)
	default:
		return driver.Observation{}, err
	}
	found, ours := d.look(req)
	if found == nil {
		gone := d.flaw == missesDeletion && req.State != ""
		return driver.Observation{Exists: gone, UpToDate: gone}, nil
	}
	want := wanted(req)
	if ours && (d.flaw == repairsInObserve && !req.ReadOnly || d.flaw == repairsWhenReadOnly && req.ReadOnly) {
		found.colour = want.colour
	}
	seen := driver.Observation{Exists: true, Foreign: !ours, UpToDate: found.zone == want.zone && found.colour == want.colour}
	if ours && d.flaw != statusOnlyFromApply {
		seen.Result.Status = map[string]any{"tag": found.tag}
	}
	switch d.flaw {
	case neverUpToDate:
		seen.UpToDate = false
	case remembersInMemory:
		seen.UpToDate = seen.UpToDate && d.applied
	case alwaysUpToDate:
		seen.UpToDate = true
	case restlessStatus:
		d.lastID++
		seen.Result.Status = map[string]any{"looks": d.lastID}
	}
	return seen, nil
}

func (d *tagger) Apply(ctx context.Context, req *driver.Request, seen driver.Observation) (driver.Result, error) {
	found, _ := d.look(req)
	want := wanted(req)
	want.tag = d.tag(req)
	if d.flaw != checkpointsLate {
		if err := req.Checkpoint(ctx, want.tag); err != nil && d.flaw != ignoresCheckpointError {
			return driver.Result{}, err
		}
	}
	if d.flaw == ignoresCheckpointError && req.State == "" {
		want.tag = ""
	}
	if err := d.reach(ctx); err != nil {
		return driver.Result{}, err
	}
	if found != nil && (found.zone != want.zone || seen.Foreign && d.flaw == adoptsByReplacing) {
		if req.Keep && d.flaw != ignoresKeep {
			return driver.Result{}, reconcile.TerminalError(errors.New("a disk cannot move"))
		}
		if found.tag = ""; d.flaw != leaksWhenReplacing {
			delete(d.disks, found.id)
		}
		found = nil
	}
	if found == nil {
		found = d.add(want)
	}
	if found.colour = want.colour; d.flaw != forgetsAdoption {
		found.tag = want.tag
	}
	d.applied = true
	if d.flaw == checkpointsLate {
		return driver.Result{}, req.Checkpoint(ctx, want.tag)
	}
	return driver.Result{Status: map[string]any{"tag": want.tag}}, nil
}

func (d *tagger) Delete(ctx context.Context, req *driver.Request) (driver.Result, error) {
	if err := d.reach(ctx); err != nil && d.flaw != deleteSwallowsErrors {
		return driver.Result{}, err
	}
	found, ours := d.look(req)
	switch {
	case d.flaw == deleteNeverEnds:
		return driver.Result{Pending: true, RequeueAfter: time.Hour}, nil
	case found == nil && (d.flaw == deleteNeedsAThing && req.State == "" || d.flaw == deletesOnlyOnce && req.State != ""):
		return driver.Result{}, errors.New("no such disk")
	case d.down, d.flaw == deletesNothing, d.flaw == deleteNeedsStatus && req.Object.Object["status"].(map[string]any)["tag"] == nil:
	case ours, found != nil && d.flaw == deletesByName:
		delete(d.disks, found.id)
	}
	return driver.Result{}, nil
}

func (d *tagger) Abandon(_ context.Context, req *driver.Request) error {
	if d.flaw == abandonDeletes {
		maps.DeleteFunc(d.disks, func(_ int, k *disk) bool { return k.tag == req.State })
	}
	return nil
}

// blind is a right driver for a service that cannot be searched: all it has is the ID from the reply to a creation.
type blind struct {
	*cloud
	flaw flaw
}

const creating = "creating"

var unknown = driver.Result{Pending: true, Reason: k8s.ReasonCreateOutcomeUnknown}

func (d blind) own(req *driver.Request) *disk {
	return d.find(func(k *disk) bool { return strconv.Itoa(k.id) == req.State })
}

func (d blind) Observe(ctx context.Context, req *driver.Request) (driver.Observation, error) {
	if req.State == creating && d.flaw != createsAgain {
		return driver.Observation{UpToDate: true, Result: unknown}, nil
	}
	found := d.own(req)
	return driver.Observation{Exists: found != nil, UpToDate: found != nil && found.colour == wanted(req).colour}, d.reach(ctx)
}

func (d blind) Apply(ctx context.Context, req *driver.Request, seen driver.Observation) (driver.Result, error) {
	if seen.Exists {
		d.own(req).colour = wanted(req).colour
		return driver.Result{}, nil
	}
	if err := req.Checkpoint(ctx, creating); err != nil {
		return driver.Result{}, err
	}
	return driver.Result{}, req.Checkpoint(ctx, strconv.Itoa(d.add(wanted(req)).id))
}

func (d blind) Delete(ctx context.Context, req *driver.Request) (driver.Result, error) {
	if req.State == creating && d.flaw != deleteForgetsIntent {
		return unknown, nil
	}
	err := d.reach(ctx)
	if found := d.own(req); found != nil && err == nil {
		delete(d.disks, found.id)
	}
	return driver.Result{}, err
}

// slow makes each change take a while, and complains of a caller who comes back sooner than it was asked to.
type slow struct {
	driver.Driver
	t   *testing.T
	due time.Time
}

func (d *slow) after(work func() (driver.Result, error)) (driver.Result, error) {
	const delay = 10 * time.Millisecond // Longer than the first back-off.
	if d.due.IsZero() {
		d.due = time.Now().Add(delay)
		return driver.Result{Pending: true, RequeueAfter: delay}, nil
	}
	if time.Now().Before(d.due) {
		d.t.Error("the driver was called before its RequeueAfter")
	}
	d.due = time.Time{}
	return work()
}

func (d *slow) Apply(ctx context.Context, req *driver.Request, seen driver.Observation) (driver.Result, error) {
	return d.after(func() (driver.Result, error) { return d.Driver.Apply(ctx, req, seen) })
}
