package render_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/quick"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/internal/render"
	"github.com/crd-registrar/registrar/pkg/controller"
)

func TestChild(t *testing.T) {
	for name, c := range map[string]struct{ namespace, kind, fields, want string }{
		"takes the object's namespace": {"prod", "Pod",
			`metadata: {name: "${self.metadata.name}-a"}`, `metadata: {name: shop-a, namespace: prod}`},
		"may name the object's namespace": {"prod", "Pod",
			`metadata: {name: a, namespace: prod}`, `metadata: {name: a, namespace: prod}`},
		"of a cluster-scoped object goes anywhere": {"", "Pod",
			`metadata: {name: a, namespace: other}`, `metadata: {name: a, namespace: other}`},
		"cluster-scoped loses its namespace": {"", "Namespace",
			`metadata: {name: a, namespace: other}`, `metadata: {name: a}`},
		"pasted from kubectl get": {"prod", "Pod",
			`metadata: {name: a, uid: u, resourceVersion: "1", generation: 1, creationTimestamp: t, managedFields: [{}]}, status: {a: 1}`,
			`metadata: {name: a, namespace: prod}`},
		"copies labels and annotations without the manager's marks": {"prod", "Pod",
			`metadata: {name: a, labels: "${self.metadata.labels}", annotations: "${self.metadata.annotations}"}`,
			`metadata: {name: a, namespace: prod, labels: {team: a}, annotations: {note: kept}}`},
		"cannot set the manager's marks": {"prod", "Pod",
			`metadata: {name: a, annotations: {registrar.dev/applied: x, registrar.dev/inventory: x}}`,
			`metadata: {name: a, namespace: prod}`},
		"sees only declared metadata": {"prod", "Pod",
			`metadata: {name: a}, spec: "${dyn(self.metadata).map(k, k) + self.metadata.annotations.map(k, k)}"`,
			`metadata: {name: a, namespace: prod}, spec: [annotations, labels, name, namespace, note]`},
		"stringData wins over data": {"prod", "Secret",
			`metadata: {name: a}, data: {a: b2xk, b: "${b'hi'}"}, stringData: {a: new}`,
			`metadata: {name: a, namespace: prod}, data: {a: bmV3, b: aGk=}`},
		"stringData of another kind stays": {"prod", "Pod",
			`metadata: {name: a}, stringData: {a: new}`, `metadata: {name: a, namespace: prod}, stringData: {a: new}`},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := renderChildren(t.Context(), oneChild(t, c.kind, c.fields), request(t, c.namespace, nil))
			want := []*unstructured.Unstructured{object(t, "{apiVersion: v1, kind: "+c.kind+", "+c.want+"}")}
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("error %v, diff (-want +got):\n%s", err, diff)
			}
		})
	}
}

func TestChildRefused(t *testing.T) {
	for _, c := range []struct{ namespace, kind, fields, want string }{
		{"prod", "Pod", `metadata: {name: "${''}"}`, "metadata.name: must not be empty"},
		{"prod", "Pod", `metadata: {name: "${self.spec.free.?name}"}`, "metadata.name: must not be empty"},
		{"prod", "Pod", `metadata: {name: "${self.spec.replicas}"}`, "metadata.name: must be a string, not an integer"},
		{"prod", "Pod", `metadata: {name: a/b}`, `metadata.name: "a/b" is not a valid name`},
		{"prod", "Pod", `metadata: {name: ..}`, `metadata.name: ".." is not a valid name`},
		{"prod", "Pod", `metadata: {name: ` + strings.Repeat("a", 2000) + `}`, "metadata.name: has 2000 bytes"},
		{"prod", "Pod", `metadata: {name: a, namespace: other}`, `metadata.namespace: is "other"`},
		{"prod", "Pod", `metadata: {name: a, namespace: 1}`, "metadata.namespace: must be a string"},
		{"prod", "Namespace", `metadata: {name: a}`, "metadata.namespace: the kind is cluster-scoped"},
		{"", "Pod", `metadata: {name: a}`, "metadata.namespace: is required"},
		{"", "Pod", `metadata: {name: a, namespace: a/b}`, `metadata.namespace: "a/b" is not a valid namespace`},
		{"prod", "Pod", `metadata: {name: a, labels: [a]}`, "metadata.labels: must be a map of strings, not a list"},
		{"prod", "Pod", `metadata: {name: a, annotations: {a/b: true}}`, "metadata.annotations[a/b]: must be a string, not a boolean"},
		{"prod", "Secret", `metadata: {name: a}, data: "${dyn(self.spec.text)}"`, "data: must be a map of strings, not a string"},
		{"prod", "Secret", `metadata: {name: a}, stringData: {a: "${dyn(['hunter2'])}"}`, "stringData.a: must be a string, not a list"},
		{"prod", "Secret", `metadata: {name: a}, data: {a: "${timestamp(self.spec.text)}"}`, "data.a: the expression fails"},
		{"prod", "Secret", `metadata: {name: a}, data: {a: "${self.spec.free.token}"}`, "data.a: no such key: token"},
	} {
		children, err := renderChildren(t.Context(), oneChild(t, c.kind, c.fields), request(t, c.namespace, nil))
		message, want := fmt.Sprint(err), "spec.resources[a].template."+c.want
		if children != nil || !strings.HasPrefix(message, want) || strings.Contains(message, "hunter2") {
			t.Errorf("%s\ngot %v\nwant %s", c.fields, err, want)
		}
	}
}

