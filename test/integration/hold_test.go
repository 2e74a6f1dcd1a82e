package integration

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	dropNote        = `[{op: remove, path: ` + specPath + `/note}]`
	restoreNote     = `[{op: add, path: ` + specPath + `/note, value: {type: string}}]`
	dropPortName    = `[{op: remove, path: ` + specPath + `/ports/items/properties/name}]`
	restorePortName = `[{op: add, path: ` + specPath + `/ports/items/properties/name, value: {type: string}}]`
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
			dropPortName, restorePortName,
			"spec/ports/0/name", "/spec/ports/*/name", false},
		"inside an atomic list, while no manager runs": {
			dropPortName, restorePortName,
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

func TestAHoldSurvivesASlowDrain(t *testing.T) {
	w := parallel(t)
	var slow atomic.Bool
	entered, proceed := make(chan struct{}), make(chan struct{})
	o := w.start(settings{before: func(r *http.Request) error {
		if strings.HasSuffix(r.URL.Path, "/two-a") && slow.CompareAndSwap(true, false) {
			close(entered)
			select {
			case <-proceed:
			case <-r.Context().Done():
			}
		}
		return nil
	}})
	k := w.widgets()
	k.create("one", "spec: {color: red, ports: [{name: precious}]}").awaitReady()
	two := k.ready("two")
	slow.Store(true)
	two.patch("spec: {color: blue}")
	<-entered

	// The reload waits for that reconcile, and meanwhile the old watch is listed again, by the new schema.
	watches := func() int { return len(o.sent("/widgets?")) }
	before := watches()
	k.crd.patch(dropPortName)
	w.eventually("another list", func() error { return differs(watches() > before, true) })
	k.create("three", "spec: {color: red}")
	w.eventually("the cache to be current", func() error { return differs(k.metric("registrar_kind_objects"), 3) })
	close(proceed)
	k.awaitHold("/spec/ports/*/name")
}

func TestASchemaForWhatWasFreeHoldsObjects(t *testing.T) {
	for name, whileDown := range map[string]bool{"with a manager": false, "while no manager runs": true} {
		t.Run(name, func(t *testing.T) {
			w := parallel(t)
			o := w.start(settings{})
			k := w.install(definition{spec: "{type: object, x-kubernetes-preserve-unknown-fields: true}"})
			k.setBlueprint(twoConfigMaps)
			widget := k.create("one", "spec: {color: red, ports: [{extra: precious, port: 1}]}")
			widget.awaitReady()
			kept := widget.untouched()
			if whileDown {
				o.stop()
			}
			k.crd.patch(`[{op: replace, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec, value: ` + widgetSpec + `}]`)
			if whileDown {
				w.start(settings{})
			}
			k.awaitHold("/spec/ports/*/")
			kept()
		})
	}
}

func TestAnEndedHoldStaysEnded(t *testing.T) {
	w := parallel(t)
	o := w.start(settings{})
	k := w.widgets()
	widget := k.create("one", "spec: {color: red, ports: [{name: x, port: 1}]}")
	widget.awaitReady()
	k.crd.patch(dropPortName)
	k.awaitHold("/spec/ports/*/name")
	widget.annotate("migrated", "yes")
	k.awaitHold("<nil>")

	o.stop()
	for _, name := range []string{"first", "second"} {
		k.crd.patch(`[{op: add, path: ` + specPath + `/` + name + `, value: {type: string}}]`)
	}
	w.configMap("one-a").delete()
	w.start(settings{})
	w.configMap("one-a").get()
}

func TestAParentLeavesAHeldChildAlone(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	parents, k := w.install(definition{kind: "Parent"}), w.widgets()
	parents.setBlueprint(`resources:
- id: widget
  template: {apiVersion: example.WORLD.test/v1, kind: Widget, metadata: {name: child}, spec: {color: "${self.spec.color}"}}`)
	parent, child := parents.ready("one"), k.object("child")
	child.patch("spec: {note: precious}")
	child.awaitReady()
	k.crd.patch(dropNote)
	k.awaitHold("/spec/note")

	parent.patch("spec: {color: blue}")
	parent.awaitReason("DependencyNotReady", "dropped one of its fields")
	k.crd.patch(restoreNote)
	w.equal("the value", field(child.awaitField("spec/color", "blue"), "spec/note"), "precious")
}

func TestAFieldThatAWebhookRenamesIsNotDropped(t *testing.T) {
	w := parallel(t)
	server := httptest.NewTLSServer(http.HandlerFunc(renameNote))
	w.Cleanup(server.Close)
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	w.start(settings{})
	// Cluster-scoped, or it would block the deletion of other tests' namespaces once the server has gone.
	k := w.install(definition{cluster: true})
	blueprint := strings.ReplaceAll(twoConfigMaps, "{name:", "{namespace: WORLD, name:")
	k.setBlueprint(blueprint)
	widget := k.create(w.id, "spec: {color: red, note: precious}")
	widget.awaitReady()
	k.crd.patch(fmt.Sprintf(`[{op: add, path: /spec/versions/-, value: %s},
  {op: replace, path: /spec/conversion, value: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s}}}}]`,
		strings.Replace(k.versionEntry("v2", false), "note:", "remark:", 1), server.URL, authority))
	k.awaitLoaded()

	k.crd.patch(`[{op: replace, path: /spec/versions/0/storage, value: false}, {op: replace, path: /spec/versions/1/storage, value: true}]`)
	k.awaitLoaded()
	k.setBlueprint(blueprint + "\nstatus: {color: '${self.spec.remark}'}")
	w.equal("the field in v1", field(widget.awaitField("status/color", "precious"), "spec/note"), "precious")
}

// renameNote converts between v1's spec.note and v2's spec.remark.
func renameNote(out http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(out, err.Error(), http.StatusBadRequest)
		return
	}
	from, to := `/v1"`, `/v2"`
	oldName, newName := `"note":`, `"remark":`
	if strings.HasSuffix(review.Request.DesiredAPIVersion, "/v1") {
		from, to, oldName, newName = to, from, newName, oldName
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, object := range review.Request.Objects {
		object.Raw = []byte(strings.Replace(strings.Replace(string(object.Raw), from, to, 1), oldName, newName, 1))
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, object)
	}
	out.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(out).Encode(review); err != nil {
		http.Error(out, err.Error(), http.StatusInternalServerError)
	}
}
