package integration

import (
	"encoding/json"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/preview"
	"github.com/crd-registrar/registrar/pkg/controller"
)

// foresee returns the effects of a kind's next Blueprint, and of crds, as JSON.
func (k *kind) foresee(spec string, crds ...*apiextensionsv1.CustomResourceDefinition) string {
	k.w.Helper()
	next := &v1.Blueprint{ObjectMeta: metav1.ObjectMeta{Name: k.name}}
	k.w.must(yaml.UnmarshalStrict([]byte(strings.ReplaceAll(spec, "WORLD", k.w.id)), &next.Spec))
	effects, err := preview.Run(k.w.ctx, plane.Config, preview.Proposal{Blueprints: []*v1.Blueprint{next}, CRDs: crds}, controller.Limits{}, nil)
	k.w.must(err)
	for _, effect := range effects {
		k.w.must(effect.Err)
	}
	text, err := json.Marshal(effects)
	k.w.must(err)
	return string(text)
}

func TestAPreviewShowsNoSecretThatItCannotTrace(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	parents, k := w.install(definition{kind: "Parent"}), w.install(definition{})
	k.setBlueprint("resources:" + strings.Replace(resourceA, "self.spec.color", "self.spec.color.upperAscii()", 1))
	blueprint := `inputs: [{id: key, apiVersion: v1, kind: Secret, name: key}]
resources:
- id: widget
  template: {apiVersion: example.WORLD.test/v1, kind: Widget, metadata: {name: child}, spec: {color: "${string(inputs.key.data.old)}"}}`
	parents.setBlueprint(blueprint)
	key := w.create(secrets, w.parse("{apiVersion: v1, kind: Secret, metadata: {namespace: WORLD, name: key}, stringData: {old: hunter-1, new: hunter-2}}"))
	parent := parents.ready("one")
	check := func(effects string, parts ...string) {
		w.must(lacks(effects, parts...))
		w.equal("a Secret's value in "+effects, strings.Contains(strings.ToLower(effects), "hunter"), false)
	}

	check(parents.foresee(strings.Replace(blueprint, "data.old", "data.new", 1)), `"child-a"`, "*** (after)")
	key.delete()
	parent.awaitReason("DependencyNotFound")
	check(parents.foresee("resources: []"), `"child-a"`, `"delete"`)
}

func TestAPreviewKeepsWhatAnApplyWouldForAChangingChildKind(t *testing.T) {
	w := parallel(t)
	w.install(definition{kind: "Gadget", unlabelled: true}).create("served", "")
	blueprint := `resources:
- id: gadget
  readyWhen: ${true}
  setOnce: [/spec/color]
  template: {apiVersion: example.WORLD.test/v1, kind: Gadget, metadata: {name: child}, spec: {color: first, size: 1}}`
	_, k := w.blueprinted(settings{}, blueprint)
	k.ready("one")
	gadgets := w.define(definition{kind: "Gadget"})
	gadgets.object("child").patch("spec: {color: kept, note: theirs}")

	crd, err := extensions.ApiextensionsV1().CustomResourceDefinitions().Get(w.ctx, gadgets.name, metav1.GetOptions{})
	w.must(err)
	crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["shape"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
	w.must(lacks(k.foresee(strings.Replace(blueprint, "size: 1", "shape: round", 1), crd), `"spec":{"color":"kept","note":"theirs","shape":"round"}`))
}

func TestAPreviewFollowsTheReadersOfAChangedChild(t *testing.T) {
	w := parallel(t)
	_, k := w.blueprinted(settings{}, twoConfigMaps)
	readers := w.install(definition{kind: "Reader"})
	readers.setBlueprint(reading)
	k.ready("one")
	k.ready("two")
	w.plainConfigMap("plain", "")
	readers.create("concerned", "spec: {color: red, note: one-a}").awaitReady()
	readers.create("unconcerned", "spec: {color: red, note: plain}").awaitReady()

	next := strings.Replace(twoConfigMaps, "self.spec.color", "self.spec.color + '-dark'", 1)
	effects := k.foresee(next + strings.NewReplacer("id: b", "id: c", "${self.metadata.name}-b", "contested").Replace(resourceB))
	w.must(lacks(effects, `"named":"red-dark"`, "would create ConfigMap "+w.id+"/contested too"))
	w.equal("an unconcerned reader, and creations", []any{strings.Contains(effects, "unconcerned"), strings.Count(effects, `"create"`)}, "[false 1]")
	k.setBlueprint(next)
	w.at(secrets, w.id, "concerned").awaitField("metadata/annotations/named", "red-dark")
}

func TestAPreviewOfARecreationShowsOnlyWhatChanges(t *testing.T) {
	w := parallel(t)
	blueprint := migration + passwordResource
	_, k := w.blueprinted(settings{}, blueprint)
	k.create("one", "spec: {color: migrate}").awaitReason("Creating")
	effects := k.foresee(strings.Replace(blueprint, "migrate:", "other:", 1))
	w.must(lacks(effects, `"recreate"`, `"image":"migrate:migrate"`, `"image":"other:migrate"`))
	w.equal("a default in "+effects, strings.Contains(effects, "backoffLimit"), false)
}
