package integration

import (
	"fmt"
	"testing"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestCRDsOfEveryShapeSettle(t *testing.T) {
	conditions := func(item string) string {
		return "{type: object, properties: {conditions: {type: array, items: {type: object, " + item + "}}}}"
	}
	for name, c := range map[string]struct {
		definition
		// status is what the object ends with, less times.
		status string
	}{
		"conventional": {definition{},
			"map[conditions:[map[message: observedGeneration:1 reason:UpToDate status:True type:Ready]] observedGeneration:1]"},
		"no subresource": {definition{noSubresource: true},
			"map[conditions:[map[message: reason:UpToDate status:True type:Ready]]]"},
		"no conditions":  {definition{status: "{type: object, properties: {observedGeneration: {type: integer}}}"}, "map[observedGeneration:1]"},
		"no status":      {definition{status: none}, "<nil>"},
		"nothing at all": {definition{status: none, spec: none, noSubresource: true}, "<nil>"},
		"no spec, cluster-scoped, an odd version": {definition{spec: none, cluster: true, version: "stable"},
			"map[conditions:[map[message: observedGeneration:1 reason:UpToDate status:True type:Ready]] observedGeneration:1]"},
		"unknown fields preserved": {definition{status: "{type: object, x-kubernetes-preserve-unknown-fields: true}"},
			"map[conditions:[map[message: observedGeneration:1 reason:UpToDate status:True type:Ready]] observedGeneration:1]"},
		"schemaless, no subresource": {definition{status: none, spec: none, noSubresource: true, rootExtra: "x-kubernetes-preserve-unknown-fields: true"},
			"map[conditions:[map[message: reason:UpToDate status:True type:Ready]]]"},
		"bare conditions": {definition{status: conditions("properties: {type: {type: string}, status: {type: string}}")},
			"map[conditions:[map[status:True type:Ready]]]"},
		"strict conditions": {definition{status: conditions(`required: [lastUpdateTime, message], properties: {
  type: {type: string, enum: [Ready]}, status: {type: string}, reason: {type: string, enum: [UpToDate]}, severity: {type: string, default: Info},
  message: {type: string, minLength: 1, maxLength: 20}, lastUpdateTime: {type: string, format: date-time}}`)},
			"map[conditions:[map[message:UpToDate reason:UpToDate severity:Info status:True type:Ready]]]"},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t)
			o := w.start(restless)
			k := w.install(c.definition)
			k.setBlueprint(`resources:
- id: a
  template: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: WORLD, name: "${self.metadata.labels.child}"}}`)

			// However little its status holds, a failure is told, once, and so is its end.
			widget := k.create(w.id, "")
			widget.awaitEvent("UpdateFailed", "child")
			o.staysQuiet(k)
			o.stop()
			o = w.start(restless)
			k.awaitResyncs(4)
			w.equal("writes after a restart", o.writes(), "[]")

			widget.patch("metadata: {labels: {child: one}}")
			w.configMap("one").get()
			widget.await("to settle", func(object *unstructured.Unstructured) error {
				delete(condition(object, "Ready"), "lastTransitionTime")
				delete(condition(object, "Ready"), "lastUpdateTime")
				return differs(object.Object["status"], c.status)
			})
			o.staysQuiet(k)
			if events := widget.events(); len(events) > 2 {
				w.Errorf("Events: %q", events)
			}
			widget.delete()
			widget.awaitGone()
			w.must(w.configMap("one").absent())
		})
	}
}

func TestStatusFollowsKstatusAndKeepsOthersConditions(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	k := w.install(definition{})
	k.setBlueprint(twoConfigMaps + "\nstatus: {color: '${self.spec.color}'}")
	verdict := func(object *unstructured.Unstructured) kstatus.Status {
		result, err := kstatus.Compute(object)
		w.must(err)
		return result.Status
	}
	widget := k.create("one", "spec: {}")
	w.equal("kstatus", verdict(widget.awaitReason("UpdateFailed")), kstatus.FailedStatus)

	widget.patch(`status: {conditions: [{type: Theirs, status: "True", reason: Kept, message: "", lastTransitionTime: "2020-01-01T00:00:00Z"}]}`, "status")
	w.equal("another writer's condition", condition(widget.awaitReason("UpdateFailed"), "Theirs")["reason"], "Kept")
	widget.patch("spec: {color: red}")
	ready := widget.awaitReady()
	w.equal("kstatus and another writer's condition", []any{verdict(ready), condition(ready, "Theirs")["lastTransitionTime"]}, "[Current 2020-01-01T00:00:00Z]")

	w.equal("status.color", field(ready, "status/color"), "red")
	k.setBlueprint(twoConfigMaps)
	widget.awaitField("status/color", nil)
}

func TestADeletionInANamespaceThatIsGoneSaysHowToGoOn(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	k := w.widgets()
	widget := k.ready("one")
	widget.loseNamespace()

	widget.delete()
	k.registration.await("to show the refusal", func(registration *unstructured.Unstructured) error {
		return lacks(fmt.Sprint(condition(registration, "WriteRefused")["message"]), w.id+"/one", "create the Namespace "+w.id+" again")
	})
	w.namespace(w.id)
	widget.awaitGone()
	w.must(w.configMap("one-a").absent())
}

func TestARuleThatRefusesOurWriteIsNamed(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	k := w.install(definition{rootExtra: `x-kubernetes-validations: [{rule: "!has(self.status) || !has(self.status.color) || self.status.color != 'red'", message: no red status}]`})
	k.setBlueprint(twoConfigMaps + "\nstatus: {color: '${self.spec.color}'}")
	refused := func(want string) {
		k.registration.await("to show the refusal", func(registration *unstructured.Unstructured) error {
			return lacks(fmt.Sprint(condition(registration, "WriteRefused")["message"]), want)
		})
	}
	widget := k.create("one", "spec: {color: red}")
	widget.awaitReason("UpdateFailed", "no red status")
	widget.awaitEvent("WriteRefused", "no red status")
	refused("no red status")
	widget.patch("spec: {color: blue}")
	widget.awaitReady()
	refused("<nil>")

	// A transition rule is not ratcheted, so it can refuse even the removal of a finalizer.
	const rules = "/spec/versions/0/schema/openAPIV3Schema/x-kubernetes-validations"
	k.crd.patch(`[{op: replace, path: ` + rules + `, value: [{rule: "self.spec.color != oldSelf.spec.color", message: must change}]}]`)
	k.awaitLoaded()
	widget.delete()
	widget.awaitEvent("WriteRefused", "remove finalizers", "must change")
	refused("must change")
	k.crd.patch(`[{op: remove, path: ` + rules + `}]`)
	widget.awaitGone()
}