func TestChildrenTogether(t *testing.T) {
	resource := func(id, apiVersion, kind, name string) string {
		return fmt.Sprintf("- {id: %s, template: {apiVersion: %s, kind: %s, metadata: {name: %q}}}\n", id, apiVersion, kind, name)
	}
	first := resource("z", "v1", "Pod", "x")
	for name, c := range map[string]struct {
		resources, want string
		limits          controller.Limits
		isDuplicate     bool
	}{
		"keep the Blueprint's order": {resources: first + resource("a", "v1", "Secret", "x"), want: "[Pod Secret] <nil>"},
		"skip an uninstalled kind":   {resources: resource("a", "v1", "Gone", "x") + first, want: "[Pod] <nil>"},
		"differ in more than the version": {
			resources:   resource("a", "example.com/v1", "WebApp", "x") + resource("b", "example.com/v2", "WebApp", "x"),
			want:        `[] spec.resources[b]: two resources ask for the same child: "a" and "b" both render WebApp.example.com prod/x`,
			isDuplicate: true,
		},
		"are not the object itself": {
			resources: first + resource("a", "example.com/v2", "WebApp", "${self.metadata.name}"),
			want:      "[] spec.resources[a]: WebApp.example.com prod/shop is the object itself",
		},
		"share the limit on bytes": {
			resources: first + resource("a", "v1", "Pod", "y"), limits: controller.Limits{OutputBytes: 70},
			want: "[] spec.resources[a].template: the output is over the limit of 70 bytes; raise it with --max-output-bytes",
		},
		"have a limit on cost": {
			resources: resource("a", "v1", "Pod", "${dyn(lists.range(99))}"), limits: controller.Limits{ExpressionCost: 50},
			want: "[] spec.resources[a].template.metadata.name: ${dyn(lists.range(99))}: the CEL cost is over the limit of 50;",
		},
	} {
		t.Run(name, func(t *testing.T) {
			children, err := renderChildren(t.Context(), program(t, "resources:\n"+c.resources, c.limits), request(t, "prod", nil))
			var ids []string
			for _, child := range children {
				ids = append(ids, child.GetKind())
			}
			if got := fmt.Sprint(ids, err); !strings.HasPrefix(got, c.want) || errors.Is(err, render.ErrDuplicate) != c.isDuplicate {
				t.Errorf("got %s\nwant %s", got, c.want)
			}
		})
	}
}

// trickyText is made of what YAML, CEL and Go templates would take for syntax.
type trickyText string

