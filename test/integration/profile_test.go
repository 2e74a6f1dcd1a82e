package integration

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crd-registrar/registrar/internal/testenv"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

const (
	kccProfile   = "--profile=config-connector"
	kccSystem    = "cnrm-system"
	kccLabel     = "cnrm.cloud.google.com/managed-by-kcc"
	kccFinalizer = "cnrm.cloud.google.com/finalizer"
	kccDefender  = "cnrm.cloud.google.com/deletion-defender"
	kccPolicy    = "cnrm.cloud.google.com/deletion-policy"
	kccComponent = "cnrm.cloud.google.com/component: cnrm-controller-manager"
	kccScope     = "cnrm.cloud.google.com/scoped-namespace: "
	kccContext   = "configconnectorcontext.core.cnrm.cloud.google.com"

	// kccStatus has the conditions of Config Connector's CRDs, and the fields that fakeDriver needs.
	kccStatus = `{type: object, properties: {observedGeneration: {type: integer}, color: {type: string}, checkpoint: {type: string},
  conditions: {type: array, items: {type: object, properties: {
    type: {type: string}, status: {type: string}, reason: {type: string}, message: {type: string}, lastTransitionTime: {type: string}}}}}}`
)

var (
	statefulSets = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "statefulsets"}
	kccContexts  = schema.GroupVersionResource{Group: "core.cnrm.cloud.google.com", Version: "v1beta1", Resource: "configconnectorcontexts"}
)

func (s settings) underProfile() settings {
	s.deps.Profile = k8s.ProfileConfigConnector
	return s
}

// kccKind installs a kind that has Config Connector's label and not ours.
func (w *world) kccKind(name string) *kind {
	w.Helper()
	k := w.install(definition{kind: name, unlabelled: true, status: kccStatus})
	k.crd.patch(`metadata: {labels: {` + kccLabel + `: "true"}}`)
	k.crd.awaitNextSecond()
	return k
}

// awaitNextSecond is for a CRD: a deletion within the second of its creation counts as an uninstall.
func (h handle) awaitNextSecond() {
	h.w.Helper()
	created := h.get().GetCreationTimestamp()
	h.w.eventually("the next second", func() error { return differs(time.Since(created.Time) > time.Second, true) })
}

// holding creates an object with these finalizers, as Config Connector's manager leaves it.
func (k *kind) holding(name string, finalizers ...string) handle {
	k.w.Helper()
	h := k.create(name, "metadata: {finalizers: ["+strings.Join(finalizers, ", ")+"]}\nspec: {color: red}")
	h.setReady("True", "UpToDate")
	return h
}

// setReady writes status as another process would.
func (h handle) setReady(state, reason string) {
	h.w.Helper()
	h.patch(fmt.Sprintf(`status: {observedGeneration: %d, conditions: [{type: Ready, status: %q, reason: %s, message: theirs, lastTransitionTime: "2020-01-01T00:00:00Z"}]}`,
		h.get().GetGeneration(), state, reason), "status")
}

