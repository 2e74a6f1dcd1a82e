package gitea_test

import (
	"slices"

	. "github.com/onsi/gomega"
)

// operation is what an object is doing when the manager dies.
type operation struct {
	name string
	// existing says that it starts from an object that is ready.
	existing bool
	begin    func(*object)
	// end waits for the operation, and checks what it leaves in Gitea.
	end func(*object)
}

var (
	creation = operation{
		name:  "create",
		begin: func(o *object) { o.create() },
		end:   func(o *object) { o.expectSettled(o.kind.created) },
	}
	// update also renames, which moves a repository's ref.
	update = operation{
		name: "update", existing: true,
		begin: func(o *object) {
			if o.kind.rename != "" {
				o.change(o.kind.rename)
			}
			o.change(o.kind.edit, "actuation")
		},
		end: func(o *object) {
			o.expectSettled(o.kind.edited)
			if o.kind.rename != "" {
				NewWithT(o.t).Expect(o.expand("$key")).To(HaveSuffix(o.name + "-b"))
			}
		},
	}
	deletion = operation{
		name: "delete", existing: true,
		begin: func(o *object) { o.delete().annotate("actuation") },
		end:   (*object).expectRemoved,
	}
)

// prepare returns objects that make no call until the operation begins.
func (op operation) prepare(s *scene, k *kind, count int) []*object {
	objects := make([]*object, count)
	for i := range objects {
		objects[i] = s.plan(k)
	}
	if op.existing {
		createPaused(objects...)
	}
	return objects
}

func createPaused(objects ...*object) {
	for _, o := range objects {
		o.create()
	}
	for _, o := range objects {
		o.awaitReady().annotate("actuation=paused")
	}
	for _, o := range objects {
		o.await("Paused")
	}
}

// rehearse returns the calls that the operation makes when nothing goes wrong.
func (op operation) rehearse(s *scene, k *kind) []string {
	// Without a neighbour, a search would take a call less than it will for later objects.
	createPaused(s.plan(k))
	o := op.prepare(s, k, 1)[0]
	recorded := s.proxies[k].record()
	op.begin(o)
	op.end(o)
	if o.state() != "Gone" {
		o.pause()
	}
	calls := recorded()
	NewWithT(s.t).Expect(slices.ContainsFunc(calls, isWrite)).To(BeTrue(), "%q", calls)
	// A repeated last read is that of a further pass, which need not happen.
	for n := len(calls); n > 1 && calls[n-1] == calls[n-2]; n-- {
		calls = calls[:n-1]
	}
	return calls
}
