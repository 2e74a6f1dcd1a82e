package apply

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/crd-registrar/registrar/pkg/k8s"
)

const inventoryVersion = 1

// AnyNamespace in a Scope searches the whole cluster. It is never stored.
const AnyNamespace = "*"

// Scope is one kind in one namespace, or one cluster-scoped kind.
type Scope struct {
	Group string `json:"group,omitempty"`
	Kind  string `json:"kind"`
	// Namespace is empty for the owner's own, so that a copy of the owner elsewhere does not look there.
	Namespace string `json:"namespace,omitempty"`
}

// GroupKind is the scope's kind.
func (s Scope) GroupKind() schema.GroupKind { return schema.GroupKind{Group: s.Group, Kind: s.Kind} }

// valid keeps what a tenant wrote from becoming part of a URL.
func (s Scope) valid() bool {
	return s.Kind != "" &&
		(s.Group == "" || len(validation.IsDNS1123Subdomain(s.Group)) == 0) &&
		(s.Namespace == "" || len(validation.IsDNS1123Label(s.Namespace)) == 0)
}

// Inventory lists the scopes that may hold an object's children, sorted. It grants nothing: a child is only ever
// found by its owner label.
type Inventory []Scope

// With returns the inventory with more scopes.
func (i Inventory) With(scopes ...Scope) Inventory {
	all := slices.Concat(i, scopes)
	slices.SortFunc(all, func(a, b Scope) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace))
	})
	return slices.Compact(all)
}

// Ledger is the annotation registrar.dev/inventory.
type Ledger struct {
	Scopes Inventory `json:"scopes,omitempty"`
	// Started holds, by resource ID, the tokens of the children whose dependsOn has been met once, and of runs
	// that have begun.
	Started map[string][]string `json:"started,omitempty"`
	// Finished holds the same for runOnce children that have finished, and may be gone since.
	Finished map[string][]string `json:"finished,omitempty"`
}

type storedLedger struct {
	Version int `json:"version"`
	Ledger
}

// ParseLedger reads the annotation. found is false for one that is missing or mangled, which must be rebuilt. One from
// a later release is an error, since overwriting it could lose children.
func ParseLedger(annotation string) (ledger Ledger, found bool, err error) {
	var stored storedLedger
	wellFormed := json.Unmarshal([]byte(annotation), &stored) == nil
	if stored.Version > inventoryVersion {
		return Ledger{}, false, fmt.Errorf("the annotation %s has format %d, and this release reads up to %d: upgrade the manager",
			k8s.InventoryAnnotation, stored.Version, inventoryVersion)
	}
	if found = wellFormed && stored.Version == inventoryVersion; found {
		ledger = stored.Ledger
		ledger.Scopes = Inventory(nil).With(slices.DeleteFunc(ledger.Scopes, func(s Scope) bool { return !s.valid() })...)
	}
	return ledger, found, nil
}

// String is the annotation's value.
func (l Ledger) String() string { return compactJSON(storedLedger{inventoryVersion, l}) }

// compactJSON encodes a struct of strings and numbers, which cannot fail.
func compactJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
