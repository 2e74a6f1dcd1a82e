package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/presence"
	profiles "github.com/crd-registrar/registrar/internal/profile"
	"github.com/crd-registrar/registrar/internal/status"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// States that only the command line reports.
const (
	// None says that there is no such thing.
	None = "None"
	// Stale says that no live manager stands behind a Registration's Running.
	Stale = "Stale"
	// Pending says that no manager has looked at the latest change.
	Pending = "Pending"
)

// KindStatus is the health of one kind.
type KindStatus struct {
	// Name is the CRD's.
	Name string `json:"name"`
	// Registration and Blueprint are the reasons of their Ready conditions, or None, Stale or Pending.
	Registration string `json:"registration"`
	Blueprint    string `json:"blueprint"`
	// Managers are the live Leases that serve the kind.
	Managers []string `json:"managers"`
	Ready    int      `json:"ready"`
	Total    int      `json:"total"`
	// Messages say what is wrong with the kind, the most basic first.
	Messages []string `json:"messages,omitempty"`
	// Error says why the objects could not be counted.
	Error string `json:"error,omitempty"`
	// Objects is filled only for a kind that was asked for by name.
	Objects []ObjectStatus `json:"objects,omitempty"`
}

// ObjectStatus is what an object's Ready condition says.
type ObjectStatus struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Readiness
}

// Readiness is a verdict on one object.
type Readiness struct {
	Ready   metav1.ConditionStatus `json:"ready"`
	Reason  string                 `json:"reason,omitempty"`
	Message string                 `json:"message,omitempty"`
}

// Report is the result of Status.
type Report struct {
	Kinds []KindStatus
	// LeaseError says why it is not known which managers are alive.
	LeaseError error
}

// subject is what a cluster has under one kind's name. Any part may be missing.
type subject struct {
	name       string
	crd        *crd
	blueprint  *v1.Blueprint
	stored     v1.RegistrationStatus
	registered bool
}

// Status reports on one kind, or with an empty name on each that has the label, a Registration or a Blueprint.
func (c *Client) Status(ctx context.Context, kind, systemNamespace string, progress Progress) (Report, error) {
	subjects, err := c.subjects(ctx, kind)
	if err != nil {
		return Report{}, err
	}
	managers, leaseErr := c.liveManagers(ctx, systemNamespace)
	kinds := inParallel(subjects, progress, func(s *subject) KindStatus {
		leases := s.liveLeases(managers)
		health := s.health(len(leases) == 0 && leaseErr == nil)
		health.Managers = leases
		if s.crd == nil || !c.inScope(s.crd) {
			return health
		}
		if err := c.countObjects(ctx, s, &health); err != nil {
			health.Error = err.Error()
		}
		if kind == "" {
			health.Objects = nil
		}
		return health
	})
	return Report{Kinds: kinds, LeaseError: leaseErr}, context.Cause(ctx)
}

func (c *Client) subjects(ctx context.Context, kind string) ([]*subject, error) {
	blueprints, err := listTyped[v1.Blueprint](ctx, c, BlueprintResource, "")
	if apierrors.IsNotFound(err) {
		return nil, errors.New("this cluster has no Registrar: start a manager, or try one out with kubectl registrar dev")
	}
	if err != nil {
		return nil, err
	}
	registrations, err := c.registrations(ctx)
	if err != nil {
		return nil, err
	}
	crds, err := c.CRDs(ctx)
	if err != nil {
		return nil, err
	}

	byName := map[string]*subject{}
	named := func(name string) *subject {
		if byName[name] == nil {
			byName[name] = &subject{name: name}
		}
		return byName[name]
	}
	for _, blueprint := range blueprints {
		named(blueprint.Name).blueprint = blueprint
	}
	for name, stored := range registrations {
		s := named(name)
		s.stored, s.registered = stored, true
	}
	for _, definition := range crds {
		if labelled(definition, profile) || byName[definition.Name] != nil || kind != "" {
			named(definition.Name).crd = definition
		}
	}
	if kind == "" {
		return slices.SortedFunc(maps.Values(byName), func(a, b *subject) int { return cmp.Compare(a.name, b.name) }), nil
	}
	if byName[kind] == nil {
		definition, err := findCRD(crds, kind)
		if err != nil {
			return nil, err
		}
		kind = definition.Name
	}
	return []*subject{byName[kind]}, nil
}

