package compile

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/internal/shape"
)

const versionPath = "spec.version"

// CheckVersion returns a FieldError unless version is served and has every field of the storage version: a write
// through it would erase any other. An empty version is the default, and passes.
func CheckVersion(crd *apiextensionsv1.CustomResourceDefinition, version string) error {
	if version == "" {
		return nil
	}
	var served []string
	storage := version
	for _, candidate := range crd.Spec.Versions {
		if candidate.Served {
			served = append(served, candidate.Name)
		}
		if candidate.Storage {
			storage = candidate.Name
		}
	}
	if _, isServed := KindOf(crd, version); !isServed {
		return expr.Errorf(versionPath, "the CRD does not serve %.80q (served: %s)", version, strings.Join(served, ", "))
	}
	chosen, stored := shape.Of(crd, version), shape.Of(crd, storage)
	for _, field := range append([]string{""}, stored.Paths()...) {
		// No schema declares a field named *, so only one that takes any name keeps it.
		for _, path := range []string{field, field + "/*"} {
			if stored.Keeps(path) && !chosen.Keeps(path) {
				return expr.Errorf(versionPath, "%s lacks %s of the storage version %s, so any write would erase it",
					version, strings.ReplaceAll(path[1:], "/", "."), storage)
			}
		}
	}
	return nil
}