func (trickyText) Generate(random *rand.Rand, size int) reflect.Value {
	pieces := []string{"${", "$${", "$", "}", "{{", "}}", "self.kind", "${1+1}", "\n", "\n---\n", ": ", "- ", "#", `"`, "'", `\`, "null", "1", "é", "\x00"}
	var text trickyText
	for range random.Intn(size) {
		text += trickyText(pieces[random.Intn(len(pieces))])
	}
	return reflect.ValueOf(text)
}

func checkProperty(t *testing.T, property func(trickyText) bool) {
	t.Helper()
	if err := quick.Check(property, &quick.Config{MaxCount: 300, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestUserTextArrivesUnchanged(t *testing.T) {
	p := oneChild(t, "Secret", `metadata: {name: a, annotations: {whole: "${self.spec.text}", mixed: "<${self.spec.text}>"}},
		stringData: {a: "${self.spec.text}"}`)
	in := request(t, "prod", nil)
	checkProperty(t, func(tricky trickyText) bool {
		text := string(tricky)
		in.Object.Object["spec"] = map[string]any{"text": text}
		children, err := renderChildren(t.Context(), p, in)
		return err == nil &&
			cmp.Equal(children[0].GetAnnotations(), map[string]string{"whole": text, "mixed": "<" + text + ">"}) &&
			cmp.Equal(children[0].Object["data"], map[string]any{"a": base64.StdEncoding.EncodeToString([]byte(text))})
	})
}

func TestEscapedTextArrivesUnchanged(t *testing.T) {
	in := request(t, "prod", nil)
	checkProperty(t, func(tricky trickyText) bool {
		escaped := strings.ReplaceAll(string(tricky), "${", "$${")
		children, err := renderChildren(t.Context(), oneChild(t, "Pod", fmt.Sprintf("metadata: {name: a}, spec: %q", escaped)), in)
		return err == nil && children[0].Object["spec"] == string(tricky)
	})
}

const webAppBlueprint = `
resources:
- id: deployment
  template:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: "${self.metadata.name}", labels: "${self.metadata.labels}"}
    spec:
      replicas: ${self.spec.?replicas.orValue(1)}
      selector: {matchLabels: {app: "${self.metadata.name}"}}
      template:
        metadata: {labels: {app: "${self.metadata.name}"}}
        spec:
          affinity: ${self.spec.free}
          containers:
          - name: web
            image: web:${self.spec.text}
            env: ${self.spec.env}
            args: ${self.metadata.labels.transformList(k, v, k + '=' + v)}
- id: service
  template:
    apiVersion: v1
    kind: Service
    metadata: {name: "${self.metadata.name}"}
    spec: {selector: "${{'app': 'web'}}", ports: [{port: 80}]}
`

func wipe(value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, field := range value {
			wipe(field)
		}
		clear(value)
	case []any:
		for _, item := range value {
			wipe(item)
		}
		clear(value)
	}
}

func TestRendersShareNothing(t *testing.T) {
	p, in := program(t, webAppBlueprint, controller.Limits{}), request(t, "prod", nil)
	want, err := renderChildren(t.Context(), program(t, webAppBlueprint, controller.Limits{}), request(t, "prod", nil))
	if err != nil {
		t.Fatal(err)
	}
	var renders sync.WaitGroup
	for range 4 {
		renders.Go(func() {
			for range 10 {
				got, err := renderChildren(t.Context(), p, in)
				if diff := cmp.Diff(want, got); err != nil || diff != "" {
					t.Errorf("error %v, diff (-want +got):\n%s", err, diff)
				}
				for _, child := range got {
					wipe(child.Object)
				}
			}
		})
	}
	renders.Wait()
	if diff := cmp.Diff(object(t, webApp), in.Object); diff != "" {
		t.Errorf("the object changed:\n%s", diff)
	}
}

func TestAbsentLabelsReadAsEmpty(t *testing.T) {
	in := request(t, "prod", nil)
	unstructured.RemoveNestedField(in.Object.Object, "metadata", "labels")
	unstructured.RemoveNestedField(in.Object.Object, "metadata", "annotations")
	p := oneChild(t, "Pod", `metadata: {name: "n${size(self.metadata.labels) + size(self.metadata.annotations)}"}`)
	if children, err := renderChildren(t.Context(), p, in); err != nil || children[0].GetName() != "n0" {
		t.Errorf("got %v, %v", children, err)
	}
}
