package status

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/crd-registrar/registrar/internal/shape"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

const open = "{type: object, x-kubernetes-preserve-unknown-fields: true}"

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func conditionsOf(item string) string {
	return "{type: object, properties: {conditions: {type: array, items: {type: object, " + item + "}}}}"
}

func schemaOf(t *testing.T, status string, subresource bool) *Schema {
	t.Helper()
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal([]byte("spec: {versions: [{name: v1, schema: {openAPIV3Schema: {properties: {status: "+status+"}}}}]}"), &crd); err != nil {
		t.Fatal(err)
	}
	if subresource {
		crd.Spec.Versions[0].Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
	}
	return SchemaOf(&crd, "v1", shape.Of(&crd, "v1"))
}

func objectWith(t *testing.T, status string) *unstructured.Unstructured {
	t.Helper()
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte("{metadata: {generation: 7}, status: "+status+"}"), &object.Object); err != nil {
		t.Fatal(err)
	}
	return &object
}

func TestApply(t *testing.T) {
	const bare = "type: {type: string}, status: {type: string}"
	for name, c := range map[string]struct {
		schema, stored, want string
		report               Report
	}{
		"the time moves only when the status flips": {
			open, `{conditions: [{type: Ready, status: "False", reason: Creating, lastTransitionTime: then}]}`,
			`{conditions: [{type: Ready, status: "False", reason: Conflict, message: m, lastTransitionTime: then}]}`,
			Report{Reason: k8s.ReasonConflict, Message: "m"}},
		"Stalled goes, and others' conditions stay": {
			conditionsOf("properties: {" + bare + "}"), `{conditions: [{type: Stalled, status: "True"}, {type: Theirs, status: "True"}]}`,
			`{conditions: [{type: Theirs, status: "True"}, {type: Ready, status: "True"}]}`, Report{Reason: k8s.ReasonUpToDate}},
		"a required reason that cannot be given removes a Ready that would lie": {
			conditionsOf("required: [reason], properties: {reason: {type: string, enum: [UpToDate]}, " + bare + "}"),
			`{conditions: [{type: Ready, status: "True", reason: UpToDate}]}`, `{conditions: []}`, Report{Reason: k8s.ReasonConflict}},
		"a driver's conditions replace its earlier ones, but never Ready": {
			conditionsOf("properties: {" + bare + "}"), `{conditions: [{type: Old, status: "True"}, {type: Theirs, status: "True"}]}`,
			`{conditions: [{type: Theirs, status: "True"}, {type: Ready, status: "False"}, {type: New, status: Unknown}]}`,
			Report{Fields: map[string]any{}, Conditions: []metav1.Condition{{Type: "New", Status: "Unknown"}, {Type: "Ready", Status: "True"}}}},
		"others' fields stay beside ours at any depth": {
			"{type: object, properties: {nested: " + open + "}}", `{nested: {old: a, theirs: b}}`, `{nested: {fresh: c, theirs: b}}`,
			Report{Fields: map[string]any{"nested": map[string]any{"fresh": "c"}}}},
		"only our own fields are replaced, and never a reserved one": {
			"{type: object, properties: {ours: {type: string}, theirs: {type: string}, fresh: {type: string}, checkpoint: {type: string}}}",
			`{ours: a, theirs: b, checkpoint: c}`, `{fresh: d, theirs: b, checkpoint: c}`,
			Report{Fields: map[string]any{"fresh": "d", "checkpoint": "e", "noRoom": "f"}}},
	} {
		t.Run(name, func(t *testing.T) {
			got := schemaOf(t, c.schema, false).Apply(objectWith(t, c.stored), Ours{Fields: Owned{"ours": nil, "nested": {"old": nil}}, Conditions: []string{"Old"}}, c.report, noon)
			if want := Of(objectWith(t, c.want)); !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestASecondApplyChangesNothing(t *testing.T) {
	schemas := []string{open, "{type: object}", conditionsOf(`required: [observedGeneration, seen], properties: {type: {type: string, enum: [Ready]},
  status: {type: string}, message: {type: string, maxLength: 5}, observedGeneration: {type: integer}, seen: {type: string, format: date-time}}`)}
	reasons := []string{k8s.ReasonUpToDate, k8s.ReasonCreating, k8s.ReasonUpdateFailed}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		subresource := random.IntN(2) == 0
		s, object := schemaOf(t, schemas[random.IntN(len(schemas))], subresource), objectWith(t, "{}")
		for range 5 {
			report := Report{Reason: reasons[random.IntN(3)], Message: strings.Repeat("é", random.IntN(5)), Stalled: random.IntN(2) == 0}
			object.Object["status"] = s.Apply(object, Ours{}, report, noon)
			if !subresource {
				object.SetGeneration(object.GetGeneration() + 1)
			}
			if again := s.Apply(object, Ours{}, report, noon.Add(time.Hour)); !reflect.DeepEqual(again, Of(object)) {
				t.Fatalf("seed %d: %v became %v", seed, Of(object), again)
			}
		}
	}
}

func TestTruncateGivesValidText(t *testing.T) {
	for limit := range 12 {
		if got := Truncate("é\xffé😀éé", limit); len(got) > limit || !utf8.ValidString(got) {
			t.Errorf("limit %d gives %q", limit, got)
		}
	}
}
