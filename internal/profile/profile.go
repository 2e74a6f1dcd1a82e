// Package profile holds what differs between profiles beyond the names in pkg/k8s.
package profile

import (
	"fmt"
	"strings"

	"github.com/crd-registrar/registrar/pkg/k8s"
)

// Traits are one profile's differences.
type Traits struct {
	// Guest says that the label and the finalizers belong to another operator, whose manager runs beside ours. So
	// only a kind with a driver of ours concerns our resource controller, and a label that goes releases nothing.
	Guest bool
	// AbandonMark holds the annotations that the defender sets on an object whose CRD is being deleted.
	AbandonMark map[string]string
	// SecondsAnnotation, unless empty, gives the reconcile interval in seconds and wins over ours.
	SecondsAnnotation string
}

var traits = map[k8s.Profile]Traits{
	"": {},
	k8s.ProfileConfigConnector: {
		Guest:             true,
		AbandonMark:       map[string]string{k8s.ProfileConfigConnector.DeletionPolicyAnnotation(): "abandon"},
		SecondsAnnotation: "cnrm.cloud.google.com/reconcile-interval-in-seconds",
	},
}

// Of returns a profile's traits, which must not be modified.
func Of(p k8s.Profile) Traits { return traits[p] }

// Check refuses a profile that does not exist.
func Check(p k8s.Profile) error {
	if _, known := traits[p]; !known {
		return fmt.Errorf("the profile %q is not supported; there is only %s", p, k8s.ProfileConfigConnector)
	}
	return nil
}

// OthersSelect reports whether a CRD with these labels has that of a profile other than p.
func OthersSelect(p k8s.Profile, labels map[string]string) bool {
	for other := range traits {
		if other != p && labels[other.ManagedLabel()] == "true" {
			return true
		}
	}
	return false
}

// LeasePrefix starts the names of a profile's Leases, and so of its managers.
func LeasePrefix(p k8s.Profile) string {
	if p == "" {
		return "registrar-"
	}
	return "registrar-" + string(p) + "-"
}

// OfManager tells a manager's profile by its name, which a Registration keeps after the manager has stopped.
func OfManager(name string) k8s.Profile {
	for p := range traits {
		if p != "" && strings.HasPrefix(name, LeasePrefix(p)) {
			return p
		}
	}
	return ""
}
