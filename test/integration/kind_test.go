package integration

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	specPath = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"

	widgetSpec = `{type: object, properties: {
  color: {type: string}, note: {type: string}, size: {type: integer},
  ports: {type: array, items: {type: object, properties: {name: {type: string}, port: {type: integer}}}}}}`

	// standardConditions is what controller-gen makes of []metav1.Condition.
	standardConditions = `{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [type], items: {type: object,
  required: [type, status, reason, message, lastTransitionTime], properties: {
    type: {type: string}, status: {type: string, enum: ["True", "False", Unknown]},
    reason: {type: string, minLength: 1, pattern: '^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$'},
    message: {type: string, maxLength: 32768}, observedGeneration: {type: integer, minimum: 0},
    lastTransitionTime: {type: string, format: date-time}}}}`

	widgetStatus = `{type: object, properties: {observedGeneration: {type: integer}, color: {type: string}, checkpoint: {type: string},
  conditions: ` + standardConditions + `}}`

	resourceA = `
- id: a
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${self.metadata.name}-a"}, data: {color: "${self.spec.color}"}}`
	resourceB = `
- id: b
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${self.metadata.name}-b"}, data: {fixed: "yes"}}`
	twoConfigMaps = "resources:" + resourceA + resourceB

	none = "none"
)

// definition describes a CRD. The zero value is a labelled, namespaced Widget with a conventional status.
type definition struct {
	kind, group, version string
	cluster              bool
	unlabelled           bool
	noSubresource        bool
	spec, status         string // schemas, or none
	rootExtra            string // more keys of the root schema
}

// kind is an installed CRD.
type kind struct {
	w *world
	definition
	plural, name                 string
	crd, registration, blueprint handle
}

func (w *world) define(d definition) *kind {
	w.Helper()
	d.kind, d.version = cmp.Or(d.kind, "Widget"), cmp.Or(d.version, "v1")
	d.group = cmp.Or(d.group, "example") + "." + w.id + ".test"
	k := &kind{w: w, definition: d, plural: strings.ToLower(d.kind) + "s"}
	k.name = k.plural + "." + d.group
	k.crd, k.registration, k.blueprint = w.at(crds, "", k.name), w.at(registrations, "", k.name), w.at(blueprints, "", k.name)
	return k
}

func (w *world) install(d definition) *kind {
	w.Helper()
	k := w.define(d)
	k.install()
	return k
}

// widgets installs the default kind with the default Blueprint.
func (w *world) widgets() *kind {
	w.Helper()
	k := w.install(definition{})
	k.setBlueprint(twoConfigMaps)
	return k
}

func (k *kind) versionEntry(name string, storage bool) string {
	var properties []string
	if k.spec != none {
		properties = append(properties, "spec: "+cmp.Or(k.spec, widgetSpec))
	}
	if k.status != none {
		properties = append(properties, "status: "+cmp.Or(k.status, widgetStatus))
	}
	subresources := "{status: {}}"
	if k.noSubresource {
		subresources = "{}"
	}
	return fmt.Sprintf("{name: %s, served: true, storage: %t, subresources: %s, schema: {openAPIV3Schema: {type: object, properties: {%s}, %s}}}",
		name, storage, subresources, strings.Join(properties, ", "), k.rootExtra)
}

func (k *kind) install() {
	k.w.Helper()
	scope := "Namespaced"
	if k.cluster {
		scope = "Cluster"
	}
	k.w.create(crds, k.w.parse(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: %s, labels: {%s: WORLD, %s: "%t"}},
  spec: {group: %s, scope: %s, names: {kind: %s, plural: %s}, versions: [%s]}}`,
		k.name, worldLabel, managedLabel, !k.unlabelled, k.group, scope, k.kind, k.plural, k.versionEntry(k.version, true))))
}

func (k *kind) label()   { k.crd.patch(`metadata: {labels: {` + managedLabel + `: "true"}}`) }
func (k *kind) unlabel() { k.crd.patch(`metadata: {labels: {` + managedLabel + `: null}}`) }

// setBlueprint creates the Blueprint or replaces its spec.
func (k *kind) setBlueprint(spec string) {
	k.w.Helper()
	indented := "\n  " + strings.ReplaceAll(spec, "\n", "\n  ")
	if k.blueprint.absent() != nil {
		k.blueprint.patch("- op: replace\n  path: /spec\n  value:" + strings.ReplaceAll(indented, "\n", "\n  "))
		return
	}
	k.w.create(blueprints, k.w.parse("apiVersion: registrar.dev/v1\nkind: Blueprint\nmetadata: {name: "+k.name+"}\nspec:"+indented))
}

// awaitLoaded waits until the kind runs on the CRD as it is now.
func (k *kind) awaitLoaded() {
	k.w.Helper()
	crd := k.crd.get()
	k.registration.await("to load the CRD", func(registration *unstructured.Unstructured) error {
		return differs(
			[]any{field(registration, "status/crdUID"), field(registration, "status/observedCRDGeneration"), condition(registration, "Ready")["reason"]},
			[]any{crd.GetUID(), crd.GetGeneration(), "Running"})
	})
}

func (k *kind) resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: k.group, Version: k.version, Resource: k.plural}
}

func (k *kind) home() string {
	if k.cluster {
		return ""
	}
	return k.w.id
}

func (k *kind) object(name string) handle { return k.w.at(k.resource(), k.home(), name) }

// create makes an object. Its body is YAML for the top-level fields, and may have metadata.
func (k *kind) create(name, body string) handle {
	k.w.Helper()
	object := k.w.parse(fmt.Sprintf("apiVersion: %s/%s\nkind: %s\n%s", k.group, k.version, k.kind, body))
	object.SetName(name)
	object.SetNamespace(cmp.Or(object.GetNamespace(), k.home()))
	return k.w.create(k.resource(), object)
}

// ready makes a red object and waits for it.
func (k *kind) ready(name string) handle {
	k.w.Helper()
	h := k.create(name, "spec: {color: red}")
	h.awaitReady()
	return h
}

// childrenUntouched returns a check that the default Blueprint's two children of an object stay as they are.
func (w *world) childrenUntouched(name string) func() {
	w.Helper()
	a, b := w.configMap(name+"-a").untouched(), w.configMap(name+"-b").untouched()
	return func() {
		w.Helper()
		a()
		b()
	}
}
