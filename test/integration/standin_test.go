package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/clientcmd"
)

// deployAsDocumented applies the manifest that opens docs/config-connector.md, and returns the arguments with which
// the binary runs as its Deployment would, with no more rights.
func (w *world) deployAsDocumented(definitions []*unstructured.Unstructured) (args []string) {
	w.Helper()
	var groups []string
	for _, crd := range definitions {
		groups = append(groups, definedKind(crd).Group)
	}
	// Config Connector's own role for its kinds.
	admin := fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: cnrm-admin},
  rules: [{apiGroups: [%s], resources: ["*"], verbs: [get, list, watch, create, update, patch, delete]}]}`, strings.Join(slices.Compact(groups), ", "))

	page, err := os.ReadFile("../../docs/config-connector.md")
	w.must(err)
	_, manifest, _ := strings.Cut(string(page), "```yaml\n")
	manifest, _, _ = strings.Cut(manifest, "```")
	var deployment *unstructured.Unstructured
	for _, document := range append(strings.Split(manifest, "---\n"), admin) {
		object := w.parse(document)
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		_, err := cluster.Resource(resource).Namespace(object.GetNamespace()).Apply(w.ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: "tester"})
		w.must(err)
		if resource == deployments {
			deployment = object
		}
	}

	kubeconfig, err := clientcmd.LoadFromFile(plane.Kubeconfig)
	w.must(err)
	for _, user := range kubeconfig.AuthInfos {
		user.Impersonate = fmt.Sprintf("system:serviceaccount:%s:%s", deployment.GetNamespace(), field(deployment, "spec/template/spec/serviceAccountName"))
	}
	path := filepath.Join(w.TempDir(), "kubeconfig")
	w.must(clientcmd.WriteToFile(*kubeconfig, path))
	for _, arg := range field(deployment, "spec/template/spec/containers/0/args").([]any) {
		args = append(args, fmt.Sprint(arg))
	}
	return append(args, "--kubeconfig", path, "--crd-selector=", "--system-namespace", deployment.GetNamespace())
}

// exactlyOne finds the first choice in the two ways that Config Connector's rules ask for one of several fields.
var exactlyOne = regexp.MustCompile(`has\(self\.(\w+)\) (!= has\(self\.|\? 1 : 0)`)

// least returns a value with just what a schema requires.
func least(node map[string]any) any {
	if choices, _ := node["enum"].([]any); len(choices) > 0 {
		return choices[0]
	}
	switch node["type"] {
	case "string":
		return "aaaa" // It is base64 too.
	case "integer", "number":
		return int64(1)
	case "boolean":
		return true
	case "array":
		return []any{least(node["items"].(map[string]any))}
	}
	required, _, _ := unstructured.NestedStringSlice(node, "required")
	for _, keyword := range []string{"oneOf", "anyOf"} {
		if branches, _ := node[keyword].([]any); len(branches) > 0 {
			more, _, _ := unstructured.NestedStringSlice(branches[0].(map[string]any), "required")
			required = append(required, more...)
		}
	}
	rules, _ := node["x-kubernetes-validations"].([]any)
	for _, rule := range rules {
		if choice := exactlyOne.FindStringSubmatch(fmt.Sprint(rule.(map[string]any)["rule"])); choice != nil {
			required = append(required, choice[1])
		}
	}
	object := map[string]any{}
	properties, _ := node["properties"].(map[string]any)
	for _, name := range required {
		property, _ := properties[name].(map[string]any)
		object[name] = least(property)
	}
	return object
}

// createLeast creates the least object that a CRD's storage version allows, named after its kind.
func (w *world) createLeast(crd *unstructured.Unstructured, namespace string, finalizers ...string) handle {
	w.Helper()
	versions := field(crd, "spec/versions").([]any)
	version := &unstructured.Unstructured{Object: versions[slices.IndexFunc(versions, func(v any) bool { return v.(map[string]any)["storage"] == true })].(map[string]any)}
	gvk := definedKind(crd).WithVersion(fmt.Sprint(field(version, "name")))
	object := &unstructured.Unstructured{Object: least(field(version, "schema/openAPIV3Schema").(map[string]any)).(map[string]any)}
	object.SetGroupVersionKind(gvk)
	object.SetNamespace(namespace)
	object.SetName(crd.GetName())
	object.SetFinalizers(finalizers)
	return w.create(schema.GroupVersionResource{Group: gvk.Group, Version: gvk.Version, Resource: fmt.Sprint(field(crd, "spec/names/plural"))}, object)
}

