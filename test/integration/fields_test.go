package integration

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crd-registrar/registrar/pkg/controller"
)

const passwordResource = `
- id: secret
  setOnce: [/stringData/password]
  template:
    apiVersion: v1
    kind: Secret
    metadata: {name: "${self.metadata.name}"}
    stringData: {password: "${random.password(32)}", color: "${self.spec.color}"}`

// blueprinted starts a manager and installs Widgets with this Blueprint.
func (w *world) blueprinted(s settings, blueprint string) (*operator, *kind) {
	w.Helper()
	o, k := w.start(s), w.install(definition{})
	k.setBlueprint(blueprint)
	k.blueprint.awaitReason("Compiled")
	return o, k
}

func TestAPasswordSurvivesRestartsAndUpdates(t *testing.T) {
	w := parallel(t)
	o, k := w.blueprinted(settings{}, "resources:"+passwordResource)
	widget, secret := k.ready("one"), w.at(secrets, w.id, "one")
	password := field(secret.get(), "data/password")
	w.equal("the length of the encoded password", len(fmt.Sprint(password)), 44)

	o.stop()
	o = w.start(restless)
	k.awaitResyncs(4)
	w.equal("writes after a restart", o.writes(), "[]")
	widget.patch("spec: {color: blue}")
	w.equal("after an edit", field(secret.awaitField("data/color", "Ymx1ZQ=="), "data/password"), password)

	// One that somebody has rotated stays too, even when the Secret has to be made again.
	secret.patch("data: {password: cm90YXRlZA==}")
	k.setBlueprint("resources:" + passwordResource + "\n    type: example.com/other\n  recreate: true")
	w.equal("after a new revision", field(secret.awaitField("type", "example.com/other"), "data/password"), "cm90YXRlZA==")
	w.equal("Events", widget.events(), "[]")
}

func TestAnAutoscalerKeepsTheReplicaCount(t *testing.T) {
	w := parallel(t)
	o, k := w.blueprinted(restless, strings.Replace(workload, "- id: deployment", "- id: deployment\n  setOnce: [/spec/replicas]", 1))
	widget, deployment := k.create("one", "spec: {color: red}"), w.at(deployments, w.id, "one")
	deployment.awaitField("spec/replicas", 2)
	deployment.patch("spec: {replicas: 7}", "scale")
	o.staysQuiet(k)
	widget.patch("spec: {color: blue}")
	w.equal("replicas", field(deployment.awaitField("spec/template/spec/containers/0/image", "web:blue"), "spec/replicas"), 7)
	deployment.patch("spec: {replicas: 9}", "scale")
	o.staysQuiet(k)
	w.equal("replicas and Events", []any{field(deployment.get(), "spec/replicas"), widget.events()}, "[9 []]")
}

func TestReferencesAndDependsOnOrderCreationAndDeletion(t *testing.T) {
	w := parallel(t)
	_, k := w.blueprinted(settings{}, `locals: {address: "${resources.service.spec.clusterIP}"}
propagate: {labels: [team], annotations: [example.com/*]}
resources:
- id: client
  dependsOn: [gate]
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: client}, data: {address: "${locals.address}"}}
- id: gate
  readyWhen: ${has(resources.gate.data.open)}
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: gate}, data: {color: "${self.spec.color}"}}
- id: service
  template: {apiVersion: v1, kind: Service, metadata: {name: one}, spec: {ports: [{port: 80}]}}
conditions: [{type: Red, status: "${resources.gate.data.color == 'red'}", reason: Looked}]`)
	widget := k.create("one", "metadata: {labels: {team: a, other: b}, annotations: {example.com/x: z}}\nspec: {color: red}")
	client, gate, service := w.configMap("client"), w.configMap("gate"), w.at(services, w.id, "one")
	waiting := widget.awaitReason("Creating", "gate is not ready", "client waits for the resource gate")
	w.equal("the Blueprint's condition", []any{condition(waiting, "Red")["status"], condition(waiting, "Red")["reason"]}, "[True Looked]")
	w.must(client.absent())

	gate.patch("data: {open: 'yes'}")
	widget.awaitReady()
	made := client.get()
	w.equal("the reference and what is propagated",
		[]any{field(made, "data/address"), made.GetLabels()["team"], made.GetLabels()["other"], made.GetAnnotations()["example.com/x"]},
		[]any{field(service.get(), "spec/clusterIP"), "a", "", "z"})

	// Once made, it is repaired whatever its dependencies do.
	gate.patch("data: {open: null}")
	widget.awaitReason("Updating", "gate is not ready")
	client.delete()
	client.get()

	client.patch("metadata: {finalizers: [" + otherFinalizer + "]}")
	gateKept, serviceKept := gate.untouched(), service.untouched()
	widget.delete()
	widget.awaitReason("Deleting", "client")
	gateKept()
	serviceKept()
	client.patch("metadata: {finalizers: null}")
	widget.awaitGone()
	w.must(errors.Join(gate.absent(), service.absent()))
}

