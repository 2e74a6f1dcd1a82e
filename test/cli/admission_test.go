package cli_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crd-registrar/registrar/internal/controlplane"
	"github.com/crd-registrar/registrar/internal/loopback"
)

const (
	proxyEnsurer = `apiVersion: registrar.dev/v1
kind: Ensurer
metadata: {name: proxy}
spec:
  lookups: {proxy: {configMap: proxy}}
  rules:
  - target: [{apiVersion: apps/v1, kind: Deployment, name: hello}, {apiVersion: apps/v1, kind: Deployment, name: foreign}]
    env: {put: [{name: HTTPS_PROXY, value: "${lookups.proxy.data.url}"}]}
    flags: {put: {--v: 2}}
    containers: {put: [{name: side, image: "side:v1"}]}
`
	proxySettings        = "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: proxy}, data: {url: %s}}"
	webhookConfiguration = "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: registrar-system-ensurers}}"
)

func workload(namespace, name string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: %s}, spec: {replicas: 0, selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: main, image: "main:v1"}]}}}}`, namespace, name)
}

// admitting is a cluster whose manager serves the webhook.
type admitting struct {
	operated
	plane            *controlplane.Plane
	webhook, metrics string
	manager          *controlplane.Process
}

func freeAddress(t *testing.T) string {
	address, err := loopback.FreeAddress(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return address
}

func (a *admitting) start(args ...string) {
	var err error
	a.manager, err = a.plane.StartProcess(filepath.Join(binDir, "manager"), append([]string{
		"--kubeconfig", a.plane.Kubeconfig, "--health-probe-bind-address=0", "--metrics-bind-address", a.metrics, "--metrics-secure=false",
		"--webhook-bind-address", a.webhook, "--webhook-url", "https://" + a.webhook,
	}, args...)...)
	a.Expect(err).NotTo(HaveOccurred())
	a.Eventually(func() result { return a.run("status") }).Should(HaveField("Status", 0))
}

func (a *admitting) kill() {
	process, err := os.FindProcess(a.manager.PID())
	a.Expect(err).NotTo(HaveOccurred())
	a.Expect(process.Kill()).To(Succeed())
	a.Eventually(a.manager.Err).Should(HaveOccurred())
}

// count sums the series of a counter that have a label with this value.
func (a *admitting) count(counter, value string) (sum float64) {
	request, err := http.NewRequestWithContext(a.t.Context(), http.MethodGet, "http://"+a.metrics+"/metrics", http.NoBody)
	a.Expect(err).NotTo(HaveOccurred())
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	a.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	a.Expect(err).NotTo(HaveOccurred())
	for _, series := range families[counter].GetMetric() {
		for _, label := range series.GetLabel() {
			if label.GetValue() == value {
				sum += series.GetCounter().GetValue()
			}
		}
	}
	return sum
}

func (a *admitting) awaitResyncs(more float64) {
	reconciles := func() float64 { return a.count("registrar_reconciles_total", "resource") }
	a.Eventually(reconciles).Should(BeNumerically(">", reconciles()+more))
}

// admit returns the containers that the server would store, as text.
func (a *admitting) admit(text string) (string, error) {
	object := a.parse(text)
	err := a.client.Create(a.t.Context(), object, client.DryRunAll)
	return containersOf(object), err
}

func (a *admitting) containers(name string) func() (string, error) {
	return func() (string, error) {
		object, err := a.get(workload("default", name))
		return containersOf(object), err
	}
}

func containersOf(object *unstructured.Unstructured) string {
	containers, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template", "spec", "containers")
	return fmt.Sprint(containers)
}

func (a *admitting) awaitCondition(text, condition, reason string, parts ...string) {
	a.t.Helper()
	a.Eventually(func(g Gomega) {
		object, err := a.get(text)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(object.Object["status"]).To(HaveKeyWithValue("conditions", ContainElement(And(
			HaveKeyWithValue("type", condition), HaveKeyWithValue("reason", reason), HaveKeyWithValue("message", containAll(parts...))))))
	}).Should(Succeed())
}

// TestEnsurersInACluster tells one story, since each part needs the cluster as the one before has left it.
func TestEnsurersInACluster(t *testing.T) {
	t.Parallel()
	plane := startPlane(t)
	a := &admitting{operated: operated{admin: newAdmin(t, plane.Config, plane.Kubeconfig)}, plane: plane, webhook: freeAddress(t), metrics: freeAddress(t)}
	a.start()
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(a.manager.LogTail())
		}
	})
	a.ensuresChildren()
	a.showsInCommands()
	a.ensuresOthers()
	a.settles()
	a.undoesNoNewerRule()
	a.survivesAMistakeAndAKill()
	a.reapplies()
	a.reportsAStray()
	a.leavesWhatCannotChange()
	a.awaitsKinds()
	a.concealsLookUps()
	a.withdraws()
}

func (a *admitting) ensuresChildren() {
	a.apply(readFile(a.t, webapp, "crd.yaml"), readFile(a.t, webapp, "blueprint.yaml"))
	object := readFile(a.t, webapp, "object.yaml")
	a.apply(object, workload("default", "earlier"))
	a.awaitReady(object)
	_, err := a.get(webhookConfiguration)
	a.Expect(err).To(MatchError(apierrors.IsNotFound, "IsNotFound"), "without an Ensurer there is no configuration")

	a.apply(proxyEnsurer)
	a.awaitCondition(object, "Ready", "DependencyNotFound", "Ensurer proxy", "ConfigMap default/proxy does not exist")
	for _, proxy := range []string{"first", "second"} {
		a.apply(fmt.Sprintf(proxySettings, proxy))
		a.Eventually(a.containers("hello")).Should(containAll("value:"+proxy, "--v=2", "side:v1"))
	}
	a.awaitReady(object)
}

func (a *admitting) showsInCommands() {
	a.Expect(rows(a.output("tree", "webapp/hello"))).To(ContainElements(ContainSubstring(" ENSURERS "), MatchRegexp(`Deployment/hello \w+ proxy True`)))
	a.Expect(rows(a.output("tree", "webapp/hello", "--explain"))).To(ContainElement(HaveSuffix("/spec/template/spec/containers/0/env set by Ensurer proxy")))
	diff := func(text string) result { return user{a.t, a.kubeconfig, text}.run("diff", "-f", "-") }
	a.Expect(diff(proxyEnsurer)).To(Equal(result{Stderr: "No child would change.\n"}))
	a.Expect(diff(strings.Replace(proxyEnsurer, "--v: 2", "--v: 5", 1))).To(And(
		fail(1, "0 to create, 1 to change, 0 to delete"), HaveField("Stdout", containAll("is set by Ensurer proxy", "- --v=2", "- --v=5"))))
}

func (a *admitting) ensuresOthers() {
	a.awaitCondition(proxyEnsurer, "Admitting", "Running")
	a.Eventually(a.admit).WithArguments(workload("default", "foreign")).Should(containAll("value:second", "--v=2", "side:v1"))
	for _, untargeted := range []string{workload("default", "other"), workload("kube-system", "foreign"), workload("registrar-system", "foreign")} {
		a.Expect(a.admit(untargeted)).NotTo(ContainSubstring("side:v1"))
	}
	_, err := a.admit(workload("kube-public", "foreign"))
	a.Expect(err).To(MatchError(containAll("denied the request", "Ensurer proxy", "ConfigMap kube-public/proxy does not exist")))
}

// settles has the child pass both the pipeline and the webhook.
func (a *admitting) settles() {
	a.Expect(a.manager.Stop()).To(Succeed())
	a.start("--resync-period=100ms")
	a.Eventually(a.admit).WithArguments(workload("default", "foreign")).Should(ContainSubstring("side:v1"))
	object := readFile(a.t, webapp, "object.yaml")
	a.patch(object, types.MergePatchType, `{"spec": {"replicas": 3}}`)
	a.awaitReady(object)
	a.awaitResyncs(3)

	patches := a.count("rest_client_requests_total", http.MethodPatch)
	a.Expect(patches).To(BeNumerically(">", 0))
	child, err := a.get(workload("default", "hello"))
	a.Expect(err).NotTo(HaveOccurred())
	a.awaitResyncs(8)
	a.Expect(a.count("rest_client_requests_total", http.MethodPatch)).To(Equal(patches))
	a.patch(workload("default", "hello"), types.MergePatchType, "{}")
	a.Expect(a.get(workload("default", "hello"))).To(Equal(child), "the webhook must find nothing left to do")
}

// undoesNoNewerRule has a second manager render, while the one with the webhook hears of no change to Ensurers.
func (a *admitting) undoesNoNewerRule() {
	a.Expect(a.manager.Stop()).To(Succeed())
	a.start("--controllers=deletion-defender", "--kubeconfig", a.withoutWatchOn("ensurers"))
	a.Eventually(a.admit).WithArguments(workload("default", "foreign")).Should(ContainSubstring("--v=2"))
	renderer, err := a.plane.StartProcess(filepath.Join(binDir, "manager"), "--kubeconfig", a.plane.Kubeconfig, "--health-probe-bind-address=0", "--controllers=resource")
	a.Expect(err).NotTo(HaveOccurred())

	a.apply(strings.Replace(proxyEnsurer, "--v: 2", "--v: 3", 1))
	a.Eventually(a.containers("hello")).Should(ContainSubstring("--v=3"))
	a.Expect(a.admit(workload("default", "foreign"))).To(ContainSubstring("--v=2"), "the webhook is meant to be behind")

	a.Expect(errors.Join(renderer.Stop(), a.manager.Stop())).To(Succeed())
	a.start()
}

// withoutWatchOn returns a kubeconfig whose watches of a resource tell what there is, and then fall silent.
func (a *admitting) withoutWatchOn(resource string) string {
	address, err := url.Parse(a.plane.Config.Host)
	a.Expect(err).NotTo(HaveOccurred())
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(a.plane.Config)
	a.Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		switch query := request.URL.Query(); {
		case path.Base(request.URL.Path) != resource || !query.Has("watch"):
			proxy.ServeHTTP(reply, request)
		case query.Has("sendInitialEvents"):
			reply.WriteHeader(http.StatusBadRequest) // The client then lists.
		default:
			_ = http.NewResponseController(reply).Flush()
			<-request.Context().Done()
		}
	}))
	a.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return writeFile(a.t, filepath.Join(a.t.TempDir(), "kubeconfig"),
		fmt.Sprintf("{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", server.URL))
}

func (a *admitting) survivesAMistakeAndAKill() {
	a.apply(strings.Replace(proxyEnsurer, "lookups.proxy.data.url", "lookups.proxi.data.url", 1))
	a.awaitCondition(proxyEnsurer, "Ready", "CompileFailed", "spec.rules[0].env", "proxi", "generation 2, stays in force")

	a.kill()
	a.Expect(a.admit(workload("default", "other"))).To(ContainSubstring("main:v1"))
	a.apply(fmt.Sprintf(proxySettings, "third"))
	_, err := a.admit(workload("default", "foreign"))
	a.Expect(err).To(MatchError(ContainSubstring("failed calling webhook")))

	a.start()
	a.Eventually(a.admit).WithArguments(workload("default", "foreign")).Should(containAll("value:third", "side:v1"))
	a.Eventually(a.containers("hello")).Should(ContainSubstring("value:third"))
}

func (a *admitting) reapplies() {
	const ensurer = `{apiVersion: registrar.dev/v1, kind: Ensurer, metadata: {name: late}, spec: {reapply: true, rules: [
  {target: {apiVersion: apps/v1, kind: Deployment, name: earlier}, when: "${%t}", flags: {put: {--late: "yes"}},
   containers: {put: [{name: main, ports: [{containerPort: 80}], livenessProbe: {httpGet: {port: 80}}}]}}]}}`
	a.apply(fmt.Sprintf(ensurer, true))
	a.Eventually(a.containers("earlier")).Should(containAll("--late=yes", "protocol:TCP", "scheme:HTTP"))

	// The server has added its defaults, which is no reason to try again.
	a.Expect(a.manager.Stop()).To(Succeed())
	a.start("--resync-period=100ms")
	a.Eventually(a.count).WithArguments("rest_client_requests_total", http.MethodPatch).Should(BeNumerically(">", 10))
	a.Expect(a.manager.LogTail()).NotTo(ContainSubstring("Cannot reapply"))

	a.apply(fmt.Sprintf(ensurer, false))
	a.Eventually(a.containers("earlier")).ShouldNot(Or(ContainSubstring("--late"), ContainSubstring("Probe")))
	a.deleteAndWait(fmt.Sprintf(ensurer, false))
}

// reportsAStray has an object to reapply to that has outlived its Namespace, and so cannot be patched.
func (a *admitting) reportsAStray() {
	const (
		namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: forced}}"
		ensurer   = `{apiVersion: registrar.dev/v1, kind: Ensurer, metadata: {name: stray}, spec: {reapply: true, rules: [
  {target: {apiVersion: apps/v1, kind: Deployment, name: stray}, flags: {put: {--late: "yes"}}}]}}`
	)
	a.apply(namespace)
	stray := a.parse(workload("forced", "stray"))
	a.Expect(a.client.Create(a.t.Context(), stray)).To(Succeed())
	a.loseNamespace(stray)
	a.apply(ensurer)
	a.Eventually(a.manager.LogTail).Should(ContainSubstring("create the Namespace forced again"))
	a.deleteAndWait(ensurer)
}

// leavesWhatCannotChange covers the templates of Jobs, and the CRDs that the manager must write in order to start.
func (a *admitting) leavesWhatCannotChange() {
	const (
		ensurer = `{apiVersion: registrar.dev/v1, kind: Ensurer, metadata: {name: fixed}, spec: {rules: [
  {target: {apiVersion: batch/v1, kind: Job}, flags: {put: {--v: 2}}},
  {target: [{apiVersion: batch/v1, kind: Job}, {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}], merge: {metadata: {labels: {seen: "yes"}}}}]}}`
		job = `{apiVersion: batch/v1, kind: Job, metadata: {namespace: default, name: %s},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: a, args: [run]}]}}}}`
		crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s}}"
	)
	a.apply(fmt.Sprintf(job, "before"), ensurer)
	a.Eventually(a.admit).WithArguments(fmt.Sprintf(job, "after")).Should(ContainSubstring("run --v=2"))
	touch := func(text string) *unstructured.Unstructured {
		a.patch(text, types.MergePatchType, "{}")
		object, err := a.get(text)
		a.Expect(err).NotTo(HaveOccurred())
		return object
	}
	before := touch(fmt.Sprintf(job, "before"))
	a.Expect(before.GetLabels()).To(HaveKey("seen"))
	a.Expect(containersOf(before)).NotTo(ContainSubstring("--v"))
	a.apply(fmt.Sprintf(job, "after"), fmt.Sprintf(job, "after")) // The second lacks the stored flag.

	a.Expect(touch(fmt.Sprintf(crd, "webapps.example.com")).GetLabels()).To(HaveKey("seen"))
	a.Expect(touch(fmt.Sprintf(crd, "ensurers.registrar.dev")).GetLabels()).NotTo(HaveKey("seen"))
	a.deleteAndWait(ensurer)
}

// concealsLookUps takes away the rule that has put a Secret's value into a child.
func (a *admitting) concealsLookUps() {
	const (
		password = "hunter2-s3cr3t"
		ensurer  = `{apiVersion: registrar.dev/v1, kind: Ensurer, metadata: {name: token}, spec: {lookups: {token: {secret: token}}, rules: [
  {target: {apiVersion: apps/v1, kind: Deployment, name: hello}, env: {put: [{name: TOKEN, value: "%s"}]}}]}}`
		// The server quotes the stored value, as it does when a Job's template is changed.
		policy = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: token}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [UPDATE], resourceNames: [hello]}]},
  validations: [{expression: "false", messageExpression: "'keep ' + oldObject.spec.template.spec.containers[0].env[1].value"}]}}`
		binding = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: token},
  spec: {policyName: token, validationActions: [Deny]}}`
	)
	a.apply("{apiVersion: v1, kind: Secret, metadata: {namespace: default, name: token}, stringData: {key: "+password+"}}", fmt.Sprintf(ensurer, "${lookups.token.data.key}"))
	a.Eventually(a.containers("hello")).Should(ContainSubstring(password))
	a.Expect(user{a.t, a.kubeconfig, fmt.Sprintf(ensurer, "public")}.run("diff", "-f", "-")).To(
		HaveField("Stdout", And(ContainSubstring("*** (before)"), Not(ContainSubstring(password)))))

	a.apply(policy, binding)
	a.Eventually(func() error {
		return a.client.Patch(a.t.Context(), a.parse(workload("default", "hello")), client.RawPatch(types.MergePatchType, []byte("{}")), client.DryRunAll)
	}).Should(MatchError(ContainSubstring("keep " + password)))
	a.deleteAndWait(fmt.Sprintf(ensurer, ""))
	a.awaitCondition(readFile(a.t, webapp, "object.yaml"), "Ready", "UpdateFailed", "keep ***")
	a.Expect(a.manager.LogTail()).NotTo(ContainSubstring(password))
	a.deleteAndWait(binding)
}

func (a *admitting) awaitsKinds() {
	const (
		ensurer = `{apiVersion: registrar.dev/v1, kind: Ensurer, metadata: {name: gadgets}, spec: {%s rules: [
  {target: {apiVersion: example.com/v1, kind: Gadget}, merge: {spec: {size: 0, unknown: false}}}]}}`
		gadget = "{apiVersion: example.com/v1, kind: Gadget, metadata: {namespace: default, name: one}, spec: {kept: 9007199254740993}}"
	)
	a.apply(fmt.Sprintf(ensurer, ""))
	a.awaitCondition(fmt.Sprintf(ensurer, ""), "Admitting", "DependencyNotFound", "spec.rules[0].target", "Gadget")
	a.apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.example.com}, spec: {group: example.com,
  scope: Namespaced, names: {kind: Gadget, plural: gadgets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	a.Eventually(func() (any, error) {
		object := a.parse(gadget)
		err := a.client.Create(a.t.Context(), object, client.DryRunAll)
		return object.Object["spec"], err
	}).Should(Equal(map[string]any{"kept": int64(9007199254740993), "size": int64(0), "unknown": false}))

	elsewhere := fmt.Sprintf(ensurer, "targetCluster: {clusterNames: [east]},")
	a.apply(elsewhere)
	a.awaitCondition(elsewhere, "Admitting", "NotForLocal")
}

// withdraws leaves only an Ensurer that is not for this cluster.
func (a *admitting) withdraws() {
	a.deleteAndWait(proxyEnsurer)
	a.Eventually(func() error {
		_, err := a.get(webhookConfiguration)
		return err
	}).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	a.Eventually(a.containers("hello")).ShouldNot(Or(ContainSubstring("HTTPS_PROXY"), ContainSubstring("side:v1")))
}
