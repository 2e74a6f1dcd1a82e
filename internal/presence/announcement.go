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
	// Kinds lists, by API group, the plurals for which the manager has a driver.
	Kinds map[string][]string `json:"kinds,omitempty"`
	// Reconciled lists those for which it has only plain reconcilers.
	Reconciled map[string][]string `json:"reconciled,omitempty"`
}

// Role is what a manager does for one kind.
type Role struct {
	Controllers []string
	// Serves says that it looks after the objects, and Drives that it does so through a driver.
	Serves, Drives bool
}

func announce(namespaces []string, roles map[string]Role) announcement {
	a := announcement{Namespaces: namespaces, Kinds: map[string][]string{}, Reconciled: map[string][]string{}}
	controllers := sets.Set[string]{}
	for _, crd := range slices.Sorted(maps.Keys(roles)) {
		controllers.Insert(roles[crd].Controllers...)
		if plural, group, _ := strings.Cut(crd, "."); roles[crd].Drives {
			a.Kinds[group] = append(a.Kinds[group], plural)
		} else if roles[crd].Serves {
			a.Reconciled[group] = append(a.Reconciled[group], plural)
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

// duty is a CRD that a manager serves, or drives.
type duty struct {
	crd    string
	driven bool
}

func (a announcement) duties() sets.Set[duty] {
	duties := sets.Set[duty]{}
	for driven, kinds := range map[bool]map[string][]string{true: a.Kinds, false: a.Reconciled} {
		for group, plurals := range kinds {
			for _, plural := range plurals {
				crd := plural + "." + group
				duties.Insert(duty{crd, false}, duty{crd, driven})
			}
		}
	}
	return duties
}

func covers(namespaces []string, namespace string) bool {
	return len(namespaces) == 0 || slices.Contains(namespaces, namespace)
}
