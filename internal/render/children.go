package render

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/expr"
)

// renderResource returns all of a resource's children, or none and the reason.
func (r *run) renderResource(ctx context.Context, resource *compile.Resource) ([]*Child, error) {
	items, err := r.items(ctx, resource)
	if err != nil {
		return nil, err
	}
	children, err := r.fillAll(ctx, resource, items)
	if err != nil || len(children) == 0 {
		return nil, err
	}
	namespaced, err := isNamespaced(ctx, r.Cluster, resource.Path(), resource.GVK)
	if err != nil {
		return nil, err
	}
	place := &confinement{r.owner.namespace, namespaced, resource.AllowCrossNamespace}
	for _, child := range children {
		if err := r.finish(ctx, child, place); err != nil {
			return nil, ofItem(child, child.blame(err))
		}
	}
	for _, child := range children {
		if err := r.claim(child); err != nil {
			return nil, err
		}
	}
	for _, child := range children {
		sensitive := child.Sensitive
		if child.live, err = r.Cluster.Live(ctx, child); err != nil {
			return nil, askFailed(resource.Path(), err)
		}
		noteSecrets(&r.secrets, child.live, resource.IsSecret(), sensitive)
		r.secrets.AddAll(child.concealed)
	}
	return children, nil
}

// items returns one item for each child: without forEach, a single nil.
func (r *run) items(ctx context.Context, resource *compile.Resource) ([]any, error) {
	if resource.When != nil {
		on, _, err := r.scratch.Bool(ctx, resource.When)
		if err != nil {
			return nil, err
		}
		if !on {
			return nil, unresolvedf(expr.SwitchedOff, "%s is false", resource.When.Path())
		}
	}
	admit := func(count int) error {
		if total, limit := len(r.rendered)+count, r.program.Limits.Children; total > limit {
			return fmt.Errorf("%d children are over the limit of %d; raise it with --max-children", total, limit)
		}
		return nil
	}
	if resource.ForEach != nil {
		return r.scratch.Items(ctx, resource.ForEach, admit)
	}
	if err := admit(1); err != nil {
		return nil, &expr.FieldError{Path: resource.Path(), Err: err}
	}
	return []any{nil}, nil
}

// fillAll leaves out an item that refers to something switched off. If all do, so is the resource.
func (r *run) fillAll(ctx context.Context, resource *compile.Resource, items []any) ([]*Child, error) {
	children := make([]*Child, 0, len(items))
	var off error
	for index, item := range items {
		child := &Child{Resource: resource, Index: index, item: item}
		switch err := r.fill(ctx, child); {
		case err == nil:
			children = append(children, child)
		case expr.Unresolved(err).IsOff():
			off = err
		default:
			return nil, ofItem(child, err)
		}
	}
	if len(children) == 0 {
		return nil, off
	}
	return children, nil
}

func (r *run) bindItem(child *Child) {
	if child.Resource.ForEach != nil {
		r.variables[compile.ItemVariable], r.variables[compile.IndexVariable] = child.item, int64(child.Index)
	}
}

func (r *run) fill(ctx context.Context, child *Child) error {
	r.bindItem(child)
	value, secrets, err := r.manifests.Manifest(ctx, child.Resource.Template)
	if err != nil {
		return err
	}
	manifest, _ := value.(map[string]any) // The compiler has seen to that.
	child.Object = &unstructured.Unstructured{Object: manifest}
	for _, secret := range secrets {
		if reachesMetadata(secret.Names, secret.Value) {
			return expr.Errorf(child.Resource.Template.Path(), "%s", compile.SecretInMetadata)
		}
		r.secrets.Add(secret.Value)
		child.Sensitive = append(child.Sensitive, child.Resource.Pointer(secret.Names))
	}
	return nil
}

func (r *run) finish(ctx context.Context, child *Child, place *confinement) error {
	child.place = place
	for _, change := range r.stages {
		if err := change(ctx, child); err != nil {
			return err
		}
	}
	if err := r.recordTrail(child); err != nil {
		return &expr.FieldError{Path: child.Resource.Template.Path(), Err: err}
	}
	slices.Sort(child.Sensitive)
	child.Sensitive = slices.Compact(child.Sensitive)
	return nil
}

// settle is the stage that checks and completes a child's metadata, and a Secret's values.
func (r *run) settle(_ context.Context, child *Child) error {
	if child.Resource.Shared {
		return r.settleCopying(child, v1.Propagation{})
	}
	return r.settleCopying(child, r.program.Propagate)
}

func (r *run) settleCopying(child *Child, copied v1.Propagation) error {
	path := child.Resource.Template.Path()
	if err := r.finishMetadata(path+".metadata", child, copied); err != nil || !child.Resource.IsSecret() {
		return err
	}
	return r.finishSecret(path, child)
}

// claim refuses a child that is the object itself, or that was rendered before.
func (r *run) claim(child *Child) error {
	id := identify(child.Object)
	if id == r.owner {
		return expr.Errorf(child.Resource.Path(), "%s is the object itself; give the child another name", id)
	}
	if first := r.rendered[id]; first != nil {
		return expr.Errorf(child.Resource.Path(), "%w: %s and %s both render %s", ErrDuplicate, first.label(), child.label(), id)
	}
	r.rendered[id] = child
	return nil
}

func (c *Child) label() string {
	if c.Resource.ForEach == nil {
		return fmt.Sprintf("%q", c.Resource.ID)
	}
	return fmt.Sprintf("item %d of %q", c.Index, c.Resource.ID)
}

func ofItem(child *Child, err error) error {
	if child.Resource.ForEach == nil {
		return err
	}
	return fmt.Errorf("%w (item %d)", err, child.Index)
}
