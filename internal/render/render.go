// Package render turns an object and its compiled Blueprint into children and status. It knows a cluster only
// through an interface, so that the manager and the command line run the same code. A child's expressions are
// filled in, and then it goes through the stages.
//
// Equal input gives equal output and equal error text, random.password aside, so that a steady state needs no write.
package render

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crd-registrar/registrar/internal/affinity"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/ensure"
	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/internal/overrides"
	"github.com/crd-registrar/registrar/internal/provenance"
	"github.com/crd-registrar/registrar/internal/redact"
)

// Query asks for the objects of one input.
type Query struct {
	ID  string
	GVK schema.GroupVersionKind
	// Namespace is empty for a cluster-scoped kind, and for a Selector across all namespaces.
	Namespace, Name string
	// Selector is nil when the input is found by Name.
	Selector labels.Selector
}

// Source answers a render's questions about inputs. What it returns is never modified.
// Any error but the one named below ends the render.
type Source interface {
	// Namespaced is asked only for what is switched on and has at least one item.
	// An error that wraps ErrNotInstalled makes only that resource or input wait.
	Namespaced(ctx context.Context, gvk schema.GroupVersionKind) (bool, error)
	// Inputs returns at most one object for a name, and any number, in any order, for a selector.
	Inputs(ctx context.Context, query Query) ([]*unstructured.Unstructured, error)
}

// Cluster also answers those about children.
type Cluster interface {
	Source
	// Live returns what references to a child see, or nil while it is absent. It is called once for each child,
	// in order, as soon as all children of its resource are rendered. It may keep the Child.
	Live(ctx context.Context, child *Child) (*unstructured.Unstructured, error)
}

// Request is what a render depends on, besides the Program.
type Request struct {
	// Object is never modified.
	Object *unstructured.Unstructured
	// Namespace is the object's own. If it is nil, builtin.namespace has no labels or annotations.
	Namespace metav1.Object
	// Target is the cluster that the children are for. The zero value is the manager's own.
	Target  affinity.Target
	Cluster Cluster
	// Hub has the inputs. The default is Cluster.
	Hub Source
	// Overrides may be nil.
	Overrides *overrides.Set
	// Ensurers may be nil. Beside gives them, from the Target's cluster, a child as it is stored, the look-ups in its
	// namespace, that Namespace and its Gardener Cluster. If it is nil, there are none.
	Ensurers *ensure.Set
	Beside   ensure.Reader
	// OnSubject, if set, is told what each selection of policies or Ensurers sees of a child, also where there is none.
	OnSubject func(overrides.Subject)
	// Placeholders puts <unknown: EXPRESSION> in the place of a password, and of any value that would be waited for.
	Placeholders bool
}

// Child is a rendered manifest, which the caller may modify.
type Child struct {
	Resource *compile.Resource
	// Index is the position of its item in forEach, and otherwise 0.
	Index  int
	Object *unstructured.Unstructured
	// Sensitive are the sorted JSON pointers of the fields computed from Secret values, and of a Secret's own values.
	Sensitive []string
	// Trail says who changed which fields after the expressions.
	Trail provenance.Trail
	// Warnings say what a policy left alone although its author may expect otherwise.
	Warnings []*overrides.Error
	// Skipped say what an Ensurer could not do for a placeholder.
	Skipped []*ensure.Error

	// place is nil for a plain object.
	place *confinement
	item  any
	live  *unstructured.Unstructured
	// concealed are the Secret values that it was last applied with.
	concealed redact.Secrets
	// subject is the last that OnSubject was told.
	subject *overrides.Subject
	// stringKeys are those of a Secret's data that were written as stringData.
	stringKeys []string
}

// Waiting is a resource that cannot be rendered yet, whose children must not be pruned, or a missing required input.
type Waiting struct {
	ID  string
	GVK schema.GroupVersionKind
	// Input says that ID is an input's. A resource may have the same.
	Input bool
	// Reason is DependencyNotFound for a missing input or kind, DependencyNotReady for a value missing in an input,
	// and empty for a value missing in another child. What waits for something that waits has the same reason.
	Reason  string
	Message string
}

// Output is the result of a render. Its methods are safe for concurrent use.
type Output struct {
	// Children come after those that they need.
	Children []*Child
	// Waiting has the inputs first.
	Waiting []Waiting

	mutex sync.Mutex
	run   *run
}

// Run renders an object's children. With an error there are none, and nothing may be pruned.
func Run(ctx context.Context, p *compile.Program, req Request) (*Output, error) {
	r := newRun(p, req)
	output := &Output{run: r}
	var err error
	if r.stages, err = r.startStages(ctx); err != nil {
		return nil, classify(ctx, err)
	}
	var waiting []Waiting
	for _, resource := range p.Resources {
		children, err := r.renderResource(ctx, resource)
		unresolved := expr.Unresolved(err)
		switch {
		case unresolved.Waits():
			waiting = append(waiting, Waiting{ID: resource.ID, GVK: resource.GVK, Reason: reasonOf(unresolved), Message: waitMessage("resource", resource.ID, err)})
		case err != nil && !unresolved.IsOff():
			return nil, classify(ctx, err)
		}
		r.resources[resource.ID] = &outcome{resource: resource, children: children, unresolved: unresolved}
		output.Children = append(output.Children, children...)
	}
	// Those that nothing has read are still required, and still watched.
	for _, input := range p.Inputs {
		_, err := r.input(ctx, input.ID)
		unresolved := expr.Unresolved(err)
		switch {
		case err != nil && unresolved == nil:
			return nil, classify(ctx, err)
		case unresolved.Waits() && !input.Optional:
			output.Waiting = append(output.Waiting,
				Waiting{ID: input.ID, GVK: input.GVK, Input: true, Reason: reasonOf(unresolved), Message: waitMessage("input", input.ID, err)})
		}
	}
	output.Waiting = append(output.Waiting, waiting...)
	return output, nil
}

// IsPlaceholder reports whether text holds a placeholder.
func IsPlaceholder(text string) bool { return expr.IsPlaceholder(text) }
