package integration

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	dropNote    = `[{op: remove, path: ` + specPath + `/note}]`
	restoreNote = `[{op: add, path: ` + specPath + `/note, value: {type: string}}]`
)

// wholeSpec compiles under any schema, and its child changes with any field.
var wholeSpec = strings.Replace(twoConfigMaps, "${self.spec.color}", "${self.spec.color}${string(dyn(self.spec).size())}", 1)

func (k *kind) awaitHold(want string) {
	k.w.Helper()
	k.registration.await("to show the hold", func(registration *unstructured.Unstructured) error {
		return lacks(fmt.Sprint(condition(registration, "FieldDropped")["message"]), want)
	})
}

func TestAFieldLeavesTheSchemaAndReturns(t *testing.T) {
	for name, c := range map[string]struct {
		drop, restore, path, hidden string
		whileDown                   bool
	}{
		"a field":                        {dropNote, restoreNote, "spec/note", "/spec/note", false},
		"a field, while no manager runs": {dropNote, restoreNote, "spec/note", "/spec/note", true},
		"inside an atomic list": {
			`[{op: remove, path: ` + specPath + `/ports/items/properties/name}]`,
			`[{op: add, path: ` + specPath + `/ports/items/properties/name, value: {type: string}}]`,
			"spec/ports/0/name", "/spec/ports/*/name", false},
		"inside an atomic list, while no manager runs": {
			`[{op: remove, path: ` + specPath + `/ports/items/properties/name}]`,
			`[{op: add, path: ` + specPath + `/ports/items/properties/name, value: {type: string}}]`,
			"spec/ports/0/name", "/spec/ports/*/name", true},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t)
			o := w.start(settings{})
			k := w.install(definition{})
			k.setBlueprint(wholeSpec)
			widget := k.create("one", "spec: {color: red, note: precious, ports: [{name: precious, port: 1}]}")
			widget.awaitReady()
			unaffected := k.ready("two")
			kept, childrenKept := widget.untouched(), w.childrenUntouched("one")

			if c.whileDown {
				o.stop()
			}
			k.crd.patch(c.drop)
			widget.awaitField(c.path, nil)
			if c.whileDown {
				o = w.start(settings{})
			}
			k.awaitHold(w.id + "/one: the CRD's schema no longer has " + c.hidden)
			widget.awaitEvent("FieldDropped", c.hidden)

			// A new revision would write to both objects and their children, also after a restart.
			o.stop()
			k.setBlueprint(strings.Replace(wholeSpec, `"yes"`, "changed", 1) + "\nstatus: {color: changed}")
			w.start(settings{})
			unaffected.awaitField("status/color", "changed")
			k.awaitLoaded()
			kept()
			childrenKept()

			k.crd.patch(c.restore)
			w.equal("the value", field(widget.awaitField("status/color", "changed"), c.path), "precious")
			w.equal("what the child counts", field(w.configMap("one-a").get(), "data/color"), "red3")
			k.awaitHold("<nil>")
			w.equal("Events", len(widget.events()), 1)
		})
	}
}

func TestAnEditOrADeletionEndsAHold(t *testing.T) {
	w := parallel(t)
	o := w.start(settings{})
	k := w.widgets()
	edited, deleted := k.create("edited", "spec: {color: red, note: x}"), k.create("deleted", "spec: {color: red, note: x}")
	edited.awaitReady()
	deleted.awaitReady()
	k.crd.patch(dropNote)
	k.awaitHold("2 objects")

	deleted.delete()
	deleted.awaitGone()
	w.must(w.configMap("deleted-a").absent())
	edited.patch("spec: {color: blue}")
	w.configMap("edited-a").awaitField("data/color", "blue")
	k.awaitHold("<nil>")

	// Its managedFields still name the field, but neither a later schema nor a restart holds it again.
	k.crd.patch(`[{op: add, path: ` + specPath + `/shape, value: {type: string}}]`)
	k.awaitLoaded()
	o.stop()
	k.setBlueprint(twoConfigMaps + "\nstatus: {color: changed}")
	w.start(settings{})
	edited.awaitField("status/color", "changed")
}

func TestARemovedLabelWaitsForAHold(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	k := w.widgets()
	held, free := k.create("held", "spec: {color: red, note: precious}"), k.ready("free")
	held.awaitReady()
	kept := held.untouched()

	k.crd.patch(`[{op: remove, path: ` + specPath + `/note}, {op: remove, path: /metadata/labels/registrar.dev~1managed}]`)
	free.awaitFinalizers()
	k.registration.awaitReason("Releasing", "FieldDropped", "/spec/note")
	kept()

	k.crd.patch(restoreNote)
	k.registration.awaitGone()
	released := held.get()
	w.equal("finalizers and the value", []any{released.GetFinalizers(), field(released, "spec/note")}, "[[] precious]")
}
