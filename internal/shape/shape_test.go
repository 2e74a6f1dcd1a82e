package shape

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"sigs.k8s.io/yaml"
)

const sample = `{type: object, properties: {spec: {type: object, properties: {
  a/b: {type: string},
  mode: {type: string, default: fast},
  free: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {strict: {type: object}}},
  byName: {type: object, additionalProperties: {type: object, properties: {size: {type: integer}}}},
  atomic: {type: array, items: {type: object, properties: {name: {type: string}}}},
  keyed: {type: array, x-kubernetes-list-type: map, items: {type: object, properties: {name: {type: string}}}}}}}}`

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func of(root *apiextensionsv1.JSONSchemaProps) *Shape {
	return Of(&apiextensionsv1.CustomResourceDefinition{Spec: apiextensionsv1.CustomResourceDefinitionSpec{
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1", Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: root}}},
	}}, "v1")
}

func TestKeeps(t *testing.T) {
	s := of(decode[*apiextensionsv1.JSONSchemaProps](t, sample))
	for path, want := range map[string]bool{
		"/metadata/labels/x": true, "/status": false, "/spec/a~1b": true, "/spec/a": false,
		"/spec/free/any/thing": true, "/spec/free/strict/x": false,
		"/spec/byName/*/size": true, "/spec/byName/*/color": false, "/spec/atomic/*/name": true, "/spec/atomic/name": false,
	} {
		if s.Keeps(path) != want {
			t.Errorf("Keeps(%s) is not %t", path, want)
		}
	}
	if got := s.AtomicPaths(); !slices.Equal(got, []string{"/spec/atomic/*/name"}) {
		t.Errorf("AtomicPaths is %q", got)
	}
}

func TestPrunedNamesTheOutermostLostFields(t *testing.T) {
	got := of(decode[*apiextensionsv1.JSONSchemaProps](t, sample)).Pruned(decode[map[string]any](t, `{
  "f:metadata": {"f:labels": {"f:x": {}}},
  "f:spec": {".": {}, "f:mode": {}, "f:gone": {"f:inner": {}}, "f:free": {"f:any": {}},
    "f:byName": {"f:first": {"f:size": {}, "f:color": {}}},
    "f:keyed": {'k:{"name":"a"}': {".": {}, "f:name": {}, "f:port": {}}}}}`))
	slices.Sort(got)
	if want := []string{"/spec/byName/*/color", "/spec/gone", "/spec/keyed/*/port"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHas(t *testing.T) {
	value := decode[any](t, `{list: [{a: 1}, {b: 2}], map: {x: {a: 1}}, empty: []}`)
	for path, want := range map[string]bool{"/list/*/b": true, "/list/*/c": false, "/map/*/a": true, "/map/y": false, "/empty": true, "/empty/*": false} {
		if Has(value, path) != want {
			t.Errorf("Has(%s) is not %t", path, want)
		}
	}
}

func TestFitKeepsWhatTheServerWouldDefaultAgain(t *testing.T) {
	got := of(decode[*apiextensionsv1.JSONSchemaProps](t, sample)).Fit(decode[any](t, `{spec: {unknown: 1}}`), decode[any](t, `{spec: {mode: fast, a/b: x}}`))
	if want := decode[any](t, `{spec: {mode: fast}}`); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// generate returns a random schema, and a function that makes values of its type with some unknown fields.
func generate(random *rand.Rand, depth int) (apiextensionsv1.JSONSchemaProps, func() any) {
	if depth == 0 {
		return apiextensionsv1.JSONSchemaProps{Type: "string"}, func() any { return "x" }
	}
	inner, value := generate(random, random.IntN(depth))
	s := apiextensionsv1.JSONSchemaProps{Type: "object"}
	switch random.IntN(4) {
	case 0:
		s.Type, s.Items = "array", &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &inner}
		return s, func() any { return []any{value(), value()} }
	case 1:
		s.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &inner}
		return s, func() any { return map[string]any{"key": value()} }
	case 2:
		s.XPreserveUnknownFields = new(true)
	}
	s.Properties = map[string]apiextensionsv1.JSONSchemaProps{"known": inner}
	return s, func() any { return map[string]any{"known": value(), "unknown": map[string]any{"deep": "x"}} }
}

func TestFitPrunesAsTheServerDoes(t *testing.T) {
	for seed := range uint64(500) {
		spec, value := generate(rand.New(rand.NewPCG(seed, 0)), 6)
		root := &apiextensionsv1.JSONSchemaProps{Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{"spec": spec}}
		var internal apiextensions.JSONSchemaProps
		if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(root, &internal, nil); err != nil {
			t.Fatal(err)
		}
		structural, err := schema.NewStructural(&internal)
		if err != nil {
			t.Fatal(err)
		}
		want := map[string]any{"spec": value()}
		pruning.Prune(want, structural, true)
		if got := of(root).Fit(map[string]any{"spec": value()}, nil); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

func TestWatchedVersion(t *testing.T) {
	type versions = []apiextensionsv1.CustomResourceDefinitionVersion
	for want, c := range map[string]versions{
		"v1alpha1": {{Name: "v2", Served: true}, {Name: "v1alpha1", Served: true, Storage: true}},
		"v10":      {{Name: "v11", Storage: true}, {Name: "v9", Served: true}, {Name: "v10", Served: true}, {Name: "v12beta1", Served: true}, {Name: "zeta", Served: true}},
		"":         {{Name: "v1", Storage: true}},
	} {
		if got := WatchedVersion(&apiextensionsv1.CustomResourceDefinition{Spec: apiextensionsv1.CustomResourceDefinitionSpec{Versions: c}}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
