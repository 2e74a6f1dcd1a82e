package gitea_test

import (
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// often makes an object notice soon what happens outside.
const often = "reconcile-interval=1s"

func (w *world) testLife(t *testing.T) {
	s := w.newScene(t, "life").withParents()
	tests := map[string]func(*scene){"a webhook's secret": testWebhookSecret}
	for _, k := range kinds {
		tests[k.name+" changes"] = func(s *scene) { testChanges(s.plan(k)) }
		tests[k.name+" changes hands"] = func(s *scene) { testAdoption(s.plan(k)) }
	}
	s.run(tests)
}

func testChanges(o *object) {
	g, k := NewWithT(o.t), o.kind
	id := o.create(often).expectSettled(k.created)
	expectChanged := func(spec string) {
		o.t.Helper()
		previous := id
		id = o.change(spec).expectSettled(k.edited)
		g.Expect(id != previous).To(Equal(k.replaced), "whether %s replaced the resource", spec)
	}
	expectChanged(k.edit)

	if k.rename != "" {
		expectChanged(k.rename)
		g.Expect(o.expand("$key")).To(HaveSuffix(o.name + "-b"))
	}

	if k.drift != "" {
		g.Expect(o.outside("PATCH " + k.item + " " + k.drift)).NotTo(o.have(k.edited))
		g.Eventually(o.resource).Should(o.have(k.edited), "drift is repaired")
		g.Expect(o.expectSettled(k.edited)).To(Equal(id))
	}

	o.pause().outside("DELETE " + k.item)
	g.Expect(o.resources()).To(BeEmpty())
	o.annotate("actuation").expectSettled(k.edited)

	o.delete().expectRemoved()
}

func testAdoption(o *object) {
	g, k := NewWithT(o.t), o.kind
	id := o.create().expectSettled(k.created)
	original, secret := o.resource(), o.storedToken()
	expectUntouched := func() {
		o.t.Helper()
		g.Expect(o.resource()).To(And(o.have(k.created), HaveKeyWithValue("id", original["id"])))
		g.Expect(o.storedToken()).To(Equal(secret))
	}
	o.annotate("deletion-policy=abandon").delete().await("Gone")
	expectUntouched()

	// Where an edit keeps the resource, the newcomer asks for one, to show when it starts to act.
	spec, wanted := "{}", k.created
	if !k.replaced {
		spec, wanted = k.edit, k.edited
	}
	o.create().change(spec).await("Conflict").delete().await("Gone")
	expectUntouched()

	o.create().change(spec).await("Conflict")
	g.Expect(o.annotate("adopt=true").expectSettled(wanted)).To(Equal(id))
	o.delete().expectRemoved()
}

func testWebhookSecret(s *scene) {
	const missing = ".*Secret .* does not exist"
	g := NewWithT(s.t)
	s.parents[repository] = s.plan(repository).createWith("{initialize: true}")
	hook := s.plan(webhook).createWith("{secretName: $name}").await(missing)
	s.parents[repository].awaitReady()
	g.Expect(hook.resources()).To(BeEmpty(), "no webhook is made without its secret")

	for _, secret := range []string{"first secret", "second secret"} {
		previous := hook.status("id")
		s.setSecret(s.namespace, hook.name, map[string]string{"webhookSecret": secret})
		g.Eventually(hook.status).WithArguments("id").ShouldNot(Or(BeNil(), BeIdenticalTo(previous)))
		hook.expectSettled(webhook.created)
		hook.outside("POST " + webhook.item + "/tests")
		g.Eventually(s.receiver.signed).WithArguments("/"+hook.name, secret).Should(BeTrue())
		g.Expect(hook.get().MarshalJSON()).NotTo(ContainSubstring(secret))
	}

	g.Expect(s.kube.CoreV1().Secrets(s.namespace).Delete(s.t.Context(), hook.name, metav1.DeleteOptions{})).To(Succeed())
	g.Expect(hook.await(missing).resources()).To(HaveLen(1), "the loss of an input deletes nothing")
	hook.delete().expectRemoved()
}

func (w *world) testObserve(t *testing.T) {
	w.newScene(t, "observe").withParents().forEachKind("only reads", func(s *scene, k *kind) {
		g := NewWithT(s.t)
		o := s.plan(k).create(often).change(k.edit)
		o.expectSettled(k.edited)
		o.pause()
		calls := s.proxies[k].record()
		o.annotate("actuation=observe").awaitReady()

		if k.drift != "" {
			o.outside("PATCH " + k.item + " " + k.drift)
		} else {
			o.change(k.spec)
		}
		o.await("Drifted").delete().await("Gone")
		g.Expect(o.resources()).To(HaveLen(1))

		absent := s.plan(k).create("actuation=observe").await("Drifted")
		g.Expect(absent.resources()).To(BeEmpty())
		g.Expect(writes(calls())).To(BeEmpty())
	})
}

func (w *world) testCRDDeletion(t *testing.T) {
	g := NewWithT(t)
	s := w.newScene(t, "uninstall").withParents()
	ids := map[*object]any{}
	for _, k := range kinds {
		o := s.parents[k]
		if o == nil {
			o = s.plan(k).create()
		}
		ids[o] = o.expectSettled(k.created)
	}
	teamID := s.parents[team].status("id")

	for _, k := range kinds {
		w.proxies[k].reset()
		g.Expect(w.cluster.Resource(crds).Delete(t.Context(), k.plural+"."+group, metav1.DeleteOptions{})).To(Succeed())
	}
	for _, k := range kinds {
		g.Eventually(func() error {
			_, err := w.cluster.Resource(crds).Get(t.Context(), k.plural+"."+group, metav1.GetOptions{})
			return err
		}).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	}
	for _, k := range kinds {
		g.Expect(writes(w.proxies[k].all())).To(BeEmpty(), k.name)
	}

	// Objects that adopt find the same resources again, and the same token in its Secret.
	w.installCRDs(t)
	for o := range ids {
		o.create("adopt=true")
	}
	g.Expect(s.parents[team].awaitReady().status("id")).To(Equal(teamID))
	for o, id := range ids {
		g.Expect(o.expectSettled(o.kind.created)).To(Equal(id), o.describe)
	}
}
