package integration

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestAbandonWinsWhereverItIsSaid(t *testing.T) {
	for name, say := range map[string]func(k *kind, widget handle){
		"on the object": func(_ *kind, widget handle) { widget.annotate(policyKey, "ABANDON") },
		"on the Namespace": func(k *kind, widget handle) {
			widget.annotate(policyKey, "nonsense")
			k.w.at(namespaces, "", k.w.id).annotate(policyKey, "abandon")
		},
		"in the Blueprint": func(k *kind, widget handle) {
			widget.annotate(policyKey, "delete")
			k.setBlueprint(twoConfigMaps + "\ndeletionPolicy: abandon")
			k.blueprint.awaitReason("Compiled")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t)
			w.start(settings{})
			k := w.widgets()
			widget, child := k.ready("one"), w.configMap("one-a")
			before := child.get()
			say(k, widget)
			widget.delete()
			widget.awaitGone()
			widget.awaitEvent("Abandoned")
			after := child.get()
			w.equal("the child", []any{after.GetUID(), field(after, "data"), after.GetLabels()},
				[]any{before.GetUID(), field(before, "data"), map[string]string{"registrar.dev/abandoned": before.GetLabels()[ownerLabel]}})

			k.create("one", "spec: {color: blue}").awaitReason("Conflict", "already exists")
			widget.annotate(adoptKey, "true")
			widget.awaitReady()
			w.equal("the adopted child's labels", child.get().GetLabels(), before.GetLabels())
		})
	}
}

func TestAMistypedPolicyDeletesNothing(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	widget := w.widgets().ready("one")
	kept := w.childrenUntouched("one")
	widget.annotate(policyKey, "orphan")
	widget.delete()
	widget.awaitReason("DeleteFailed", `"orphan"`)
	kept()
	widget.annotate(policyKey, "Delete")
	widget.awaitGone()
	w.must(w.configMap("one-a").absent())
}

func TestPauseStopsChangesAndDeletions(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	widget, namespace := w.widgets().ready("one"), w.at(namespaces, "", w.id)
	kept := w.childrenUntouched("one")

	namespace.annotate(actuationKey, "paused")
	widget.awaitReason("Paused", "Namespace "+w.id)
	widget.patch("spec: {color: blue}")
	widget.awaitReason("Paused")
	kept()
	namespace.annotate(actuationKey, "null")
	w.configMap("one-a").awaitField("data/color", "blue")

	kept = w.childrenUntouched("one")
	widget.patch("{metadata: {annotations: {" + actuationKey + ": pause}}, spec: {color: green}}")
	widget.awaitReason("UpdateFailed", `"pause"`)
	widget.annotate(actuationKey, "paused")
	widget.delete()
	widget.awaitReason("Paused", "the deletion waits")
	kept()
	widget.annotate(actuationKey, "null")
	widget.awaitGone()
	w.must(w.configMap("one-a").absent())
}

func TestObserveReportsDriftAndChangesNothing(t *testing.T) {
	w := parallel(t)
	o := w.start(settings{})
	k := w.widgets()
	widget, child := k.ready("one"), w.configMap("one-a")
	widget.annotate(actuationKey, "observe")
	fresh := k.create("fresh", "metadata: {annotations: {"+actuationKey+": observe}}\nspec: {color: red}")
	w.equal("finalizers", fresh.awaitReason("Drifted", "fresh-a does not exist").GetFinalizers(), "[]")

	before := len(o.sent("PATCH /api/v1/namespaces/" + w.id + "/configmaps"))
	child.patch("data: {color: theirs}")
	widget.awaitReason("Drifted", "data.color (by tester)")
	kept := w.childrenUntouched("one")
	widget.delete()
	widget.awaitGone()
	kept()
	w.equal("writes to children", len(o.sent("PATCH /api/v1/namespaces/"+w.id+"/configmaps")), before)
}

func TestADeletionSaysWhatItWaitsFor(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	widget, child := w.widgets().ready("one"), w.configMap("one-a")
	child.patch("metadata: {finalizers: [" + otherFinalizer + "]}")
	widget.delete()
	widget.awaitReason("Deleting", "ConfigMap "+w.id+"/one-a", otherFinalizer, policyKey+"=abandon")
	child.patch("metadata: {finalizers: null}")
	widget.awaitGone()
}

func TestANamespaceDeletionFinishes(t *testing.T) {
	w := parallel(t)
	w.needControllerManager()
	w.start(settings{})
	doomed := w.namespace(w.id + "-doomed")
	k := w.widgets()
	k.create("one", "metadata: {namespace: "+doomed.name+"}\nspec: {color: red}").awaitReady()
	k.create("two", "metadata: {namespace: "+doomed.name+", annotations: {"+policyKey+": abandon}}\nspec: {color: red}").awaitReady()
	doomed.delete()
	doomed.awaitGone()
}

func TestAbandonAlsoKeepsWhatWouldBePruned(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	k := w.install(definition{})
	k.setBlueprint("resources:" + strings.Replace(resourceA, "${self.metadata.name}-a", "${self.spec.color}", 1))
	widget := k.ready("one")
	widget.patch("{metadata: {annotations: {" + policyKey + ": abandon}}, spec: {color: blue}}")
	widget.awaitReady()
	w.must(lacks(fmt.Sprint(w.configMap("red").get().GetLabels()), "registrar.dev/abandoned"))
}

func TestAbandonCountsInABlueprintThatDoesNotCompile(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	k := w.widgets()
	widget := k.ready("one")
	kept := w.childrenUntouched("one")
	k.setBlueprint(misspelt + "\n  deletionPolicy: abandon")
	k.blueprint.awaitReason("CompileFailed")
	kept()
	widget.delete()
	widget.awaitGone()
	w.must(errors.Join(w.configMap("one-b").absent(), differs(field(w.configMap("one-a").get(), "data/color"), "red")))
}
