package kro

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

const customTypes = `
Port: integer | minimum=1 required=true
Person: {name: string | required=true, age: integer | default=1}
`

var goodFields = map[string]string{
	`string`:                                  `{type: string}`,
	`float | minimum=0.5 maximum=1e3`:         `{type: number, minimum: 0.5, maximum: 1000}`,
	`boolean|default=True`:                    `{type: boolean, default: true}`,
	`object | default={"a": [1, "} x"]}`:      `{type: object, x-kubernetes-preserve-unknown-fields: true, default: {a: [1, "} x"]}}`,
	`[][]integer`:                             `{type: array, items: {type: array, items: {type: integer}}}`,
	`map[string][]boolean`:                    `{type: object, additionalProperties: {type: array, items: {type: boolean}}}`,
	`string | default=""`:                     `{type: string, default: ""}`,
	`string | default=10`:                     `{type: string, default: "10"}`,
	`integer | default="10"`:                  `{type: integer, default: 10}`,
	`string | default="a\nb"`:                 `{type: string, default: "a\nb"}`,
	`string | default="say \"a=b\" | é"`:      `{type: string, default: 'say "a=b" | é'}`,
	`string | default=two  words minLength=1`: `{type: string, default: "two  words", minLength: 1}`,
	`string | description="C:\\" maxLength=3`: `{type: string, description: 'C:\', maxLength: 3}`,
	`string | pattern="^(\d+|x)$"`:            `{type: string, pattern: '^(\d+|x)$'}`,
	`string | enum="a, b c" | default=a`:      `{type: string, enum: [a, b c], default: a}`,
	`integer | enum=1,2 immutable=false`:      `{type: integer, enum: [1, 2]}`,
	`Port | maximum=9`:                        `{type: integer, minimum: 1, maximum: 9}`,
	`integer | immutable=true validation="self % 2 == 0"`: `{type: integer, x-kubernetes-validations:
		[{rule: self == oldSelf, message: field is immutable}, {rule: self % 2 == 0}]}`,
	`[]string | uniqueItems=true minItems=1 maxItems=2 default=["a", "b"]`: `{type: array, items: {type: string},
		x-kubernetes-list-type: set, minItems: 1, maxItems: 2, default: [a, b]}`,
	`[]Person | listType=map listMapKey=name`: `{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
		items: {type: object, required: [name], properties: {name: {type: string}, age: {type: integer, default: 1}}}}`,
}

var badFields = map[string]string{
	``:                            "a type is missing",
	`[]`:                          "a type is missing",
	`strng`:                       `unknown type "strng"; did you mean "string"?`,
	`[]Persn`:                     `did you mean "Person"?`,
	`int`:                         `did you mean "integer"?`,
	`map[integer]string`:          "keys of a map are strings",
	`string default=a`:            "a | must stand between",
	`string | requird=true`:       `unknown marker "requird"; did you mean "required"?`,
	`string | required`:           "write name=value",
	`string | default=a required`: "write name=value",
	`string | =a`:                 `unknown marker ""`,
	`string | required=yes`:       "neither true nor false",
	`string | default="a`:         "a quote is not closed",
	`[]string | default=["a"`:     "a bracket is not closed",
	`[]string | default=]`:        "] closes nothing",
	`[]string | default=[a]`:      "is not JSON",
	`integer | default=1.5`:       "not a valid integer",
	`float | default=NaN`:         "not a valid number",
	`float | maximum=Inf`:         "not a number",
	`integer | minLength=1`:       "only for the type string",
	`string | minLength=-1`:       "zero or more",
	`string | pattern="("`:        "missing closing )",
	`string | enum="a,,b"`:        "a value is empty",
	`boolean | enum=true`:         "only strings and integers",
	`string | validation=""`:      "the rule is empty",
	`[]string | listType=sett`:    `did you mean "set"?`,
	`[]string | listType=map uniqueItems=true`: "cannot be both",
	strings.Repeat("[]", 17) + "string":        "limit of 16",
	// The API server's own checks find these.
	`string | enum="a,b" default=c`:  `Unsupported value: "c"`,
	`string | validation="self > 1"`: "no matching overload",
	`[]Person | listMapKey=name`:     "x-kubernetes-list-type",
}

