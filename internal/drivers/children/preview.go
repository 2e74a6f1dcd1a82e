package children

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/pkg/driver"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// Action is what a pass does to a child.
type Action string

// The actions.
const (
	Create   Action = "create"
	Update   Action = "update"
	Recreate Action = "recreate"
	Adopt    Action = "adopt"
	Delete   Action = "delete"
	Abandon  Action = "abandon"
)

// Change is one write that a pass would make. It may hold Secret values.
type Change struct {
	Action        Action
	Before, After *apply.Live
}

// Forecast is what a pass would do.
type Forecast struct {
	Changes []Change
	// Notes say what keeps children from being written.
	Notes []string
	// Sensitive has, for each rendered child, JSON pointers to the fields that were computed from Secret values.
	Sensitive map[apply.Ref][]string
	// ReadFuture says that one of the inputs is among the Future's objects.
	ReadFuture bool
	// Redact masks the Secret values that the pass has seen.
	Redact func(string) string
}

// Future is how the cluster will differ by the time of a pass.
type Future struct {
	// Kinds have CRDs that are about to change, so the server cannot be asked about their objects yet.
	Kinds map[schema.GroupVersionKind]apply.Mapping
	// Objects will have been written or, where nil, deleted.
	Objects map[apply.Ref]*unstructured.Unstructured
}

// preview stands in for a pass's writes.
type preview struct {
	Future
	changes    []Change
	readFuture bool
}

// foresee returns what a lookup that has found objects now will find.
func (v *preview) foresee(lookup apply.Lookup, objects found) found {
	objects = slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool {
		_, changes := v.Objects[apply.RefOf(object)]
		v.readFuture = v.readFuture || changes
		return changes
	})
	for ref, object := range v.Objects {
		if object != nil && lookup.Finds(ref, object.GetLabels()) {
			objects, v.readFuture = append(objects, object), true
		}
	}
	return objects
}

// NewPreview returns a family that reads live and writes nothing.
func NewPreview(client apply.Client, namespace func(context.Context, string) (*metav1.PartialObjectMetadata, error)) *Family {
	client.DryRun = true
	return newFamily(client, namespace)
}

// Forecast runs a pass, or the object's deletion, against a family from NewPreview.
func (d *Driver) Forecast(ctx context.Context, req *driver.Request, future Future, end Ending) (Forecast, error) {
	p, err := d.newPass(ctx, req)
	if err != nil {
		return Forecast{}, err
	}
	p.preview = &preview{Future: future}
	if end != Lives {
		_, err = p.removeAll(ctx, func(member apply.Member) bool { return end == Abandons || p.keeps(member) })
	} else if err = p.plan(ctx); err == nil {
		_, err = p.converge(ctx)
	}
	forecast := Forecast{Changes: p.preview.changes, ReadFuture: p.preview.readFuture, Sensitive: map[apply.Ref][]string{}, Redact: p.redact}
	if p.round != nil {
		for _, s := range p.round.steps {
			forecast.Sensitive[s.desired.Ref] = s.child.Sensitive
		}
		troubles, _ := p.round.troubles()
		forecast.Notes = troubles[k8s.ReasonConflict]
		for _, waiting := range p.round.output.Waiting {
			forecast.Notes = append(forecast.Notes, "cannot be foreseen yet: "+waiting.Message)
		}
	}
	return forecast, p.safe(err)
}

// Ending says whether an object lives on, and what its deletion does to its children.
type Ending int

// The endings.
const (
	Lives Ending = iota
	Deletes
	Abandons
)

// simulate stands in for the apply of one step.
func (p *pass) simulate(ctx context.Context, s *step) (*apply.Live, error) {
	desired, live := s.desired, s.live
	action, before := Update, live
	predecessor, recreated := p.replaced.Get(desired.Ref)
	switch {
	case recreated:
		action = Recreate
		// The new one has no defaults yet, so the old one is shown without them too.
		old, _ := predecessor.(*apply.Live)
		before = old.AsApplied()
	case s.State == apply.Absent:
		action = Create
	case s.State == apply.Unowned:
		action = Adopt
	}

	var after *apply.Live
	var err error
	_, unaskable := p.preview.Kinds[s.child.Resource.GVK]
	if !unaskable && !recreated {
		after, err = p.actor.Apply(ctx, desired, live)
	}
	// What is not found is a Namespace that this pass would have made.
	if after == nil && (err == nil || apierrors.IsNotFound(err)) {
		after, err = desired.Over(live), nil
	}
	if err == nil {
		p.preview.note(action, before, after)
	}
	return after, err
}

func (v *preview) note(action Action, before, after *apply.Live) {
	v.changes = append(v.changes, Change{Action: action, Before: before, After: after})
}
