// Package interop checks Registrar against Config Connector's own Go types, clients and CRDs. It is a module of its
// own because Config Connector's relies on replace directives that its importers do not inherit.
package interop

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/crd-registrar/registrar/internal/controlplane"
)

const (
	configConnector = "github.com/GoogleCloudPlatform/k8s-config-connector"
	patience        = 3 * time.Minute
)

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(patience)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	goleak.VerifyTestMain(m)
}

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	var complaints bytes.Buffer
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Stderr = &complaints
	output, err := command.Output()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), complaints.String())
	return string(bytes.TrimSpace(output))
}

// startCluster returns a control plane with these CRDs, as Config Connector's module ships them.
func startCluster(t *testing.T, crds ...string) *controlplane.Plane {
	t.Helper()
	g := NewWithT(t)
	plane, err := controlplane.Start(t.Context(), controlplane.Options{Progress: t.Output()})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(plane.Stop()).To(Succeed()) })

	folder := filepath.Join(goCommand(t, "list", "-m", "-f", "{{.Dir}}", configConnector), "config", "crds", "resources")
	options := envtest.CRDInstallOptions{ErrorIfPathMissing: true, MaxTime: patience}
	for _, crd := range crds {
		options.Paths = append(options.Paths, filepath.Join(folder, "apiextensions.k8s.io_v1_customresourcedefinition_"+crd+".yaml"))
	}
	g.Expect(envtest.InstallCRDs(plane.Config, options)).To(HaveLen(len(crds)))
	return plane
}

// startManager builds the binary in its own module, so that Config Connector's requirements cannot change it.
func startManager(t *testing.T, plane *controlplane.Plane) {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "manager")
	goCommand(t, "-C", "../..", "build", "-o", binary, "./cmd/manager")
	manager, err := plane.StartProcess(binary, "--kubeconfig", plane.Kubeconfig, "--profile=config-connector", "--health-probe-bind-address=0")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		if err := manager.Stop(); err != nil || t.Failed() {
			t.Errorf("the manager ended with %v%s", err, manager.LogTail())
		}
	})
}
