package gitea_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// patient lets a manager wait at many calls at once, for as long as it takes to set them all up.
var patient = []string{"--http-timeout=4m", "--max-calls-per-host=100", "--workers=10000"}

// victim is an object that waits in a trap.
type victim struct {
	*object
	trap *trap
}

// testKills kills the manager once for each operation, while objects of each kind wait at each moment of each call.
func (w *world) testKills(t *testing.T) {
	for _, op := range []operation{creation, update, deletion} {
		t.Run(op.name, func(t *testing.T) {
			s, victims := w.killManager(t, "kill-"+op.name, op.strandEverywhere)
			for _, k := range kinds {
				for _, v := range victims[k] {
					v.trap.release()
				}
			}
			s.start()
			s.forEachKind("recovers", func(s *scene, k *kind) {
				for _, v := range victims[k] {
					op.expectRecovery(v.of(s), v.trap)
				}
			})
			// All organisations share one list. A page more would change the calls of a later search.
			for _, v := range victims[organization] {
				if o := v.of(s); o.state() != "Gone" {
					o.delete().expectRemoved()
				}
			}
		})
	}
}

// testLateCreate lets a dead manager's create reach Gitea only after its successor has looked and found nothing.
func (w *world) testLateCreate(t *testing.T) {
	s, victims := w.killManager(t, "late", func(s *scene, k *kind) []victim {
		first := slices.IndexFunc(creation.rehearse(s, k), isWrite)
		return []victim{creation.strand(s.plan(k), first, during)}
	})
	for _, p := range w.proxies {
		p.reset()
	}
	s.start("--http-timeout=1m")
	s.forEachKind("waits for it", func(s *scene, k *kind) {
		g, o, trap := NewWithT(s.t), victims[k][0].of(s), victims[k][0].trap
		g.Expect(o.await("Creating.*under way").resources()).To(BeEmpty())

		trap.release()
		id := o.resource()["id"]
		creation.expectRecovery(o.annotate(often), trap)
		if k != token {
			g.Expect(o.resource()["id"]).To(Equal(id))
			g.Expect(s.proxies[k].all()).NotTo(ContainElement(trap.call))
		}
	})
}

// killManager returns a scene whose manager has died while the victims waited for their replies.
func (w *world) killManager(t *testing.T, namespace string, strand func(*scene, *kind) []victim) (*scene, map[*kind][]victim) {
	s := w.newScene(t, namespace, patient...).withParents()
	for _, parent := range s.parents {
		parent.pause()
	}
	var mu sync.Mutex
	victims := map[*kind][]victim{}
	s.forEachKind("is stranded", func(s *scene, k *kind) {
		stranded := strand(s, k)
		mu.Lock()
		defer mu.Unlock()
		victims[k] = stranded
	})
	s.kill()
	return s, victims
}

func (op operation) strandEverywhere(s *scene, k *kind) []victim {
	calls, moments := op.rehearse(s, k), []moment{before, during, after}
	var victims []victim
	for i, o := range op.prepare(s, k, len(calls)*len(moments)) {
		skip := i / len(moments)
		v := op.strand(o, skip, moments[i%len(moments)])
		method, _, _ := strings.Cut(calls[skip], " ")
		NewWithT(s.t).Expect(v.trap.call).To(HavePrefix(method), "call %d of %q", skip, calls)
		victims = append(victims, v)
	}
	s.t.Logf("%d kill points in %q", len(victims), calls)
	return victims
}

// strand takes an object through the first skip calls of the operation, and leaves it at the next. The calls are
// known to be its own because every other object of its kind is paused or stranded.
func (op operation) strand(o *object, skip int, m moment) victim {
	trap := o.proxies[o.kind].arm(skip, m)
	op.begin(o)
	NewWithT(o.t).Eventually(trap.sprung).WithPolling(5*time.Millisecond).Should(BeClosed(), o.describe)
	return victim{o, trap}
}

// expectRecovery allows a user's help in one case: Gitea has made a token, and nobody has heard what it is.
func (op operation) expectRecovery(o *object, trap *trap) {
	o.t.Helper()
	if o.kind == token && trap.moment != before && strings.HasPrefix(trap.call, "POST ") {
		lost := o.await("CreateOutcomeUnknown").resource()["id"]
		o.annotate("retry-create=1").awaitReady()
		NewWithT(o.t).Expect(o.resource()["id"]).NotTo(Equal(lost))
	}
	op.end(o)
}
