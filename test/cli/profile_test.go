package cli_test

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestKindsUnderTheConfigConnectorProfile(t *testing.T) {
	t.Parallel()
	plane := startPlane(t)
	a := newAdmin(t, plane.Config, plane.Kubeconfig)
	manager, err := plane.StartProcess(filepath.Join(binDir, "manager"),
		"--kubeconfig", plane.Kubeconfig, "--health-probe-bind-address=0", "--profile=config-connector")
	a.Expect(err).NotTo(HaveOccurred())
	const ours, theirs = "registrar.dev/managed", "cnrm.cloud.google.com/managed-by-kcc"
	a.apply(edited(t, site+"/crd.yaml", ours, theirs), edited(t, webapp+"/crd.yaml", ours, theirs),
		readFile(t, webapp, "blueprint.yaml"), readFile(t, webapp, "object.yaml"))
	a.Eventually(a.table("status")).Should(Equal([]string{
		"KIND REGISTRATION BLUEPRINT READY MANAGER MESSAGE",
		"sites.example.com Running None 0/0 Live",
		"webapps.example.com Running Compiled 1/1 Live",
	}))

	a.Expect(a.run("release", "--all")).To(fail(0, "Found no object with Registrar's finalizers"))
	a.Expect(manager.Stop()).To(Succeed())
	a.Expect(a.table("status")()).To(ContainElement("sites.example.com Stale None 0/0 None no manager of Registrar's runs for the kind"))
}
