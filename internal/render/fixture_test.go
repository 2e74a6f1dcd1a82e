package render_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/builtin"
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

// program compiles a Blueprint in which Pod, the stand-in for any kind, goes unchecked.
func program(t testing.TB, blueprint string, limits controller.Limits) *compile.Program {
	t.Helper()
	kinds := func(gvk schema.GroupVersionKind) (compile.Kind, bool) {
		declared, _, found := builtin.Schema(gvk)
		return compile.Kind{Schema: declared, Namespaced: true}, found && gvk.Kind != "Pod"
	}
	crd := parse[apiextensionsv1.CustomResourceDefinition](t, webAppCRD)
	p, err := compile.Compile(parse[v1.BlueprintSpec](t, blueprint), crd, compile.Options{Version: "v1", Limits: limits, Kinds: kinds})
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

// pod returns an item of a Blueprint's resources, whose child is named like it.
func pod(id, options, spec string) string {
	if options != "" {
		options += ", "
	}
	name := id
	if strings.Contains(options, "forEach") {
		name += "${index}"
	}
	return fmt.Sprintf("- {id: %s, %stemplate: {apiVersion: v1, kind: Pod, metadata: {name: %q}, spec: %s}}\n", id, options, name, spec)
}

// cluster serves every kind but Gone. A child is live as it was rendered, plus its status, unless it is absent.
type cluster struct {
	objects  []*unstructured.Unstructured
	absent   []string
	statuses map[string]any
	failures map[string]error // by method

	queries []render.Query
	calls   []string
}

func (c *cluster) Namespaced(_ context.Context, gvk schema.GroupVersionKind) (bool, error) {
	c.calls = append(c.calls, "Namespaced "+gvk.Kind)
	if gvk.Kind == "Gone" {
		return false, fmt.Errorf("map Gone: %w", render.ErrNotInstalled)
	}
	return gvk.Kind != "Namespace", c.failures["Namespaced"]
}

func (c *cluster) Inputs(_ context.Context, query render.Query) ([]*unstructured.Unstructured, error) {
	c.queries = append(c.queries, query)
	return slices.DeleteFunc(slices.Clone(c.objects), func(object *unstructured.Unstructured) bool {
		if query.Selector != nil {
			return object.GetKind() != query.GVK.Kind || !query.Selector.Matches(labels.Set(object.GetLabels()))
		}
		return object.GetKind() != query.GVK.Kind || object.GetName() != query.Name
	}), c.failures["Inputs"]
}

func (c *cluster) Live(_ context.Context, child *render.Child) (*unstructured.Unstructured, error) {
	name := child.Object.GetName()
	c.calls = append(c.calls, "Live "+name)
	if slices.Contains(c.absent, name) {
		return nil, nil
	}
	live := &unstructured.Unstructured{Object: maps.Clone(child.Object.Object)}
	if status := c.statuses[name]; status != nil {
		live.Object["status"] = status
	}
	return live, c.failures["Live"]
}

func request(t testing.TB, namespace string, c *cluster) render.Request {
	t.Helper()
	owner := object(t, webApp)
	owner.SetNamespace(namespace)
	return render.Request{Object: owner, Cluster: c}
}

func renderChildren(ctx context.Context, p *compile.Program, req render.Request) ([]*unstructured.Unstructured, error) {
	req.Cluster = &cluster{}
	output, err := render.Run(ctx, p, req)
	if err != nil {
		return nil, err
	}
	var children []*unstructured.Unstructured
	for _, child := range output.Children {
		children = append(children, child.Object)
	}
	return children, nil
}

func mustRun(t *testing.T, blueprint string, req render.Request) *render.Output {
	t.Helper()
	output, err := render.Run(t.Context(), program(t, blueprint, controller.Limits{}), req)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

// summary gives name=spec for each child, then id:reason for all that waits; or else the mistake.
func summary(output *render.Output, err error) string {
	if err != nil {
		return fmt.Sprintf("mistake=%t %v", render.IsMistake(err), err)
	}
	var parts []string
	for _, child := range output.Children {
		part := child.Object.GetName()
		if spec := child.Object.Object["spec"]; spec != nil {
			part += fmt.Sprint("=", spec)
		}
		parts = append(parts, part)
	}
	for _, waiting := range output.Waiting {
		parts = append(parts, waiting.ID+":"+cmp.Or(waiting.Reason, "waits"))
	}
	return strings.Join(parts, " ")
}
