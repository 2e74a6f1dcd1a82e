package render

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/expr"
)

// Input is a Request for a Blueprint with neither inputs nor references between children.
type Input struct {
	Object *unstructured.Unstructured
	// Namespaced gives the scope of each installed child kind.
	Namespaced map[schema.GroupVersionKind]bool
}

// Manifest is a Child with the ID of its resource.
type Manifest struct {
	ID     string
	Object *unstructured.Unstructured
}

// Children is Run for an Input.
func Children(ctx context.Context, p *compile.Program, in Input) ([]Manifest, error) {
	output, err := Run(ctx, p, Request{Object: in.Object, Cluster: fixedCluster{scopes: in.Namespaced}})
	if err != nil {
		return nil, err
	}
	for _, waiting := range output.Waiting {
		if _, installed := in.Namespaced[waiting.GVK]; installed {
			return nil, expr.Errorf(waiting.ID, "%s", waiting.Message)
		}
	}
	var manifests []Manifest
	for _, child := range output.Children {
		manifests = append(manifests, Manifest{child.Resource.ID, child.Object})
	}
	return manifests, nil
}

// Status is Output.Status for an Input and the live children by ID.
func Status(ctx context.Context, p *compile.Program, in Input, live map[string]*unstructured.Unstructured) (map[string]any, error) {
	output, err := Run(ctx, p, Request{Object: in.Object, Cluster: fixedCluster{in.Namespaced, live}})
	if err != nil {
		return nil, err
	}
	fields, _, err := output.Status(ctx)
	return fields, err
}

type fixedCluster struct {
	scopes map[schema.GroupVersionKind]bool
	live   map[string]*unstructured.Unstructured
}

func (c fixedCluster) Namespaced(_ context.Context, gvk schema.GroupVersionKind) (bool, error) {
	namespaced, installed := c.scopes[gvk]
	if !installed {
		return false, ErrNotInstalled
	}
	return namespaced, nil
}

func (fixedCluster) Inputs(context.Context, Query) ([]*unstructured.Unstructured, error) {
	return nil, nil
}

func (c fixedCluster) Live(_ context.Context, child *Child) (*unstructured.Unstructured, error) {
	return c.live[child.Resource.ID], nil
}
