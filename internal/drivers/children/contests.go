package children

import (
	"maps"
	"sync"
	"time"

	"github.com/crd-registrar/registrar/internal/apply"
)

const (
	// freeRepairs are made at once. More, each within calm of the last, mean a persistent writer.
	freeRepairs = 5
	// calm is how long a repair must stand, beyond its back-off, for a contest to be over.
	calm       = 10 * time.Second
	maxBackoff = 30 * time.Second
)

// contests counts recent repairs per child, so that we back off from a writer who keeps undoing them.
type contests struct {
	mu      sync.Mutex
	repairs map[apply.Ref]repairs
	swept   time.Time
}

type repairs struct {
	count int
	next  time.Time // when the next is allowed
	what  string
}

// contest is the present state of a fight over one child.
type contest struct {
	wait time.Duration // until the next repair is allowed; it runs on below zero
	what string
}

func (r repairs) over() bool { return time.Since(r.next) > calm }

func (r repairs) contest() *contest {
	if r.count <= freeRepairs || r.over() {
		return nil
	}
	return &contest{wait: time.Until(r.next), what: r.what}
}

// nextLook is when to repair a child that is broken, or else to see the contest end.
func (c *contest) nextLook(broken bool) time.Duration {
	if broken {
		return max(c.wait, 0) + time.Millisecond
	}
	return max(c.wait+calm, 0) + time.Millisecond
}

// current returns nil unless the child is contested.
func (c *contests) current(child apply.Ref) *contest {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.repairs[child].contest()
}

// forgive ends the count for a child that we delete ourselves.
func (c *contests) forgive(child apply.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.repairs, child)
}

// repaired counts one repair.
func (c *contests) repaired(child apply.Ref, what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.repairs == nil {
		c.repairs = map[apply.Ref]repairs{}
	}
	if time.Since(c.swept) > calm {
		c.swept = time.Now()
		maps.DeleteFunc(c.repairs, func(_ apply.Ref, r repairs) bool { return r.over() })
	}
	r := c.repairs[child]
	if r.over() {
		r.count = 0
	}
	r.count++
	r.next, r.what = time.Now(), what
	if r.count > freeRepairs {
		r.next = r.next.Add(min(time.Second<<min(r.count-freeRepairs-1, 5), maxBackoff))
	}
	c.repairs[child] = r
}
