package gitea_test

import (
	"fmt"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

func (w *world) testRotation(t *testing.T) {
	s := w.newScene(t, "rotation")
	operator := w.newName()
	w.gitea.addUser(t, operator)
	// issue gives the operator a token and a password of this name, and returns the token.
	issue := func(name string) string {
		w.gitea.call(t, fmt.Sprintf("PATCH /admin/users/%s {login_name: %[1]s, admin: true, password: %s}", operator, name))
		return w.gitea.call(t, fmt.Sprintf("POST /users/%s/tokens {name: %s, scopes: [all]}", operator, name)).(fields)["sha1"].(string)
	}
	first := issue("first-credential")
	s.setCredentials("token "+first, operator, "first-credential")
	s.withParents()
	objects := map[*kind]*object{}
	for _, k := range kinds {
		objects[k] = s.plan(k).create()
	}
	for _, o := range objects {
		o.awaitReady()
	}

	second := issue("second-credential")
	w.gitea.call(t, "DELETE /users/"+operator+"/tokens/first-credential")
	for k, o := range objects {
		o.change(k.edit)
	}
	for k, o := range objects {
		o.await("UpdateFailed.*401")
		NewWithT(t).Expect(o.resource()).To(o.have(k.created))
		NewWithT(t).Expect(o.get().MarshalJSON()).NotTo(Or(ContainSubstring(first), ContainSubstring("first-credential")))
	}

	s.setCredentials("token "+second, operator, "second-credential")
	for k, o := range objects {
		o.expectSettled(k.edited)
	}
}

func (w *world) testOutage(t *testing.T) {
	outages := []struct {
		answer http.HandlerFunc
		says   string
	}{
		{says: "503", answer: func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "<html>Back soon</html>", http.StatusServiceUnavailable)
		}},
		{says: "404", answer: http.NotFound}, // As from an ingress that has lost its route.
		{says: "EOF", answer: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
	}
	s := w.newScene(t, "outage").withParents()
	for _, parent := range s.parents {
		parent.pause()
	}
	s.forEachKind("waits for the API", func(s *scene, k *kind) {
		g, p := NewWithT(s.t), s.proxies[k]
		for _, outage := range outages {
			o := s.plan(k).create().awaitReady()
			p.fail(outage.answer)
			o.delete().await("DeleteFailed.*" + outage.says)
			retries := p.record()
			g.Eventually(retries).ShouldNot(BeEmpty())
			g.Expect(o.get().GetFinalizers()).To(ContainElement("registrar.dev/finalizer"))
			g.Expect(o.resources()).To(HaveLen(1))

			p.fail(nil)
			o.expectRemoved()
		}
	})
}
