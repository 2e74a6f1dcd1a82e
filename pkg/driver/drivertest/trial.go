package drivertest

import (
	"maps"
	"slices"
	"testing"

	"github.com/crd-registrar/registrar/pkg/driver"
)

// trial is one check of one Subject.
type trial struct {
	*testing.T
	Subject
	driver driver.Driver
}

// things is what Subject.List returns.
type things map[string]string

func (ts things) settings() []string { return slices.Sorted(maps.Values(ts)) }

// resemble ignores identities, so that what was made again can match.
func (ts things) resemble(others things) bool { return slices.Equal(ts.settings(), others.settings()) }

// things copies the list, which may be the very map that a fake changes.
func (c *trial) things() things { return maps.Clone(c.List()) }

func (c *trial) restart() { c.driver = c.NewDriver() }

func (c *trial) need(hook string, given bool) {
	if !given {
		c.Skipf("the Subject has no %s", hook)
	}
}

func (c *trial) expectThings(problem string, want things) {
	c.Helper()
	if got := c.things(); !maps.Equal(got, want) {
		c.Fatalf("%s:\n got %q\nwant %q", problem, got, want)
	}
}

// expectUntouched allows new things beside the old.
func (c *trial) expectUntouched(problem string, old things) {
	c.Helper()
	now := c.things()
	for id, settings := range old {
		if got, exists := now[id]; !exists || got != settings {
			c.Fatalf("%s:\nbefore %q\n after %q", problem, old, now)
		}
	}
}

// expectSurvivors allows changed settings too.
func (c *trial) expectSurvivors(problem string, old things) {
	c.Helper()
	now := c.things()
	for id := range old {
		if _, exists := now[id]; !exists {
			c.Fatalf("%s:\nbefore %q\n after %q", problem, old, now)
		}
	}
}

// disturb runs a hook, and refuses one without effect, after which a check would pass for nothing.
func (c *trial) disturb(name string, hook func()) things {
	c.Helper()
	before := c.things()
	hook()
	after := c.things()
	if maps.Equal(before, after) {
		c.Fatalf("the Subject's %s changed nothing that List shows: %q", name, after)
	}
	return after
}

// created returns a new object that is Ready, and what it has made.
func (c *trial) created() (*object, things) {
	c.Helper()
	o := c.newObject()
	return o, o.converge()
}

func asGiven(*object) {}

// rehearse returns what an object makes when nothing interferes, and leaves the world empty again.
func (c *trial) rehearse(prepare func(*object)) things {
	c.Helper()
	o := c.newObject()
	prepare(o)
	made := o.converge()
	o.deleteAll()
	return made
}
