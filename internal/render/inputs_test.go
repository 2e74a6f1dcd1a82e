package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/internal/render"
	"github.com/crd-registrar/registrar/pkg/controller"
)

func TestQuery(t *testing.T) {
	const anywhere, nothing = ", allowCrossNamespace: true", `"${self.spec.free.?no}"`
	for _, c := range []struct{ namespace, kind, fields, want string }{
		{"prod", "Pod", `name: "${self.spec.text}"`, "prod/hunter2 <nil>"},
		{"prod", "Pod", `selector: {matchLabels: {a: "${self.spec.text}"}}`, "prod/ a=hunter2"},
		{"prod", "Pod", `selector: {matchExpressions: [{key: a, operator: NotIn, values: [b, "${'c'}"]}, {key: d, operator: Exists}]}`, "prod/ a notin (b,c),d"},
		{"prod", "Pod", `selector: {}` + anywhere, "prod/ "},
		{"prod", "Pod", `selector: {}, namespace: ` + nothing + anywhere, "prod/ "},
		{"prod", "Pod", `name: a, namespace: other` + anywhere, "other/a <nil>"},
		{"prod", "Namespace", `name: a, namespace: other` + anywhere, "/a <nil>"},
		{"", "Pod", `selector: {matchLabels: {a: b}}`, "/ a=b"},
		{"", "Pod", `name: a, namespace: other`, "other/a <nil>"},
		{"prod", "Pod", `optional: true, name: ` + nothing, "no query"},

		{"prod", "Pod", `name: a, namespace: other`, `spec.inputs[i].namespace: is "other", but an object stays in its namespace`},
		{"prod", "Pod", `selector: {}, namespace: other`, `spec.inputs[i].namespace: is "other"`},
		{"prod", "Namespace", `selector: {}`, "spec.inputs[i].namespace: the kind is cluster-scoped"},
		{"prod", "Pod", `name: a, namespace: "${'a/b'}"` + anywhere, `spec.inputs[i].namespace: "a/b" is not a valid namespace`},
		{"", "Pod", `selector: {}, namespace: ` + nothing, "spec.inputs[i].namespace: is required"},
		{"", "Pod", `selector: {}, namespace: "${''}"`, "spec.inputs[i].namespace: is required"},
		{"prod", "Pod", `name: ` + nothing, "spec.inputs[i].name: must not be empty"},
		{"prod", "Pod", `name: "${'../a'}"`, `spec.inputs[i].name: "../a" is not a valid name`},
		{"prod", "Pod", `optional: true, name: "${self.spec.free.no}"`, "spec.inputs[i].name: ${self.spec.free.no}: no such key"},
		{"prod", "Pod", `selector: {matchLabels: {a: ` + nothing + `}}`, "spec.inputs[i].selector.matchLabels.a: has no value"},
		{"prod", "Pod", `selector: {matchLabels: {a: "${'b,c'}"}}`, "spec.inputs[i].selector: values[0][a]: Invalid value"},
	} {
		asked := &cluster{}
		blueprint := fmt.Sprintf("inputs: [{id: i, apiVersion: v1, kind: %s, %s}]\nresources:\n%s", c.kind, c.fields, pod("a", `when: "${false}"`, "1"))
		_, err := render.Run(t.Context(), program(t, blueprint, controller.Limits{}), request(t, c.namespace, asked))
		got := "no query"
		if len(asked.queries) == 1 {
			got = fmt.Sprintf("%s/%s %v", asked.queries[0].Namespace, asked.queries[0].Name, asked.queries[0].Selector)
		}
		if got != c.want && (got != "no query" || !render.IsMistake(err) || !strings.HasPrefix(err.Error(), c.want)) {
			t.Errorf("%s: got %q and %v, want %q", c.fields, got, err, c.want)
		}
	}
}

