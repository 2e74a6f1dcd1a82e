package cli_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/crd-registrar/registrar/internal/testenv"
)

const (
	exampleModules = "../../examples/modules"
	webappModule   = exampleModules + "/200-webapp"
	webappConfig   = webappModule + "/config.yaml"
)

func TestCheckAndRenderTakeModules(t *testing.T) {
	t.Parallel()
	g, u := NewWithT(t), user{t: t}
	object := filepath.Join(webapp, "object.yaml")
	g.Expect(u.run("check", "-f", exampleModules, "-f", object)).To(Equal(result{Stdout: "OK: 3 modules, 2 CRDs, 2 Blueprints, 1 object with 2 children\n"}))

	g.Expect(u.output("render", "-f", webappModule)).To(containAll("kind: CustomResourceDefinition", "kind: Blueprint", "memory: 256Mi", "registrar.dev/module: webapp"))
	g.Expect(u.output("render", "-f", webappModule, "-f", webappConfig, "-f", object)).To(And(
		containAll("kind: Deployment", "memory: 512Mi"), Not(ContainSubstring("Blueprint")), Not(ContainSubstring("ModuleConfig"))))
	g.Expect(u.output("render", "-f", exampleModules, "-f", "../../examples/tenant/object.yaml")).To(ContainSubstring("enforce: baseline"))

	found := writeFile(t, filepath.Join(t.TempDir(), "values.yaml"), "global: {discovery: {ingressClass: nginx}}")
	g.Expect(u.output("render", "-f", webappModule, "--values", found)).To(ContainSubstring("ingressClassName: nginx"))
	g.Expect(u.run("render", "-f", webapp, "--values", found)).To(fail(1, "--values needs a module"))

	u.stdin = edited(t, webappConfig, "512", "-1")
	g.Expect(u.run("check", "-f", exampleModules, "-f", "-")).To(fail(1, "<stdin>:8: error: spec.settings.limits.memory"))
	u.stdin = edited(t, webappConfig, "enabled: true", "enabled: false")
	g.Expect(u.output("render", "-f", exampleModules, "-f", "-")).To(And(ContainSubstring("tenants.example.com"), Not(ContainSubstring("webapps"))))
}

func TestAModulesFilesMeanTheSameHoweverTheyAreSaved(t *testing.T) {
	t.Parallel()
	render := func(t *testing.T, folder string) string {
		return user{t: t}.output("render", "-f", folder, "-f", filepath.Join(folder, "200-webapp/config.yaml"))
	}
	for name, save := range windowsForms {
		t.Run(name, func(t *testing.T) {
			g, folder := NewWithT(t), t.TempDir()
			g.Expect(os.CopyFS(folder, os.DirFS(exampleModules))).To(Succeed())
			g.Expect(filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
				if filepath.Ext(path) == ".yaml" {
					var text string
					text, err = save(readFile(t, path))
					writeFile(t, path, text)
				}
				return err
			})).To(Succeed())
			g.Expect(render(t, folder)).To(And(ContainSubstring("memory: 512Mi"), Equal(render(t, exampleModules))))
		})
	}
}

// They are copies, since links would not survive an archive or a checkout on Windows.
func TestTheExampleModulesFollowThePlainExamples(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	settings := regexp.MustCompile(`(?m)^ {14}resources:\n +limits:\n.*\n|^ +\{\{- with .*\n.*\n.*\n`)
	for module, plain := range map[string]string{"100-tenant": "tenant", "200-webapp": "webapp"} {
		g.Expect(readFile(t, exampleModules, module, "crds/crd.yaml")).To(Equal(readFile(t, examples, plain, "crd.yaml")))
		template := strings.ReplaceAll(readFile(t, exampleModules, module, "templates/blueprint.yaml"), "{{ .Values.tenant.podSecurity }}", "baseline")
		g.Expect(settings.ReplaceAllString(template, "")).To(Equal(readFile(t, examples, plain, "blueprint.yaml")))
	}
}

