// Package children is the driver for a Blueprint's resources: each object stands for other Kubernetes objects.
package children

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/pkg/driver"
)

// Name is the driver's name on a Registration.
const Name = "resources"

// precious kinds hold data, or other objects, so they are abandoned unless a Blueprint says otherwise.
var precious = []schema.GroupKind{
	{Kind: "Namespace"},
	{Kind: "PersistentVolume"},
	{Kind: "PersistentVolumeClaim"},
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
}

// Shared is what the drivers of all kinds have in common.
type Shared struct {
	Engine  *engine.Engine
	Client  apply.Client
	Watches *apply.Watches
}

// Family is the state that the revisions of one kind's Blueprint share.
type Family struct {
	Shared
	kind         *engine.Kind
	subscription *apply.Subscription
	contests     contests
}

// NewFamily returns a family whose watches end with the kind.
func NewFamily(shared Shared, kind *engine.Kind) *Family {
	resource := func(c *engine.Controller) bool { return c.Name == engine.ResourceController }
	f := &Family{Shared: shared, kind: kind}
	f.subscription = shared.Watches.Subscribe(kind.GVK.GroupKind(),
		func(owner types.NamespacedName) { kind.Enqueue(owner, resource) },
		func() { kind.Resync(func(*engine.Object) bool { return true }) })
	context.AfterFunc(kind.Context(), f.subscription.Close)
	return f
}

// Driver runs one revision of a Blueprint.
type Driver struct {
	*Family
	program    *compile.Program
	kinds      []schema.GroupVersionKind
	abandoned  map[string]bool // by resource ID
	adoption   v1.Adoption
	chainDepth int
}

var _ interface {
	driver.Driver
	driver.Abandoner
} = (*Driver)(nil)

// Driver returns the driver for a revision, and lets go of the watches that only earlier ones needed. Without a
// program it can only delete and abandon, which needs nothing but the marks on the object and its children.
func (f *Family) Driver(spec *v1.BlueprintSpec, program *compile.Program, chainDepth int) *Driver {
	d := &Driver{Family: f, program: program, abandoned: map[string]bool{}, adoption: spec.Adoption, chainDepth: chainDepth}
	for _, resource := range spec.Resources {
		var header metav1.TypeMeta
		if json.Unmarshal(resource.Template.Raw, &header) != nil {
			continue // A revision that once compiled has none such.
		}
		kind := header.GroupVersionKind()
		if !slices.Contains(d.kinds, kind) {
			d.kinds = append(d.kinds, kind)
		}
		d.abandoned[resource.ID] = spec.DeletionPolicy.Is(v1.DeletionPolicyAbandon) ||
			resource.DeletionPolicy.Is(v1.DeletionPolicyAbandon) ||
			resource.DeletionPolicy == "" && slices.Contains(precious, kind.GroupKind())
	}
	if program == nil {
		f.subscription.Retain(nil)
	} else {
		f.subscription.Retain(d.kinds)
	}
	return d
}

// inventory returns the stored inventory, less what a namespaced object has no business in.
func inventory(req *driver.Request) (apply.Inventory, bool, error) {
	stored, found, err := apply.ParseInventory(req.State)
	if home := req.Object.GetNamespace(); home != "" && len(stored) > 0 {
		// A copy in another namespace brings the original's inventory along.
		for i := range stored {
			stored[i].Namespace = home
		}
		stored = stored.With()
	}
	return stored, found, err
}