func TestInputs(t *testing.T) {
	c := &cluster{objects: []*unstructured.Unstructured{
		object(t, "{kind: ConfigMap, metadata: {name: z, labels: {on: x}}, data: {next: w}}"),
		object(t, "{kind: ConfigMap, metadata: {name: w}, data: {value: found}}"),
		object(t, "{kind: ConfigMap, metadata: {name: v}}"),
	}}
	output := mustRun(t, `
inputs:
- {id: second, apiVersion: v1, kind: ConfigMap, name: "${inputs.all[2].data.next}"}
- {id: all, apiVersion: v1, kind: ConfigMap, selector: {}}
- {id: unread, apiVersion: v1, kind: ConfigMap, name: unread}
- {id: gone, apiVersion: v1, kind: Gone, name: a}
resources:
`+pod("a", "", `["${inputs.second.data.value}", "${inputs.all.map(c, c.metadata.name)}"]`)+pod("b", "", `"${has(inputs.gone)}"`),
		request(t, "prod", c))
	want := "a=[found [v w z]] unread:DependencyNotFound gone:DependencyNotFound b:DependencyNotFound"
	if got := summary(output, nil); got != want || len(c.queries) != 3 || c.objects[0].GetName() != "z" {
		t.Errorf("got %s after %d queries, want %s after 3", got, len(c.queries), want)
	}
	if first := output.Waiting[0]; !first.Input || first.Message != "spec.inputs[unread]: ConfigMap prod/unread does not exist" {
		t.Errorf("got %+v", first)
	}
}

func TestAWaitReadsAsOne(t *testing.T) {
	output := mustRun(t, "resources:\n"+pod("db", "", "1")+pod("app", "", `"${resources.db.status.secretName}"`), request(t, "prod", &cluster{}))
	want := "resource app waits for a value: spec.resources[app].template.spec: ${resources.db.status.secretName}: status is not set yet"
	if len(output.Waiting) != 1 || output.Waiting[0].Message != want {
		t.Errorf("got %+v, want %s", output.Waiting, want)
	}
}

func TestCrossNamespaceChildren(t *testing.T) {
	output := mustRun(t, `resources:
- {id: a, allowCrossNamespace: true, template: {apiVersion: v1, kind: Pod, metadata: {name: a, namespace: other}}}
- {id: b, allowCrossNamespace: true, template: {apiVersion: v1, kind: Pod, metadata: {name: b, namespace: "${''}"}}}
- {id: c, allowCrossNamespace: true, template: {apiVersion: v1, kind: Namespace, metadata: {name: c}}}`, request(t, "prod", &cluster{}))
	for i, want := range []string{"other", "prod", ""} {
		if got := output.Children[i].Object.GetNamespace(); got != want {
			t.Errorf("child %d is in %q, want %q", i, got, want)
		}
	}
}

func TestPropagate(t *testing.T) {
	in := request(t, "prod", &cluster{})
	in.Object.SetLabels(map[string]string{"team": "a", "teams": "b", "tier": "c", "x.io/y": "d", "registrar.dev/owner": "e"})
	output := mustRun(t, `
propagate: {labels: [team, tier, x.io/*, registrar.dev/owner], annotations: ["*"]}
resources:
- {id: a, template: {apiVersion: v1, kind: Pod, metadata: {name: a, labels: {tier: ""}}}}
- {id: b, shared: true, template: {apiVersion: v1, kind: Pod, metadata: {name: b}}}`, in)
	for i, want := range []string{
		`{name: a, namespace: prod, labels: {team: a, tier: "", x.io/y: d}, annotations: {note: kept}}`, `{name: b, namespace: prod}`,
	} {
		if diff := cmp.Diff(object(t, want).Object, output.Children[i].Object.Object["metadata"]); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestBuiltinNamespace(t *testing.T) {
	blueprint, in := "resources:\n"+pod("a", "", `"${builtin.namespace}"`), request(t, "prod", &cluster{})
	if got, want := summary(mustRun(t, blueprint, in), nil), "a=map[annotations:map[] labels:map[] name:prod]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	in.Namespace = &metav1.ObjectMeta{Labels: map[string]string{"a": "b"}, Annotations: in.Object.GetAnnotations()}
	if got, want := summary(mustRun(t, blueprint, in), nil), "a=map[annotations:map[note:kept] labels:map[a:b] name:prod]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
