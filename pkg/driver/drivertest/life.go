package drivertest

import "maps"

func checkCreate(c *trial) {
	o := c.newObject()
	given := map[string]any{}
	o.await("the object to be Ready, with something for List to show", o.sync, func(t turn) bool {
		if t.isReady() {
			maps.Copy(given, o.fields)
		}
		return t.isReady() && len(o.things()) > 0
	})
	o.expectSteady()

	// The status is written after Apply has returned, so a crash or a conflict loses it.
	o.fields = nil
	o.rest()
	for name := range given {
		if _, back := o.fields[name]; !back {
			c.Fatalf("status.%s does not come back when it is lost: Observe must give it too", name)
		}
	}
}

func checkObserve(c *trial) {
	o := c.newObject()
	look := func(when string) {
		c.Helper()
		before := c.things()
		for range repeats {
			o.await("Observe to answer "+when, o.observe, turn.answered)
		}
		c.expectThings("Observe changed the world "+when, before)
	}
	look("before the creation")
	o.converge()
	look("at steady state")
	if c.Drift != nil {
		c.disturb("Drift", c.Drift)
		look("after drift")
	}
	if len(c.Edits) > 0 {
		o.edit(c.Edits[0])
		look("after an edit")
	}
	if c.Remove != nil {
		c.disturb("Remove", c.Remove)
		look("after an outside deletion")
	}
}

// checkEdit wants an edited object to end up like one that was created so.
func checkEdit(c *trial) {
	c.need("Edits", len(c.Edits) > 0)
	for i, edit := range c.Edits {
		c.Logf("Edits[%d]", i)
		want := c.rehearse(func(o *object) { o.edit(edit) })
		o, before := c.created()
		if before.resemble(want) {
			c.Fatalf("the edit changes nothing that List shows: %q", before)
		}
		o.edit(edit)
		o.reach("the edit to be applied", want)
		o.expectSteady()
		o.deleteAll()
	}
}

func checkDrift(c *trial) {
	c.need("Drift", c.Drift != nil)
	o, want := c.created()
	c.disturb("Drift", c.Drift)
	o.reach("the drift to be repaired", want)
	o.expectSteady()
}

func checkOutsideDeletion(c *trial) {
	c.need("Remove", c.Remove != nil)
	o, want := c.created()
	c.disturb("Remove", c.Remove)
	o.reach("it to be made again", want)
	o.expectSteady()
	o.deleteAll()

	o, _ = c.created()
	c.disturb("Remove", c.Remove)
	o.await("Delete to finish for what is already gone", o.finalize, turn.released)
	c.expectThings("Delete made something", nil)
}

func checkDelete(c *trial) {
	unborn := c.newObject()
	unborn.await("Delete to finish for what was never created", unborn.finalize, turn.released)

	// A manager may start with the deletion, and may fail to remove the finalizer afterwards.
	o, _ := c.created()
	c.restart()
	o.deleteAll()
	o.await("a repeated Delete to finish", o.finalize, turn.released)
	c.expectThings("a repeated Delete made something", nil)
}

func checkOutage(c *trial) {
	c.need("Outage", c.Outage != nil)
	o, made := c.created()
	c.duringOutage(func() {
		for restarted := range 2 {
			for range repeats {
				t := o.expectRetry(o.sync())
				if t.applied && !t.seen.Exists {
					c.Fatal("Observe took an outage for absence")
				}
				// Only a driver that was running can have a cache to answer from.
				if t.isReady() && restarted > 0 {
					c.Fatal("Observe reported no error in an outage")
				}
			}
			c.restart()
		}
	})
	o.converge()
	c.expectThings("the world changed over an outage", made)

	c.duringOutage(func() {
		for range repeats {
			if o.expectRetry(o.finalize()).released() {
				c.Fatal("Delete finished in an outage")
			}
		}
	})
	o.deleteAll()

	o = c.newObject()
	c.duringOutage(func() {
		if o.expectRetry(o.sync()).isReady() {
			c.Fatal("a new object became Ready in an outage")
		}
	})
	o.reach("the creation after an outage", made, turn.unknown)
}

func (c *trial) duringOutage(check func()) {
	end := c.Outage()
	defer end()
	check()
}

func (o *object) expectRetry(t turn) turn {
	o.Helper()
	if t.stalled() {
		o.Fatalf("an outage passes, so it must not give a terminal error: %v", t.err)
	}
	return t
}

func checkReadOnly(c *trial) {
	watch := func(o *object, what string, done func(turn) bool) {
		c.Helper()
		before := c.things()
		o.readOnly = true
		o.await("an observed object "+what, o.sync, func(t turn) bool { return !maps.Equal(c.things(), before) || done(t) })
		c.expectThings("the world changed under ReadOnly", before)
		o.readOnly = false
	}
	differs := func(t turn) bool { return t.answered() && !t.isReady() }

	o := c.newObject()
	watch(o, "to report that nothing exists", differs)
	o.converge()
	o.expectSteady()
	watch(o, "to be Ready", turn.isReady)
	if c.Drift != nil {
		c.disturb("Drift", c.Drift)
		watch(o, "to report drift", differs)
	}
	o.deleteAll()

	if c.Plant != nil {
		foreign := c.disturb("Plant", c.Plant)
		o = c.newObject()
		o.adopt = true
		watch(o, "to see what is foreign", func(t turn) bool { return t.answered() && t.seen.Exists })
		o.adopt = false
		o.awaitForeign(foreign)
	}
}
