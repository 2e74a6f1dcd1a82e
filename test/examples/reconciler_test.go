package examples_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/crd-registrar/registrar/pkg/controller"
	"github.com/crd-registrar/registrar/pkg/registration"
)

const (
	plainReconciler = "../../examples/plain-reconciler"
	lifetime        = "example.com/lifetime"
)

func TestPlainReconciler(t *testing.T) {
	t.Parallel()
	u := newUser(t, plainReconciler)
	u.start(u.build())
	u.install("crd.yaml") // After the start: the manager knows of no kind beforehand.
	u.create("%s", strings.NewReplacer("sandbox", "safebox", "Sandbox", "Safebox", `example.com/expires: "true"`, "").Replace(u.read("crd.yaml")))
	box := func(kind, name, annotations string) object {
		return u.create("{apiVersion: example.com/v1, kind: %s, metadata: {name: %s, namespace: default, annotations: {%s}}}", kind, name, annotations)[0]
	}
	awaitEvent := func(o object, reason, part string) {
		t.Helper()
		u.Eventually(func() ([]corev1.Event, error) {
			var events corev1.EventList
			err := cluster.List(t.Context(), &events, client.MatchingFields{"involvedObject.uid": string(o.GetUID())})
			return events.Items, err
		}).Should(ContainElement(And(HaveField("Reason", reason), HaveField("Message", ContainSubstring(part)))))
	}

	sample := u.create("%s", u.read("object.yaml"))[0]
	immortal, unselected := box("Sandbox", "immortal", ""), box("Safebox", "unselected", lifetime+": 1s")
	mistyped := box("Sandbox", "mistyped", lifetime+": soon")
	awaitEvent(mistyped, "InvalidLifetime", `"soon"`)

	// Nothing but RequeueAfter wakes the reconciler for this one.
	brief := box("Sandbox", "brief", lifetime+": 3s")
	end := brief.GetCreationTimestamp().Add(3 * time.Second)
	u.awaitGone(brief)
	u.Expect(time.Now()).To(BeTemporally(">=", end))
	awaitEvent(brief, "Expired", "3s")
	for _, survivor := range []object{sample, immortal, unselected, mistyped} {
		u.Expect(u.get(survivor)).To(Succeed())
	}

	u.annotate(sample, lifetime, "1s")
	u.annotate(mistyped, lifetime, "1s")
	u.awaitGone(sample, mistyped)

	u.startRegistrar(labels.Set{"example.com/expires": "true"})
	u.create(`{apiVersion: registrar.dev/v1, kind: Blueprint, metadata: {name: sandboxes.example.com}, spec: {resources: [
  {id: notes, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${self.metadata.name}"}}}]}}`)
	child := &unstructured.Unstructured{}
	child.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	child.SetNamespace(immortal.GetNamespace())
	child.SetName(immortal.GetName())
	u.Eventually(u.get).WithArguments(child).Should(Succeed())
	u.annotate(immortal, lifetime, "1s")
	u.awaitGone(immortal, child)
}

// startRegistrar runs what Registrar's own manager does, for some CRDs.
func (u user) startRegistrar(selector labels.Set) {
	u.t.Helper()
	mgr, err := ctrl.NewManager(plane.Config, ctrl.Options{Scheme: runtime.NewScheme(), Metrics: metrics.Options{BindAddress: "0"}})
	u.Expect(err).NotTo(HaveOccurred())
	u.Expect(registration.Add(mgr, &controller.Deps{CRDSelector: selector.AsSelector()},
		registration.RegisterDefaultController(nil), registration.RegisterDeletionDefenderController)).To(Succeed())
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(u.t.Context()) }()
	u.t.Cleanup(func() { u.Expect(<-stopped).To(Succeed()) })
}
