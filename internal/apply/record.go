package apply

import (
	jsonv2 "github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/pkg/k8s"
)

// Record is the annotation registrar.dev/applied. It stays with the child, so it is still there when the Blueprint no
// longer mentions the child, or is gone.
type Record struct {
	// Owner is group/kind/namespace/name.
	Owner string `json:"owner"`
	// ID is that of the Blueprint's resource.
	ID string `json:"id"`
	// Child is a digest of the child's own identity, which tells it from a copy.
	Child string `json:"child"`
	// Body is a digest of what was applied, but for a Secret's values and setOnce fields.
	Body string `json:"body"`
	// Depth is the number of managed objects above the child.
	Depth int `json:"depth"`
	// Rank orders deletion: higher ranks go first.
	Rank int `json:"rank,omitempty"`
	// Run is the token of a runOnce child.
	Run string `json:"run,omitempty"`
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
	if text == "" || jsonv2.Unmarshal([]byte(text), &record) != nil {
		return Record{}, false
	}
	if record.Child != childDigest(RefOf(object)) {
		return Record{}, true
	}
	return record, false
}

func childDigest(ref Ref) string { return digest([]byte(ref.path()), 8) }
