package builtin

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// QuantityFormat marks an int-or-string that also takes a fraction, as in cpu: 0.5.
const QuantityFormat = "quantity"

var (
	anything = &apiextensionsv1.JSONSchemaProps{XPreserveUnknownFields: new(true)}

	mutex sync.Mutex
	// derived starts with the types that encode themselves. Schemas share the properties of a common type.
	derived = map[reflect.Type]*apiextensionsv1.JSONSchemaProps{
		reflect.TypeFor[resource.Quantity]():  {XIntOrString: true, Format: QuantityFormat},
		reflect.TypeFor[intstr.IntOrString](): {XIntOrString: true},
		reflect.TypeFor[metav1.Time]():        {Type: "string", Format: "date-time"},
		reflect.TypeFor[metav1.MicroTime]():   {Type: "string", Format: "date-time"},
		reflect.TypeFor[metav1.Duration]():    {Type: "string"},
		reflect.TypeFor[[]byte]():             {Type: "string", Format: "byte"},
	}
)

func schemaOf(goType reflect.Type) *apiextensionsv1.JSONSchemaProps {
	mutex.Lock()
	defer mutex.Unlock()
	return derive(goType)
}

func derive(goType reflect.Type) *apiextensionsv1.JSONSchemaProps {
	if goType.Kind() == reflect.Pointer {
		return derive(goType.Elem())
	}
	if derived[goType] == nil {
		derived[goType] = anything // What a type that holds itself finds there.
		derived[goType] = describe(goType)
	}
	return derived[goType]
}

func describe(goType reflect.Type) *apiextensionsv1.JSONSchemaProps {
	if reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return anything
	}
	switch goType.Kind() {
	case reflect.Bool:
		return &apiextensionsv1.JSONSchemaProps{Type: "boolean"}
	case reflect.Int, reflect.Int32, reflect.Int64, reflect.Uint32, reflect.Uint64:
		return &apiextensionsv1.JSONSchemaProps{Type: "integer"}
	case reflect.Float32, reflect.Float64:
		return &apiextensionsv1.JSONSchemaProps{Type: "number"}
	case reflect.String:
		return &apiextensionsv1.JSONSchemaProps{Type: "string"}
	case reflect.Slice:
		return &apiextensionsv1.JSONSchemaProps{
			Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: derive(goType.Elem())},
		}
	case reflect.Map:
		return &apiextensionsv1.JSONSchemaProps{
			Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: derive(goType.Elem())},
		}
	case reflect.Struct:
		return &apiextensionsv1.JSONSchemaProps{Type: "object", Properties: properties(goType)}
	default:
		return anything
	}
}

func properties(structure reflect.Type) map[string]apiextensionsv1.JSONSchemaProps {
	named := map[string]apiextensionsv1.JSONSchemaProps{}
	for field := range structure.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			maps.Copy(named, derive(field.Type).Properties)
		case name != "" && name != "-":
			named[name] = *derive(field.Type)
		}
	}
	return named
}
