// Package gitea_test runs examples/gitea with the built manager, a real API server and a real Gitea.
package gitea_test

import (
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	_ "github.com/crd-registrar/registrar/internal/cli" // Without it, go test would reuse a result after the programs changed.
)

const bundle = "../../examples/gitea"

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	goleak.VerifyTestMain(m)
}

// TestGitea runs its parts in turn, because they share the bundle's CRDs and its credentials.
func TestGitea(t *testing.T) {
	w := newWorld(t)
	// This comes first: later parts leave objects that no manager serves, which would hold up their CRDs.
	t.Run("CRD deletion", w.testCRDDeletion)
	t.Run("samples", w.testSamples)
	t.Run("life", w.testLife)
	t.Run("observe", w.testObserve)
	t.Run("renames", w.testRenames)
	t.Run("names", w.testNames)
	t.Run("rotation", w.testRotation)
	t.Run("outage", w.testOutage)
	t.Run("kills", w.testKills)
	t.Run("late create", w.testLateCreate)
}
