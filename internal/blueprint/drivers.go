package blueprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/drivers/children"
	"github.com/crd-registrar/registrar/internal/drivers/rest"
	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/pkg/driver"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

func driverName(spec *v1.BlueprintSpec) string {
	if spec.HTTP != nil {
		return rest.Name
	}
	return children.Name
}

// bind puts a revision's driver into binding. A Blueprint may change from one driver to the other, so each takes
// care in a deletion of what the other has left.
func (k *Keeper) bind(binding *engine.Binding, revision children.Revision) {
	program := revision.Program
	if k.remote != nil && (program == nil || program.HTTP == nil) {
		k.remote.Idle()
	}
	if revision.Spec.HTTP == nil {
		binding.Driver, binding.Adoption = childrenDriver{k.family.Driver(revision)}, revision.Spec.Adoption
		return
	}

	revision.Program = nil // The children driver only deletes and abandons.
	d := httpDriver{children: k.family.Driver(revision)}
	if program != nil {
		if k.remote == nil {
			shared := k.shared.Children
			k.remote = rest.NewFamily(rest.Shared{Engine: shared.Engine, Client: shared.Client, Watches: shared.Watches, Hosts: k.shared.Hosts}, k.kind)
		}
		remote, family := k.remote, k.family
		d.Driver = remote.Driver(revision.Spec, program)
		binding.Forget = func(key types.NamespacedName) {
			family.Forget(key)
			remote.Forget(key)
		}
	}
	binding.Driver, binding.Adoption, binding.StateAnnotation, binding.Mirror = d, rest.AdoptionOf(revision.Spec), "", mirror
}

// childrenDriver does not let an object go that still has a resource from when its Blueprint had http.
type childrenDriver struct{ *children.Driver }

func (d childrenDriver) Delete(ctx context.Context, req *driver.Request) (driver.Result, error) {
	if trace := rest.TraceOf(engine.StateOf(req.Object), ""); trace.Outside {
		return driver.Result{}, reconcile.TerminalError(fmt.Errorf("it stands for %s from when its Blueprint had http, which only such a Blueprint can delete",
			cmp.Or(trace.Ref, "a resource")))
	}
	return d.Driver.Delete(ctx, req)
}

// httpDriver adds the end of an object's children to the http driver: its Secret, and any from earlier resources.
type httpDriver struct {
	// Driver is nil if the revision does not compile, and then only Delete and Abandon are called.
	*rest.Driver
	children *children.Driver
}

func (d httpDriver) abandons() bool {
	present := d.children.Present()
	return present != nil && present.DeletionPolicy.Is(v1.DeletionPolicyAbandon)
}

func (d httpDriver) Observe(ctx context.Context, req *driver.Request) (driver.Observation, error) {
	req.Keep = req.Keep || d.abandons()
	return d.Driver.Observe(ctx, req)
}

func (d httpDriver) Delete(ctx context.Context, req *driver.Request) (driver.Result, error) {
	switch {
	case d.abandons():
		return driver.Result{}, d.Abandon(ctx, req)
	case d.Driver != nil:
		if result, err := d.Driver.Delete(ctx, req); result.Pending || err != nil {
			return result, err
		}
	case rest.TraceOf(req.State, "").Outside:
		return driver.Result{}, reconcile.TerminalError(errors.New("its resource cannot be deleted until the Blueprint compiles"))
	}
	return d.children.Delete(ctx, forChildren(req))
}

func (d httpDriver) Abandon(ctx context.Context, req *driver.Request) error {
	return d.children.Abandon(ctx, forChildren(req))
}

func forChildren(req *driver.Request) *driver.Request {
	return &driver.Request{Object: req.Object, State: inventory(req.Object, rest.TraceOf(req.State, req.Object.GetNamespace()))}
}

// inventory returns the object's own with the scopes of its Secret.
func inventory(object *unstructured.Unstructured, trace rest.Trace) string {
	written := object.GetAnnotations()[k8s.InventoryAnnotation]
	ledger, _, err := apply.ParseLedger(written)
	if err != nil || len(trace.Children) == 0 {
		return written
	}
	ledger.Scopes = ledger.Scopes.With(trace.Children...)
	return ledger.String()
}

func mirror(object *unstructured.Unstructured, state string) (ref string, annotations map[string]string) {
	trace := rest.TraceOf(state, object.GetNamespace())
	annotations = map[string]string{}
	if trace.Ref != "" {
		annotations[k8s.ExternalRefAnnotation] = trace.Ref
	}
	if len(trace.Children) > 0 {
		annotations[k8s.InventoryAnnotation] = inventory(object, trace)
	}
	return trace.Ref, annotations
}
