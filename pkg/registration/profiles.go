package registration

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/internal/profile"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// Managers of different profiles share a cluster's Registrations and Blueprints, and each sees the other's CRDs as
// unlabelled. This file keeps either from cleaning up after the other.

func (v *visit) guest() bool { return profile.Of(v.deps.Profile).Guest }

func (v *visit) sameProfile(m v1.ManagerStatus) bool {
	return profile.OfManager(m.Name) == v.deps.Profile
}

// entries reports whether the Registration lists managers of this profile, and of others.
func (v *visit) entries() (ours, theirs bool) {
	for _, m := range v.storedStatus().Managers {
		ours, theirs = ours || v.sameProfile(m), theirs || !v.sameProfile(m)
	}
	return ours, theirs
}

// foreign reports whether the Registration is another profile's alone.
func (v *visit) foreign() bool {
	ours, theirs := v.entries()
	return !ours && (theirs || v.crd.othersSelect)
}

// owesRelease reports whether the CRD's objects may hold finalizers that must come off once it has no label.
func (v *visit) owesRelease() bool {
	return !v.guest() && (v.claimed || v.registration != nil && !v.foreign())
}

// recordsDebt reports whether a manager's entry must outlive it, to say that its namespaces are not released yet.
// Whether another profile's label is gone is for that profile's managers to judge.
func (v *visit) recordsDebt(m v1.ManagerStatus) bool {
	return !profile.Of(profile.OfManager(m.Name)).Guest && (v.crd.standing == unlabelled || !v.sameProfile(m))
}

// vacate takes this profile off the Registration of a CRD that has lost its label, and deletes it if nothing is left.
func (v *visit) vacate(ctx context.Context) error {
	switch ours, theirs := v.entries(); {
	case v.foreign(), !ours && v.guest():
		return nil
	case !theirs:
		return v.deleteRegistration(ctx)
	}
	wanted := *v.storedStatus()
	wanted.Managers = slices.DeleteFunc(slices.Clone(wanted.Managers), v.sameProfile)
	return v.store(ctx, wanted)
}

// yieldsBlueprint reports whether the status of a Blueprint whose CRD lacks our label is another profile's to write.
func (v *visit) yieldsBlueprint() bool {
	if !v.guest() {
		return v.crd.othersSelect && v.foreign() && slices.Contains(v.storedStatus().Controllers, engine.ResourceController)
	}
	ready := meta.FindStatusCondition(v.blueprint.Status.Conditions, k8s.ConditionReady)
	return v.crd.othersSelect || ready != nil && ready.Reason == k8s.ReasonCRDNotFound && ready.ObservedGeneration == v.blueprint.Generation
}
