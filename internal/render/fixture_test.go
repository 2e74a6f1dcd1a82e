package render_test

import (
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/render"
	"github.com/crd-registrar/registrar/pkg/controller"
)

const webAppCRD = `
spec:
  versions:
  - name: v1
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              text: {type: string}
              replicas: {type: integer}
              env: {type: array, items: {type: object, properties: {name: {type: string}, value: {type: string}}}}
              free: {x-kubernetes-preserve-unknown-fields: true}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

const webApp = `
apiVersion: example.com/v1
kind: WebApp
metadata:
  name: shop
  namespace: prod
  resourceVersion: "7"
  finalizers: [registrar.dev/finalizer]
  labels: {team: a, registrar.dev/owner: abc, registrar.dev/abandoned: abc}
  annotations:
    note: kept
    registrar.dev/inventory: x
    registrar.dev/applied: x
    kubectl.kubernetes.io/last-applied-configuration: x
spec: {text: hunter2, replicas: 2, env: [{name: A, value: "1"}], free: {a: [{b: 1}]}}
`

func parse[T any](t testing.TB, document string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.Unmarshal([]byte(document), value); err != nil {
		t.Fatal(err)
	}
	return value
}

func object(t testing.TB, document string) *unstructured.Unstructured {
	t.Helper()
	return &unstructured.Unstructured{Object: *parse[map[string]any](t, document)}
}

func program(t testing.TB, blueprint string, limits controller.Limits) *compile.Program {
	t.Helper()
	crd := parse[apiextensionsv1.CustomResourceDefinition](t, webAppCRD)
	p, err := compile.Blueprint(parse[v1.BlueprintSpec](t, blueprint), crd, "v1", limits)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// oneChild compiles a Blueprint whose template has a core kind and the given fields.
func oneChild(t testing.TB, kind, fields string) *compile.Program {
	t.Helper()
	return program(t, "resources: [{id: a, template: {apiVersion: v1, kind: "+kind+", "+fields+"}}]", controller.Limits{})
}

func input(t testing.TB, namespace string) render.Input {
	t.Helper()
	owner := object(t, webApp)
	owner.SetNamespace(namespace)
	return render.Input{Object: owner, Namespaced: map[schema.GroupVersionKind]bool{
		{Version: "v1", Kind: "Pod"}:                          true,
		{Version: "v1", Kind: "Secret"}:                       true,
		{Version: "v1", Kind: "Service"}:                      true,
		{Version: "v1", Kind: "Namespace"}:                    false,
		{Group: "apps", Version: "v1", Kind: "Deployment"}:    true,
		{Group: "example.com", Version: "v1", Kind: "WebApp"}: true,
		{Group: "example.com", Version: "v2", Kind: "WebApp"}: true,
	}}
}
