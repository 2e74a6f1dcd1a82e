package gitea_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

// testSamples follows the bundle's README.
func (w *world) testSamples(t *testing.T) {
	g := NewWithT(t)
	offline := func(command string) string {
		output, err := exec.CommandContext(t.Context(), filepath.Join(w.binDir, "kubectl-registrar"), command, "-f", bundle).CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", output)
		return string(output)
	}
	g.Expect(offline("check")).NotTo(ContainSubstring("warning"))
	g.Expect(offline("render")).To(And(ContainSubstring("/api/v1/orgs"), ContainSubstring("/api/v1/users/builder/tokens")))
	for _, blueprint := range readBundle(t, "blueprints.yaml") {
		g.Expect(blueprint.Object).To(HaveKeyWithValue("spec", HaveKeyWithValue("http", Not(HaveKey("upToDate")))))
	}

	const resync = "--resync-period=1s"
	s := w.newScene(t, "default", resync)
	s.setCredentials("token "+w.gitea.Token, w.gitea.User, w.gitea.Password)
	w.gitea.addUser(t, "builder")
	samples := map[*kind]*object{}
	for _, sample := range readBundle(t, "objects.yaml") {
		o := &object{scene: s, kind: kindNamed(sample.GetKind()), name: sample.GetName()}
		g.Expect(create(t, o.client(), sample)).To(Succeed())
		samples[o.kind] = o
	}
	g.Expect(samples).To(HaveLen(len(kinds)))
	versions := map[*kind]string{}
	for k, o := range samples {
		versions[k] = o.awaitReady().get().GetResourceVersion()
	}
	g.Expect(w.gitea.callAs(t, "token "+samples[token].storedToken(), "GET /repos/shop/storefront/branches")).To(HaveLen(1),
		"the token, the membership and the team together open the private repository")

	id := w.gitea.list(t, "/repos/shop/storefront/labels")[0]["id"]
	g.Expect(fmt.Sprint(id)).To(MatchRegexp(`^\d{7}$`))
	g.Expect(samples[label].status("id")).To(Equal(id))
	g.Expect(samples[label].status("externalRef")).To(Equal(fmt.Sprint(w.proxies[label].url, apiPath, "/repos/shop/storefront/labels/", id)))

	calls := map[*kind]func() []string{}
	for k, p := range w.proxies {
		calls[k] = p.record()
	}
	expectSteady := func() {
		t.Helper()
		seen := map[*kind]int{}
		for k := range samples {
			seen[k] = len(calls[k]())
		}
		for k, o := range samples {
			g.Eventually(func() int { return len(calls[k]()) }).Should(BeNumerically(">=", seen[k]+5), k.name)
			g.Expect(writes(calls[k]())).To(BeEmpty(), k.name)
			g.Expect(o.get().GetResourceVersion()).To(Equal(versions[k]), o.describe)
		}
	}
	expectSteady()
	s.restart(resync)
	expectSteady()

	// All at once, as by kubectl delete -f: parents may go before their children.
	for _, k := range kinds {
		samples[k].delete()
	}
	for _, o := range samples {
		o.await("Gone")
	}
	g.Expect(w.gitea.list(t, "/admin/orgs")).NotTo(ContainElement(HaveKeyWithValue("username", "shop")))
	g.Expect(w.gitea.list(t, "/users/builder/tokens")).To(BeEmpty())
}
