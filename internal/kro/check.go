package kro

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	fieldpath "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/expr"
)

var (
	property = regexp.MustCompile(`^\.properties\[([^\]]*)\]`)

	// crdOrigins maps paths in the API server's own form of a CRD to those in the definition.
	crdOrigins = map[string]string{
		"metadata":                      schemaPath + ".metadata",
		"spec.additionalPrinterColumns": columnsPath,
		"spec.group":                    schemaPath + ".group",
		"spec.scope":                    schemaPath + ".scope",
		"spec.version":                  schemaPath + ".apiVersion",
		"spec.names.kind":               schemaPath + ".kind",
		"spec.names.shortNames":         schemaPath + ".shortNames",
		"spec.names.categories":         schemaPath + ".categories",
	}
)

// check runs the API server's checks and the manager's, and names what they find by its place in the definition.
func (t *translator) check() {
	t.checkCRD()
	_, err := compile.Compile(&t.blueprint, t.crd, compile.Options{Version: t.definition.Schema.APIVersion, Kinds: t.kinds})
	mistakes, isList := errors.AsType[compile.Errors](err)
	if err != nil && !isList {
		mistakes = compile.Errors{err}
	}
	for _, mistake := range mistakes {
		if placed, ok := errors.AsType[*expr.FieldError](mistake); ok {
			path, _ := origin(placed.Path, t.origins)
			t.refuse(path, "%w", placed.Err)
		} else {
			t.refuse("spec", "%w", mistake)
		}
	}
}

func (t *translator) checkCRD() {
	refusals, err := validate(t.crd)
	if err != nil {
		t.refuse(schemaPath, "%w", err)
	}
	slices.SortFunc(refusals, func(a, b *fieldpath.Error) int { return strings.Compare(a.Error(), b.Error()) })
	for _, refusal := range refusals {
		if rest, inSchema := strings.CutPrefix(refusal.Field, "spec.validation.openAPIV3Schema"); inSchema {
			path, keyword := schemaOrigin(rest)
			t.refuse(path, "%s: %s", keyword, refusal.ErrorBody())
		} else if path, found := origin(refusal.Field, crdOrigins); found && refusal.Field != "metadata.name" {
			t.refuse(path, "%s", refusal.ErrorBody())
		} else {
			t.refuse(schemaPath, "in the CRD, %s", refusal.Error())
		}
	}
}

// validate does what the API server does when the CRD is created.
func validate(crd *apiextensionsv1.CustomResourceDefinition) (fieldpath.ErrorList, error) {
	defaulted := crd.DeepCopy()
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(defaulted)
	var internal apiextensions.CustomResourceDefinition
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(defaulted, &internal, nil); err != nil {
		return nil, err
	}
	return validation.ValidateCustomResourceDefinition(context.Background(), &internal), nil
}

// schemaOrigin splits .properties[spec].properties[port].default into spec.schema.spec.port and default.
func schemaOrigin(rest string) (path, keyword string) {
	path = schemaPath
	for match := property.FindStringSubmatch(rest); match != nil; match = property.FindStringSubmatch(rest) {
		path, rest = expr.FieldPath(path, match[1]), rest[len(match[0]):]
	}
	if rest == "" {
		return path, "schema"
	}
	return path, strings.TrimPrefix(rest, ".")
}

// origin replaces the longest beginning of path that has an origin.
func origin(path string, origins map[string]string) (string, bool) {
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		if found, ok := origins[path[:end]]; ok {
			return found + path[end:], true
		}
	}
	return path, false
}