func TestCheckFindsAModulesMistakes(t *testing.T) {
	t.Parallel()
	const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	for want, test := range map[string]struct {
		files  map[string]string
		status int
	}{
		"module.yaml:1: error: weight":                        {map[string]string{"m/module.yaml": "weight: heavy"}, 1},
		"a.yaml:4: error: dta: unknown field":                 {map[string]string{"m/templates/a.yaml": configMap + "dta: {}"}, 1},
		"a.yaml:1: error: set it (hooks do not run here":      {map[string]string{"m/templates/a.yaml": `{{ required "set it" .Values.m.a }}`, "m/hooks/a": "#!/bin/sh\n"}, 1},
		"a.yaml:3: error: metadata.labels: must be a map of ": {map[string]string{"m/templates/a.yaml": "apiVersion: v1\nkind: Service\nmetadata: {name: a, labels: {a: 1}}"}, 1},
		"warning: its templates are not rendered: ": {map[string]string{
			"m/templates/a.yaml": configMap, "m/openapi/values.yaml": "x-required-for-helm: [a]\nproperties: {a: {type: string}}",
		}, 0},
		"warning: its templates are not rendered without a ModuleConfig": {map[string]string{
			"m/templates/a.yaml": configMap, "m/openapi/config-values.yaml": "required: [a]\nproperties: {a: {type: string}}",
		}, 0},
	} {
		dir := filepath.Join(testenv.Folder(t, test.files), "m")
		NewWithT(t).Expect(user{t: t}.run("check", "-f", dir)).To(fail(test.status, want))
	}
}

func TestDevRunsTheExampleModules(t *testing.T) {
	t.Parallel()
	g, u := NewWithT(t), user{t: t}
	modules := copyFolder(t, exampleModules)

	log := gbytes.NewBuffer()
	dev := u.command(filepath.Join(binDir, "kubectl-registrar"), "dev", "-f", modules, "-f", webappConfig, "-f", webapp+"/object.yaml", "-f", examples+"/tenant/object.yaml")
	dev.Stdout, dev.Stderr = log, log
	g.Expect(dev.Start()).To(Succeed())
	g.Eventually(func() string { return string(log.Contents()) }).Should(containAll("Module webapp is ready", "WebApp default/hello is ready", "Tenant payments is ready"))
	kubeconfig := string(regexp.MustCompile(`export KUBECONFIG=(.*)`).FindSubmatch(log.Contents())[1])
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	a := newAdmin(t, config, kubeconfig)
	live := func(kind string) func() (string, error) {
		return func() (string, error) {
			object, err := a.get("{" + kind + ", metadata: {name: hello, namespace: default}}")
			if err != nil {
				return "", err
			}
			text, err := object.MarshalJSON()
			return string(text), err
		}
	}
	deployment := live("apiVersion: apps/v1, kind: Deployment")
	g.Expect(deployment()).To(ContainSubstring(`"limits":{"memory":"512Mi"}`))

	a.patch("{apiVersion: example.com/v1, kind: WebApp, metadata: {name: hello, namespace: default}}", types.MergePatchType, `{"spec": {"host": "hello.example.com"}}`)
	a.apply("{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx}, spec: {controller: example.com/nginx}}")
	g.Eventually(live("apiVersion: networking.k8s.io/v1, kind: Ingress")).Should(ContainSubstring(`"ingressClassName":"nginx"`))

	template := filepath.Join(modules, "200-webapp", "templates", "blueprint.yaml")
	writeFile(t, template, edited(t, template, "limits:", "requests:"))
	g.Eventually(deployment).Should(ContainSubstring(`"requests":{"memory":"512Mi"}`))
	writeFile(t, template, "{{ if }}")
	g.Eventually(log).Should(gbytes.Say(`(?s)blueprint.yaml:1: error: missing value for if.*Nothing was applied`))

	g.Expect(dev.Process.Signal(os.Interrupt)).To(Succeed())
	g.Expect(dev.Wait()).To(Succeed(), string(log.Contents()))
}
