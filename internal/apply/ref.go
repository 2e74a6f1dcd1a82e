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
	"k8s.io/apimachinery/pkg/types"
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

// ScopeOf returns where one of this object's children is found.
func (r Ref) ScopeOf(child Ref) Scope {
	if child.Namespace == r.Namespace {
		child.Namespace = ""
	}
	return Scope{Group: child.Group, Kind: child.Kind, Namespace: child.Namespace}
}

// Key is the object's name within its kind.
func (r Ref) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: r.Namespace, Name: r.Name}
}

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
