package render

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/internal/redact"
)

// run is the state of one render. Locals and inputs are worked out when an expression first reads them.
type run struct {
	Request
	program *compile.Program
	owner   identity

	variables    expr.Variables
	placeholders *expr.Placeholders
	// manifests fills in the children, and scratch all that is computed on the way to them. Each has its own budget.
	manifests, scratch *expr.Filler
	stages             []stage

	locals, inputs map[string]answer
	resources      map[string]*outcome
	rendered       map[identity]*Child
	secrets        redact.Secrets
}

type answer struct {
	value any
	err   error
}

// outcome is what became of a resource.
type outcome struct {
	resource *compile.Resource
	children []*Child
	// unresolved says that it is switched off or waits.
	unresolved *expr.UnresolvedError
	// seen is what references to it give, once one has asked.
	seen *answer
}

func newRun(p *compile.Program, req Request) *run {
	if req.Hub == nil {
		req.Hub = req.Cluster
	}
	r := &run{
		Request: req, program: p, owner: identify(req.Object),
		locals: map[string]answer{}, inputs: map[string]answer{},
		resources: make(map[string]*outcome, len(p.Resources)), rendered: make(map[identity]*Child, len(p.Resources)),
	}
	r.variables = p.Variables(r.surroundings())
	if req.Placeholders {
		r.placeholders = &expr.Placeholders{}
	}
	// Offline, the object's own UID is a placeholder too.
	for _, name := range []string{compile.SelfVariable, compile.BuiltinVariable} {
		if value, read := r.variables[name]; read {
			r.variables[name] = r.watched(value)
		}
	}
	r.variables[compile.LocalsVariable] = expr.Directory(r.local)
	r.variables[compile.InputsVariable] = expr.Directory(r.input)
	r.variables[compile.ResourcesVariable] = expr.Directory(r.resource)
	r.manifests, r.scratch = r.newFiller(), r.newFiller()
	return r
}

func (r *run) newFiller() *expr.Filler {
	return &expr.Filler{Variables: r.variables, Budget: expr.Budget{MaxBytes: r.program.Limits.OutputBytes}, Placeholders: r.placeholders}
}

// remember keeps no error of a context, since Status may be given another.
func remember(ctx context.Context, known map[string]answer, name string, find func() (any, error)) (any, error) {
	found, isKnown := known[name]
	if !isKnown {
		if found.value, found.err = find(); ctx.Err() == nil {
			known[name] = found
		}
	}
	return found.value, found.err
}

func (r *run) local(ctx context.Context, name string) (any, error) {
	return remember(ctx, r.locals, name, func() (any, error) {
		value, err := r.scratch.Variable(ctx, r.program.Locals[name])
		if unresolved := expr.Unresolved(err); unresolved != nil {
			// This keeps the local's path in the message of whatever reads it.
			return nil, &expr.UnresolvedError{Cause: unresolved.Cause, Undecided: unresolved.Undecided, Err: err}
		}
		return value, err
	})
}

func (r *run) resource(_ context.Context, id string) (any, error) {
	o := r.resources[id]
	if o.seen == nil {
		o.seen = &answer{}
		o.seen.value, o.seen.err = r.see(o)
	}
	return o.seen.value, o.seen.err
}

// see gives a list only when all of it exists, since a shorter one would prune what is made from its items.
func (r *run) see(o *outcome) (any, error) {
	if o.unresolved != nil {
		return nil, o.absence()
	}
	views := make([]any, len(o.children))
	for i, child := range o.children {
		if child.live == nil {
			return nil, unresolvedf(expr.AwaitsChild, "resources.%s does not exist yet", o.resource.ID)
		}
		views[i] = r.watched(o.resource.View(child.live))
	}
	if o.resource.ForEach == nil {
		return views[0], nil
	}
	return views, nil
}

func (o *outcome) absence() *expr.UnresolvedError {
	if o.unresolved.IsOff() {
		return unresolvedf(expr.SwitchedOff, "resources.%s is switched off", o.resource.ID)
	}
	waits := unresolvedf(o.unresolved.Cause, "resources.%s is waiting", o.resource.ID)
	waits.Undecided = true
	return waits
}

// watched lets an offline run notice when an expression reads a placeholder in the value.
func (r *run) watched(value any) any {
	if r.placeholders == nil {
		return value
	}
	return r.placeholders.NativeToValue(value)
}

func isNamespaced(ctx context.Context, source Source, path string, gvk schema.GroupVersionKind) (bool, error) {
	namespaced, err := source.Namespaced(ctx, gvk)
	if err != nil {
		return false, kindFailed(path, gvk, err)
	}
	return namespaced, nil
}

func kindFailed(path string, gvk schema.GroupVersionKind, err error) error {
	if errors.Is(err, ErrNotInstalled) {
		return unresolvedf(expr.NotFound, "%s: %s of %s is not installed", path, gvk.Kind, gvk.GroupVersion())
	}
	return askFailed(path, err)
}

// identity is what makes two manifests the same object; the version does not.
type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func identify(object *unstructured.Unstructured) identity {
	return identity{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

func (i identity) String() string {
	if i.namespace == "" {
		return i.kind.String() + " " + i.name
	}
	return i.kind.String() + " " + i.namespace + "/" + i.name
}

func (r *run) isPlaceholder(value any) bool {
	text, _ := value.(string)
	return r.Placeholders && IsPlaceholder(text)
}
