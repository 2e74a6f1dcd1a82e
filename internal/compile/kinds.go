package compile

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/internal/shape"
)

// Kind is what is known of the kind of a child or an input.
type Kind struct {
	// Schema is nil for a kind that goes unchecked.
	Schema     *apiextensionsv1.JSONSchemaProps
	Namespaced bool
	// Open says that the server is newer than Schema, so unknown fields pass.
	Open bool
}

// KindOf describes one version of a CRD, if that version is served.
func KindOf(crd *apiextensionsv1.CustomResourceDefinition, version string) (Kind, bool) {
	served := shape.Version(crd, version)
	if served == nil || !served.Served {
		return Kind{}, false
	}
	kind := Kind{Namespaced: crd.Spec.Scope != apiextensionsv1.ClusterScoped, Open: crd.Spec.PreserveUnknownFields}
	if served.Schema != nil {
		kind.Schema = served.Schema.OpenAPIV3Schema
	}
	return kind, true
}

// Kinds returns the distinct kinds of a Blueprint's children and inputs, leaving out any that is malformed.
func Kinds(spec *v1.BlueprintSpec) []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	add := func(apiVersion, kind any) {
		if gvk, mistakes := parseGVK("", apiVersion, kind); mistakes == nil && !slices.Contains(kinds, gvk) {
			kinds = append(kinds, gvk)
		}
	}
	for i := range spec.Resources {
		manifest, _ := decode(&spec.Resources[i].Template).(map[string]any)
		add(manifest["apiVersion"], manifest["kind"])
	}
	for _, input := range spec.Inputs {
		add(input.APIVersion, input.Kind)
	}
	return kinds
}

func parseGVK(path string, apiVersion, kind any) (gvk schema.GroupVersionKind, mistakes []error) {
	literal := func(field string, value any) string {
		text, _ := value.(string)
		if text == "" {
			mistakes = append(mistakes, expr.Errorf(path+"."+field, "is required, as a string"))
		} else if !expr.IsLiteral(text) {
			mistakes = append(mistakes, expr.Errorf(path+"."+field, "must be literal, not an expression"))
			return ""
		}
		return text
	}
	written := literal("apiVersion", apiVersion)
	groupVersion, err := schema.ParseGroupVersion(written)
	if written != "" && (err != nil || groupVersion.Version == "") {
		mistakes = append(mistakes, expr.Errorf(path+".apiVersion",
			"%.80q is neither a version, such as v1, nor a group/version, such as apps/v1", written))
	}
	gvk = groupVersion.WithKind(literal("kind", kind))
	return gvk, mistakes
}
