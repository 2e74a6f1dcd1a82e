package registration

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// newReleaser returns the only controller of a kind whose CRD has lost its label. Running the release as a kind
// gives it the same fairness, retries and FieldDropped hold as all other work.
func newReleaser(kind *engine.Kind) *engine.Controller {
	return &engine.Controller{
		Name: "releaser",
		Wants: func(before, after *engine.Object) engine.Interest {
			if holdsOurs(kind, after) || holdsOurs(kind, before) {
				return engine.Now
			}
			return engine.Ignore
		},
		Reconcile: func(ctx context.Context, pass *engine.Pass) (reconcile.Result, error) {
			defer kind.WakeSoon()
			if pass.Object == nil {
				return reconcile.Result{}, nil
			}
			return reconcile.Result{}, pass.Release(ctx, kind.Profile.Finalizer(), kind.Profile.DefenderFinalizer())
		},
	}
}

func holdsOurs(kind *engine.Kind, object *engine.Object) bool {
	return object != nil && object.HasFinalizer(kind.Profile.Finalizer(), kind.Profile.DefenderFinalizer())
}

// mayReleaseEverywhere lets a manager with --namespaces finish the work of one that is down, if it has the right.
func (v *visit) mayReleaseEverywhere(ctx context.Context) bool {
	if len(v.deps.Namespaces) == 0 || v.definition.Spec.Scope == apiextensionsv1.ClusterScoped {
		return true
	}
	resource := schema.GroupVersionResource{Group: v.definition.Spec.Group, Version: v.crd.version, Resource: v.definition.Spec.Names.Plural}
	_, err := v.engine.Metadata.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1})
	return !apierrors.IsForbidden(err)
}

// release takes our finalizers off the objects of an unlabelled CRD, and then deletes its Registration.
func (v *visit) release(ctx context.Context) error {
	run := v.run
	switch {
	case run == nil && v.crd.obstacle == k8s.ReasonWatchFailed && v.owesRelease():
		v.revisit(releasePoll)
		return v.publish(ctx, &v1.ManagerStatus{State: v.crd.obstacle, Message: "the label is gone, and our finalizers cannot be removed: " + v.crd.why})
	case run == nil:
		v.claimed = false
		return v.vacate(ctx) // Nothing is owed, or the CRD was never Established and has no objects.
	}

	run.kind.Run("")
	if !run.kind.Health().Synced || slices.ContainsFunc(run.kind.List(), func(o *engine.Object) bool { return holdsOurs(run.kind, o) }) {
		v.revisit(releasePoll)
		entry := v.state(true)
		if entry.State != k8s.ReasonWatchFailed {
			entry.State, entry.Message = k8s.ReasonReleasing, cmp.Or(entry.Message, "the label is gone, so our finalizers are being removed")
		}
		return v.publish(ctx, &entry.ManagerStatus)
	}

	v.claimed = false
	if !run.everywhere && slices.ContainsFunc(v.storedStatus().Managers, func(m v1.ManagerStatus) bool { return m.Name != v.presence.Name() && v.sameProfile(m) }) {
		v.revisit(orphanPoll)
		return v.publish(ctx, nil) // The other namespaces are for their own managers to release.
	}
	if err := v.vacate(ctx); err != nil {
		return err
	}
	logr.FromContextOrDiscard(ctx).Info("Released kind")
	run.stopping = true
	if run.kind.Stop() {
		v.setRun(nil)
	}
	return nil
}

// leave takes this manager off the Registration of a kind that is still labelled. The finalizers stay.
func (v *visit) leave(ctx context.Context) error {
	if !v.othersAlive() && v.registration != nil {
		v.revisit(orphanPoll)
	}
	if len(v.storedStatus().Managers) == 0 {
		return nil // Its manager may have only just created it.
	}
	return v.publish(ctx, nil)
}
