package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crd-registrar/registrar/internal/render"
)

func renderStatus(t *testing.T, status string) (map[string]any, error) {
	t.Helper()
	in := request(t, "prod", &cluster{absent: []string{"deployment"}})
	fields, _, err := mustRun(t, `resources:
- {id: deployment, template: {apiVersion: apps/v1, kind: Deployment, metadata: {name: deployment}}}
- id: service
  template:
    apiVersion: v1
    kind: Pod
    metadata: {name: service, annotations: {a: b, kubectl.kubernetes.io/last-applied-configuration: x}}
    spec: {clusterIP: 10.0.0.1, ports: [{port: 80}]}
`+pod("unused", `when: "${false}"`, "null")+"status: "+status, in).Status(t.Context())
	return fields, err
}

func TestStatus(t *testing.T) {
	for status, want := range map[string]string{
		`null`: `{}`,
		`{url: "http://${resources.service.spec.clusterIP}", of: "${self.spec.replicas}"}`:              `{url: "http://10.0.0.1", of: 2}`,
		`{ports: "${resources.service.spec.ports}"}`:                                                    `{ports: [{port: 80}]}`,
		`{notes: "${resources.service.metadata.annotations}"}`:                                          `{notes: {a: b}}`,
		`{exists: "${has(resources.deployment)}"}`:                                                      `{}`,
		`{exists: "${has(resources.unused)}", b: "${resources.unused.kind}", c: "${self.spec.free.x}"}`: `{exists: false}`,
		`{ready: "${resources.?service.status.readyReplicas.orValue(0)}"}`:                              `{ready: 0}`,
		`{ready: "${resources.deployment.status.readyReplicas > 0}"}`:                                   `{}`,
		`{a: 1, host: "http://${resources.service.status.host}"}`:                                       `{a: 1}`,
		`{second: {port: "${resources.service.spec.ports[1].port}"}}`:                                   `{}`,
		`{names: "${resources.service.spec.ports.map(p, p.name)}"}`:                                     `{}`,
		`{app: "${resources.service.spec.selector.app}"}`:                                               `{}`,
	} {
		got, err := renderStatus(t, status)
		if diff := cmp.Diff(object(t, want).Object, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, diff (-want +got):\n%s", status, err, diff)
		}
	}
}

func TestStatusErrors(t *testing.T) {
	for source, want := range map[string]string{
		"1 / (self.spec.replicas - 2)":          "division by zero",
		"resources.service.spec.clusterIP + 1":  "no such overload",
		"lists.range(999999) + lists.range(99)": "--max-expression-cost",
	} {
		_, err := renderStatus(t, `{a: "${`+source+`}"}`)
		if !render.IsMistake(err) || !strings.HasPrefix(err.Error(), "spec.status.a: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func TestConditions(t *testing.T) {
	in := request(t, "prod", &cluster{statuses: map[string]any{"a": map[string]any{"up": true, "phase": "1 not ready!"}}})
	_, got, err := mustRun(t, "resources:\n"+pod("a", "", "null")+`conditions:
- {type: Up, status: "${resources.a.status.up}", reason: Probed, message: "is ${resources.a.status.phase}"}
- {type: example.com/Down, status: "${!resources.a.status.up}", message: "${resources.a.status.absent}"}
- {type: Odd, status: "${true}", reason: "${resources.a.status.phase}"}
- {type: Late, status: "${resources.a.status.absent}", reason: Probed}
- {type: Empty, status: "${self.spec.free.?absent}"}`, in).Status(t.Context())
	want := []metav1.Condition{
		{Type: "Up", Status: "True", Reason: "Probed", Message: "is 1 not ready!"},
		{Type: "example.com/Down", Status: "False", Reason: "examplecomDown"},
		{Type: "Odd", Status: "True", Reason: "notready"},
		{Type: "Late", Status: "Unknown", Reason: "Unresolved", Message: "${resources.a.status.absent}: absent is not set yet"},
		{Type: "Empty", Status: "Unknown", Reason: "Unresolved"},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v, diff (-want +got):\n%s", err, diff)
	}
}

func TestReady(t *testing.T) {
	statuses := map[string]any{"a0": map[string]any{"n": int64(7)}, "a1": map[string]any{"n": int64(7)}, "b": map[string]any{"n": int64(1)}}
	for readyWhen, want := range map[string]string{
		"":                                      "undecided undecided undecided undecided",
		"${true}":                               "true true true false",
		"${child.status.n == item}":             "true false false false",
		"${index == resources.b.status.n}":      "false true false false",
		"${size(resources.a) > 0}":              "false false false false",
		"${child.status.n == self.spec.free.x}": "mistake mistake false false",
		"${child.status.n}":                     "mistake mistake false false",
	} {
		output := mustRun(t, "resources:\n"+pod("a", fmt.Sprintf(`forEach: "${[7, 8, 9, 10]}", readyWhen: %q`, readyWhen), "null")+
			pod("b", "", "null"), request(t, "prod", &cluster{statuses: statuses, absent: []string{"a3"}}))
		var got []string
		for _, child := range output.Children[:4] {
			switch ready, decided, err := output.Ready(t.Context(), child); {
			case render.IsMistake(err):
				got = append(got, "mistake")
			case !decided:
				got = append(got, "undecided")
			default:
				got = append(got, fmt.Sprint(ready))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", readyWhen, got, want)
		}
	}
}
