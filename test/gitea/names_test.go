package gitea_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// testNames gives each kind names that would mean something else if they were pasted into a URL.
func (w *world) testNames(t *testing.T) {
	s := w.newScene(t, "names").withParents()
	s.forEachKind("takes or refuses each", func(s *scene, k *kind) {
		var earlier history
		for _, odd := range []string{"$name/x", "..", "x/../$name", "$name?x=1", "$name\n", "$name#x", "$name%2Fx"} {
			switch k {
			case team:
				if odd == ".." {
					testAcceptedName(s.plan(k), odd)
				} else {
					testRefusedName(s.plan(k), odd)
				}
			case organization, repository:
				testRefusedName(s.plan(k), odd)
			case label:
				testAcceptedName(s.plan(k), odd)
			case membership:
				earlier.testOddUser(s.plan(k), odd)
			case token:
				o := s.plan(k)
				testAcceptedName(o, odd)
				earlier = append(earlier, o.name)
				earlier.testOddUser(s.plan(k), odd)
			case webhook:
				earlier.testOddRepository(s.plan(k), odd)
			}
		}
	})
}

func testAcceptedName(o *object, odd string) {
	g := NewWithT(o.t)
	o.createWith(fmt.Sprintf("{name: %q}", odd)).awaitReady()
	beIt := And(HaveKeyWithValue("name", o.expand(odd)), HaveKeyWithValue("id", o.status("id")))
	g.Expect(o.gitea.list(o.t, o.expand(o.kind.list))).To(ContainElement(beIt))
	o.delete().await("Gone")
	g.Expect(o.gitea.list(o.t, o.expand(o.kind.list))).NotTo(ContainElement(beIt))
}

// Gitea refuses these names, in one case with a 500 that does not say whether anything was made.
func testRefusedName(o *object, odd string) {
	o.createWith(fmt.Sprintf("{name: %q}", odd)).await(`(UpdateFailed|CreateOutcomeUnknown).*(422|500)`)
	NewWithT(o.t).Expect(o.resources()).To(BeEmpty())
	o.annotate("deletion-policy=abandon").delete().await("Gone")
}

// A user's name goes into the path. Since $name is a user, a path that lost or resolved a part would succeed.
func (earlier *history) testOddUser(o *object, odd string) {
	calls := o.proxies[o.kind].record()
	o.createWith(fmt.Sprintf("{user: %q}", odd)).await("UpdateFailed").delete().expectRemoved()
	earlier.expectOneSegment(o, calls(), o.expand(odd))
}

// A repository's name reaches the path from an input. Only another writer of its status could make it odd.
func (earlier *history) testOddRepository(o *object, odd string) {
	parent := o.plan(repository).create("actuation=paused").await("Paused")
	// The name is built on that of a real repository.
	name := o.parents[repository].expand(odd)
	parent.patch(fields{"status": fields{"owner": o.parents[organization].name, "name": name}}, "status")
	calls := o.proxies[o.kind].record()
	o.createWith("{repositoryRef: {name: " + parent.name + "}}").await("UpdateFailed").delete().expectRemoved()
	earlier.expectOneSegment(o, calls(), name)
}

// history has the names of a kind's earlier objects, whose last reads may come after they have gone.
type history []string

func (earlier *history) expectOneSegment(o *object, calls []string, name string) {
	o.t.Helper()
	g := NewWithT(o.t)
	var paths [][]string
	for _, call := range calls {
		path, _, _ := strings.Cut(call, "?")
		segments := strings.Split(path, "/")
		for i := range segments {
			segments[i], _ = url.PathUnescape(segments[i])
		}
		late := slices.ContainsFunc(segments, func(segment string) bool { return slices.Contains(*earlier, segment) })
		if path != "GET /user" && !late {
			paths = append(paths, segments)
		}
	}
	if strings.Contains(name, "..") || strings.Contains(name, "\n") {
		g.Expect(paths).To(BeEmpty(), "a server may resolve two dots, or end a line, even when they are escaped")
		return
	}
	g.Expect(paths).To(HaveEach(ContainElement(name)))
	*earlier = append(*earlier, name)
}
