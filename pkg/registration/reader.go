package registration

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/crd-registrar/registrar/internal/engine"
)

// reader is a client.Reader for one kind's cache.
type reader struct {
	kind   *engine.Kind
	scheme *runtime.Scheme
}

func (r reader) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if err := r.check(into, r.kind.GVK.Kind); err != nil {
		return err
	}
	if !r.kind.Namespaced {
		key.Namespace = ""
	}
	object := r.kind.Get(key)
	if object == nil {
		return apierrors.NewNotFound(r.kind.GVR.GroupResource(), key.Name)
	}
	return fill(into, object.DeepCopy())
}

func (r reader) List(_ context.Context, into client.ObjectList, opts ...client.ListOption) error {
	listKind := r.kind.GVK.Kind + "List"
	if err := r.check(into, listKind, r.kind.GVK.Kind); err != nil {
		return err
	}
	options := client.ListOptions{LabelSelector: labels.Everything(), FieldSelector: fields.Everything()}
	options.ApplyOptions(opts)
	if options.Continue != "" {
		return fmt.Errorf("the cache of %s cannot continue a list", r.kind.Name)
	}
	for _, requirement := range options.FieldSelector.Requirements() {
		if !selectable(&unstructured.Unstructured{}).Has(requirement.Field) {
			return fmt.Errorf("the cache of %s cannot select by %s", r.kind.Name, requirement.Field)
		}
	}

	objects := slices.DeleteFunc(r.kind.List(), func(o *engine.Object) bool {
		return r.kind.Namespaced && options.Namespace != "" && o.GetNamespace() != options.Namespace ||
			!options.LabelSelector.Matches(labels.Set(o.GetLabels())) || !options.FieldSelector.Matches(selectable(o.Unstructured))
	})
	slices.SortFunc(objects, func(a, b *engine.Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	if options.Limit > 0 && int64(len(objects)) > options.Limit {
		objects = objects[:options.Limit]
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(r.kind.GVK.GroupVersion().WithKind(listKind))
	for _, object := range objects {
		list.Items = append(list.Items, *object.DeepCopy())
	}
	return fill(into, list)
}

// check refuses a value that is known to be of another kind, which would otherwise be filled without complaint.
func (r reader) check(into runtime.Object, kinds ...string) error {
	if !r.kind.EverListed() {
		return &cache.ErrCacheNotStarted{}
	}
	gvk, err := apiutil.GVKForObject(into, r.scheme)
	if err == nil && (gvk.GroupVersion() != r.kind.GVK.GroupVersion() || !slices.Contains(kinds, gvk.Kind)) {
		return fmt.Errorf("this reader serves %s, not %s", r.kind.GVK, gvk)
	}
	return nil
}

func selectable(object *unstructured.Unstructured) fields.Set {
	return fields.Set{"metadata.name": object.GetName(), "metadata.namespace": object.GetNamespace()}
}

func fill(into runtime.Object, from runtime.Unstructured) error {
	if loose, isUnstructured := into.(runtime.Unstructured); isUnstructured {
		loose.SetUnstructuredContent(from.UnstructuredContent())
		return nil
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(from.UnstructuredContent(), into)
}
