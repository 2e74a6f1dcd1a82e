package apply

import (
	"encoding/json"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crd-registrar/registrar/pkg/k8s"
)

var secretKind = schema.GroupKind{Kind: "Secret"}

// Record is the annotation registrar.dev/applied. It stays with the child, so it is still there when the Blueprint no
// longer mentions the child, or is gone.
type Record struct {
	// Owner is group/kind/namespace/name.
	Owner string `json:"owner"`
	// ID is that of the Blueprint's resource.
	ID string `json:"id"`
	// Child is a digest of the child's own identity, which tells it from a copy.
	Child string `json:"child"`
	// Body is a digest of what was applied, but for a Secret's values.
	Body string `json:"body"`
	// Depth is the number of managed objects above the child.
	Depth int `json:"depth"`
	// Abandon keeps the child when it is no longer wanted.
	Abandon bool `json:"abandon,omitempty"`
}

// RecordOf returns an object's record, or the zero Record if it has none of its own.
func RecordOf(object *unstructured.Unstructured) Record {
	record, _ := parseRecord(object)
	return record
}

// parseRecord also reports whether the annotation was copied from another object.
func parseRecord(object *unstructured.Unstructured) (record Record, copied bool) {
	text, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", k8s.AppliedAnnotation)
	if json.Unmarshal([]byte(text), &record) != nil {
		return Record{}, false
	}
	if record.Child != childDigest(RefOf(object)) {
		return Record{}, true
	}
	return record, false
}

func childDigest(ref Ref) string { return digest([]byte(ref.path()), 8) }

// Desired is a rendered child with our marks on it.
type Desired struct {
	Ref
	Mapping Mapping
	Record  Record
	owner   Ref
	body    *unstructured.Unstructured
}

// Mark puts the owner label and record on body, which it takes over. Of record, it fills in Owner, Child and Body.
func Mark(owner Ref, body *unstructured.Unstructured, mapping Mapping, record Record) (*Desired, error) {
	ref := RefOf(body)
	hashed := body.Object
	if data, isMap := hashed["data"].(map[string]any); isMap && ref.GroupKind == secretKind {
		// A digest of a weak password would give it away, so Compare looks at the values themselves.
		keys := make(map[string]any, len(data))
		for key := range data {
			keys[key] = ""
		}
		hashed = maps.Clone(hashed)
		hashed["data"] = keys
	}
	text, err := json.Marshal(hashed)
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", ref, err)
	}
	record.Owner, record.Child, record.Body = owner.path(), childDigest(ref), digest(text, 32)

	if err := unstructured.SetNestedField(body.Object, owner.Label(), "metadata", "labels", k8s.OwnerLabel); err != nil {
		return nil, fmt.Errorf("label %s: %w", ref, err)
	}
	if err := unstructured.SetNestedField(body.Object, compactJSON(record), "metadata", "annotations", k8s.AppliedAnnotation); err != nil {
		return nil, fmt.Errorf("annotate %s: %w", ref, err)
	}
	return &Desired{Ref: ref, Mapping: mapping, Record: record, owner: owner, body: body}, nil
}
