package configconnector

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/internal/presence"
	"github.com/crd-registrar/registrar/internal/status"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

type detector struct {
	kind   *engine.Kind
	ours   *presence.Presence
	theirs *Managers
}

// NewDetector returns a kind's detector, which marks an object that has neither a manager of ours nor one of theirs.
func NewDetector(kind *engine.Kind, ours *presence.Presence, theirs *Managers) *engine.Controller {
	theirs.watch()
	d := &detector{kind: kind, ours: ours, theirs: theirs}
	return &engine.Controller{Name: engine.UnmanagedDetector, Wants: d.wants, Reconcile: d.reconcile}
}

func (d *detector) wants(before, after *engine.Object) engine.Interest {
	// The end of the first list offers every object again.
	if listed, err := d.theirs.listed(); !listed && err == nil || !d.suspect(after) {
		return engine.Ignore
	}
	switch {
	case before == nil, before.GetUID() != after.GetUID(), before.GetGeneration() != after.GetGeneration():
		return engine.Now
	case after.OurReady():
		return engine.Soon // A manager of ours has come, and must be followed from when its Lease says so.
	}
	return engine.Ignore // Answering others' writes to status would be a fight with a manager that we cannot see.
}

func (d *detector) reconcile(ctx context.Context, pass *engine.Pass) (reconcile.Result, error) {
	if !d.suspect(pass.Object) {
		return reconcile.Result{}, nil
	}
	if listed, err := d.theirs.listed(); !listed {
		return reconcile.Result{}, err
	}
	if !d.ours.Listed() {
		return reconcile.Result{}, engine.ErrStale
	}
	namespace := pass.Key.Namespace
	wait := d.ours.ServedFor(d.kind.Name, namespace)
	// What a manager has said stands while that manager may only be away for an upgrade.
	if ready, found := status.Ready(pass.Object.Unstructured); found && ready.Reason != k8s.ReasonUnmanaged {
		wait = max(wait, d.theirs.graceFor(namespace), d.ours.BlindFor())
	}
	if wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	return d.mark(ctx, pass)
}

// mark checks live, and writes on condition that the object is as it was before the check. So a manager that arrives
// meanwhile has the last word, whichever of the two writes first.
func (d *detector) mark(ctx context.Context, pass *engine.Pass) (reconcile.Result, error) {
	remedy, err := d.theirs.missing(ctx, pass.Key.Namespace)
	if err != nil {
		return reconcile.Result{}, err
	}
	if remedy == "" {
		return reconcile.Result{RequeueAfter: presence.Grace}, nil // The cache is behind, and may never show this manager.
	}
	message := fmt.Sprintf("no manager serves the namespace %s: %s", pass.Key.Namespace, remedy)
	if pass.Object.Deleting() {
		// An uninstall needs no manager, only the defender.
		if uninstalling, err := pass.Uninstalling(ctx); err != nil || uninstalling {
			return reconcile.Result{}, err
		}
		message += "; or, to finish the deletion and leave behind what it stands for, remove the finalizer " + d.kind.Profile.Finalizer()
	}
	return reconcile.Result{}, pass.Report(ctx, status.Report{Reason: k8s.ReasonUnmanaged, Message: message})
}

// suspect reports whether the object needs a manager, has none in the caches, and does not say so yet.
func (d *detector) suspect(object *engine.Object) bool {
	if object == nil || !d.kind.Namespaced || d.kind.Serves() || object.Deleting() && !object.HasFinalizer(d.kind.Profile.Finalizer()) {
		return false
	}
	// The mark of Config Connector's own detector is as good as ours, though its words differ.
	ready, _ := status.Ready(object.Unstructured)
	if ready.Reason == k8s.ReasonUnmanaged && status.Of(object.Unstructured)[status.ObservedGenerationField] == object.GetGeneration() {
		return false
	}
	return !d.theirs.seen(object.GetNamespace())
}
