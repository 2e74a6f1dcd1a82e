package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/client-go/tools/clientcmd"
)

func TestDevAppliesEachSave(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	folder := copyFolder(t, webapp)
	object, crd := filepath.Join(folder, "object.yaml"), filepath.Join(folder, "crd.yaml")
	const ownConfig = "not even a kubeconfig"
	u := user{t: t, kubeconfig: writeFile(t, filepath.Join(t.TempDir(), "config"), ownConfig)}

	log := gbytes.NewBuffer()
	dev := u.command(filepath.Join(binDir, "kubectl-registrar"), "dev", "-f", ".")
	dev.Dir, dev.Stdout, dev.Stderr = folder, log, log
	g.Expect(dev.Start()).To(Succeed())
	g.Eventually(log).Should(gbytes.Say(`(?s)export KUBECONFIG=.*no nodes.*WebApp default/hello is ready`))
	kubeconfig := string(regexp.MustCompile(`export KUBECONFIG=(.*)`).FindSubmatch(log.Contents())[1])
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(config.Host).To(HavePrefix("https://127.0.0.1:"))
	a := newAdmin(t, config, kubeconfig)
	spec := func(kind string) func() (any, error) {
		return func() (any, error) {
			live, err := a.get("{" + kind + ", metadata: {name: hello, namespace: default}}")
			return live.Object["spec"], err
		}
	}
	deployment, app := spec("apiVersion: apps/v1, kind: Deployment"), spec("apiVersion: example.com/v1, kind: WebApp")

	for _, save := range [][2]string{{"replicas: 2", "replicas: 3"}, {"replicas: 3", "replicas: 4"}} {
		draft := writeFile(t, object+".tmp", edited(t, object, save[0], save[1]))
		g.Expect(os.Rename(draft, object)).To(Succeed())
		g.Eventually(log).Should(gbytes.Say("WebApp default/hello applied"))
	}
	g.Eventually(deployment).Should(HaveKeyWithValue("replicas", int64(4)))

	writeFile(t, object, edited(t, object, "replicas: 4", "replicas: 5\n  colour: red"))
	g.Eventually(log).Should(gbytes.Say(`(?s)object.yaml:9: error: spec.colour: unknown field.*Nothing was applied`))
	g.Expect(app()).To(HaveKeyWithValue("replicas", int64(4)))

	// Only the server knows that a Service's port cannot be zero.
	other := writeFile(t, filepath.Join(folder, "service.yaml"), "apiVersion: v1\nkind: Service\nmetadata: {name: other}\nspec:\n  ports: [{port: 0}]\n")
	writeFile(t, crd, edited(t, crd, "image: {", "colour: {type: string}\n              image: {"))
	g.Eventually(log).Should(gbytes.Say(`(?s)service.yaml:5: error: spec.ports\[0\].port.*Nothing was applied`))
	g.Expect(app()).To(HaveKeyWithValue("replicas", int64(4)))

	g.Expect(os.Remove(other)).To(Succeed())
	g.Eventually(app).Should(And(HaveKeyWithValue("replicas", int64(5)), HaveKeyWithValue("colour", "red")))

	g.Expect(dev.Process.Signal(os.Interrupt)).To(Succeed())
	g.Expect(dev.Wait()).To(Succeed(), string(log.Contents()))
	g.Expect(filepath.Dir(kubeconfig)).NotTo(BeADirectory())
	g.Expect(readFile(t, u.kubeconfig)).To(Equal(ownConfig))
}
