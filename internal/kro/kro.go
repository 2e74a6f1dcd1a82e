// Package kro translates a kro ResourceGraphDefinition into a managed CRD and its Blueprint, without a cluster.
package kro

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/builtin"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/expr"
)

// Translation is what stands in for one definition.
type Translation struct {
	CRD       *apiextensionsv1.CustomResourceDefinition
	Blueprint *v1.Blueprint
	// Notes say what behaves differently or was left out, by its path in the definition.
	Notes []*expr.FieldError
}

// IsDefinition reports whether object is a ResourceGraphDefinition.
func IsDefinition(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().GroupKind() == schema.GroupKind{Group: kroGroup, Kind: "ResourceGraphDefinition"}
}

// Translate returns a CRD that passes the API server's validation, and a Blueprint that compiles against it.
// kinds describes the children's kinds; if it is nil, only the built-in ones are known.
// The error is a compile.Errors, whose paths lead into the definition.
func Translate(definition *unstructured.Unstructured, kinds func(schema.GroupVersionKind) (compile.Kind, bool)) (*Translation, error) {
	if kinds == nil {
		kinds = builtinKind
	}
	t := &translator{kinds: kinds, origins: map[string]string{}}
	// Each step would only repeat the mistakes of the one before.
	for _, step := range []func(){
		func() { t.definition = decode(&t.findings, definition) },
		t.translate,
		t.declareStatus,
		t.check,
	} {
		if step(); len(t.mistakes) > 0 {
			return nil, t.mistakes
		}
	}
	blueprint := &v1.Blueprint{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: "Blueprint"},
		ObjectMeta: metav1.ObjectMeta{Name: t.crd.Name},
		Spec:       t.blueprint,
	}
	return &Translation{CRD: t.crd, Blueprint: blueprint, Notes: t.notes}, nil
}

func builtinKind(gvk schema.GroupVersionKind) (compile.Kind, bool) {
	declared, namespaced, found := builtin.Schema(gvk)
	return compile.Kind{Schema: declared, Namespaced: namespaced}, found
}

// translator is the state of one call to Translate.
type translator struct {
	findings
	definition definition
	kinds      func(schema.GroupVersionKind) (compile.Kind, bool)

	nodes     []*node
	variables map[string]variable
	// status holds the translated status fields.
	status map[string]any

	crd       *apiextensionsv1.CustomResourceDefinition
	blueprint v1.BlueprintSpec
	// origins maps paths in the Blueprint to those in the definition, where they differ.
	origins map[string]string
}

func (t *translator) translate() {
	t.buildCRD()
	t.declareNodes()
	t.translateNodes()
	t.translateStatus()
}
