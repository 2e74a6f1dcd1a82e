package drivertest_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"github.com/crd-registrar/registrar/pkg/driver"
	"github.com/crd-registrar/registrar/pkg/driver/drivertest"
)

const (
	neverUpToDate          flaw = "is never up to date"
	remembersInMemory      flaw = "applies again after a restart"
	restlessStatus         flaw = "has a new status each time"
	statusOnlyFromApply    flaw = "gives its status only in Apply"
	alwaysUpToDate         flaw = "never compares"
	repairsInObserve       flaw = "repairs in Observe"
	repairsWhenReadOnly    flaw = "repairs when ReadOnly"
	missesDeletion         flaw = "believes its checkpoint over the service"
	leaksWhenReplacing     flaw = "leaves what it replaces"
	ignoresKeep            flaw = "replaces under Keep"
	ownsWhatItFinds        flaw = "owns whatever it finds"
	ownsByDiskName         flaw = "owns whatever has its disk's name"
	ownsByObjectName       flaw = "owns by the object's name"
	trustsStatus           flaw = "owns what its status names"
	adoptsByReplacing      flaw = "adopts by replacing"
	forgetsAdoption        flaw = "adopts without marking"
	abandonDeletes         flaw = "deletes in Abandon"
	outageIsAbsence        flaw = "takes an outage for absence"
	outageIsFine           flaw = "takes an outage for health"
	outageIsTerminal       flaw = "gives up in an outage"
	deleteSwallowsErrors   flaw = "ignores errors in Delete"
	deletesNothing         flaw = "deletes nothing"
	deletesByName          flaw = "deletes by name"
	deletesOnlyOnce        flaw = "fails a repeated Delete"
	deleteNeedsAThing      flaw = "fails to delete what never was"
	deleteNeverEnds        flaw = "never finishes deleting"
	deleteNeedsStatus      flaw = "deletes by its status"
	checkpointsLate        flaw = "checkpoints after creating"
	ignoresCheckpointError flaw = "ignores a failed checkpoint"
	createsAgain           flaw = "repeats a creation of unknown outcome"
	deleteForgetsIntent    flaw = "finishes deleting after a creation of unknown outcome"

	idleHook flaw = "is tested with a Drift that does nothing"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func tagging(f flaw) drivertest.Subject {
	return subject(func(c *cloud) driver.Driver { return &tagger{cloud: c, flaw: f} })
}

func unsearchable(f flaw) drivertest.Subject {
	s := subject(func(c *cloud) driver.Driver { return blind{c, f} })
	s.Plant, s.Edits = nil, s.Edits[:1]
	return s
}

func TestARightDriverPasses(t *testing.T) {
	drivertest.Run(t, func(*testing.T) drivertest.Subject { return tagging("") })
}

func TestADriverMayStopAtAnUnknownOutcome(t *testing.T) {
	drivertest.Run(t, func(*testing.T) drivertest.Subject { return unsearchable("") })
}

func TestADriverMayOwnByName(t *testing.T) {
	drivertest.Run(t, func(*testing.T) drivertest.Subject {
		s := tagging(ownsByObjectName)
		s.OwnedByName = true
		return s
	})
}

func TestASlowDriverIsWaitedForWithOnlyTheRequiredHooks(t *testing.T) {
	drivertest.Run(t, func(t *testing.T) drivertest.Subject {
		s := subject(func(c *cloud) driver.Driver { return &slow{Driver: &tagger{cloud: c}, t: t} })
		return drivertest.Subject{NewDriver: s.NewDriver, Object: s.Object, List: s.List}
	})
}

const flawVariable = "DRIVERTEST_FLAW"

// A test cannot fail and pass, so each broken driver meets the suite in a second run of this program.
func TestBrokenDriversFail(t *testing.T) {
	if f := flaw(os.Getenv(flawVariable)); f != "" {
		drivertest.Run(t, func(*testing.T) drivertest.Subject { return broken(f) })
		return
	}
	for _, test := range []struct {
		flaw        flaw
		check, says string
	}{
		{neverUpToDate, "Create", "Apply was called at steady state"},
		{remembersInMemory, "Create", "Apply was called at steady state"},
		{restlessStatus, "Create", "the status or the checkpoint changes at steady state"},
		{statusOnlyFromApply, "Create", "status.tag does not come back"},
		{repairsInObserve, "Observe", "Observe changed the world after drift"},
		{alwaysUpToDate, "Edit", "in vain for the edit to be applied"},
		{leaksWhenReplacing, "Edit", "duplicated or left over"},
		{alwaysUpToDate, "Drift", "in vain for the drift to be repaired"},
		{idleHook, "Drift", "Drift changed nothing that List shows"},
		{missesDeletion, "OutsideDeletion", "in vain for it to be made again"},
		{deletesNothing, "Delete", "Delete finished and leaked"},
		{deletesOnlyOnce, "Delete", "in vain for a repeated Delete"},
		{deleteNeedsAThing, "Delete", "in vain for Delete to finish for what was never created"},
		{deleteNeverEnds, "Delete", "the last turn ended with Deleting"},
		{deletesByName, "Foreign", "Delete touched what is foreign"},
		{ownsWhatItFinds, "Adopt", "what is foreign was touched without adoption"},
		{adoptsByReplacing, "Adopt", "adoption destroyed what it was to take over"},
		{forgetsAdoption, "Adopt", "a Ready object went on to Conflict"},
		{ownsByDiskName, "Replaced", "took a newcomer for the object's own"},
		{trustsStatus, "Copy", "deleting a copy touched the original's things"},
		{ownsByObjectName, "Namesake", "deleting a copy touched the original's things"},
		{abandonDeletes, "Abandon", "Abandon did not leave things as they were"},
		{outageIsAbsence, "Outage", "took an outage for absence"},
		{outageIsFine, "Outage", "no error in an outage"},
		{outageIsTerminal, "Outage", "must not give a terminal error"},
		{deleteSwallowsErrors, "Outage", "Delete finished in an outage"},
		{repairsWhenReadOnly, "ReadOnly", "the world changed under ReadOnly"},
		{alwaysUpToDate, "ReadOnly", "in vain for an observed object to report drift"},
		{ignoresKeep, "Keep/Edit1", "destroyed something under Keep"},
		{checkpointsLate, "Crash/CreateThenDelete/2", "(?s)killed before a checkpoint.*Delete finished and leaked"},
		{ignoresCheckpointError, "Crash/Create/1", "(?s)a checkpoint failed.*duplicated"},
		{deleteNeedsStatus, "Crash/CreateThenDelete/4", "(?s)killed after Apply returned.*Delete finished and leaked"},
		{createsAgain, "Crash/Create/5", "(?s)killed before a checkpoint.*duplicated"},
		{deleteForgetsIntent, "Crash/CreateThenDelete/5", "(?s)killed before a checkpoint.*Delete finished and leaked"},
	} {
		t.Run(test.check+" fails one that "+string(test.flaw), func(t *testing.T) {
			g := NewWithT(t)
			name := "TestBrokenDriversFail/" + test.check
			command := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+strings.ReplaceAll(name, "/", "$/^")+"$")
			command.Env = append(os.Environ(), flawVariable+"="+string(test.flaw))
			output, err := command.CombinedOutput()
			g.Expect(err).To(MatchError("exit status 1"), "%s", output)
			g.Expect(string(output)).To(And(ContainSubstring("--- FAIL: "+name+" "), MatchRegexp(test.says)))
		})
	}
}

func broken(f flaw) drivertest.Subject {
	s := tagging(f)
	switch f {
	case createsAgain, deleteForgetsIntent:
		s = unsearchable(f)
	case idleHook:
		s.Drift = func() {}
	}
	s.Timeout = 500 * time.Millisecond
	return s
}
