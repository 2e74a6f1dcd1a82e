package kro

import (
	"maps"

	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/pkg/controller"
)

// declareStatus adds each status field to the CRD, with the type that the checker finds for it.
func (t *translator) declareStatus() {
	compiler := expr.NewCompiler(expr.Scope{Variables: t.statusVariables, CostLimit: controller.DefaultExpressionCost})
	maps.Copy(t.rootSchema().Properties["status"].Properties, infer(compiler, t.status).Properties)
}

func infer(compiler *expr.Compiler, value any) props {
	if fields, isObject := value.(map[string]any); isObject {
		object := props{Type: "object", Properties: map[string]props{}}
		for name, field := range fields {
			object.Properties[name] = infer(compiler, field)
		}
		return object
	}
	template, mistakes := compiler.Compile(statusPath, value, false)
	if len(mistakes) > 0 {
		// Compiling the Blueprint names them.
		return props{XPreserveUnknownFields: new(true)}
	}
	return narrowest(func(candidate props) bool { return len(template.CheckFits(expr.ShapeOf(&candidate))) == 0 })
}

// narrowest returns the narrowest type that fits. An object stays open: were its fields copied from a child's schema,
// the Blueprint would stop compiling when that kind gained one.
func narrowest(fits func(props) bool) props {
	anything := props{XPreserveUnknownFields: new(true)}
	text, integer, boolean := props{Type: "string"}, props{Type: "integer"}, props{Type: "boolean"}
	switch {
	case fits(text) && fits(boolean):
		return anything
	case fits(text) && fits(integer):
		return props{XIntOrString: true}
	case fits(listOf(anything)):
		return listOf(narrowest(func(item props) bool { return fits(listOf(item)) }))
	}
	for _, candidate := range []props{text, integer, boolean, basicTypes["float"], basicTypes["object"]} {
		if fits(candidate) {
			return *candidate.DeepCopy()
		}
	}
	return anything
}

func (t *translator) statusVariables() map[string]*expr.Shape {
	text := &expr.Shape{Kind: expr.String}
	textMap := &expr.Shape{Kind: expr.Map, Element: text}
	metadata := &expr.Shape{Kind: expr.Object, Fields: map[string]*expr.Shape{
		"name": text, "namespace": text, "uid": text, "creationTimestamp": text,
		"generation": {Kind: expr.Integer}, "labels": textMap, "annotations": textMap,
	}}
	objectShape := func(declared *props) *expr.Shape {
		shape := expr.ShapeOf(declared)
		if shape.Kind != expr.Object {
			shape = &expr.Shape{Kind: expr.Object, Open: true}
		}
		fields := map[string]*expr.Shape{}
		maps.Copy(fields, shape.Fields)
		fields["apiVersion"], fields["kind"], fields["metadata"] = text, text, metadata
		return &expr.Shape{Kind: expr.Object, Fields: fields, Open: shape.Open}
	}

	variables := map[string]*expr.Shape{
		"self":      objectShape(t.rootSchema()),
		"resources": {Kind: expr.Object, Fields: map[string]*expr.Shape{}},
		"inputs":    {Kind: expr.Object, Fields: map[string]*expr.Shape{}},
	}
	for _, n := range t.nodes {
		shape := objectShape(n.kind.Schema)
		if n.isCollection() {
			shape = &expr.Shape{Kind: expr.List, Element: shape}
		}
		variables[n.root()].Fields[n.ID] = shape
	}
	return variables
}
