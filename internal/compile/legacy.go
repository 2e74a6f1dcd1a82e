package compile

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/pkg/controller"
)

// Blueprint is Compile with only the built-in kinds known.
func Blueprint(
	spec *v1.BlueprintSpec, crd *apiextensionsv1.CustomResourceDefinition, version string, limits controller.Limits,
) (*Program, error) {
	return Compile(spec, crd, Options{Version: version, Limits: limits})
}
