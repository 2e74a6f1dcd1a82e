// Package apply keeps children in a cluster: it marks them, tells whether they need a write, and finds them again.
//
// Children get no ownerReference, because garbage collection would delete them with their CRD. They carry an owner
// label and a record of what was applied, and their owner carries an inventory of where to look for that label.
package apply

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Ref identifies an object whatever its version or UID, so that one restored from a backup is the same.
type Ref struct {
	schema.GroupKind
	Namespace, Name string
}

// RefOf returns the Ref of an object.
func RefOf(object *unstructured.Unstructured) Ref {
	return Ref{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

// parseRef undoes path.
func parseRef(path string) (Ref, bool) {
	parts := strings.Split(path, "/")
	if len(parts) != 4 {
		return Ref{}, false
	}
	return Ref{schema.GroupKind{Group: parts[0], Kind: parts[1]}, parts[2], parts[3]}, true
}

func (r Ref) path() string { return r.Group + "/" + r.Kind + "/" + r.Namespace + "/" + r.Name }

// Label is the value of the owner label on this object's children.
func (r Ref) Label() string { return digest([]byte(r.path()), 40) }

// Scope is where the object is found.
func (r Ref) Scope() Scope { return Scope{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace} }

// String is for messages.
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

func digest(data []byte, hexDigits int) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:hexDigits/2])
}
