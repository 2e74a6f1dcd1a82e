package drivertest

import (
	"strconv"
	"testing"
)

// checkCrashes interrupts each kind of work at each point. Then the object either lives on or is deleted at once.
func (s suite) checkCrashes(t *testing.T) {
	s.bothWays(t, "Create", asGiven, asGiven)
	s.bothWays(t, "CreateAgain", asGiven, func(o *object) {
		o.need("Remove", o.Remove != nil)
		o.converge()
		o.disturb("Remove", o.Remove)
	})
	s.forEachEdit(func(s suite, name string, edit func(*object)) {
		s.bothWays(t, name, edit, func(o *object) {
			o.converge()
			edit(o)
		})
	})
	// Deleting an object in the middle of an adoption may rightly go either way.
	s.atEachPoint(t, "Adopt", resume(asGiven, func(o *object) {
		o.need("Plant", o.Plant != nil)
		o.disturb("Plant", o.Plant)
		o.adopt = true
	}))
	s.atEachPoint(t, "Delete", func(o *object, point int) {
		o.converge()
		o.interrupt(point, o.finalize, turn.released)
		o.deleteAll()
	})
}

func (s suite) bothWays(t *testing.T, name string, goal, prepare func(*object)) {
	s.atEachPoint(t, name, resume(goal, prepare))
	s.atEachPoint(t, name+"ThenDelete", giveUp(prepare))
}

// atEachPoint gives each point a Subject, until a life has passed without reaching its point.
func (s suite) atEachPoint(t *testing.T, name string, life func(o *object, point int)) {
	t.Run(name, func(t *testing.T) {
		for point, more := 1, true; more && point <= maxSubtests; point++ {
			last := suite(func(t *testing.T) Subject {
				more = false // It stays so after a failure or a skip.
				return s(t)
			})
			last.run(t, strconv.Itoa(point), func(c *trial) {
				o := c.newObject()
				life(o, point)
				more = o.fault.struck != ""
			})
		}
	})
}

// interrupt takes turns until the fault has struck or the work is done.
func (o *object) interrupt(point int, take func() turn, done func(turn) bool) {
	o.Helper()
	o.fault = fault{countdown: point}
	o.await("the work that is to be interrupted", take, func(t turn) bool { return o.fault.struck != "" || done(t) })
	o.fault.countdown = 0
	if o.fault.struck != "" {
		o.Log(o.fault.struck)
	}
}

func (o *object) interruptSync(point int) {
	o.Helper()
	o.interrupt(point, o.sync, func(t turn) bool { return t.isReady() && len(o.things()) > 0 })
}

// resume is a life that must end up like that of a new object to which goal is done. prepare leads up to the work.
func resume(goal, prepare func(*object)) func(*object, int) {
	return func(o *object, point int) {
		want := o.rehearse(goal)
		prepare(o)
		o.interruptSync(point)
		if o.reach("the recovery", want, turn.unknown).unknown() {
			o.rest()
			o.expectNoDuplicate(want)
			o.deleteUnlessUnknown()
			return
		}
		o.expectSteady()
		o.deleteAll()
	}
}

// giveUp is a life that ends with a deletion right after the fault.
func giveUp(prepare func(*object)) func(*object, int) {
	return func(o *object, point int) {
		prepare(o)
		o.interruptSync(point)
		o.deleteUnlessUnknown()
	}
}

// deleteUnlessUnknown lets a driver that cannot know what it has made keep the finalizer and say so.
func (o *object) deleteUnlessUnknown() {
	o.Helper()
	if o.await("Delete to finish", o.finalize, func(t turn) bool { return t.released() || t.unknown() }).released() {
		o.deleteAll()
	}
}
