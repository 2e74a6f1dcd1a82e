package integration

import (
	"testing"
)

const reading = `inputs:
- {id: named, apiVersion: v1, kind: ConfigMap, name: "${self.spec.note}"}
- {id: public, apiVersion: v1, kind: ConfigMap, selector: {matchLabels: {public: "${self.spec.color}"}}}
- {id: extra, apiVersion: v1, kind: ConfigMap, name: extra, optional: true}
resources:
- id: copy
  template:
    apiVersion: v1
    kind: Secret
    metadata:
      name: ${self.metadata.name}
      annotations:
        named: ${inputs.named.data.color}
        public: ${inputs.public.map(c, c.metadata.name).join(',')}
        extra: ${string(has(inputs.extra))}`

func TestAChangedInputWakesItsReadersAndNoOthers(t *testing.T) {
	w := parallel(t)
	o, k := w.blueprinted(settings{}, reading)
	first, second := k.create("first", "spec: {color: red, note: a}"), k.create("second", "spec: {color: blue, note: b}")
	first.awaitReason("DependencyNotFound", "ConfigMap", "a")
	a, b := w.plainConfigMap("a", ""), w.plainConfigMap("b", "")
	first.awaitReady()
	second.awaitReady()
	copied := w.at(secrets, w.id, "first")

	// Whatever wakes a reader has it read again, so reads of b count the times that second is woken. The watch delivers in
	// order, so once first has been woken by the last change, all the earlier ones have been judged.
	b.patch("data: {color: settled}")
	w.at(secrets, w.id, "second").awaitField("metadata/annotations/named", "settled")
	w.eventually("second to rest", func() error { return differs(k.metric("registrar_kind_queue_depth"), 0) })
	a.patch("data: {color: settled}")
	copied.awaitField("metadata/annotations/named", "settled")
	reads := len(o.sent("/configmaps/b"))

	w.plainConfigMap("unrelated", "labels: {public: green}").patch("data: {color: changed}")
	w.plainConfigMap("z", "labels: {public: red}")
	leaving := w.plainConfigMap("x", "labels: {public: red}")
	copied.awaitField("metadata/annotations/public", "x,z")
	leaving.patch("metadata: {labels: null}")
	copied.awaitField("metadata/annotations/public", "z")
	a.patch("data: {color: changed}")
	copied.awaitField("metadata/annotations/named", "changed")
	w.equal("passes of an object that reads none of these", len(o.sent("/configmaps/b")), reads)

	w.plainConfigMap("extra", "")
	copied.awaitField("metadata/annotations/extra", "true")
	w.equal("writes to inputs", o.sent("PATCH /api/v1/namespaces/"+w.id+"/configmaps"), "[]")
}

func TestADeletedInputPrunesNothingAndBlocksNoDeletion(t *testing.T) {
	w := parallel(t)
	_, k := w.blueprinted(settings{}, reading)
	input := w.plainConfigMap("a", "")
	widget, child := k.create("one", "spec: {color: red, note: a}"), w.at(secrets, w.id, "one")
	widget.awaitReady()
	kept := child.untouched()
	input.delete()
	widget.awaitReason("DependencyNotFound")
	kept()
	widget.delete()
	widget.awaitGone()
	w.must(child.absent())
}

func TestExpressionsFollowTheNamespace(t *testing.T) {
	w := parallel(t)
	_, k := w.blueprinted(settings{}, twoConfigMaps+"\nstatus: {color: \"${builtin.namespace.labels.?tier.orValue('none')}\"}")
	widget := k.ready("one")
	widget.awaitField("status/color", "none")
	w.at(namespaces, "", w.id).patch("metadata: {labels: {tier: gold}}")
	widget.awaitField("status/color", "gold")
}

func TestADependencyThatWaitsBlocksCreationButNoRepair(t *testing.T) {
	w := parallel(t)
	_, k := w.blueprinted(settings{}, reading+resourceA+"\n  dependsOn: [copy]")
	widget, child := k.create("one", "spec: {color: red, note: a}"), w.configMap("one-a")
	widget.awaitReason("DependencyNotFound")
	w.must(child.absent())
	input := w.plainConfigMap("a", "")
	widget.awaitReady()

	input.delete()
	widget.awaitReason("DependencyNotFound")
	child.delete()
	child.get()
}
