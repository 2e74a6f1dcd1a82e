package compile

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/pkg/controller"
)

// Blueprint is Compile with no check of the child kinds.
func Blueprint(
	spec *v1.BlueprintSpec, crd *apiextensionsv1.CustomResourceDefinition, version string, limits controller.Limits,
) (*Program, error) {
	unchecked := func(schema.GroupVersionKind) (Kind, bool) { return Kind{Namespaced: true}, true }
	return Compile(spec, crd, Options{Version: version, Limits: limits, Kinds: unchecked})
}
