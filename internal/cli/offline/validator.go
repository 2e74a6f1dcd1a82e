package offline

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/internal/manifest"
	"github.com/crd-registrar/registrar/internal/shape"
)

// validator holds the API server's own checks for one version of a CRD.
type validator struct {
	structural *structuralschema.Structural
	schema     validation.SchemaValidator
	rules      *cel.Validator // nil without rules
}

func newValidator(version *apiextensionsv1.CustomResourceDefinitionVersion) (v *validator, err error) {
	props := apiextensions.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
		if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil); err != nil {
			return nil, err
		}
	}
	v = &validator{}
	if v.structural, err = structuralschema.NewStructural(&props); err != nil {
		return nil, err
	}
	v.rules = cel.NewValidator(v.structural, true, celconfig.PerCallLimit)
	v.schema, _, err = validation.NewSchemaValidator(&props)
	return v, err
}

// admit validates an object of the CRD's kind, and gives it the defaults.
func (c *CRD) admit(ctx context.Context, object *Object) manifest.Problems {
	document, stored := object.Document, object.Stored
	version := shape.Version(c.CustomResourceDefinition, stored.GroupVersionKind().Version)
	if version == nil || !version.Served {
		return manifest.Problems{document.Errorf("apiVersion", "the CRD %s does not serve this version; it serves %s", c.Name, c.servedVersions())}
	}
	v, err := c.validator(version)
	if err != nil {
		return manifest.Problems{document.Errorf("kind", "the schema of %s cannot be used: %v", c.Name, err)}
	}

	pruning.Prune(stored.Object, v.structural, true)
	// A misspelt field would also be reported as a missing one.
	if problems := append(fitMetadata(document), prunedFields(document, "", document.Object.Object, stored.Object, v.structural)...); len(problems) > 0 {
		return problems
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(stored.Object, v.structural)
	defaulting.Default(stored.Object, v.structural)
	stored.SetGeneration(max(stored.GetGeneration(), 1))

	mistakes := slices.Concat(
		metavalidation.ValidateObjectMetaAccessor(stored, c.Spec.Scope == apiextensionsv1.NamespaceScoped, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata")),
		validation.ValidateCustomResource(nil, stored.Object, v.schema),
		objectmeta.Validate(ctx, nil, stored.Object, v.structural, false),
		listtype.ValidateListSetsAndMaps(nil, v.structural, stored.Object),
	)
	if len(mistakes) == 0 && v.rules != nil {
		mistakes, _ = v.rules.Validate(ctx, nil, v.structural, stored.Object, nil, celconfig.RuntimeCELCostBudget)
	}
	return fieldProblems(document, mistakes)
}

func (c *CRD) validator(version *apiextensionsv1.CustomResourceDefinitionVersion) (*validator, error) {
	if v := c.validators[version.Name]; v != nil {
		return v, nil
	}
	v, err := newValidator(version)
	if err != nil {
		return nil, err
	}
	if c.validators == nil {
		c.validators = map[string]*validator{}
	}
	c.validators[version.Name] = v
	return v, nil
}

func (c *CRD) servedVersions() string {
	var served []string
	for _, version := range c.Spec.Versions {
		if version.Served {
			served = append(served, c.Spec.Group+"/"+version.Name)
		}
	}
	if len(served) == 0 {
		return "none"
	}
	return strings.Join(served, ", ")
}

// prunedFields compares a value with what the server's pruning has left of it.
func prunedFields(document *manifest.Document, path string, given, kept any, schema *structuralschema.Structural) (problems manifest.Problems) {
	if schema == nil {
		schema = &structuralschema.Structural{}
	}
	switch given := given.(type) {
	case map[string]any:
		keptFields, _ := kept.(map[string]any)
		for name, value := range given {
			keptValue, isKept := keptFields[name]
			inner, declared := schema.Properties[name]
			switch {
			case !isKept && schema.Type != "object" && schema.Type != "":
				return manifest.Problems{document.Errorf(path, "must be of type %s, not an object", schema.Type)}
			case !isKept:
				problems = append(problems, unknownField(document, path, name, slices.Sorted(maps.Keys(schema.Properties))))
			case !declared && schema.AdditionalProperties != nil:
				problems = append(problems, prunedFields(document, fieldPath(path, name), value, keptValue, schema.AdditionalProperties.Structural)...)
			case declared:
				problems = append(problems, prunedFields(document, fieldPath(path, name), value, keptValue, &inner)...)
			}
		}
	case []any:
		keptItems, _ := kept.([]any)
		for i := range min(len(given), len(keptItems)) {
			if schema.Items != nil {
				problems = append(problems, prunedFields(document, expr.ItemPath(path, i), given[i], keptItems[i], schema.Items)...)
			}
		}
	}
	return problems
}

func fieldProblems(document *manifest.Document, mistakes field.ErrorList) manifest.Problems {
	var problems manifest.Problems
	for _, mistake := range mistakes {
		brief := *mistake
		if _, after, found := strings.Cut(brief.Detail, " in body "); found {
			brief.Detail = after
		}
		// The value may be a whole schema, and the line shows it anyway.
		switch reflect.ValueOf(brief.BadValue).Kind() {
		case reflect.Map, reflect.Slice, reflect.Struct, reflect.Pointer:
			if brief.Type != field.ErrorTypeDuplicate {
				brief.BadValue = field.OmitValueType{}
			}
		}
		message := brief.ErrorBody()
		if brief.Type == field.ErrorTypeTypeInvalid {
			message = strings.Replace(brief.Detail, `: "`, `, not "`, 1)
		}
		problems = append(problems, document.Errorf(strings.TrimPrefix(brief.Field, "<nil>"), "%s", message))
	}
	return problems
}
