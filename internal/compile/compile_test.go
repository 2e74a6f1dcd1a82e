package compile_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/pkg/controller"
)

const crdDocument = `
metadata: {name: apps.example.com}
spec:
  versions:
  - name: v1
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {replicas: {type: integer}}}
          status:
            type: object
            properties:
              url: {type: string}
              any: {x-kubernetes-preserve-unknown-fields: true}
              conditions:
                type: array
                items: {type: object, properties: {type: {type: string, enum: [Ready, Up]}, status: {type: string}}}
  - name: empty
    schema: {openAPIV3Schema: {type: object}}
  - name: open
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

func parse[T any](t testing.TB, document string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.Unmarshal([]byte(document), value); err != nil {
		t.Fatal(err)
	}
	return value
}

func testCRD(t testing.TB) *apiextensionsv1.CustomResourceDefinition {
	t.Helper()
	return parse[apiextensionsv1.CustomResourceDefinition](t, crdDocument)
}

func compileDocument(t testing.TB, version, blueprint string, limits controller.Limits) (*compile.Program, error) {
	t.Helper()
	return compile.Compile(parse[v1.BlueprintSpec](t, blueprint), testCRD(t), compile.Options{Version: version, Limits: limits})
}

func withTemplate(template string) string {
	return "resources: [{id: app, template: " + template + "}]"
}

func withField(value string) string {
	return withTemplate(fmt.Sprintf("{apiVersion: v1, kind: Widget, metadata: {name: a}, spec: {field: %q}}", value))
}

func withIDs(ids ...string) string {
	document := "resources:\n"
	for _, id := range ids {
		document += fmt.Sprintf("- {id: %q, template: {apiVersion: v1, kind: Widget, metadata: {name: a}}}\n", id)
	}
	return document
}

func withStatus(status string) string {
	return withIDs("app") + "- {id: login, template: {apiVersion: v1, kind: Secret, metadata: {name: a}}}\nstatus: " + status
}

func statusReading(source string) string {
	return withStatus(fmt.Sprintf("{any: %q}", "${"+source+"}"))
}

func TestAccepted(t *testing.T) {
	for _, c := range []struct{ version, blueprint string }{
		{"v1", withIDs("namespace", "self", "_1")},
		{"v1", withField("${self.status.url + self.kind + self.metadata.uid + self.metadata.labels['a']}")},
		{"v1", withTemplate(`{apiVersion: v1, kind: Widget, metadata: {name: a, uid: "${"}, status: {a: "${"}}`)},
		{"v1", withStatus("null")},
		{"v1", statusReading("[self.spec, self.metadata, resources.app]")},
		{"v1", statusReading("[resources.login.metadata.name, resources.?login.type]")},
		{"v1", statusReading("has(resources.login) && resources.?login.hasValue()")},
		{"empty", withField("${self.metadata.name}")},
		{"open", withField("${self.spec.anything[0]}")},
		{"open", withStatus(`{anything: "${self.metadata.name}"}`)},
	} {
		if _, err := compileDocument(t, c.version, c.blueprint, controller.Limits{}); err != nil {
			t.Errorf("%s\ngot %v", c.blueprint, err)
		}
	}
}

func TestRefused(t *testing.T) {
	const (
		template = "spec.resources[app].template"
		secret   = "spec.status.any: this is computed from a Secret's value"
		feedback = "spec.status.any: status cannot read self.status"
	)
	for _, c := range []struct{ version, blueprint, want string }{
		{"v1", withTemplate("[]"), template + ": must be an object"},
		{"v1", withTemplate("null"), template + ": must be an object"},
		{"v1", withTemplate("{kind: Widget, metadata: {name: a}}"), template + ".apiVersion: is required"},
		{"v1", withTemplate("{apiVersion: a/b/c, kind: Widget, metadata: {name: a}}"), `"a/b/c" is neither`},
		{"v1", withTemplate("{apiVersion: apps/, kind: Widget, metadata: {name: a}}"), `"apps/" is neither`},
		{"v1", withTemplate(`{apiVersion: v1, kind: "${a}", metadata: {name: a}}`), template + ".kind: must be literal"},
		{"v1", withTemplate("{apiVersion: v1, kind: Widget}"), template + ".metadata.name: is required"},
		{"v1", withTemplate(`{apiVersion: v1, kind: Widget, metadata: "${self.metadata}"}`), ".metadata: must be an object"},
		{"v1", withTemplate("{apiVersion: v1, kind: Widget, metadata: {generateName: a}}"), ".generateName: is not supported"},

		{"v1", withIDs("my-app"), `spec.resources[0].id: "my-app" is not usable`},
		{"v1", withIDs("in"), "is a CEL keyword"},
		{"v1", withIDs("a", "b", "a"), `spec.resources[2].id: "a" is already the ID of an earlier one`},
		{"v1", withIDs("a", "b", "c", "d"), "4 resources are over the limit of 3; raise it with --max-children"},

		{"v1", withField("${self.spec.replica}"), template + `.spec.field: ${self.spec.replica}: self.spec has no field "replica"; did you mean "replicas"?`},
		{"v1", withField("${resources.app}"), "spec.resources[app]: is part of a cycle: resources.app -> resources.app"},
		{"v1", withField("${self.metadata.resourceVersion}"), `has no field "resourceVersion"`},
		{"open", withField("${self.metadata.finalizers}"), `has no field "finalizers"`},
		{"empty", withField("${self.spec}"), `self has no field "spec"`},

		{"v1", withStatus("[]"), "spec.status: must be an object"},
		{"v1", withStatus("{conditions: []}"), "spec.status.conditions: is reserved"},
		{"open", withStatus("{observedGeneration: 1}"), "is reserved"},
		{"open", withStatus("{checkpoint: a}"), "is reserved"},
		{"v1", withStatus("{uri: a}"), `spec.status.uri: the schema has no such field; did you mean "url"?`},
		{"empty", withStatus("{url: a}"), "spec.status.url: the schema has no such field"},
		{"v1", withStatus(`{url: "${self.spec.replicas}"}`), "spec.status.url: this is an integer"},
		{"v1", statusReading("resources.ap.spec"), `resources has no field "ap"; did you mean "app"?`},
		{"v1", statusReading("self.status.url + self.status.url"), feedback},
		{"v1", statusReading("has(self.status)"), feedback},
		{"v1", statusReading("self.?status.url"), feedback},
		{"v1", statusReading("[self].map(s, s.status)"), feedback},
		{"open", statusReading("self.metadata.generation"), "no status subresource"},
		{"v1", statusReading("resources.login.data.password"), secret},
		{"v1", statusReading("resources.login"), secret},
		{"v1", statusReading("dyn(resources.login)['da' + 'ta']"), secret},
		{"v1", statusReading("resources.?login.optMap(s, s.data)"), secret},
		{"v1", statusReading("dyn(resources)['login']"), "resources cannot be used as a whole"},
		{"v1", statusReading("[1].map(resources, .resources.login.data)"), secret},
	} {
		_, err := compileDocument(t, c.version, c.blueprint, controller.Limits{Children: 3})
		if mistakes, _ := errors.AsType[compile.Errors](err); len(mistakes) != 1 || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngot %v\nwant one mistake with %s", c.blueprint, err, c.want)
		}
	}
}

func TestUnknownVersion(t *testing.T) {
	_, err := compileDocument(t, "v9", withIDs("a"), controller.Limits{})
	if want := `CRD apps.example.com has no version "v9"`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestManyMistakesGiveOneBoundedStableLine(t *testing.T) {
	var fields strings.Builder
	for i := range 30 {
		fmt.Fprintf(&fields, `, f%02d: "${self.\n%s}"`, i, strings.Repeat("x", 5000))
	}
	blueprint := withTemplate("{apiVersion: v1, kind: Widget, metadata: {name: a}" + fields.String() + "}")
	_, first := compileDocument(t, "v1", blueprint, controller.Limits{})
	_, second := compileDocument(t, "v1", blueprint, controller.Limits{})
	message := fmt.Sprint(first)
	if !strings.HasPrefix(message, "spec.resources[app].template.f00: ") || !strings.HasSuffix(message, "and 20 more") ||
		len(message) > 4096 || strings.Contains(message, "\n") || message != fmt.Sprint(second) {
		t.Errorf("got %v\nthen %v", first, second)
	}
}
