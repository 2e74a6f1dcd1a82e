package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"

	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/install"
)

var blueprints = v1.GroupVersion.WithResource("blueprints")

// contender is a program that can do a job. Each listens on loopback only.
type contender struct {
	name string
	// program is empty if it was not given.
	program func(*options) string
	// define installs the job's kinds, and tells the contender what their objects stand for.
	define func(*trial, job)
	args   func(*process, job) []string
}

func built(name string) func(*options) string {
	return func(o *options) string {
		path, _ := filepath.Abs(filepath.Join(o.bin, name))
		return path
	}
}

var registrar = &contender{
	name: "registrar", program: built("manager"),
	define: func(t *trial, j job) {
		t.installOwnCRDs()
		t.installKinds(j)
		t.perKind(j, blueprints, func(kind int) string {
			return fmt.Sprintf("apiVersion: registrar.dev/v1\nkind: Blueprint\nmetadata: {name: %s}\nspec:", things(kind).GroupResource()) + fmt.Sprintf(twoChildren, "self")
		})
	},
	args: func(p *process, _ job) []string {
		return []string{"--metrics-secure=false", "--metrics-bind-address=" + p.metrics, "--pprof-bind-address=" + p.pprof, "--health-probe-bind-address=0"}
	},
}

func (t *trial) installOwnCRDs() {
	t.must(install.CRDs(t.ctx, apiextensionsclient.NewForConfigOrDie(t.config).CustomResourceDefinitions()))
}

var stock = &contender{
	name: "stock", program: built("stock"), define: (*trial).installKinds,
	args: func(p *process, _ job) []string { return []string{"--metrics-bind-address=" + p.metrics} },
}

var floor = &contender{
	name: "floor", program: built("floor"), define: (*trial).installKinds,
	args: func(_ *process, j job) []string {
		return []string{fmt.Sprint("--kinds=", j.kinds), fmt.Sprint("--objects=", j.objects)}
	},
}

var kro = &contender{
	name: "kro", program: func(o *options) string { return o.kro }, define: defineForKro,
	args: func(p *process, _ job) []string {
		return []string{
			"--metrics-bind-address=" + p.metrics, "--health-probe-bind-address=0", "--pprof-bind-address=" + p.pprof,
			"--dynamic-controller-concurrent-reconciles=20", "--resource-graph-definition-concurrent-reconciles=20", "--graph-revision-concurrent-reconciles=20",
			"--client-qps=100000", "--client-burst=100000", "--zap-devel=false", "--zap-log-level=info",
			"--dynamic-controller-rate-limiter-rate-limit=100000", "--dynamic-controller-rate-limiter-burst-limit=100000",
		}
	},
}

// defineForKro runs kro once, since it makes the CRDs itself and no object can wait before that.
func defineForKro(t *trial, j job) {
	t.installFrom(t.kroCRDs)
	definitions := schema.GroupVersionResource{Group: "kro.run", Version: "v1alpha1", Resource: "resourcegraphdefinitions"}
	t.perKind(j, definitions, func(kind int) string {
		return fmt.Sprintf("apiVersion: kro.run/v1alpha1\nkind: ResourceGraphDefinition\nmetadata: {name: k%[1]d}\n"+
			"spec:\n  schema: {group: %[2]s, apiVersion: v1, kind: K%[1]dThing, spec: {color: string}}", kind, group) + fmt.Sprintf(twoChildren, "schema")
	})
	active := t.newProgress()
	t.must(active.follow(definitions, isReady))
	p := t.start(j)
	active.await(j.kinds)
	p.settle(0)
	p.stop()
}

var metacontroller = &contender{
	name: "metacontroller", program: func(o *options) string { return o.metacontroller }, define: defineForMetacontroller,
	args: func(p *process, _ job) []string {
		return []string{"--metrics-address=" + p.metrics, "--health-probe-bind-address=0", "--workers=20", "--client-go-qps=100000", "--client-go-burst=100000"}
	},
}

// defineForMetacontroller serves its hook from this process, so the hook's cost is not counted.
func defineForMetacontroller(t *trial, j job) {
	t.installFrom(t.metacontrollerCRDs)
	t.installKinds(j)
	hook := httptest.NewServer(http.HandlerFunc(syncHook))
	context.AfterFunc(t.ctx, hook.Close)
	t.perKind(j, schema.GroupVersionResource{Group: "metacontroller.k8s.io", Version: "v1alpha1", Resource: "compositecontrollers"}, func(kind int) string {
		return fmt.Sprintf(`{apiVersion: metacontroller.k8s.io/v1alpha1, kind: CompositeController, metadata: {name: k%d}, spec: {
  generateSelector: true, parentResource: {apiVersion: %s/v1, resource: %s},
  childResources: [{apiVersion: v1, resource: configmaps, updateStrategy: {method: InPlace}}], hooks: {sync: {webhook: {url: %q}}}}}`,
			kind, group, things(kind).Resource, hook.URL)
	})
}

// syncHook says Ready at once, which Metacontroller writes after the children: the cheapest way for it.
func syncHook(w http.ResponseWriter, r *http.Request) {
	var request struct{ Parent unstructured.Unstructured }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	color, _, _ := unstructured.NestedString(request.Parent.Object, "spec", "color")
	child := func(suffix string) string {
		return fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q}, "data": {"color": %q}}`, request.Parent.GetName()+suffix, color)
	}
	_, _ = fmt.Fprintf(w, `{"status": {"conditions": [{"type": "Ready", "status": "True"}]}, "children": [%s, %s]}`, child("-a"), child("-b"))
}

func (t *trial) installFrom(path string) {
	_, err := envtest.InstallCRDs(t.config, envtest.CRDInstallOptions{Paths: []string{path}, ErrorIfPathMissing: true})
	t.must(err)
}
