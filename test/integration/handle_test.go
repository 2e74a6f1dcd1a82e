package integration

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// handle names one object, which need not exist.
type handle struct {
	w         *world
	client    dynamic.ResourceInterface
	namespace string
	name      string
}

func (h handle) read() (*unstructured.Unstructured, error) {
	return h.client.Get(h.w.ctx, h.name, metav1.GetOptions{})
}

// get waits for the object to exist.
func (h handle) get() *unstructured.Unstructured {
	h.w.Helper()
	return h.await("to exist", func(*unstructured.Unstructured) error { return nil })
}

func (h handle) await(what string, check func(*unstructured.Unstructured) error) (object *unstructured.Unstructured) {
	h.w.Helper()
	h.w.eventually(h.name+" "+what, func() (err error) {
		if object, err = h.read(); err != nil {
			return err
		}
		return check(object)
	})
	return object
}

// field returns the value at a path such as spec/ports/0/port, or nil.
func field(object *unstructured.Unstructured, path string) any {
	var value any = object.Object
	for name := range strings.SplitSeq(path, "/") {
		switch container := value.(type) {
		case map[string]any:
			value = container[name]
		case []any:
			value = nil
			if i, err := strconv.Atoi(name); err == nil && i < len(container) {
				value = container[i]
			}
		default:
			return nil
		}
	}
	return value
}

func (h handle) awaitField(path string, want any) *unstructured.Unstructured {
	h.w.Helper()
	return h.await("at "+path, func(object *unstructured.Unstructured) error { return differs(field(object, path), want) })
}

func condition(object *unstructured.Unstructured, conditionType string) map[string]any {
	conditions, _ := field(object, "status/conditions").([]any)
	for _, item := range conditions {
		if fields, _ := item.(map[string]any); fields["type"] == conditionType {
			return fields
		}
	}
	return nil
}

// awaitReason waits for Ready to give this reason, with all of parts in its message, for the current generation.
func (h handle) awaitReason(reason string, parts ...string) *unstructured.Unstructured {
	h.w.Helper()
	return h.await("to be "+reason, func(object *unstructured.Unstructured) error {
		ready := condition(object, "Ready")
		state := "False"
		if reason == "UpToDate" || reason == "Running" || reason == "Compiled" || reason == "Reachable" {
			state = "True"
		}
		if ready["reason"] != reason || ready["status"] != state {
			return fmt.Errorf("it has %v", ready)
		}
		if observed := field(object, "status/observedGeneration"); observed != nil && observed != object.GetGeneration() {
			return fmt.Errorf("generation %v is observed, not %d", observed, object.GetGeneration())
		}
		return lacks(fmt.Sprint(ready["message"]), parts...)
	})
}

func (h handle) awaitReady() *unstructured.Unstructured {
	h.w.Helper()
	return h.awaitReason("UpToDate")
}

func (h handle) awaitFinalizers(want ...string) {
	h.w.Helper()
	h.await("to have its finalizers", func(object *unstructured.Unstructured) error { return differs(object.GetFinalizers(), want) })
}

func (h handle) absent() error {
	object, err := h.read()
	if err == nil {
		return fmt.Errorf("%s exists, with finalizers %v and status %v", h.name, object.GetFinalizers(), object.Object["status"])
	}
	return client.IgnoreNotFound(err)
}

func (h handle) awaitGone() {
	h.w.Helper()
	h.w.eventually(h.name+" to go", h.absent)
}

// untouched returns a check that the object is still as it is now.
func (h handle) untouched() func() {
	h.w.Helper()
	before := h.get()
	return func() {
		h.w.Helper()
		after, err := h.read()
		h.w.must(err)
		h.w.equal("the resourceVersion of "+h.name, after.GetResourceVersion(), before.GetResourceVersion())
	}
}

// patch takes YAML: a list is a JSON patch, and anything else a merge patch.
func (h handle) patch(change string, subresource ...string) {
	h.w.Helper()
	body, err := yaml.YAMLToJSONStrict([]byte(strings.ReplaceAll(change, "WORLD", h.w.id)))
	h.w.must(err)
	patchType := types.MergePatchType
	if body[0] == '[' {
		patchType = types.JSONPatchType
	}
	_, err = h.client.Patch(h.w.ctx, h.name, patchType, body, metav1.PatchOptions{}, subresource...)
	h.w.must(err)
}

// annotate takes null to remove the key.
func (h handle) annotate(key, value string) {
	h.w.Helper()
	if value != "null" {
		value = strconv.Quote(value)
	}
	h.patch(fmt.Sprintf("metadata: {annotations: {%s: %s}}", key, value))
}

func (h handle) delete() {
	h.w.Helper()
	h.w.must(h.client.Delete(h.w.ctx, h.name, metav1.DeleteOptions{}))
}

// loseNamespace forces the object's Namespace away, which leaves the object behind.
func (h handle) loseNamespace() {
	w := h.w
	w.Helper()
	home := w.at(namespaces, "", h.namespace)
	home.delete()
	forced := home.get()
	forced.Object["spec"] = nil
	_, err := home.client.Update(w.ctx, forced, metav1.UpdateOptions{}, "finalize")
	w.must(err)
	w.eventually("admission to miss the Namespace", func() error {
		_, err := h.client.Update(w.ctx, h.get(), metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
		return differs(apierrors.IsNotFound(err), true)
	})
}

// events returns "reason: message" once for each time that it was recorded about an object of this name.
func (h handle) events() []string {
	h.w.Helper()
	list, err := kube.CoreV1().Events(cmp.Or(h.namespace, metav1.NamespaceDefault)).List(h.w.ctx, metav1.ListOptions{FieldSelector: "involvedObject.name=" + h.name})
	h.w.must(err)
	var events []string
	for _, event := range list.Items {
		events = append(events, slices.Repeat([]string{event.Reason + ": " + event.Message}, int(event.Count))...)
	}
	return events
}

func (h handle) awaitEvent(parts ...string) {
	h.w.Helper()
	h.w.eventually("an Event about "+h.name, func() error {
		events := h.events()
		if slices.ContainsFunc(events, func(event string) bool { return lacks(event, parts...) == nil }) {
			return nil
		}
		return fmt.Errorf("none of %q has %q", events, parts)
	})
}
