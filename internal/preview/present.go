package preview

import (
	"cmp"
	"reflect"

	"github.com/go-openapi/jsonpointer"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/drivers/children"
	"github.com/crd-registrar/registrar/internal/watch"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

const masked = "***"

// present makes a change fit to print. secrets say where and what the Secret values are.
func present(change children.Change, secrets []children.Forecast) Change {
	shown := Change{Action: change.Action, Child: cmp.Or(change.After, change.Before).Ref(), Before: tidy(change.Before), After: tidy(change.After)}
	var pointers []string
	for _, forecast := range secrets {
		pointers = append(pointers, forecast.Sensitive[shown.Child]...)
	}
	if shown.Child.GroupKind == (schema.GroupKind{Kind: "Secret"}) {
		pointers = nil
		for _, side := range []*unstructured.Unstructured{shown.Before, shown.After} {
			data, _ := valueAt(side, "/data").(map[string]any)
			for key := range data {
				pointers = append(pointers, "/data/"+jsonpointer.Escape(key))
			}
		}
	}
	for _, pointer := range pointers {
		mask(shown.Before, shown.After, pointer)
	}
	for _, side := range []*unstructured.Unstructured{shown.Before, shown.After} {
		for _, forecast := range secrets {
			if side != nil {
				redact(side.Object, forecast.Redact)
			}
		}
	}
	return shown
}

// tidy returns a copy without what the server or our bookkeeping sets.
func tidy(live *apply.Live) *unstructured.Unstructured {
	if live == nil {
		return nil
	}
	object := live.DeepCopy()
	delete(object.Object, "status")
	metadata, _ := object.Object["metadata"].(map[string]any)
	for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp"} {
		delete(metadata, name)
	}
	for field, keys := range map[string][]string{
		"labels":      {k8s.OwnerLabel, k8s.AbandonedLabel},
		"annotations": {k8s.AppliedAnnotation, k8s.InventoryAnnotation, watch.LastApplied},
	} {
		values, _ := metadata[field].(map[string]any)
		for _, key := range keys {
			delete(values, key)
		}
		if len(values) == 0 {
			delete(metadata, field)
		}
	}
	return object
}

// mask hides a field on both sides, but not whether it changes.
func mask(before, after *unstructured.Unstructured, path string) {
	old, fresh := valueAt(before, path), valueAt(after, path)
	labels := [2]string{masked, masked}
	if old != nil && fresh != nil && !reflect.DeepEqual(old, fresh) {
		labels = [2]string{masked + " (before)", masked + " (after)"}
	}
	pointer, _ := jsonpointer.New(path) // If it is none, there is no value either.
	for i, side := range []*unstructured.Unstructured{before, after} {
		if valueAt(side, path) != nil {
			_, _ = pointer.Set(side.Object, labels[i]) // What could be read can be set.
		}
	}
}

func valueAt(object *unstructured.Unstructured, path string) any {
	pointer, err := jsonpointer.New(path)
	if object == nil || err != nil {
		return nil
	}
	value, _, _ := pointer.Get(object.Object)
	return value
}

// redact catches Secret values that stand where no pointer says, as when the server has reordered a list.
func redact(value any, hide func(string) string) any {
	switch value := value.(type) {
	case string:
		return hide(value)
	case map[string]any:
		for key, inner := range value {
			value[key] = redact(inner, hide)
		}
	case []any:
		for i, inner := range value {
			value[i] = redact(inner, hide)
		}
	}
	return value
}
