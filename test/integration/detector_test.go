package integration

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crd-registrar/registrar/pkg/controller"
)

const foreignReady = `{type: Ready, status: "True", reason: Theirs, message: "", lastTransitionTime: "2020-01-01T00:00:00Z"}`

func TestTheDetectorFollowsManagersAsTheyComeAndGo(t *testing.T) {
	w := parallel(t)
	elsewhere := w.namespace(w.id + "-elsewhere").name
	w.start(detectorOnly)
	serving := settings{deps: controller.Deps{Namespaces: []string{w.id}}}
	o := w.start(serving)
	k := w.widgets()
	settled, edited, deleted := k.ready("settled"), k.ready("edited"), k.ready("deleted")
	kept := settled.untouched()
	foreign := k.create("foreign", "metadata: {namespace: "+elsewhere+"}\nspec: {color: red}")
	foreign.patch(`status: {observedGeneration: 1, conditions: [`+foreignReady+`]}`, "status")
	foreign.patch("spec: {color: blue}")
	foreignKept := foreign.untouched()
	unserved := k.create("unserved", "metadata: {namespace: "+elsewhere+"}\nspec: {color: red}")

	o.stop()
	edited.patch("spec: {color: blue}")
	deleted.delete()
	w.equal("finalizers", unserved.awaitReason("Unmanaged", elsewhere, "--namespaces").GetFinalizers(), "[]")
	edited.awaitReason("Unmanaged")
	edited.awaitEvent("Unmanaged")
	deleted.awaitReason("Unmanaged", "remove the finalizer")
	kept()

	w.start(serving)
	edited.awaitReady()
	deleted.awaitGone()
	foreignKept()
	w.equal("Events", len(unserved.events()), 1)
	leases, err := kube.CoordinationV1().Leases(w.id).List(w.ctx, metav1.ListOptions{})
	w.must(err)
	w.equal("Leases of two managers, one restarted", len(leases.Items), 2)
}

func TestTheDetectorLeavesWhatAnotherManagerServes(t *testing.T) {
	w := parallel(t)
	w.start(detectorOnly)
	slow := &fakeDriver{stall: make(chan struct{})}
	k, bare := w.install(definition{}), w.install(definition{kind: "Bare"})
	w.start(slow.serving(k).selecting(w, "!bare"))
	bare.crd.patch("metadata: {labels: {bare: \"true\"}}")
	bare.registration.awaitField("status/controllers", "[unmanaged-detector]")

	// Neither object is ever observed, but only one has no manager.
	waiting := k.create("waiting", "spec: {color: red}")
	bare.create("one", "spec: {color: red}").awaitReason("Unmanaged")
	w.eventually("the detector's second look", func() error {
		return differs(k.metric("registrar_reconciles_total", "unmanaged-detector") >= 3, true)
	})
	w.equal("status", waiting.get().Object["status"], nil)
	close(slow.stall)
	waiting.awaitReady()
}

func TestObjectsWithoutADriverAreUnmanaged(t *testing.T) {
	w := parallel(t)
	k := w.install(definition{})
	foreign := k.create("foreign", "spec: {color: red}")
	foreign.patch(`status: {conditions: [`+foreignReady+`]}`, "status")
	kept := foreign.untouched()
	o := w.start(settings{})

	widget := k.create("one", "spec: {color: red}")
	w.equal("finalizers", widget.awaitReason("Unmanaged", "create a Blueprint named "+k.name).GetFinalizers(), "[]")
	o.stop()
	kept()

	w.start(settings{})
	k.setBlueprint(twoConfigMaps)
	widget.awaitReady()
}

func TestAManagerWithoutADriverYieldsToOneThatHasIt(t *testing.T) {
	w := parallel(t)
	k := w.install(definition{})
	own := (&fakeDriver{}).serving(k)
	own.config.ResyncPeriod = restless.config.ResyncPeriod
	w.start(own)
	widget := k.ready("one")
	w.eventually("the announcement", func() error {
		leases, err := kube.CoordinationV1().Leases(w.id).List(w.ctx, metav1.ListOptions{})
		w.must(err)
		return lacks(leases.String(), k.plural)
	})

	kept := widget.untouched()
	stock := w.start(settings{})
	k.registration.awaitField("status/managers/1/state", "Running")
	k.awaitResyncs(10)
	w.equal("the stock manager's writes to the object", stock.sent("/widgets/one"), "[]")
	kept()
}

func TestOverlappingManagersWarn(t *testing.T) {
	w := parallel(t)
	first := w.start(settings{})
	w.start(settings{}.selecting(w, "!other"))
	w.widgets().ready("one")
	w.eventually("a warning", func() error { return lacks(strings.Join(first.log(), "\n"), "another manager serves the same objects") })
}
