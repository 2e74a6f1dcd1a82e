package integration

import (
	"strings"
	"testing"
)

var misspelt = "resources:" + strings.Replace(resourceA, "self.spec.color", "self.spec.colour", 1)

func TestTheLastGoodRevisionKeepsRunning(t *testing.T) {
	w := parallel(t)
	o := w.start(settings{})
	k := w.widgets()
	widget := k.ready("one")
	kept := w.childrenUntouched("one")

	k.setBlueprint(misspelt)
	k.blueprint.awaitReason("CompileFailed", "spec.resources[a].template.data.color", "colour", "generation 1, keeps running")
	k.ready("two")
	w.configMap("two-b").get()
	kept()

	o.stop()
	w.start(settings{})
	widget.patch("spec: {color: blue}")
	w.configMap("one-a").awaitField("data/color", "blue")
	widget.awaitReady()
	w.configMap("one-b").get()
}

func TestADeletedBlueprintStillServesDeletions(t *testing.T) {
	w := parallel(t)
	o := w.start(settings{})
	k := w.widgets()
	widget := k.ready("one")
	kept := w.childrenUntouched("one")

	k.blueprint.delete()
	widget.awaitReason("Unmanaged")
	o.stop()
	w.start(settings{})
	w.equal("finalizers of a new object", k.create("two", "spec: {color: red}").awaitReason("Unmanaged").GetFinalizers(), "[]")
	kept()
	widget.delete()
	widget.awaitGone()
	w.must(w.configMap("one-a").absent())
}

func TestObjectsSayWhenNoRevisionFits(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	k := w.install(definition{})
	k.setBlueprint(misspelt)
	widget := k.create("one", "spec: {color: red}")
	w.equal("finalizers", widget.awaitReason("UpdateFailed", "colour").GetFinalizers(), "[]")

	k.setBlueprint(strings.Replace(twoConfigMaps, "self.spec.color", "self.spec.?note.orValue('none')", 1))
	widget.awaitReady()
	kept := w.childrenUntouched("one")
	k.crd.patch(`[{op: remove, path: ` + specPath + `/note}]`)
	widget.awaitReason("UpdateFailed", "until the Blueprint compiles", "note")
	kept()
	widget.delete()
	widget.awaitGone()
	w.must(w.configMap("one-a").absent())
}

func TestADeletionWithoutAnyDriverSaysHowToRelease(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	widget := w.install(definition{}).create("one", "metadata: {finalizers: ["+ourFinalizer+", "+defenderHold+"]}")
	widget.delete()
	widget.awaitReason("DeleteFailed", "create the Blueprint", policyKey+"=abandon")
	widget.annotate(policyKey, "abandon")
	widget.awaitGone()
}
