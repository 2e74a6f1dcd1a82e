package integration

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/pkg/controller"
)

// workload has values that the server defaults, normalises or drops, none of which may look like drift.
const workload = `resources:
- id: deployment
  template:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: "${self.metadata.name}"}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          hostNetwork: false
          volumes: [{name: scratch, emptyDir: {}}]
          tolerations: []
          containers:
          - name: web
            image: "web:${self.spec.color}"
            args: [--a, --b]
            env: [{name: EMPTY, value: ""}, {name: MODE, value: fast}]
            ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]
            resources: {requests: {cpu: 0.5, memory: 1024Mi}}
- id: service
  template: {apiVersion: v1, kind: Service, metadata: {name: "${self.metadata.name}"}, spec: {selector: {app: web}, ports: [{port: 80}]}}
- id: secret
  template: {apiVersion: v1, kind: Secret, metadata: {name: "${self.metadata.name}"}, stringData: {color: "${self.spec.color}", empty: ""}}
status: {color: "${resources.service.spec.type}"}`

func (w *world) markAvailable(deployment handle) {
	w.Helper()
	deployment.patch(fmt.Sprintf(`status: {observedGeneration: %d, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2,
  conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}`,
		deployment.get().GetGeneration()), "status")
}

func (w *world) plainConfigMap(name, metadata string) handle {
	w.Helper()
	return w.create(configMaps, w.parse(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, data: {color: theirs, extra: theirs}, metadata: {namespace: WORLD, name: %s, %s}}", name, metadata)))
}

func TestReadinessFollowsTheChildren(t *testing.T) {
	w := parallel(t)
	o := w.start(restless)
	k := w.install(definition{})
	k.setBlueprint(workload)
	widget, deployment := k.create("one", "spec: {color: red}"), w.at(deployments, w.id, "one")
	w.equal("status from a child", field(widget.awaitReason("Creating", "Deployment "+w.id+"/one is not ready"), "status/color"), "ClusterIP")
	w.markAvailable(deployment)
	widget.awaitReady()
	o.staysQuiet(k)

	widget.patch("spec: {color: blue}")
	widget.awaitReason("Updating")
	secret := w.at(secrets, w.id, "one").awaitField("data/color", "Ymx1ZQ==")
	w.markAvailable(deployment)
	widget.awaitReady()
	w.equal("Events", widget.events(), "[]")

	record := secret.GetAnnotations()["registrar.dev/applied"]
	widget.patch("spec: {color: red}")
	w.equal("the record of a Secret whose value changed", w.at(secrets, w.id, "one").awaitField("data/color", "cmVk").GetAnnotations()["registrar.dev/applied"], record)
}

func TestDriftIsRepairedAtOnce(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	k := w.install(definition{})
	k.setBlueprint(workload)
	widget, deployment := k.create("one", "spec: {color: red}"), w.at(deployments, w.id, "one")
	const container = "spec/template/spec/containers/0"
	deployment.get()

	deployment.patch(`[{op: replace, path: /` + container + `/image, value: other}, {op: add, path: /metadata/labels/theirs, value: kept}]`)
	w.equal("another writer's own field", deployment.awaitField(container+"/image", "web:red").GetLabels()["theirs"], "kept")
	widget.awaitEvent("DriftRepaired", "containers[name=web].image (by tester)")

	deployment.patch(`[{op: remove, path: /` + container + `/env/1}, {op: remove, path: /` + container + `/args/0}]`)
	deployment.awaitField(container+"/env/1/name", "MODE")
	deployment.awaitField(container+"/args", "[--a --b]")

	service := w.at(services, w.id, "one")
	label := service.get().GetLabels()[ownerLabel]
	service.patch("metadata: {labels: null}")
	service.await("to get its label back", func(object *unstructured.Unstructured) error { return differs(object.GetLabels()[ownerLabel], label) })
	service.patch("metadata: {annotations: null}")
	service.await("to get its record back", func(object *unstructured.Unstructured) error { return differs(len(object.GetAnnotations()), 1) })

	secret := w.at(secrets, w.id, "one")
	secret.patch("data: {color: eA==}")
	uid := secret.awaitField("data/color", "cmVk").GetUID()
	secret.delete()
	w.equal("a new Secret", secret.get().GetUID() != uid, true)
}

func TestAPersistentWriterGivesConflict(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	widget, child := w.widgets().ready("one"), w.configMap("one-a")
	for range 6 {
		child.patch("data: {color: theirs}")
		child.awaitField("data/color", "red")
	}
	widget.awaitReason("Conflict", "data.color (by tester)")
	child.patch("data: {color: theirs}")
	child.awaitField("data/color", "red")
	widget.awaitReady()
}

func TestChildrenThatAreNoLongerWantedArePruned(t *testing.T) {
	w := parallel(t)
	o := w.start(settings{})
	k := w.install(definition{})
	const secret, claim = `
- id: secret
  template: {apiVersion: v1, kind: Secret, metadata: {name: "${self.spec.color}"}}`, `
- id: claim
  template:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`
	k.setBlueprint(twoConfigMaps + "\n  deletionPolicy: Abandon" + secret + claim)
	widget := k.create("one", "spec: {color: red}")
	w.at(secrets, w.id, "red").get()
	label := w.at(claims, w.id, "data").get().GetLabels()[ownerLabel]
	w.equal("the owner label", label, fmt.Sprintf("%x", sha256.Sum256([]byte(k.group+"/Widget/"+w.id+"/one")))[:40])
	inherited := w.plainConfigMap("inherited", "labels: {"+ownerLabel+": '"+label+"'}").untouched()

	widget.patch("spec: {color: blue}")
	w.at(secrets, w.id, "red").awaitGone()
	w.at(secrets, w.id, "blue").get()

	// After a restart, only the inventory still knows of Secrets and claims.
	o.stop()
	k.setBlueprint("resources:" + resourceA)
	w.start(settings{})
	w.at(secrets, w.id, "blue").awaitGone()
	widget.await("to shrink its inventory", func(object *unstructured.Unstructured) error {
		return differs(strings.Count(object.GetAnnotations()[inventoryKey], `"kind"`), 1)
	})
	for _, kept := range []handle{w.configMap("one-b"), w.at(claims, w.id, "data")} {
		w.equal("the labels of "+kept.name, kept.get().GetLabels(), map[string]string{"registrar.dev/abandoned": label})
	}
	w.equal("what an abandoned child holds", field(w.configMap("one-b").get(), "data/fixed"), "yes")

	widget.delete()
	widget.awaitGone()
	inherited()
}

func TestNothingForeignIsTouchedUntilItIsAdopted(t *testing.T) {
	w := parallel(t)
	o := w.start(restless)
	k := w.widgets()
	foreign := w.plainConfigMap("one-a", "")
	kept := foreign.untouched()

	widget := k.create("one", "spec: {color: red}")
	widget.awaitReason("Conflict", "ConfigMap "+w.id+"/one-a already exists", adoptKey)
	sibling := w.configMap("one-b")
	sibling.patch("data: {fixed: drifted}")
	sibling.awaitField("data/fixed", "yes")
	o.staysQuiet(k)
	widget.delete()
	widget.awaitGone()
	w.must(sibling.absent())
	kept()

	k.setBlueprint(twoConfigMaps + "\nadoption: Never")
	k.blueprint.awaitReason("Compiled")
	widget = k.create("one", "metadata: {annotations: {"+adoptKey+": 'true'}}\nspec: {color: red}")
	widget.awaitReason("Conflict", "Never")
	kept()

	k.setBlueprint(twoConfigMaps)
	widget.awaitReady()
	w.equal("the adopted child", field(foreign.get(), "data"), "map[color:red extra:theirs]")
	widget.delete()
	foreign.awaitGone()
}

func TestWhatHasAnotherOwnerIsNeverAdopted(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	k := w.install(definition{})
	k.setBlueprint("adoption: Always\nresources:" + strings.Replace(resourceA, "${self.metadata.name}-a", "${self.spec.note}", 1))
	w.plainConfigMap("free", "")
	controlled := w.plainConfigMap("controlled", fmt.Sprintf("ownerReferences: [{apiVersion: v1, kind: Namespace, name: WORLD, uid: %s, controller: true}]",
		w.at(namespaces, "", w.id).get().GetUID())).untouched()

	k.create("first", "spec: {color: red, note: free}").awaitReady()
	taken := w.configMap("free").untouched()
	second := k.create("second", "spec: {color: blue, note: free}")
	second.awaitReason("Conflict", "belongs to Widget "+w.id+"/first")
	k.create("third", "spec: {color: blue, note: controlled}").awaitReason("Conflict", "belongs to Namespace")
	second.delete()
	second.awaitGone()
	taken()
	controlled()
}

func TestACopyTakesNothingOfTheOriginals(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	k := w.widgets()
	original := k.ready("one").get()
	kept := w.childrenUntouched("one")
	elsewhere := w.namespace(w.id + "-copies").name

	copyOf := func(source *unstructured.Unstructured, namespace, name string) *unstructured.Unstructured {
		clone := source.DeepCopy()
		clone.SetNamespace(namespace)
		clone.SetName(name)
		clone.SetResourceVersion("")
		return clone
	}
	for namespace, name := range map[string]string{w.id: "copy", elsewhere: "one"} {
		clone := w.create(k.resource(), copyOf(original, namespace, name))
		clone.awaitReady()
		clone.delete()
		clone.awaitGone()
		w.must(w.at(configMaps, namespace, name+"-a").absent())
	}
	kept()

	// Nor is a copy of a child, managedFields and all, a child.
	backup := w.create(configMaps, copyOf(w.configMap("one-a").get(), w.id, "backup")).untouched()
	k.object("one").delete()
	k.object("one").awaitGone()
	backup()
}

func TestReplaceLosesNoChild(t *testing.T) {
	w := parallel(t)
	o := w.start(settings{})
	k := w.widgets()
	widget := k.ready("one")
	inventory := widget.get().GetAnnotations()[inventoryKey]
	kept := w.childrenUntouched("one")

	widget.patch("metadata: {finalizers: null, annotations: null}")
	widget.awaitFinalizers(ourFinalizer, defenderHold)
	w.equal("the inventory", widget.get().GetAnnotations()[inventoryKey], inventory)
	widget.annotate(inventoryKey, `{"version": 2}`)
	widget.awaitReason("UpdateFailed", "format 2")
	kept()

	o.stop()
	widget.annotate(inventoryKey, "mangled")
	widget.delete()
	w.start(settings{})
	widget.awaitGone()
	w.must(w.configMap("one-a").absent())
}

func TestChildrenStayInTheirObjectsNamespace(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	elsewhere := w.namespace(w.id + "-elsewhere").name
	k := w.install(definition{})
	k.setBlueprint("resources:" + strings.Replace(resourceA, "{name:", `{namespace: "${self.spec.note}", name:`, 1))
	widget := k.create("one", "spec: {color: red, note: WORLD}")
	widget.awaitReady()
	kept := w.configMap("one-a").untouched()

	widget.patch("spec: {note: " + elsewhere + "}")
	widget.awaitReason("UpdateFailed", elsewhere)
	w.must(w.at(configMaps, elsewhere, "one-a").absent())
	kept()
}

func TestUsersTextStaysText(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	const text = "é\nkind: Secret\n${self.metadata.name} $${x} {{ .Values }} \"' \u0085 \u2028"
	w.widgets().create("one", fmt.Sprintf("spec: {color: %q}", text))
	w.configMap("one-a").awaitField("data/color", text)
}

func TestARejectedChildStallsAndPrunesNothing(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	k := w.install(definition{})
	k.setBlueprint("resources:" + strings.Replace(resourceA, "${self.metadata.name}-a", "${self.spec.note}", 1))
	widget := k.create("one", "spec: {color: red, note: good}")
	widget.awaitReady()
	kept := w.configMap("good").untouched()

	widget.patch("spec: {note: Not_A_Name}")
	w.equal("Stalled", condition(widget.awaitReason("UpdateFailed", "resource a", "Not_A_Name"), "Stalled")["status"], "True")
	widget.patch("spec: {note: null}")
	widget.awaitReason("UpdateFailed", "spec.resources[a].template.metadata.name")
	kept()
}

func TestAChildKindMayArriveLater(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	k, gadgets := w.install(definition{}), w.define(definition{kind: "Gadget", group: "later"})
	k.setBlueprint("resources:" + resourceA + `
- id: gadget
  template: {apiVersion: later.WORLD.test/v1, kind: Gadget, metadata: {name: "${self.metadata.name}-gadget"}, spec: {color: green}}`)
	widget := k.create("one", "spec: {color: red}")
	widget.awaitReason("DependencyNotFound", "Gadget")
	w.configMap("one-a").get()

	gadgets.setBlueprint("resources:" + resourceA)
	gadgets.install()
	w.configMap("one-gadget-a").awaitField("data/color", "green")
	widget.awaitReady()
	widget.delete()
	widget.awaitGone()
	w.must(w.configMap("one-gadget-a").absent())
}

func TestAChainOfManagedObjectsEndsAtItsLimit(t *testing.T) {
	w := parallel(t)
	w.start(settings{config: controller.Config{Limits: controller.Limits{ChainDepth: 3}}})
	k := w.install(definition{})
	k.setBlueprint(`resources:
- id: next
  template: {apiVersion: example.WORLD.test/v1, kind: Widget, metadata: {name: "${self.metadata.name}x"}}`)
	root := k.create("x", "")
	k.object("xxxx").awaitReason("UpdateFailed", "the limit is 3", "--max-chain-depth")
	w.must(k.object("xxxxx").absent())
	root.delete()
	root.awaitGone()
	w.must(k.object("xxxx").absent())
}

func TestAFailedLookIsNeverAbsence(t *testing.T) {
	w := parallel(t)
	var outage atomic.Bool
	w.start(settings{before: func(r *http.Request) error {
		if outage.Load() && r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/configmaps") {
			return http.ErrHandlerTimeout
		}
		return nil
	}})
	widget := w.widgets().ready("one")
	outage.Store(true)
	widget.delete()
	widget.awaitReason("DeleteFailed", "list configmaps")
	outage.Store(false)
	widget.awaitGone()
	w.must(w.configMap("one-a").absent())
}

// The whole of promise 2 rests on this behaviour of the server.
func TestAFirstApplyFailsIfTheObjectExists(t *testing.T) {
	w := parallel(t)
	body := w.parse(`{apiVersion: v1, kind: ConfigMap, metadata: {name: one, resourceVersion: "1"}}`)
	apply := func() error {
		_, err := w.configMap("one").client.Apply(w.ctx, "one", body, metav1.ApplyOptions{FieldManager: "first", Force: true})
		return err
	}
	w.must(apply())
	w.equal("a conflict", apierrors.IsConflict(apply()), true)
}

func TestAnErasedInventoryHidesNoChildThatWasSwitchedOff(t *testing.T) {
	w := parallel(t)
	o, k := w.blueprinted(settings{}, "resources:"+resourceA+passwordResource+"\n  when: ${self.spec.color == 'red'}")
	widget := k.ready("one")
	o.stop()
	widget.patch("{metadata: {finalizers: null, annotations: null}, spec: {color: blue}}")
	w.start(settings{})
	widget.awaitReady()
	w.must(w.at(secrets, w.id, "one").absent())
}
