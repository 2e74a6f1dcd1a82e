// Package render turns an object and its compiled Blueprint into children and status, without a cluster.
// Equal input gives equal output and equal error text, so that a steady state needs no write.
package render

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/expr"
)

// ErrDuplicate is wrapped by the error for two resources that render the same group, kind, namespace and name.
var ErrDuplicate = errors.New("two resources ask for the same child")

// Input is what a render depends on, besides the Program.
type Input struct {
	// Object is never modified.
	Object *unstructured.Unstructured
	// Namespaced gives the scope of each installed child kind. A resource of another kind is left out of the result.
	Namespaced map[schema.GroupVersionKind]bool
}

// Children renders all of an object's children in the Blueprint's order, or none.
func Children(ctx context.Context, p *compile.Program, in Input) ([]Child, error) {
	filler := &expr.Filler{Variables: p.Variables(in.Object, nil), MaxBytes: p.Limits.OutputBytes}
	owner := identify(in.Object)
	children := make([]Child, 0, len(p.Resources))
	renderedBy := make(map[identity]string, len(p.Resources))
	for _, resource := range p.Resources {
		namespaced, installed := in.Namespaced[resource.GVK]
		if !installed {
			continue
		}
		child, err := renderChild(ctx, filler, resource, placement{owner.namespace, namespaced})
		if err != nil {
			return nil, err
		}
		id := identify(child)
		if id == owner {
			return nil, expr.Errorf(resource.Path(), "%s is the object itself; give the child another name", id)
		}
		if first, found := renderedBy[id]; found {
			return nil, expr.Errorf(resource.Path(), "%w: %q and %q both render %s", ErrDuplicate, first, resource.ID, id)
		}
		renderedBy[id] = resource.ID
		children = append(children, Child{Resource: resource, ID: resource.ID, Object: child})
	}
	return children, nil
}

func renderChild(
	ctx context.Context, filler *expr.Filler, resource *compile.Resource, place placement,
) (*unstructured.Unstructured, error) {
	value, err := filler.Fill(ctx, resource.Template)
	if err != nil {
		return nil, err
	}
	// The compiler has seen to it that both are maps.
	manifest, _ := value.(map[string]any)
	metadata, _ := manifest["metadata"].(map[string]any)

	path := resource.Path() + ".template"
	if err := finishMetadata(path+".metadata", metadata, place); err != nil {
		return nil, err
	}
	if resource.IsSecret() {
		if err := encodeStringData(path, manifest); err != nil {
			return nil, err
		}
	}
	return &unstructured.Unstructured{Object: manifest}, nil
}

// Status renders the Blueprint's status fields from the live children, which are given by ID.
// A field that cannot be resolved yet is left out. Without an error, the result is not nil.
func Status(
	ctx context.Context, p *compile.Program, in Input, live map[string]*unstructured.Unstructured,
) (map[string]any, error) {
	if p.Status == nil {
		return map[string]any{}, nil
	}
	filler := &expr.Filler{Variables: p.Variables(in.Object, live), MaxBytes: p.Limits.OutputBytes, SkipUnresolved: true}
	value, err := filler.Fill(ctx, p.Status)
	if err != nil {
		return nil, err
	}
	if fields, ok := value.(map[string]any); ok {
		return fields, nil
	}
	return map[string]any{}, nil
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