func TestRecreateIsOnlyForImmutableFields(t *testing.T) {
	w := parallel(t)
	blueprint := `resources:
- id: a
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {note: "${self.spec.note}"}}, immutable: true, data: {color: "${self.spec.color}"}}`
	_, k := w.blueprinted(settings{}, blueprint)
	widget, child := k.create("one", "spec: {color: red, note: fine}"), w.configMap("a")
	widget.awaitReady()
	widget.patch("spec: {color: blue}")
	widget.awaitReason("UpdateFailed", "immutable")

	k.setBlueprint(blueprint + "\n  recreate: true")
	child.awaitField("data/color", "blue")
	kept := child.untouched()
	widget.patch("spec: {color: green, note: not a label}")
	widget.awaitReason("UpdateFailed", "not a label")
	widget.patch("{metadata: {annotations: {" + policyKey + ": abandon}}, spec: {note: fine}}")
	widget.awaitReason("UpdateFailed", "its policy is to keep it")
	kept()
}

func TestASharedChildIsMadeButNeverOwned(t *testing.T) {
	w := parallel(t)
	owned := "resources:" + strings.Replace(resourceA, "${self.metadata.name}-a", "common", 1)
	_, k := w.blueprinted(settings{}, owned)
	first, common := k.ready("first"), w.configMap("common")
	uid := common.get().GetUID()
	k.setBlueprint(owned + "\n  shared: true")
	common.await("to be let go", func(object *unstructured.Unstructured) error { return differs(object.GetLabels()[ownerLabel], "") })
	w.equal("the child that became shared", common.get().GetUID(), uid)

	common.delete()
	w.equal("the labels of a shared child", common.get().GetLabels(), "map[]")
	kept := common.untouched()
	second := k.create("second", "spec: {color: blue}")
	second.awaitReady()
	for _, widget := range []handle{first, second} {
		widget.delete()
		widget.awaitGone()
	}
	kept()
}

func TestASwitchedOffChildOfAnUninstalledKindBlocksNothing(t *testing.T) {
	w := parallel(t)
	_, k := w.blueprinted(settings{}, "resources:"+resourceA+`
- id: monitor
  when: ${self.spec.color == 'watched'}
  template: {apiVersion: later.WORLD.test/v1, kind: Monitor, metadata: {name: one}, spec: {colour: red}}`)
	k.blueprint.awaitReason("Compiled", "warning", "Monitor")
	widget := k.ready("one")
	widget.patch("spec: {color: watched}")
	widget.awaitReason("DependencyNotFound", "Monitor")
	w.configMap("one-a").awaitField("data/color", "watched")
	widget.delete()
	widget.awaitGone()

	// The template is checked when its kind arrives, and again when that changes.
	monitors := w.install(definition{kind: "Monitor", group: "later", unlabelled: true})
	k.blueprint.awaitReason("CompileFailed", "spec.resources[monitor].template.spec.colour", `"color"`)
	monitors.crd.patch(`[{op: add, path: ` + specPath + `/colour, value: {type: string}}]`)
	k.blueprint.awaitReason("Compiled")
	k.create("two", "spec: {color: watched}").awaitReason("Creating", "no condition yet")
}

func TestMistakesNameTheirPlace(t *testing.T) {
	w := parallel(t)
	w.start(settings{})
	k := w.install(definition{})
	for blueprint, want := range map[string][]string{
		strings.Replace(workload, "replicas: 2", "replica: 2", 1):                          {"spec.resources[deployment].template.spec.replica", `"replicas"`},
		strings.Replace(workload, "replicas: 2", "replicas: '${self.spec.color}'", 1):      {"spec.resources[deployment].template.spec.replicas", "string"},
		"resources:" + resourceA + "\n  dependsOn: [b]" + resourceB + "\n  dependsOn: [a]": {"cycle", "resources.a", "resources.b"},
		twoConfigMaps + "\nversion: v9":                                                    {"spec.version", "v9"},
	} {
		k.setBlueprint(blueprint)
		k.blueprint.awaitReason("CompileFailed", want...)
	}
}

func TestABlueprintMayNameAVersionThatLosesNothing(t *testing.T) {
	w := parallel(t)
	w.start(defenderOnly)
	_, k := w.blueprinted(settings{}, twoConfigMaps)
	k.ready("one")
	k.crd.patch(fmt.Sprintf(`[{op: add, path: /spec/versions/-, value: %s}, {op: add, path: /spec/versions/-, value: %s}]`,
		k.versionEntry("v2", false), strings.Replace(k.versionEntry("v3", false), "note: {type: string},", "", 1)))
	blueprint := strings.Replace(twoConfigMaps, "self.spec.color", "self.apiVersion", 1)
	k.setBlueprint(blueprint + "\nversion: v2")
	w.configMap("one-a").awaitField("data/color", k.group+"/v2")
	k.registration.awaitField("status/version", "v2")
	k.setBlueprint(blueprint + "\nversion: v3")
	k.blueprint.awaitReason("CompileFailed", "note")
	k.setBlueprint(blueprint)
	w.configMap("one-a").awaitField("data/color", k.group+"/v1")
}

