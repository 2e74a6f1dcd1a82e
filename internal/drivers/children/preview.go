package children

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// Redact masks the Secret values that the pass has seen.
	Redact func(string) string
}

// preview stands in for a pass's writes.
type preview struct {
	proposed map[schema.GroupVersionKind]apply.Mapping
	changes  []Change
}

// NewPreview returns a family that reads live and writes nothing.
func NewPreview(client apply.Client, namespace func(context.Context, string) (*metav1.PartialObjectMetadata, error)) *Family {
	client.DryRun = true
	return newFamily(client, namespace)
}

// Forecast runs a pass, or with deleting the object's deletion, against a family from NewPreview. proposed are the
// kinds whose CRDs are about to change, so that the server cannot be asked about their objects yet.
func (d *Driver) Forecast(ctx context.Context, req *driver.Request, proposed map[schema.GroupVersionKind]apply.Mapping, end Ending) (Forecast, error) {
	p, err := d.newPass(ctx, req)
	if err != nil {
		return Forecast{}, err
	}
	p.preview = &preview{proposed: proposed}
	if end != Lives {
		_, err = p.removeAll(ctx, func(member apply.Member) bool { return end == Abandons || p.keeps(member) })
	} else if err = p.plan(ctx); err == nil {
		_, err = p.converge(ctx)
	}
	forecast := Forecast{Changes: p.preview.changes, Sensitive: map[apply.Ref][]string{}, Redact: p.redact}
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

// simulate returns what stands in for the apply of one step.
func (p *pass) simulate(s *step) func(context.Context, *apply.Desired, *apply.Live) (*apply.Live, error) {
	return func(ctx context.Context, desired *apply.Desired, live *apply.Live) (*apply.Live, error) {
		action, before := Update, live
		predecessor, recreated := p.replaced.Get(desired.Ref)
		switch {
		case recreated:
			action = Recreate
			before, _ = predecessor.(*apply.Live)
		case s.State == apply.Absent:
			action = Create
		case s.State == apply.Unowned:
			action = Adopt
		}

		var after *apply.Live
		var err error
		_, unaskable := p.preview.proposed[s.child.Resource.GVK]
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
}

func (v *preview) note(action Action, before, after *apply.Live) {
	v.changes = append(v.changes, Change{Action: action, Before: before, After: after})
}
