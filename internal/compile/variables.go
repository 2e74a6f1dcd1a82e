package compile

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

const (
	selfVariable      = "self"
	resourcesVariable = "resources"
)

var (
	stringShape    = &expr.Shape{Kind: expr.String}
	stringMapShape = &expr.Shape{Kind: expr.Map, Element: stringShape}

	// metadataShape leaves out what the manager's own writes change, since a child made from that would never settle.
	metadataShape = &expr.Shape{Kind: expr.Object, Fields: map[string]*expr.Shape{
		"name":              stringShape,
		"namespace":         stringShape,
		"uid":               stringShape,
		"creationTimestamp": stringShape,
		"generation":        {Kind: expr.Integer},
		"labels":            stringMapShape,
		"annotations":       stringMapShape,
	}}

	// hiddenAnnotations change with the manager's writes, or hold a copy of the whole object, even of a Secret.
	hiddenAnnotations = []string{k8s.InventoryAnnotation, k8s.AppliedAnnotation, corev1.LastAppliedConfigAnnotation}
)

// rootShape is the shape of a version's objects, as expressions see them.
func rootShape(version *apiextensionsv1.CustomResourceDefinitionVersion) *expr.Shape {
	root := &expr.Shape{Kind: expr.Object, Fields: map[string]*expr.Shape{}, Open: true}
	if version.Schema != nil {
		declared := expr.ShapeOf(version.Schema.OpenAPIV3Schema)
		maps.Copy(root.Fields, declared.Fields)
		root.Open = declared.Open || declared.Kind != expr.Object
	}
	root.Fields["apiVersion"], root.Fields["kind"], root.Fields["metadata"] = stringShape, stringShape, metadataShape
	return root
}

// selfShape declares self, and from then on the Program keeps its shape.
func (c *compilation) selfShape() *expr.Shape {
	c.program.self = c.rootShape()
	return c.program.self
}

func (c *compilation) resourcesShape() *expr.Shape {
	shape := &expr.Shape{Kind: expr.Object, Fields: map[string]*expr.Shape{}}
	for _, resource := range c.program.Resources {
		shape.Fields[resource.ID] = &expr.Shape{Kind: expr.Any}
	}
	return shape
}

// Variables returns what the Program's expressions see of an object and of its live children, which are given by ID.
// It changes neither.
func (p *Program) Variables(object *unstructured.Unstructured, live map[string]*unstructured.Unstructured) expr.Variables {
	if p.self == nil {
		return nil
	}
	self, metadata := withVisibleMetadata(object)
	maps.DeleteFunc(metadata, func(name string, _ any) bool { return metadataShape.Field(name) == nil })

	resources := make(map[string]any, len(live))
	for id, child := range live {
		if child != nil {
			resources[id], _ = withVisibleMetadata(child)
		}
	}
	return expr.Variables{selfVariable: p.self.Conform(self), resourcesVariable: resources}
}

// withVisibleMetadata returns a shallow copy of an object, and that copy's own metadata,
// in which labels and annotations are always there and the hidden annotations are not.
func withVisibleMetadata(object *unstructured.Unstructured) (content, metadata map[string]any) {
	content = shallowCopy(object.Object)
	metadata = shallowCopy(content["metadata"])
	annotations := shallowCopy(metadata["annotations"])
	for _, name := range hiddenAnnotations {
		delete(annotations, name)
	}
	metadata["labels"], metadata["annotations"] = shallowCopy(metadata["labels"]), annotations
	content["metadata"] = metadata
	return content, metadata
}

// shallowCopy gives an empty map for anything but a map.
func shallowCopy(value any) map[string]any {
	if fields, _ := value.(map[string]any); fields != nil {
		return maps.Clone(fields)
	}
	return map[string]any{}
}