const perPort = `resources:
- id: ports
  forEach: ${self.spec.ports}
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${self.metadata.name}-${item.name}"}, data: {value: "${string(item.port)}"}}`

func TestTooManyOrDuplicateItemsAreRefusedAndPruneNothing(t *testing.T) {
	w := parallel(t)
	_, k := w.blueprinted(settings{config: controller.Config{Limits: controller.Limits{Children: 2}}}, perPort)
	widget := k.create("one", "spec: {ports: [{name: a, port: 1}]}")
	widget.awaitReady()
	kept := w.configMap("one-a").untouched()
	widget.patch("spec: {ports: [{name: b, port: 1}, {name: b, port: 2}]}")
	widget.awaitReason("Conflict", "one-b")
	widget.patch("spec: {ports: [{name: b, port: 1}, {name: c, port: 1}, {name: d, port: 1}]}")
	widget.awaitReason("UpdateFailed", "2", "--max-children")
	kept()
	w.must(w.configMap("one-b").absent())
}

func TestRandomEditsLeaveExactlyTheRenderedChildren(t *testing.T) {
	w := parallel(t)
	_, k := w.blueprinted(settings{}, perPort+`
- id: note
  when: ${has(self.spec.note)}
  template: {apiVersion: v1, kind: Secret, metadata: {name: "${self.metadata.name}-${self.spec.note}"}}
- id: pointer
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${self.metadata.name}-pointer"}, data: {value: "${resources.note.metadata.name}"}}`)
	children := func(owner string) (found []string) {
		for _, resource := range []schema.GroupVersionResource{configMaps, secrets} {
			list, err := cluster.Resource(resource).Namespace(w.id).List(w.ctx, metav1.ListOptions{})
			w.must(err)
			for _, child := range list.Items {
				if name, ours := strings.CutPrefix(child.GetName(), owner+"-"); ours {
					found = append(found, fmt.Sprint(child.GetKind(), " ", name, " ", field(&child, "data/value")))
				}
			}
		}
		return found
	}
	for seed := range uint64(4) {
		random, name := rand.New(rand.NewPCG(seed, 0)), fmt.Sprint("seed", seed)
		widget := k.create(name, "spec: {ports: []}")
		for range 15 {
			var ports, want []string
			for _, i := range random.Perm(5)[:random.IntN(6)] {
				value := random.IntN(3)
				ports, want = append(ports, fmt.Sprintf("{name: p%d, port: %d}", i, value)), append(want, fmt.Sprintf("ConfigMap p%d %d", i, value))
			}
			note := []string{"null", "p0", "other"}[random.IntN(3)]
			if note != "null" {
				want = append(want, "Secret "+note+" <nil>", "ConfigMap pointer "+name+"-"+note)
			}
			widget.patch(fmt.Sprintf("spec: {note: %s, ports: [%s]}", note, strings.Join(ports, ", ")))
			// Some edits land while the last is still being applied.
			if slices.Sort(want); random.IntN(3) > 0 {
				widget.awaitReady()
				w.equal(fmt.Sprint("seed ", seed, ": the children once it is Ready"), children(name), want)
			}
		}
		widget.delete()
		widget.awaitGone()
		w.equal("the children after the deletion", children(name), "[]")
	}
}

func TestRecreateDeletesNothingThatCouldNotBeAppliedAgain(t *testing.T) {
	for _, option := range []string{"recreate", "runOnce"} {
		t.Run(option, func(t *testing.T) {
			w := parallel(t)
			// A POST takes two variables of one name, and an apply does not.
			_, k := w.blueprinted(settings{}, strings.NewReplacer("- id: deployment", "- id: deployment\n  "+option+": true", "MODE", `"${self.spec.note}"`).Replace(workload))
			widget := k.create("one", "spec: {color: red, note: MODE}")
			widget.awaitReason("Creating")
			kept := w.at(deployments, w.id, "one").untouched()
			widget.patch("spec: {note: EMPTY}")
			widget.awaitReason("UpdateFailed", "duplicate entries")
			kept()
		})
	}
}

func TestAPasswordSurvivesARestartWhileItsSecretIsReplaced(t *testing.T) {
	w := parallel(t)
	o, k := w.blueprinted(settings{}, "resources:"+passwordResource+"\n    immutable: true\n  recreate: true")
	widget, secret := k.ready("one"), w.at(secrets, w.id, "one")
	password := field(secret.get(), "data/password")
	secret.patch("metadata: {finalizers: [" + otherFinalizer + "]}")
	widget.patch("spec: {color: blue}")
	widget.awaitReason("Updating", "is being deleted")
	o.stop()
	w.start(restless)
	k.awaitResyncs(2)
	secret.patch("metadata: {finalizers: null}")
	w.equal("the password", field(secret.awaitField("data/color", "Ymx1ZQ=="), "data/password"), password)
}