// The CRDs are unchanged and so belong to no world, which is why this test runs alone and ends by uninstalling them.
func TestStandingInOnConfigConnectorsCRDs(t *testing.T) {
	w := alone(t)
	definitions, samples := w.published()
	w.serveByKCC(w.id)
	unserved := w.namespace(w.id + "-unserved").name
	count := len(definitions)
	installed, strays, managed := make([]handle, count), make([]handle, count), make([]handle, count)
	w.each(count, func(i int) { installed[i] = w.create(crds, definitions[i]) })
	w.each(count, func(i int) {
		strays[i] = w.createLeast(definitions[i], unserved)
		managed[i] = w.createLeast(definitions[i], w.id, kccFinalizer, kccDefender, otherFinalizer)
	})
	for _, sample := range samples {
		sample.SetFinalizers([]string{kccFinalizer, kccDefender})
	}
	sampled := w.createSamples(definitions, samples)
	args := w.deployAsDocumented(definitions)
	if *allCRDs {
		args = append(args, "--leader-elect=false") // On a small machine the API server then stalls for longer than a Lease lasts.
	}
	_, err := managerBinary()
	w.must(err)

	started := time.Now()
	p := w.execute(args...)
	figures := w.awaitKinds(p, len(definitions))
	w.Logf("%d kinds and %d objects run after %s; %s", len(definitions), len(strays)+len(managed)+len(sampled), since(started), figures)
	w.each(count, func(i int) {
		marked := strays[i].awaitReason("Unmanaged", unserved, kccContext)
		w.equal("observedGeneration and finalizers of "+marked.GetKind(), []any{field(marked, "status/observedGeneration"), marked.GetFinalizers()}, "[1 []]")
	})
	w.Logf("%d objects are marked after %s", len(strays), since(started))

	w.each(count, func(i int) {
		installed[i].awaitNextSecond()
		managed[i].delete()
		managed[i].awaitFinalizers(kccFinalizer, otherFinalizer)
		released := managed[i].get()
		w.equal("annotations and status of "+released.GetKind(), []any{released.GetAnnotations(), released.Object["status"]}, "[map[] <nil>]")
	})

	w.must(p.Stop())
	started = time.Now()
	p = w.execute(args...)
	figures = w.awaitKinds(p, len(definitions))
	w.Logf("they run again %s after a restart; %s", since(started), figures)

	started = time.Now()
	w.each(count, func(i int) {
		installed[i].delete()
		managed[i].awaitAbandoned()
	})
	for _, crd := range installed {
		crd.awaitGone()
		w.at(registrations, "", crd.name).awaitGone()
	}
	w.Logf("the uninstall takes %s; %s", since(started), w.awaitKinds(p, 0))
	w.awaitEvents(unserved, "Unmanaged", len(strays))
	w.awaitEvents(w.id, "Abandoned", len(managed)+len(sampled))
}

// each does some work for every index below count, a few at a time.
func (w *world) each(count int, work func(i int)) {
	w.Helper()
	var group errgroup.Group
	group.SetLimit(8)
	for i := 0; i < count && !w.Failed(); i++ {
		group.Go(func() error {
			work(i)
			return nil
		})
	}
	if group.Wait() != nil || w.Failed() {
		w.FailNow()
	}
}

// awaitEvents waits until a namespace has so many Events, which all have this reason and were recorded once.
func (w *world) awaitEvents(namespace, reason string, want int) {
	w.Helper()
	w.poll("the Events in "+namespace, 500*time.Millisecond, func() error {
		events, err := kube.CoreV1().Events(namespace).List(w.ctx, metav1.ListOptions{})
		w.must(err)
		counts := map[string]int{}
		for _, event := range events.Items {
			counts[event.Reason] += int(event.Count)
		}
		return differs(counts, map[string]int{reason: want})
	})
}
