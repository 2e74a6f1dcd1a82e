package presence

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// leaseLabel tells our Leases from the others in the system namespace.
	leaseLabel = "registrar.dev/manager"
	// announcementAnnotation holds an announcement as JSON.
	announcementAnnotation = "registrar.dev/announcement"
)

// announcement is what a manager says of itself.
type announcement struct {
	Controllers []string `json:"controllers,omitempty"`
	// Namespaces is empty for all.
	Namespaces []string `json:"namespaces,omitempty"`
	// Kinds lists, by API group, the plurals whose objects the manager looks after.
	Kinds map[string][]string `json:"kinds,omitempty"`
}

// role is what this manager does for one kind.
type role struct {
	controllers []string
	serves      bool
}

func announce(namespaces []string, roles map[string]role) announcement {
	a := announcement{Namespaces: namespaces, Kinds: map[string][]string{}}
	controllers := sets.Set[string]{}
	for _, crd := range slices.Sorted(maps.Keys(roles)) {
		controllers.Insert(roles[crd].controllers...)
		if plural, group, _ := strings.Cut(crd, "."); roles[crd].serves {
			a.Kinds[group] = append(a.Kinds[group], plural)
		}
	}
	a.Controllers = sets.List(controllers)
	return a
}

// parse gives an empty announcement for text that is none, since a manager that cannot be understood serves nothing.
func parse(text string) announcement {
	var a announcement
	if json.Unmarshal([]byte(text), &a) != nil {
		return announcement{}
	}
	return a
}

// crds returns the names of the CRDs that the manager serves.
func (a announcement) crds() sets.Set[string] {
	names := sets.Set[string]{}
	for group, plurals := range a.Kinds {
		for _, plural := range plurals {
			names.Insert(plural + "." + group)
		}
	}
	return names
}

func covers(namespaces []string, namespace string) bool {
	return len(namespaces) == 0 || slices.Contains(namespaces, namespace)
}
