package registration

import (
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/crd-registrar/registrar/pkg/k8s"
)

// ManagedPredicate passes the events of CRDs that have the profile's label, the removal of that label, and every
// deletion, since the last state of a deleted CRD may be unknown.
func ManagedPredicate(profile k8s.Profile) predicate.Predicate {
	return predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { return labelled(profile, e.Object) },
		UpdateFunc: func(e event.UpdateEvent) bool {
			return labelled(profile, e.ObjectNew) || labelled(profile, e.ObjectOld)
		},
		GenericFunc: func(e event.GenericEvent) bool { return labelled(profile, e.Object) },
	}
}

func labelled(profile k8s.Profile, crd client.Object) bool {
	return crd != nil && crd.GetLabels()[profile.ManagedLabel()] == "true"
}

// ManagedByKCCPredicate is ManagedPredicate for Config Connector's label.
type ManagedByKCCPredicate struct {
	predicate.Funcs
}

var managedByKCC = ManagedPredicate(k8s.ProfileConfigConnector)

// Create passes a labelled CRD.
func (ManagedByKCCPredicate) Create(e event.CreateEvent) bool { return managedByKCC.Create(e) }

// Update passes a CRD that has the label or has just lost it.
func (ManagedByKCCPredicate) Update(e event.UpdateEvent) bool { return managedByKCC.Update(e) }

// Delete passes every deletion, so that the kind can be stopped.
func (ManagedByKCCPredicate) Delete(e event.DeleteEvent) bool { return managedByKCC.Delete(e) }

// Generic passes a labelled CRD.
func (ManagedByKCCPredicate) Generic(e event.GenericEvent) bool { return managedByKCC.Generic(e) }
