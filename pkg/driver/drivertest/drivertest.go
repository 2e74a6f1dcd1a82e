// Package drivertest checks that a driver keeps the promises that the resource controller relies on.
//
// It calls the driver as the controller would, and judges by the outside world and not by what the driver says of it.
// It needs no API server. A later release may add checks of the same promises.
package drivertest

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/pkg/driver"
)

// Subject is a driver, an object, and a share of the outside world in which nothing exists for that object yet.
//
// NewDriver, Object and List are required. A check that needs another hook is skipped without it. Hooks go around the
// driver, return when their work is done, and fail the test if they cannot do it.
type Subject struct {
	// NewDriver returns the driver as a manager that has just started would have it. It is called again for each
	// restart, also during an outage.
	NewDriver func() driver.Driver
	// Object is as the API server would return it, with defaults. The suite sets its UID, generation, finalizers
	// and status.
	Object *unstructured.Unstructured
	// List returns everything in this share of the world, duplicates included. A key is an identity that a thing
	// made again would not have, such as its ID. A value shows the settings that the driver manages, without IDs,
	// times or ownership marks. It is not called during an outage.
	List func() map[string]string

	// Edits are changes to Object that List will show, each tried by itself. Include one that makes the driver
	// replace something, if there is any.
	Edits []func(*unstructured.Unstructured)
	// Drift changes a setting of what the driver has made.
	Drift func()
	// Remove deletes all that the driver has made.
	Remove func()
	// Plant makes what Object stands for as someone else would have, with other settings.
	Plant func()
	// Outage makes the driver's calls to the outside world fail, until end is called.
	Outage func() (end func())

	// OwnedByName says that things belong to an object's namespace and name, and not to its UID. An object that is
	// made again under the same name must then find them. Otherwise it must leave them alone.
	OwnedByName bool
	// Timeout bounds each call of the driver, and each wait for a Pending result or an error to pass. The default
	// is a minute. A RequeueAfter is cut to a sixtieth of it, as the controller too may come back early.
	Timeout time.Duration
}

// Run runs each check as a subtest, one at a time. It calls subject for each, and for each crash, with the test whose
// Cleanup should remove whatever is left.
func Run(t *testing.T, subject func(t *testing.T) Subject) {
	t.Helper()
	s := suite(subject)
	s.run(t, "Create", checkCreate)
	s.run(t, "Observe", checkObserve)
	s.run(t, "Edit", checkEdit)
	s.run(t, "Drift", checkDrift)
	s.run(t, "OutsideDeletion", checkOutsideDeletion)
	s.run(t, "Delete", checkDelete)
	s.run(t, "Foreign", checkForeign)
	s.run(t, "Adopt", checkAdopt)
	s.run(t, "Replaced", checkReplaced)
	s.run(t, "Copy", checkCopy)
	s.run(t, "Namesake", checkNamesake)
	s.run(t, "Abandon", checkAbandon)
	s.run(t, "Outage", checkOutage)
	s.run(t, "ReadOnly", checkReadOnly)
	t.Run("Keep", s.checkKeep)
	t.Run("Crash", s.checkCrashes)
}

// maxSubtests ends a series whose length only its subtests can tell, when -run leaves them out.
const maxSubtests = 200

type suite func(*testing.T) Subject

func (s suite) run(t *testing.T, name string, check func(*trial)) {
	t.Run(name, func(t *testing.T) {
		c := &trial{T: t, Subject: s(t)}
		if c.NewDriver == nil || c.Object == nil || c.List == nil {
			t.Fatal("a Subject needs NewDriver, Object and List")
		}
		c.Timeout = cmp.Or(c.Timeout, time.Minute)
		c.expectThings("the Subject's world does not start empty", nil)
		c.restart()
		check(c)
	})
}

// forEachEdit learns the number of edits from the Subjects that check asks for.
func (s suite) forEachEdit(check func(s suite, name string, edit func(*object))) {
	for i, edits := 0, maxSubtests; i < edits; i++ {
		counting := func(t *testing.T) Subject {
			edits = 0 // It stays so after a failure or a skip.
			subject := s(t)
			if edits = len(subject.Edits); i >= edits {
				t.Skipf("the Subject has no Edits[%d]", i)
			}
			return subject
		}
		check(counting, fmt.Sprint("Edit", i), func(o *object) { o.edit(o.Edits[i]) })
	}
}
