package gitea_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
)

func (w *world) testRenames(t *testing.T) {
	w.newScene(t, "renames").withParents().run(map[string]func(*scene){
		"a repository takes its label and webhook along": testRenamedParent,
		"an organisation refuses another name":           testOrganizationName,
		"an outside rename is undone":                    testOutsideRename,
		"a newcomer takes the old name":                  func(s *scene) { testNewcomer(s, true) },
		"the object follows its own past a newcomer":     testFollowing,
		"a newcomer takes the organisation's name":       testOrganizationDisplaced,
		"a newcomer is first seen by a deletion":         func(s *scene) { testNewcomer(s, false) },
	})
}

func testRenamedParent(s *scene) {
	g := NewWithT(s.t)
	parent := s.plan(repository).create()
	s.parents[repository] = parent
	ids := map[*object]any{}
	for _, k := range []*kind{label, webhook} {
		child := s.plan(k).create()
		child.awaitReady()
		ids[child] = child.status("id")
	}

	parent.change(repository.rename).awaitReady()
	for child, id := range ids {
		g.Eventually(child.status).WithArguments("externalRef").Should(ContainSubstring("/"+parent.name+"-b/"), child.describe)
		child.change(child.kind.edit).awaitReady()
		list := parent.expand(repository.item) + map[*kind]string{label: "/labels", webhook: "/hooks"}[child.kind]
		g.Expect(s.gitea.list(s.t, list)).To(ConsistOf(And(HaveKeyWithValue("id", id), child.have(child.kind.edited))))
		child.delete().await("Gone")
		g.Expect(s.gitea.list(s.t, list)).To(BeEmpty())
	}
}

func testOrganizationName(s *scene) {
	g := NewWithT(s.t)
	o := s.plan(organization).create()
	id := o.expectSettled(organization.created)
	o.change("{name: $name-b}").await("UpdateFailed.*/username")
	g.Expect(o.resource()).To(o.have(organization.created))

	// The way that the README gives.
	o.outside("POST /orgs/$name/rename {new_name: $name-b}")
	g.Expect(o.annotate(often).expectSettled("{username: $name-b}")).To(Equal(id))
	o.delete().expectRemoved()
}

func testOutsideRename(s *scene) {
	o := s.plan(repository).create()
	id := o.expectSettled(repository.created)
	o.pause().outside("PATCH " + repository.item + " {name: $name-moved}")
	NewWithT(s.t).Expect(o.annotate("actuation").expectSettled(repository.created)).To(Equal(id))
}

func testNewcomer(s *scene, noticed bool) {
	g := NewWithT(s.t)
	o := s.plan(repository).create()
	id := o.expectSettled(repository.created)
	newcomer := o.displace()

	if noticed {
		o.annotate("actuation").await("Conflict").change(repository.edit).await("Conflict")
		g.Expect(o.resources()).To(ConsistOf(newcomer, And(HaveKeyWithValue("id", id), o.have("{name: $name-moved, description: first}"))))
		g.Expect([]any{o.status("id"), o.status("name")}).To(HaveExactElements(id, o.name+"-moved"))

		s.parents[repository] = o
		child := s.plan(label).create().awaitReady()
		g.Expect(child.resources()).To(BeEmpty(), "a new label stays out of the newcomer")
		g.Expect(child.status("externalRef")).To(ContainSubstring(o.name + "-moved/"))
		o.delete()
	} else {
		o.delete().annotate("actuation")
	}
	g.Expect(o.await("Gone").resources()).To(ConsistOf(newcomer))
}

func testFollowing(s *scene) {
	o := s.plan(repository).create()
	id := o.expectSettled(repository.created)
	newcomer := o.displace()
	o.annotate("actuation").await("Conflict").change("{name: $name-moved, description: second}").awaitReady()
	NewWithT(s.t).Expect(o.resources()).To(ConsistOf(newcomer, And(HaveKeyWithValue("id", id), o.have("{name: $name-moved, description: second}"))))
}

func testOrganizationDisplaced(s *scene) {
	g := NewWithT(s.t)
	parent := s.plan(organization).create().awaitReady()
	s.parents[organization] = parent
	o := s.plan(repository).create()
	id := o.expectSettled(repository.created)
	o.pause()
	parent.pause().outside("POST /orgs/$name/rename {new_name: $name-moved}")
	parent.outside("POST /orgs {username: $name}")
	moved := parent.expand("/orgs/$name-moved/repos")

	o.change(repository.edit, "actuation").await("UpToDate|Conflict")
	g.Expect(o.resources()).To(BeEmpty(), "nothing is made in the newcomer")
	g.Expect(s.gitea.list(s.t, moved)).To(ConsistOf(HaveKeyWithValue("id", id)))
	o.delete().await("Gone")
	g.Expect(s.gitea.list(s.t, moved)).To(BeEmpty())
}

// displace pauses a repository, renames it from outside and gives its name to another. It returns a matcher for that one.
func (o *object) displace() types.GomegaMatcher {
	o.t.Helper()
	o.pause().outside("PATCH " + repository.item + " {name: $name-moved}")
	newcomer := o.outside("POST " + repository.list + " {name: $name, description: foreign}").(fields)
	return And(HaveKeyWithValue("id", newcomer["id"]), o.have("{name: $name, description: foreign, private: false}"))
}
