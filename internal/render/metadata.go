package render

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// maxNameLength is far above what most kinds allow. It keeps names fit for URLs and messages.
const maxNameLength = 1024

// managerMarks are the manager's to set. They are dropped, not refused, since copying self's labels brings them.
var managerMarks = []string{k8s.OwnerLabel, k8s.AbandonedLabel, k8s.AppliedAnnotation, k8s.InventoryAnnotation}

// placement decides a child's namespace.
type placement struct {
	// ownerNamespace is empty for a cluster-scoped object.
	ownerNamespace  string
	childNamespaced bool
}

func finishMetadata(path string, metadata map[string]any, place placement) error {
	if err := checkName(path+".name", metadata["name"]); err != nil {
		return err
	}
	if err := place.setNamespace(path+".namespace", metadata); err != nil {
		return err
	}
	for _, field := range []string{"labels", "annotations"} {
		entries, err := stringMap(path, metadata, field)
		if err != nil {
			return err
		}
		for _, mark := range managerMarks {
			delete(entries, mark)
		}
		if len(entries) == 0 {
			delete(metadata, field)
		}
	}
	return nil
}

func checkName(path string, value any) error {
	name, isString := value.(string)
	switch {
	case value == nil || value == "":
		return expr.Errorf(path, "must not be empty")
	case !isString:
		return notString(path, value)
	case len(name) > maxNameLength:
		return expr.Errorf(path, "has %d bytes, and may have at most %d", len(name), maxNameLength)
	}
	if problems := content.IsPathSegmentName(name); len(problems) > 0 {
		return expr.Errorf(path, "%.80q is not a valid name: it %s", name, problems[0])
	}
	return nil
}

func (p placement) setNamespace(path string, metadata map[string]any) error {
	value := metadata["namespace"]
	namespace, isString := value.(string)
	switch {
	case !p.childNamespaced && p.ownerNamespace != "":
		return expr.Errorf(path, "the kind is cluster-scoped, but the children of a namespaced object stay in its namespace")
	case !p.childNamespaced:
		delete(metadata, "namespace")
	case value != nil && !isString:
		return notString(path, value)
	case p.ownerNamespace != "":
		if namespace != "" && namespace != p.ownerNamespace {
			return expr.Errorf(path, "is %.80q, but the children of an object stay in its namespace, %q", namespace, p.ownerNamespace)
		}
		metadata["namespace"] = p.ownerNamespace
	case namespace == "":
		return expr.Errorf(path, "is required, since the child's kind is namespaced and the object has no namespace")
	case len(content.IsDNS1123Label(namespace)) > 0:
		return expr.Errorf(path, "%.80q is not a valid namespace: use up to 63 lower-case letters, digits and inner hyphens", namespace)
	}
	return nil
}

// stringMap returns a field that must be absent or a map of strings. Its errors quote no value.
func stringMap(path string, parent map[string]any, field string) (map[string]any, error) {
	value := parent[field]
	entries, isMap := value.(map[string]any)
	if value != nil && !isMap {
		return nil, expr.Errorf(path+"."+field, "must be a map of strings, not %s", expr.KindOf(value))
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if _, isString := entries[key].(string); !isString {
			return nil, notString(expr.FieldPath(path+"."+field, key), entries[key])
		}
	}
	return entries, nil
}

func notString(path string, value any) error {
	return expr.Errorf(path, "must be a string, not %s; quote a literal, or use string() in an expression", expr.KindOf(value))
}
