package examples_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
}
