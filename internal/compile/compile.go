// Package compile checks a Blueprint against its CRD and turns it into a Program, without a cluster.
package compile

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/pkg/controller"
)

// Program is a compiled Blueprint. It is immutable and safe for concurrent use.
type Program struct {
	// Resources are in the Blueprint's order.
	Resources []*Resource
	// Warnings are FieldErrors that do not stop the Blueprint.
	Warnings []error
	// Status is nil if the Blueprint has none.
	Status *expr.Template
	// Limits have their defaults filled in.
	Limits controller.Limits

	// self is nil if there is no expression to read it.
	self *expr.Shape
}

// Resource is the compiled template of one child.
type Resource struct {
	ID       string
	GVK      schema.GroupVersionKind
	Template *expr.Template

	Rank                      int
	Needs, DependsOn, SetOnce []string
	Recreate, RunOnce, Shared bool
}

// Options say what a Blueprint is compiled for.
type Options struct {
	Version string
	Limits  controller.Limits
	Kinds   func(schema.GroupVersionKind) (kind Kind, installed bool)
}

// Path is how messages name the resource.
func (r Resource) Path() string {
	return fmt.Sprintf("spec.resources[%s]", r.ID)
}

// IsSecret reports whether the resource's values must stay out of messages and status.
func (r Resource) IsSecret() bool {
	return r.GVK.GroupKind() == schema.GroupKind{Kind: "Secret"}
}

// Compile compiles spec for one version of a CRD, and retains neither. Zero limits mean the defaults.
// What is wrong with spec comes as Errors.
func Compile(spec *v1.BlueprintSpec, crd *apiextensionsv1.CustomResourceDefinition, options Options) (*Program, error) {
	version, limits := options.Version, options.Limits
	index := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Name == version
	})
	if index < 0 {
		return nil, fmt.Errorf("CRD %s has no version %q", crd.Name, version)
	}
	limits = withDefaults(limits)
	if len(spec.Resources) > limits.Children {
		return nil, Errors{expr.Errorf("spec.resources",
			"%d resources are over the limit of %d; raise it with --max-children", len(spec.Resources), limits.Children)}
	}

	c := &compilation{program: &Program{Limits: limits}, version: &crd.Spec.Versions[index]}
	c.rootShape = sync.OnceValue(func() *expr.Shape { return rootShape(c.version) })
	c.compileResources(spec.Resources)
	if spec.Status != nil {
		c.compileStatus(spec.Status)
	}
	if len(c.mistakes) > 0 {
		return nil, c.mistakes
	}
	return c.program, nil
}

func withDefaults(limits controller.Limits) controller.Limits {
	return controller.Limits{
		Children:       cmp.Or(limits.Children, controller.DefaultChildren),
		ChainDepth:     cmp.Or(limits.ChainDepth, controller.DefaultChainDepth),
		ExpressionCost: cmp.Or(limits.ExpressionCost, controller.DefaultExpressionCost),
		OutputBytes:    cmp.Or(limits.OutputBytes, controller.DefaultOutputBytes),
	}
}

// compilation is the state of one call to Blueprint.
type compilation struct {
	program   *Program
	version   *apiextensionsv1.CustomResourceDefinitionVersion
	rootShape func() *expr.Shape
	mistakes  Errors
}

func (c *compilation) refuse(path, format string, args ...any) {
	c.mistakes = append(c.mistakes, expr.Errorf(path, format, args...))
}