func labelled(definition *crd, p k8s.Profile) bool {
	return definition.Labels[p.ManagedLabel()] == "true"
}

// guest reports whether the kind is another operator's, beside which managers of ours run under its profile.
func (s *subject) guest() bool {
	return s.crd != nil && !labelled(s.crd, profile) && slices.ContainsFunc(s.stored.Managers, func(m v1.ManagerStatus) bool {
		p := profiles.OfManager(m.Name)
		return profiles.Of(p).Guest && labelled(s.crd, p)
	})
}

// liveLeases also asks the Registration, since a manager does not announce a kind that has no Blueprint.
func (s *subject) liveLeases(managers []presence.Manager) []string {
	leases := []string{}
	for _, manager := range managers {
		listed := slices.ContainsFunc(s.stored.Managers, func(entry v1.ManagerStatus) bool { return entry.Name == manager.Lease.Name })
		if manager.CRDs.Has(s.name) || listed && (s.stored.Driver == "" || !meta.IsStatusConditionTrue(s.stored.Conditions, k8s.ConditionReady)) {
			leases = append(leases, manager.Lease.String())
		}
	}
	return leases
}

func (s *subject) health(unserved bool) KindStatus {
	health := KindStatus{Name: s.name, Registration: None, Blueprint: None}
	note := func(message string) {
		if message != "" && !slices.Contains(health.Messages, message) {
			health.Messages = append(health.Messages, message)
		}
	}
	if s.registered {
		health.Registration = Pending
	}
	ready := meta.FindStatusCondition(s.stored.Conditions, k8s.ConditionReady)
	if ready != nil {
		health.Registration = ready.Reason
	}
	switch {
	case s.crd == nil:
		note("there is no CRD of this name")
	case ready != nil && ready.Status != metav1.ConditionTrue:
		note(ready.Message)
	case !labelled(s.crd, profile) && !s.guest():
		note("the CRD lacks the label " + profile.ManagedLabel() + "=true")
	case unserved && s.guest():
		note("no manager of Registrar's runs for the kind")
	case unserved:
		note("no live manager serves the kind")
	case s.blueprint == nil && s.stored.Driver == "" && !s.guest():
		note("the kind has no Blueprint")
	}
	if unserved && health.Registration == k8s.ReasonRunning {
		health.Registration = Stale
	}
	if s.blueprint != nil {
		health.Blueprint = Pending
		compiled := meta.FindStatusCondition(s.blueprint.Status.Conditions, k8s.ConditionReady)
		if compiled != nil && s.blueprint.Status.ObservedGeneration == s.blueprint.Generation {
			health.Blueprint = compiled.Reason
			note(compiled.Message)
		}
	}
	for _, problem := range s.stored.Conditions {
		if problem.Type != k8s.ConditionReady && problem.Status == metav1.ConditionTrue {
			note(problem.Type + ": " + problem.Message)
		}
	}
	return health
}

func (c *Client) countObjects(ctx context.Context, s *subject, health *KindStatus) error {
	resource, err := resourceOf(s.crd, s.stored)
	if err != nil {
		return err
	}
	objects, _, err := c.list(ctx, resource, c.Namespace, "")
	health.Total = len(objects)
	for _, object := range objects {
		readiness := ReadyCondition(object)
		if readiness.Ready == metav1.ConditionTrue {
			health.Ready++
		}
		health.Objects = append(health.Objects, ObjectStatus{object.GetNamespace(), object.GetName(), readiness})
	}
	return err
}

// ReadyCondition believes an object's Ready only if it speaks of the present generation.
func ReadyCondition(object *unstructured.Unstructured) Readiness {
	ready, found := status.Ready(object)
	observed, recorded, _ := unstructured.NestedInt64(object.Object, "status", status.ObservedGenerationField)
	switch {
	case !found:
		return Readiness{Ready: metav1.ConditionUnknown, Message: "it has no Ready condition"}
	case ready.Status == metav1.ConditionTrue && recorded && observed < object.GetGeneration():
		return Readiness{Ready: metav1.ConditionUnknown, Reason: Pending, Message: "no manager has looked at the latest change"}
	}
	return Readiness{Ready: ready.Status, Reason: ready.Reason, Message: ready.Message}
}