func specWithField(t *testing.T, written string) string {
	return toYAML(t, map[string]any{"schema": map[string]any{"types": fromYAML(t, customTypes), "spec": map[string]any{"f": written}}})
}

func TestFields(t *testing.T) {
	for written, want := range goodFields {
		t.Run(written, func(t *testing.T) {
			got := rootOf(translate(t, specWithField(t, written))).Properties["spec"].Properties["f"]
			NewWithT(t).Expect(toYAML(t, got)).To(MatchYAML(want))
		})
	}
	for written, want := range badFields {
		t.Run(written, func(t *testing.T) {
			NewWithT(t).Expect(mistakesOf(t, specWithField(t, written))).To(ConsistOf(finding("spec.schema.spec.f", want)))
		})
	}
}

func TestUnquotedWordsAreNoted(t *testing.T) {
	notes := translate(t, specWithField(t, "string | default=two words")).Notes
	NewWithT(t).Expect(notes).To(ContainElement(finding("spec.schema.spec.f", `read as "two words"`)))
}

func TestParentDefaultsAndRequiredFields(t *testing.T) {
	g := NewWithT(t)
	root := rootOf(translate(t, `
schema:
  types: {Port: integer | required=true}
  spec:
    port: Port
    defaulted: {deep: {a: string | default=a}}
    demanding: {a: string | default=a, b: string | required=true}
    plain: {a: string}`))
	spec := root.Properties["spec"]
	g.Expect(root.Required).To(ConsistOf("spec"))
	g.Expect(spec.Required).To(ConsistOf("port"))
	g.Expect(spec.Default).To(BeNil())
	g.Expect(spec.Properties["defaulted"].Default.Raw).To(MatchJSON("{}"))
	g.Expect(spec.Properties["defaulted"].Properties["deep"].Default.Raw).To(MatchJSON("{}"))
	g.Expect(spec.Properties["demanding"].Default).To(BeNil())
	g.Expect(spec.Properties["plain"].Default).To(BeNil())
}

func TestTypesThatMultiplyAreRefused(t *testing.T) {
	types := map[string]any{"T0": "string"}
	for i := 1; i < 40; i++ {
		types[fmt.Sprint("T", i)] = map[string]any{"a": fmt.Sprint("T", i-1), "b": fmt.Sprint("T", i-1)}
	}
	mistakes := mistakesOf(t, toYAML(t, map[string]any{"schema": map[string]any{"types": types}}))
	NewWithT(t).Expect(mistakes).To(ConsistOf(finding("spec.schema.spec", "limit of 100000 fields")))
}

// FuzzField holds that any text is either refused at its place, or gives a schema that can be stored and is structural.
func FuzzField(f *testing.F) {
	for _, fields := range []map[string]string{goodFields, badFields} {
		for written := range fields {
			f.Add(written)
		}
	}
	types := fromYAML(f, customTypes)
	f.Fuzz(func(t *testing.T, written string) {
		g := NewWithT(t)
		var found findings
		spec := readSchema(&found, map[string]any{"f": written}, types)
		if len(found.mistakes) > 0 {
			g.Expect(found.mistakes).To(ConsistOf(HaveField("Path", "spec.schema.spec.f")))
			return
		}
		g.Expect(json.Marshal(spec)).Error().NotTo(HaveOccurred())
		var internal apiextensions.JSONSchemaProps
		g.Expect(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&spec, &internal, nil)).To(Succeed())
		structural, err := structuralschema.NewStructural(&internal)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(structuralschema.ValidateStructural(nil, structural)).To(BeEmpty())
	})
}
