package kro

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crd-registrar/registrar/internal/expr"
)

const (
	// maxTypeDepth is kro's limit on lists and maps within one type.
	maxTypeDepth = 16
	// maxFields stops custom types that multiply each other, long after a CRD has outgrown etcd.
	maxFields = 100_000
)

type props = apiextensionsv1.JSONSchemaProps

var basicTypes = map[string]props{
	"string":  {Type: "string"},
	"integer": {Type: "integer"},
	"float":   {Type: "number"},
	"boolean": {Type: "boolean"},
	"object":  {Type: "object", XPreserveUnknownFields: new(true)},
}

// usualNames are other languages' names for the basic types, too far from them to pass for typos.
var usualNames = map[string]string{"int": "integer", "bool": "boolean", "number": "float", "double": "float"}

// schemaReader expands kro's SimpleSchema into OpenAPI.
type schemaReader struct {
	*findings
	types map[string]any
	// expanding holds the custom types that are being read, outermost first.
	expanding []string
	fields    int
}

func readSchema(found *findings, spec, types map[string]any) props {
	r := &schemaReader{findings: found, types: types}
	// A mistake in an unused type is a mistake too.
	for _, name := range slices.Sorted(maps.Keys(types)) {
		r.customType(name)
	}
	schema := r.object(specPath, spec)
	if r.fields > maxFields {
		r.refuse(specPath, "with its types expanded, the schema is over the limit of %d fields", maxFields)
	}
	return schema
}

func (r *schemaReader) object(path string, fields map[string]any) props {
	object := props{Type: "object", Properties: make(map[string]props, len(fields))}
	hasDefaults := false
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		child := r.field(expr.FieldPath(path, name), fields[name])
		object.Properties[name] = child.props
		hasDefaults = hasDefaults || child.Default != nil
		if child.required {
			object.Required = append(object.Required, name)
		}
	}
	// The API server defaults only the fields of an object that is there.
	if hasDefaults && len(object.Required) == 0 {
		object.Default = &apiextensionsv1.JSON{Raw: []byte("{}")}
	}
	return object
}

// field returns a field of no type after a mistake.
func (r *schemaReader) field(path string, value any) field {
	if r.fields++; r.fields > maxFields {
		return field{}
	}
	switch value := value.(type) {
	case map[string]any:
		return field{props: r.object(path, value)}
	case string:
		typeName, markers, _ := strings.Cut(value, "|")
		f, err := r.typeNamed(typeName, 0)
		if err == nil && f.Type != "" {
			err = r.applyMarkers(path, &f, markers)
		}
		if err != nil {
			r.refuse(path, "%w", err)
			return field{}
		}
		return f
	}
	r.refuse(path, `must be a type, such as string or "[]string" (in quotes), or an object of fields`)
	return field{}
}

func (r *schemaReader) typeNamed(name string, depth int) (field, error) {
	name = strings.TrimSpace(name)
	if depth > maxTypeDepth {
		return field{}, fmt.Errorf("lists and maps are nested over the limit of %d", maxTypeDepth)
	}
	if element, isList := strings.CutPrefix(name, "[]"); isList {
		items, err := r.typeNamed(element, depth+1)
		return field{props: listOf(items.props)}, err
	}
	if element, isMap := strings.CutPrefix(name, "map[string]"); isMap {
		values, err := r.typeNamed(element, depth+1)
		return field{props: mapOf(values.props)}, err
	}
	if basic, found := basicTypes[name]; found {
		return field{props: *basic.DeepCopy()}, nil
	}
	switch _, isCustom := r.types[name]; {
	case name == "":
		return field{}, errors.New("a type is missing, as in string, []string or map[string]string")
	case slices.Contains(r.expanding, name):
		cycle := r.expanding[slices.Index(r.expanding, name):]
		return field{}, fmt.Errorf("a type cannot contain itself: %s -> %s", strings.Join(cycle, " -> "), name)
	case isCustom:
		return r.customType(name), nil
	case strings.HasPrefix(name, "map["):
		return field{}, errors.New("the keys of a map are strings, as in map[string]integer")
	case usualNames[name] != "":
		return field{}, fmt.Errorf("unknown type %q; did you mean %q?", name, usualNames[name])
	case strings.Contains(name, "="):
		return field{}, errors.New("a | must stand between the type and its markers")
	}
	return field{}, unknown("type", name, slices.AppendSeq(slices.Collect(maps.Keys(basicTypes)), maps.Keys(r.types)))
}

func (r *schemaReader) customType(name string) field {
	r.expanding = append(r.expanding, name)
	defer func() { r.expanding = r.expanding[:len(r.expanding)-1] }()
	return r.field(expr.FieldPath(schemaPath+".types", name), r.types[name])
}

func listOf(items props) props {
	return props{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &items}}
}

func mapOf(values props) props {
	return props{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &values}}
}
