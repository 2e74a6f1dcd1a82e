package registration

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/status"
	"github.com/crd-registrar/registrar/internal/watch"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// storedStatus must not be modified.
func (v *visit) storedStatus() *v1.RegistrationStatus {
	if v.registration == nil {
		return &v1.RegistrationStatus{}
	}
	return &v.registration.Status
}

func (v *visit) ownEntry() *v1.ManagerStatus {
	managers := v.storedStatus().Managers
	if i := slices.IndexFunc(managers, func(m v1.ManagerStatus) bool { return m.Name == v.presence.Name() }); i >= 0 {
		return &managers[i]
	}
	return nil
}

func (v *visit) ensureRegistration(ctx context.Context) error {
	if v.registration != nil {
		return nil
	}
	created, err := v.clients.registrations.Create(ctx, &v1.Registration{ObjectMeta: metav1.ObjectMeta{Name: v.name}},
		metav1.CreateOptions{FieldManager: k8s.FieldManager})
	if err != nil {
		return fmt.Errorf("create the Registration: %w", err)
	}
	v.registration = v.registrations.Put(watch.Trimmed[*v1.Registration](created))
	return nil
}

func (v *visit) deleteRegistration(ctx context.Context) error {
	if v.registration == nil {
		return nil
	}
	// A later write may be that of a manager which has seen the CRD or its label return.
	unchanged := &metav1.Preconditions{UID: &v.registration.UID, ResourceVersion: &v.registration.ResourceVersion}
	if err := v.clients.registrations.Delete(ctx, v.name, metav1.DeleteOptions{Preconditions: unchanged}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("delete the Registration: %w", err)
	}
	return nil
}

// publish writes this manager's entry, or removes it if that is nil, and all that follows from it.
func (v *visit) publish(ctx context.Context, entry *v1.ManagerStatus) error {
	return v.publishWith(ctx, entry, nil)
}

// publishWith also stores a Blueprint's revision, unless that is nil.
func (v *visit) publishWith(ctx context.Context, entry *v1.ManagerStatus, revision *v1.BlueprintRevision) error {
	if v.registration == nil {
		return nil
	}
	stored := v.storedStatus()
	wanted := *stored
	wanted.Blueprint = cmp.Or(revision, stored.Blueprint)
	wanted.Managers = slices.DeleteFunc(slices.Clone(stored.Managers), func(m v1.ManagerStatus) bool {
		return m.Name == v.presence.Name() || !v.recordsDebt(m) && !v.alive(m)
	})
	if entry != nil {
		wanted.Managers = append(wanted.Managers, v.settle(*entry))
		slices.SortFunc(wanted.Managers, func(a, b v1.ManagerStatus) int { return cmp.Compare(a.Name, b.Name) })
		v.describeSchema(&wanted)
	}
	return v.store(ctx, wanted)
}

// store sums up a status and writes it, unless the Registration has it already.
func (v *visit) store(ctx context.Context, wanted v1.RegistrationStatus) error {
	summarize(&wanted)
	if equality.Semantic.DeepEqual(&wanted, v.storedStatus()) {
		return nil
	}

	update := *v.registration
	update.Status = wanted
	written, err := v.clients.registrations.UpdateStatus(ctx, &update, metav1.UpdateOptions{FieldManager: k8s.FieldManager})
	if apierrors.IsNotFound(err) {
		return apierrors.NewConflict(v1.GroupVersion.WithResource("registrations").GroupResource(), v.name, err)
	}
	if err != nil {
		return fmt.Errorf("write the Registration's status: %w", err)
	}
	v.registration = v.registrations.Put(watch.Trimmed[*v1.Registration](written))
	return nil
}

// settle finishes this manager's entry.
func (v *visit) settle(entry v1.ManagerStatus) v1.ManagerStatus {
	entry.Name, entry.Namespace = v.presence.Name(), v.deps.SystemNamespace
	stored, last := v.storedStatus(), v.ownEntry()
	switch {
	case v.crd.terminating && entry.State != k8s.ReasonOutOfScope:
		entry.State = k8s.ReasonTerminating
	case entry.State == k8s.ReasonStarting && last != nil && stored.CRDUID == v.crd.uid && stored.Version == v.crd.version &&
		(last.State == k8s.ReasonRunning || last.State == k8s.ReasonWatchFailed):
		return *last // A restart or a reload is no news until it has ended one way or the other.
	}
	entry.Message = status.Truncate(entry.Message, maxMessage)
	return entry
}

func (v *visit) describeSchema(wanted *v1.RegistrationStatus) {
	if wanted.CRDUID != v.crd.uid {
		wanted.CRDUID, wanted.ObservedCRDGeneration = v.crd.uid, 0
	}
	if wanted.ObservedCRDGeneration > v.crd.generation {
		return // Another manager is ahead of this one.
	}
	wanted.Version = v.crd.version
	if v.run == nil || v.run.loadErr != nil {
		return
	}
	history, listed := v.run.kind.History()
	if !listed {
		return
	}
	if wanted.ObservedCRDGeneration == v.run.crd.generation {
		// The first manager's marks stand, and each adds the fields that only its own objects had.
		all := slices.Concat(wanted.Schema.DroppedFields, history.DroppedFields)
		slices.SortStableFunc(all, func(a, b v1.DroppedField) int { return cmp.Compare(a.Path, b.Path) })
		history.DroppedFields = slices.CompactFunc(all, func(a, b v1.DroppedField) bool { return a.Path == b.Path })
	}
	wanted.ObservedCRDGeneration, wanted.Schema = v.run.crd.generation, history
}