// kccManager creates the StatefulSet of a manager of Config Connector's.
func (w *world) kccManager(home, name string, labels ...string) handle {
	w.Helper()
	_, err := cluster.Resource(namespaces).Create(w.ctx, w.parse("{apiVersion: v1, kind: Namespace, metadata: {name: "+home+"}}"), metav1.CreateOptions{})
	w.must(client.IgnoreAlreadyExists(err))
	return w.create(statefulSets, w.parse(fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: %s, name: %s, labels: {%s}},
  spec: {replicas: 0, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}`,
		home, name, strings.Join(labels, ", "))))
}

func (w *world) serveByKCC(namespace string) handle {
	w.Helper()
	return w.kccManager(kccSystem, namespace, kccComponent, kccScope+namespace)
}

// unserved creates an object in a new namespace of the same name.
func (k *kind) unserved(name string) handle {
	k.w.Helper()
	return k.create(name, "metadata: {namespace: "+k.w.namespace(k.w.id+"-"+name).name+"}\nspec: {color: red}")
}

// awaitAbandoned is for an object that otherFinalizer keeps readable. It then lets the object go.
func (h handle) awaitAbandoned() {
	h.w.Helper()
	object := h.await("to be released", func(o *unstructured.Unstructured) error { return differs(o.GetFinalizers(), []string{otherFinalizer}) })
	h.w.equal("the deletion policy of "+h.name, object.GetAnnotations()[kccPolicy], "abandon")
	h.patch("metadata: {finalizers: null}")
}

func TestTheProfilesDefenderStandsInForConfigConnectors(t *testing.T) {
	w := parallel(t)
	w.serveByKCC(w.id)
	k := w.kccKind("Widget")
	half, whole := k.holding("half", kccFinalizer, kccDefender, otherFinalizer), k.holding("whole", kccFinalizer, kccDefender, otherFinalizer)
	bare, leaving := k.holding("bare", kccFinalizer, otherFinalizer), k.holding("leaving", kccFinalizer, kccDefender)
	whole.annotate(kccPolicy, "delete")
	leaving.annotate(kccPolicy, "abandon")
	fresh := k.create("fresh", "spec: {color: red}")
	wholeKept, freshKept := whole.untouched(), fresh.untouched()
	o := w.start(restless.underProfile())

	half.delete()
	leaving.delete()
	half.awaitFinalizers(kccFinalizer, otherFinalizer)
	leaving.awaitFinalizers(kccFinalizer)
	w.equal("annotations after an ordinary deletion", half.get().GetAnnotations(), "map[]")
	k.unserved("stray").awaitReason("Unmanaged", "ConfigConnectorContext")
	leaving.awaitFinalizers(kccFinalizer) // Abandoning is for Config Connector's manager to do.
	w.equal("passes of our resource controller", k.metric("registrar_reconciles_total", "resource"), 0)
	wholeKept()
	freshKept()

	k.crd.delete()
	for _, object := range []handle{half, whole, bare} {
		object.awaitAbandoned()
		object.awaitEvent("Abandoned", k.name)
		w.equal("Events of "+object.name, len(object.events()), 1)
	}
	k.crd.awaitGone()
	k.registration.awaitGone()
	w.equal("updates of whole objects", o.sent("PUT /apis/"+k.group), "[]")
}

func TestTheProfileReleasesNothingWhenTheLabelGoes(t *testing.T) {
	w := parallel(t)
	w.serveByKCC(w.id)
	running, stopped := w.kccKind("Running"), w.kccKind("Stopped")
	firstKept, secondKept := running.holding("one", kccFinalizer, kccDefender).untouched(), stopped.holding("one", kccFinalizer, kccDefender).untouched()
	p := w.execute(kccProfile)
	running.awaitLoaded()
	stopped.awaitLoaded()

	unlabel := "metadata: {labels: {" + kccLabel + ": null}}"
	running.crd.patch(unlabel)
	running.registration.awaitGone()
	w.must(p.Stop())
	stopped.crd.patch(unlabel)
	w.execute(kccProfile)
	stopped.registration.awaitGone()
	firstKept()
	secondKept()
}

func TestTheProfilesDetectorFollowsStatefulSets(t *testing.T) {
	w := parallel(t)
	k := w.kccKind("Widget")
	manager := w.serveByKCC(w.id)
	managed, deleted := k.holding("managed", kccFinalizer, kccDefender), k.holding("deleted", kccFinalizer, kccDefender)
	marked, stray := k.unserved("marked"), k.unserved("stray")
	marked.setReady("False", "Unmanaged")
	managedKept, markedKept := managed.untouched(), marked.untouched()
	// None of these is the manager of that namespace.
	w.kccManager(kccSystem, w.id+"-unscoped", kccComponent)
	w.kccManager(kccSystem, w.id+"-other-component", kccScope+stray.namespace)
	w.kccManager(w.id, "misplaced", kccComponent, kccScope+stray.namespace)

	pprof := w.freeAddress()
	_, port, err := net.SplitHostPort(pprof)
	w.must(err)
	detector := w.execute(kccProfile, "--leader-elect", "--controllers=unmanaged-detector", "--skip-name-validation", "--enable-pprof", "--pprof-port", port)
	w.execute(kccProfile, "--leader-elect", "--controllers=deletion-defender")
	w.awaitPage("http://"+detector.probes+"/ready", "ok")
	w.awaitPage("http://"+pprof+"/debug/pprof/", "goroutine")
	k.registration.awaitField("status/controllers", "[deletion-defender unmanaged-detector]")

	w.equal("finalizers", stray.awaitReason("Unmanaged", stray.namespace, kccContext).GetFinalizers(), "[]")
	stray.awaitEvent("Unmanaged", stray.namespace)
	w.serveByKCC(stray.namespace)
	stray.setReady("True", "UpToDate")
	strayKept := stray.untouched()
	managedKept()

	manager.delete()
	left := time.Now()
	deleted.delete()
	managed.awaitReason("Unmanaged", w.id)
	w.equal("a manager has 30 s to return", time.Since(left) > 25*time.Second, true)
	deleted.awaitReason("Unmanaged", "remove the finalizer "+kccFinalizer)
	strayKept()
	markedKept()
	w.equal("Events of an object that was marked already", marked.events(), "[]")
	marked.patch("spec: {color: blue}")
	marked.awaitReason("Unmanaged", marked.namespace)
}

func TestTheProfilesDetectorYieldsToAManagerThatArrivesDuringItsWrite(t *testing.T) {
	w := parallel(t)
	k := w.kccKind("Widget")
	widget := k.create("one", "spec: {color: red}")
	writing, resume := make(chan struct{}), make(chan struct{})
	s := detectorOnly.underProfile()
	announce := sync.OnceFunc(func() { close(writing) })
	s.before = func(r *http.Request) error {
		if strings.HasSuffix(r.URL.Path, "/widgets/one/status") {
			announce()
			select {
			case <-resume:
			case <-w.ctx.Done():
			}
		}
		return nil
	}
	o := w.start(s)

	<-writing
	w.serveByKCC(w.id)
	widget.setReady("True", "UpToDate")
	kept := widget.untouched()
	close(resume)
	k.unserved("later").awaitReason("Unmanaged")
	o.stop()
	kept()
	w.equal("Events", widget.events(), "[]")
}

func TestTheProfilesDetectorDoesNotMarkByItsCacheAlone(t *testing.T) {
	w := parallel(t)
	k := w.kccKind("Widget")
	s := detectorOnly.underProfile()
	s.before = deafTo("/statefulsets")
	o := w.start(s)
	k.unserved("first").awaitReason("Unmanaged")

	w.serveByKCC(w.id)
	widget := k.create("one", "spec: {color: red}")
	w.eventually("a live look for its manager", func() error {
		return lacks(strings.Join(o.sent("/statefulsets"), "\n")+"\n", "scoped-namespace%3D"+w.id+"\n")
	})
	o.stop()
	w.equal("status", widget.get().Object["status"], nil)
}

// It runs alone, since its StatefulSet would serve the other tests' namespaces too.
func TestTheOneManagerOfClusterModeServesEveryNamespace(t *testing.T) {
	w := alone(t)
	k := w.kccKind("Widget")
	s := detectorOnly.underProfile()
	s.before = deafTo("/statefulsets")
	o := w.start(s)
	k.unserved("first").awaitReason("Unmanaged")

	everywhere := w.kccManager(kccSystem, "cnrm-controller-manager", kccComponent)
	passes := k.metric("registrar_reconciles_total", "unmanaged-detector")
	widget := k.unserved("second")
	w.eventually("a pass whose cache lacks the manager", func() error {
		return differs(k.metric("registrar_reconciles_total", "unmanaged-detector") > passes, true)
	})
	o.stop()
	w.equal("status", widget.get().Object["status"], nil)

	w.start(detectorOnly.underProfile())
	k.awaitLoaded()
	everywhere.delete()
	widget.awaitReason("Unmanaged")
}

func TestDedicatedIsolationFollowsContexts(t *testing.T) {
	w := parallel(t)
	contextCRD, err := os.ReadFile(testenv.SharedData(w, "config-connector-context-crd.yaml"))
	w.must(err)
	enable := func(namespace, home string) handle {
		return w.create(kccContexts, w.parse(fmt.Sprintf(`{apiVersion: core.cnrm.cloud.google.com/v1beta1, kind: ConfigConnectorContext,
  metadata: {namespace: %s, name: %s}, spec: {googleServiceAccount: a, managerNamespace: %q}}`, namespace, kccContext, home)))
	}
	k, home := w.kccKind("Widget"), w.id+"-managers"
	contextless := k.unserved("contextless")
	w.serveByKCC(contextless.namespace)
	w.execute(kccProfile, "--manager-namespace-isolation=dedicated")
	contextless.awaitReason("Unmanaged", "create its ConfigConnectorContext") // Not even its CRD is there yet.

	w.create(crds, w.parse(string(contextCRD)))
	place := func(name, contextSays, managerRuns string) (object, context handle) {
		namespace := w.namespace(w.id + "-" + name).name
		context = enable(namespace, contextSays)
		w.kccManager(managerRuns, namespace, kccComponent, kccScope+namespace)
		return k.create(name, "metadata: {namespace: "+namespace+"}\nspec: {color: red}"), context
	}
	dedicated, context := place("dedicated", home, home)
	shared, _ := place("shared", "", kccSystem)
	misplaced, _ := place("misplaced", home, kccSystem)
	misplaced.awaitReason("Unmanaged", home+" has no StatefulSet")
	w.equal("status with a dedicated manager", dedicated.get().Object["status"], nil)

	context.delete()
	dedicated.awaitReason("Unmanaged", "create its ConfigConnectorContext")
	w.equal("status with a shared manager", shared.get().Object["status"], nil)
}

func TestTheProfilesDetectorNamesAMissingRightAndJudgesNothing(t *testing.T) {
	w := parallel(t)
	k := w.kccKind("Widget")
	widget := k.create("one", "spec: {color: red}")
	kept := widget.untouched()
	allButApps := allow("*", "", "*")
	allButApps.APIGroups = []string{"", k.group, crds.Group, registrations.Group, "coordination.k8s.io"}
	s := detectorOnly.underProfile()
	user, grant := w.user(allButApps)
	s.user = user
	w.start(s)

	k.registration.awaitReason("Running", "MissingRights", "statefulsets")
	kept()
	grant(allButApps, allow("list watch", "apps", "statefulsets"))
	widget.awaitReason("Unmanaged")
	k.registration.awaitField("status/conditions/1", nil)
}

func TestADriverOfOursServesAKindUnderTheProfile(t *testing.T) {
	w := parallel(t)
	k, d := w.kccKind("Widget"), &fakeDriver{}
	w.execute(kccProfile, "--controllers=unmanaged-detector", "--system-namespace", w.id)
	watched := k.create("watched", "spec: {color: red}")
	watched.awaitReason("Unmanaged")
	o := w.start(d.serving(k).underProfile())
	w.equal("finalizers", watched.awaitReady().GetFinalizers(), []string{kccFinalizer, kccDefender})

	watched.annotate("cnrm.cloud.google.com/reconcile-interval-in-seconds", "1")
	k.awaitResyncs(3)
	d.things.Delete("watched")
	w.eventually("the repair", func() error { return differs(d.thing("watched").color, "red") })

	deleted, abandoned := k.ready("deleted"), k.ready("abandoned")
	abandoned.annotate(kccPolicy, "abandon")
	for _, object := range []handle{deleted, abandoned} {
		object.delete()
		object.awaitGone()
	}
	w.equal("what remains outside", []string{d.thing("deleted").color, d.thing("abandoned").color}, []string{"", "red"})

	watched.awaitReady()
	o.stop()
	watched.awaitReason("Unmanaged")
}

func TestADeletionSaysWhatItWaitsForOnceItsKindIsHandedBack(t *testing.T) {
	w := parallel(t)
	w.serveByKCC(w.id)
	k := w.kccKind("Widget")
	first := w.start((&fakeDriver{}).serving(k).underProfile())
	widget := k.ready("one")
	first.stop()

	w.start(restless.underProfile())
	widget.delete()
	widget.awaitEvent("DeleteFailed", "restore the Blueprint", "remove the finalizer "+kccFinalizer)
	widget.awaitFinalizers(kccFinalizer)
}

func TestManagersOfBothProfilesShareACluster(t *testing.T) {
	w := parallel(t)
	w.serveByKCC(w.id)
	ours, theirs, both := w.widgets(), w.kccKind("Theirs"), w.kccKind("Both")
	theirs.setBlueprint("resources:" + resourceA)
	both.label()
	both.setBlueprint("resources:" + resourceB)
	both.crd.patch(`metadata: {labels: {stock: "true"}}`)
	stock := w.start(restless)
	guest := w.start(settings{}.underProfile().selecting(w, "!stock"))
	defender := w.start(defenderOnly.underProfile())

	w.equal("finalizers", theirs.ready("theirs").get().GetFinalizers(), []string{kccFinalizer, kccDefender})
	ours.ready("ours")
	shared := both.create("shared", "spec: {color: red}")
	shared.awaitFinalizers(ourFinalizer, defenderHold)
	shared.awaitReady()
	shared.patch(fmt.Sprintf("metadata: {finalizers: [%s, %s, %s]}", kccFinalizer, ourFinalizer, defenderHold))
	both.registration.awaitField("status/managers/1/state", "Running")
	uid := both.registration.get().GetUID()

	stock.stop()
	both.unlabel()
	restarted := w.start(restless)
	shared.awaitFinalizers(kccFinalizer)
	both.registration.awaitField("status/controllers", "[deletion-defender]")
	restarted.staysQuiet(ours)
	theirs.blueprint.awaitReason("Compiled")
	ours.blueprint.awaitReason("Compiled")
	w.equal("the shared Registration", both.registration.get().GetUID(), uid)
	for _, o := range []*operator{stock, restarted} {
		w.equal("writes to the other profile's Registration", o.sent("/registrations/"+theirs.name), "[]")
	}
	for _, o := range []*operator{guest, defender} {
		w.equal("writes to the default profile's Registration", o.sent("/registrations/"+ours.name), "[]")
	}
}
