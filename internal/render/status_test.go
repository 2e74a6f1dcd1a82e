package render_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/internal/render"
	"github.com/crd-registrar/registrar/pkg/controller"
)

func renderStatus(t *testing.T, status string) (map[string]any, error) {
	t.Helper()
	const service = `
metadata: {annotations: {a: b, kubectl.kubernetes.io/last-applied-configuration: x}}
spec: {clusterIP: 10.0.0.1, ports: [{port: 80}], selector: null}`
	live := map[string]*unstructured.Unstructured{"service": object(t, service)}
	p := program(t, webAppBlueprint+"status: "+status, controller.Limits{})
	fields, err := render.Status(t.Context(), p, input(t, "prod"), live)
	if diff := cmp.Diff(object(t, service), live["service"]); diff != "" {
		t.Errorf("the live child changed:\n%s", diff)
	}
	return fields, err
}

func TestStatus(t *testing.T) {
	for status, want := range map[string]string{
		`null`: `{}`,
		`{url: "http://${resources.service.spec.clusterIP}", of: "${self.spec.replicas}"}`: `{url: "http://10.0.0.1", of: 2}`,
		`{ports: "${resources.service.spec.ports}"}`:                                       `{ports: [{port: 80}]}`,
		`{notes: "${resources.service.metadata.annotations}"}`:                             `{notes: {a: b}}`,
		`{exists: "${has(resources.deployment)}"}`:                                         `{exists: false}`,
		`{ready: "${resources.?deployment.status.readyReplicas.orValue(0)}"}`:              `{ready: 0}`,
		`{ready: "${resources.deployment.status.readyReplicas > 0}"}`:                      `{}`,
		`{a: 1, host: "http://${resources.service.status.host}"}`:                          `{a: 1}`,
		`{second: {port: "${resources.service.spec.ports[1].port}"}}`:                      `{}`,
		`{names: "${resources.service.spec.ports.map(p, p.name)}"}`:                        `{}`,
		`{app: "${resources.service.spec.selector.app}"}`:                                  `{}`,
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
		if err == nil || !strings.HasPrefix(err.Error(), "spec.status.a: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}
