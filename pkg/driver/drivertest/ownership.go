package drivertest

import (
	"maps"
	"testing"
)

func checkForeign(c *trial) {
	c.need("Plant", c.Plant != nil)
	foreign := c.disturb("Plant", c.Plant)
	c.newObject().delete()
	c.expectThings("Delete touched what is foreign", foreign)

	o := c.newObject()
	for range repeats {
		o.awaitForeign(foreign)
	}
	o.delete()
	c.expectThings("Delete touched what is foreign", foreign)
}

func checkAdopt(c *trial) {
	c.need("Plant", c.Plant != nil)
	want := c.rehearse(asGiven)
	foreign := c.disturb("Plant", c.Plant)
	o := c.newObject()
	o.awaitForeign(foreign)
	o.takeOver(foreign, want)
}

// takeOver adopts, and then checks that the object is the owner without being told to adopt.
func (o *object) takeOver(foreign, want things) {
	o.Helper()
	o.adopt = true
	o.reach("the adoption", want)
	o.expectSurvivors("adoption destroyed what it was to take over", foreign)
	o.adopt = false
	o.expectSteady()
	o.deleteAll()
}

// checkReplaced has someone else's thing take the place of the object's own.
func checkReplaced(c *trial) {
	c.need("Remove and Plant", c.Remove != nil && c.Plant != nil)
	for _, noticed := range []bool{false, true} {
		o, _ := c.created()
		c.disturb("Remove", c.Remove)
		foreign := c.disturb("Plant", c.Plant)
		if noticed {
			o.await("the newcomer to be refused", o.sync, func(t turn) bool {
				c.expectUntouched("a newcomer was taken for the object's own", foreign)
				return t.refused()
			})
		}
		// A driver that addresses by name cannot tell that its own thing was not renamed, and may hold on to say so.
		o.await("Delete to finish, or to say why it cannot", o.finalize, func(t turn) bool { return t.released() || t.answered() && t.refused() })
		c.expectThings("Delete took a newcomer for the object's own", foreign)
		c.Remove()
	}
}

// copy is what a restore or a careless clone makes: all but the UID and the checkpoint.
func (o *object) copy() *object {
	clone := o.newObject()
	clone.fields, clone.ready = maps.Clone(o.fields), o.ready
	return clone
}

func checkCopy(c *trial) {
	o, made := c.created()
	o.expectUnharmedBy(made, func() *object {
		clone := o.copy()
		clone.stored.SetName(o.stored.GetName() + "-copy")
		return clone
	})
}

func checkNamesake(c *trial) {
	o, made := c.created()
	if c.OwnedByName {
		heir := o.copy()
		heir.converge()
		c.expectThings("an object of the same name did not find its things", made)
		heir.deleteAll()
		return
	}
	o.expectUnharmedBy(made, o.copy)
	if o.copy().rest().isReady() && maps.Equal(c.things(), made) {
		c.Fatal("a copy is Ready with the original's things")
	}
}

// expectUnharmedBy lets copies live and die. They may be refused, or make things of their own.
func (o *object) expectUnharmedBy(made things, newCopy func() *object) {
	o.Helper()
	newCopy().delete()
	o.expectThings("deleting a copy touched the original's things", made)

	clone := newCopy()
	clone.rest()
	if len(o.Edits) > 0 {
		clone.edit(o.Edits[0])
		clone.rest()
	}
	o.expectUntouched("a copy touched the original's things", made)
	clone.delete()
	o.expectThings("deleting a copy touched the original's things, or leaked its own", made)
	o.expectSteady()
}

func checkAbandon(c *trial) {
	o, made := c.created()
	for range 2 {
		o.await("Abandon to finish", o.abandon, turn.released)
		c.expectThings("Abandon did not leave things as they were", made)
	}
	// A driver that cannot recognise what is foreign cannot adopt either.
	if c.Plant != nil {
		heir := c.newObject()
		if !c.OwnedByName {
			heir.awaitForeign(made)
		}
		heir.takeOver(made, made)
	}
}

// checkKeep needs a Subject for each edit, because what is kept stays in the world.
func (s suite) checkKeep(t *testing.T) {
	s.forEachEdit(func(s suite, name string, edit func(*object)) {
		s.run(t, name, func(c *trial) {
			o := c.newObject()
			o.keep = true
			made := o.converge()
			edit(o)
			o.rest()
			c.expectSurvivors("Apply destroyed something under Keep", made)
		})
	})
}
