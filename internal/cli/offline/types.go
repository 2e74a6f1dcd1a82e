package offline

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/internal/manifest"
)

// maxListedFields keeps a list of the known fields to where it helps.
const maxListedFields = 8

// schemaUnions hold a schema or something else. They decode themselves, and so hide unknown fields from a strict decoder.
var schemaUnions = []reflect.Type{
	reflect.TypeFor[apiextensionsv1.JSONSchemaPropsOrArray](),
	reflect.TypeFor[apiextensionsv1.JSONSchemaPropsOrBool](),
}

// fitType finds what keeps a value from being decoded into a Go type. A strict decoder would stop at the first wrong
// type, and would tell neither the position in a list nor the known fields. No message quotes a string, which may be secret.
func fitType(document *manifest.Document, path string, value any, goType reflect.Type) (problems manifest.Problems) {
	for goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	fields, isMap := value.(map[string]any)
	items, isList := value.([]any)
	if isMap && slices.Contains(schemaUnions, goType) {
		goType = reflect.TypeFor[apiextensionsv1.JSONSchemaProps]()
	}
	target := reflect.New(goType).Interface()
	_, decodesItself := target.(json.Unmarshaler)

	switch {
	case isMap && goType.Kind() == reflect.Struct && !decodesItself:
		known := jsonFields(goType)
		for name, inner := range fields {
			if known[name] == nil {
				problems = append(problems, unknownField(document, path, name, slices.Sorted(maps.Keys(known))))
			} else {
				problems = append(problems, fitType(document, fieldPath(path, name), inner, known[name])...)
			}
		}
	case isMap && goType.Kind() == reflect.Map:
		for name, inner := range fields {
			problems = append(problems, fitType(document, fieldPath(path, name), inner, goType.Elem())...)
		}
	case isList && goType.Kind() == reflect.Slice:
		for i, item := range items {
			problems = append(problems, fitType(document, expr.ItemPath(path, i), item, goType.Elem())...)
		}
	default:
		text, err := json.Marshal(value)
		if err == nil {
			err = json.Unmarshal(text, target)
		}
		if err != nil && decodesItself {
			problems = append(problems, document.Errorf(path, "is not a valid %s: %v", goType.Name(), err))
		} else if err != nil {
			problems = append(problems, document.Errorf(path, "%s", mismatch(value, goType)))
		}
	}
	return problems
}

func jsonFields(goType reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range goType.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			maps.Copy(fields, jsonFields(field.Type))
		case name != "" && name != "-":
			fields[name] = field.Type
		}
	}
	return fields
}

func mismatch(value any, goType reflect.Type) string {
	valueType := reflect.TypeOf(value)
	wanted, given := manifest.TypeName(goType), manifest.TypeName(valueType)
	switch {
	case goType == reflect.TypeFor[[]byte]():
		return "must be base64 text"
	case strings.HasPrefix(wanted, given):
		return fmt.Sprintf("is out of range for %s", goType.Kind())
	case goType.Kind() == reflect.String && valueType.Kind() != reflect.Map && valueType.Kind() != reflect.Slice:
		return fmt.Sprintf("must be a string, not %s; put it in quotes", given)
	}
	return fmt.Sprintf("must be %s, not %s", wanted, given)
}

func unknownField(document *manifest.Document, parent, name string, known []string) manifest.Problem {
	hint := expr.Suggest(name, known)
	if hint == "" && len(known) > 0 && len(known) <= maxListedFields {
		hint = " (fields: " + strings.Join(known, ", ") + ")"
	}
	return document.Errorf(fieldPath(parent, name), "unknown field%s", hint)
}

func fieldPath(parent, name string) string {
	if parent == "" {
		return name
	}
	return expr.FieldPath(parent, name)
}
