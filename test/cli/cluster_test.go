package cli_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/crd-registrar/registrar/pkg/k8s"
)

const (
	shop      = "{apiVersion: example.com/v1, kind: Site, metadata: {name: shop, namespace: default}}"
	shopApp   = "{apiVersion: example.com/v1, kind: WebApp, metadata: {name: shop, namespace: default}}"
	shopPage  = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop-page, namespace: default}}"
	shopPods  = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop, namespace: default}}"
	blog      = "{apiVersion: example.com/v1, kind: Site, metadata: {name: blog, namespace: default}, spec: {}}"
	webappCRD = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: webapps.example.com}}"
)

// admin is a user who also has a client. Its methods take objects as YAML.
type admin struct {
	user
	*WithT
	client client.Client
}

func newAdmin(t *testing.T, config *rest.Config, kubeconfig string) admin {
	t.Helper()
	c, err := client.New(config, client.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return admin{user{t: t, kubeconfig: kubeconfig}, NewWithT(t), c}
}

func (a admin) parse(text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	a.Expect(yaml.Unmarshal([]byte(text), object)).To(Succeed())
	return object
}

func (a admin) apply(texts ...string) {
	a.t.Helper()
	for _, text := range texts {
		a.Eventually(func() error {
			body := client.ApplyConfigurationFromUnstructured(a.parse(text))
			return client.NewNamespacedClient(a.client, "default").Apply(a.t.Context(), body, client.FieldOwner("test"), client.ForceOwnership)
		}).Should(Succeed())
	}
}

func (a admin) get(text string) (*unstructured.Unstructured, error) {
	object := a.parse(text)
	return object, a.client.Get(a.t.Context(), client.ObjectKeyFromObject(object), object)
}

func (a admin) patch(text string, patchType types.PatchType, patch string) {
	a.t.Helper()
	a.Expect(a.client.Patch(a.t.Context(), a.parse(text), client.RawPatch(patchType, []byte(patch)))).To(Succeed())
}

// table returns a function for Eventually.
func (a admin) table(args ...string) func() []string {
	return func() []string { return rows(a.run(args...).Stdout) }
}

// TestCluster follows one cluster from its first kind to the manager's removal. Each step builds on the last.
func TestCluster(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	plane := startPlane(t)
	g.Expect(user{t: t, kubeconfig: plane.Kubeconfig}.run("status")).To(fail(1, "this cluster has no Registrar"))

	manager, err := plane.StartProcess(filepath.Join(binDir, "manager"), "--kubeconfig", plane.Kubeconfig, "--health-probe-bind-address=0")
	g.Expect(err).NotTo(HaveOccurred())
	for _, step := range []struct {
		name string
		run  func(admin)
	}{
		{"status", testStatus},
		{"tree", testTree},
		{"completion", testCompletion},
		{"diff", testDiff},
		{"release refuses", testReleaseRefuses},
		{"abandoned children", testAbandoned},
		{"a stopped manager", func(a admin) {
			a.Expect(manager.Stop()).To(Succeed())
			a.Expect(a.table("status")()).To(ContainElement("sites.example.com Stale Compiled 1/1 None no live manager serves the kind"))
		}},
		{"release", testRelease},
		{"orphans", testOrphans},
		{"release without a Namespace", testReleaseWithoutANamespace},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(newAdmin(t, plane.Config, plane.Kubeconfig)) }) {
			t.Fatal(manager.LogTail())
		}
	}
}

func testStatus(a admin) {
	a.apply(readFile(a.t, webapp, "crd.yaml"), readFile(a.t, site, "crd.yaml"), readFile(a.t, site, "blueprint.yaml"), readFile(a.t, site, "object.yaml"))
	a.Eventually(a.table("status")).Should(Equal([]string{
		"KIND REGISTRATION BLUEPRINT READY MANAGER MESSAGE",
		"sites.example.com Running Compiled 0/1 Live",
		"webapps.example.com Running None 0/1 Live the kind has no Blueprint",
	}))
	a.apply(readFile(a.t, webapp, "blueprint.yaml"), blog)
	a.Eventually(a.table("status", "Site")).Should(ContainElements(
		"sites.example.com Running Compiled 2/2 Live", "default blog True UpToDate", "default shop True UpToDate"))
	a.Expect(a.table("status", "sites", "-n", "kube-system")()).To(ContainElement("sites.example.com Running Compiled 0/0 Live"))
	a.Expect(a.run("status", "sties")).To(fail(1, `did you mean "sites"`))

	var report struct{ Items []struct{ Ready, Total int } }
	a.Expect(json.Unmarshal([]byte(a.output("status", "sites", "-o", "json")), &report)).To(Succeed())
	a.Expect(report.Items).To(ConsistOf(And(HaveField("Ready", 2), HaveField("Total", 2))))
}

func testTree(a admin) {
	a.Eventually(a.table("tree", "site/shop")).Should(Equal([]string{
		"NAMESPACE NAME RESOURCE READY REASON MESSAGE",
		"default Site/shop True UpToDate",
		"default ├─ConfigMap/shop-page page True",
		"default └─WebApp/shop app True UpToDate",
		"default ├─Deployment/shop deployment True",
		"default └─Service/shop service True",
	}), "app depends on page")
	a.Expect(a.output("tree", "site/shop")).To(ContainSubstring("default       └─Service/shop"), "a grandchild is indented")
	a.Expect(a.run("tree", "site", "shpo")).To(fail(1, `there is no Site default/shpo; did you mean "shop"?`))
}

func testCompletion(a admin) {
	a.Expect(a.output("__complete", "status", "si")).To(Equal("sites.example.com\n:4\n"))
	a.Expect(a.output("__complete", "tree", "site/sh")).To(Equal("site/shop\n:4\n"))
	a.Expect(a.output("__complete", "tree", "-n", "def")).To(Equal("default\n:4\n"))
}

func testDiff(a admin) {
	a.Expect(a.run("diff", "-f", site)).To(And(fail(0, "No child would change"), HaveField("Stdout", "")))

	a.stdin = edited(a.t, site+"/blueprint.yaml", "Déjà vu", "Jamais vu")
	a.Expect(a.run("diff", "-f", "-")).To(And(
		fail(1, "Children of 2 objects: 0 to create, 2 to change, 0 to delete"),
		HaveField("Stdout", containAll("--- live/ConfigMap/default/shop-page\n", "-    Déjà vu\n+    Jamais vu\n"))))
	a.Expect(a.get(shopPage)).To(HaveField("Object", HaveKeyWithValue("data", ContainElement(ContainSubstring("Déjà vu")))))

	a.stdin = edited(a.t, site+"/blueprint.yaml", "name: ${self.metadata.name}\n", "name: ${self.metadata.name}-app\n")
	a.Expect(a.run("diff", "-f", "-")).To(fail(1, "6 to create, 0 to change, 6 to delete"), "each WebApp with its own two children")

	a.stdin = edited(a.t, site+"/blueprint.yaml", "self.spec.title", "self.spec.titel")
	a.Expect(a.run("diff", "-f", "-")).To(fail(2, "<stdin>:15: error"))
}

func testReleaseRefuses(a admin) {
	a.Expect(a.run("release", "sites")).To(fail(1, "a live manager serves sites.example.com"))
	a.Expect(a.run("release", "--all", "--force", "--system-namespace", "mistaken")).To(fail(1, "a live manager serves"))

	a.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader},
		rules: [{apiGroups: ["", apps, apiextensions.k8s.io], resources: ["*"], verbs: [list]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: reader},
		roleRef: {kind: ClusterRole, name: reader}, subjects: [{kind: User, name: reader}]}`)
	a.Eventually(func() result { return a.run("release", "sites", "--as", "reader") }).Should(fail(1, "a manager may be running", "forbidden"))
	a.Expect(a.get(shop)).To(HaveField("GetFinalizers()", HaveLen(2)))
}

func testAbandoned(a admin) {
	a.Expect(a.run("orphans")).To(Equal(result{Stderr: "No orphans found.\n"}))
	a.Expect(a.client.Delete(a.t.Context(), a.parse(blog))).To(Succeed())
	a.Eventually(a.table("status", "sites")).Should(ContainElement("sites.example.com Running Compiled 1/1 Live"))
	a.Expect(a.table("orphans")()).To(HaveExactElements("NAMESPACE NAME REASON OWNER AGE", HavePrefix("default ConfigMap/blog-page Abandoned")))
}

func testRelease(a admin) {
	a.patch(shopApp, types.JSONPatchType, `[{"op": "add", "path": "/metadata/finalizers/-", "value": "example.com/theirs"}]`)
	a.patch(webappCRD, types.MergePatchType, `{"metadata": {"labels": null}}`)
	a.Expect(a.client.Delete(a.t.Context(), a.parse("{apiVersion: registrar.dev/v1, kind: Registration, metadata: {name: webapps.example.com}}"))).To(Succeed())
	a.apply(edited(a.t, site+"/crd.yaml", "note: {type: string}", ""))
	a.Eventually(a.table("release", "--all", "--dry-run")).Should(Equal([]string{
		"KIND NAMESPACE NAME ACTION",
		"sites.example.com default shop skip: FieldDropped, a write would erase /spec/note",
		"webapps.example.com default shop release",
	}))
	a.Expect(a.get(shopApp)).To(HaveField("GetFinalizers()", HaveLen(3)))

	a.Expect(a.run("release", "--all")).To(fail(1, "Released 1 object", "skipped 1 object", "--force"))
	a.Expect(a.get(shopApp)).To(HaveField("GetFinalizers()", ConsistOf("example.com/theirs")))
	a.Expect(a.get(shopPods)).To(HaveField("GetLabels()", HaveKey(k8s.OwnerLabel)))
	a.Expect(a.get(shop)).To(HaveField("GetFinalizers()", HaveLen(2)))

	a.Expect(a.run("release", "site", "--force")).To(fail(0, "Released 1 object"))
	a.Expect(a.get(shop)).To(HaveField("GetFinalizers()", BeEmpty()))
}

// loseNamespace forces an object's Namespace away, which leaves the object behind.
func (a admin) loseNamespace(stray *unstructured.Unstructured) {
	namespace := "{apiVersion: v1, kind: Namespace, metadata: {name: " + stray.GetNamespace() + "}}"
	a.Expect(a.client.Delete(a.t.Context(), a.parse(namespace))).To(Succeed())
	forced, err := a.get(namespace)
	a.Expect(err).NotTo(HaveOccurred())
	forced.Object["spec"] = nil
	a.Expect(a.client.SubResource("finalize").Update(a.t.Context(), forced)).To(Succeed())
	// Admission learns of it by a watch.
	a.Eventually(func() error { return a.client.Update(a.t.Context(), stray, client.DryRunAll) }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
}

func testReleaseWithoutANamespace(a admin) {
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: forced}}"
	a.apply(namespace)
	stray := a.parse(blog)
	stray.SetNamespace("forced")
	stray.SetFinalizers([]string{"registrar.dev/finalizer"})
	a.Expect(a.client.Create(a.t.Context(), stray)).To(Succeed())
	a.loseNamespace(stray)

	refused := a.run("release", "sites")
	a.Expect(refused.Status).To(Equal(1))
	a.Expect(refused.Stdout + refused.Stderr).To(ContainSubstring("create the Namespace forced again"))
	a.apply(namespace)
	a.Expect(a.run("release", "sites")).To(fail(0, "Released 1 object"))
	a.Expect(a.client.Delete(a.t.Context(), stray)).To(Succeed())
}

func testOrphans(a admin) {
	page, err := a.get(shopPage)
	a.Expect(err).NotTo(HaveOccurred())
	imitation := a.parse("{apiVersion: v1, kind: ConfigMap, metadata: {name: imitation, namespace: default}}")
	imitation.SetLabels(page.GetLabels())
	imitation.SetAnnotations(page.GetAnnotations())
	a.Expect(a.client.Create(a.t.Context(), imitation)).To(Succeed())

	a.Expect(a.client.Delete(a.t.Context(), a.parse(shop))).To(Succeed())
	a.Expect(a.table("orphans")()).To(HaveExactElements(
		"NAMESPACE NAME REASON OWNER AGE",
		HavePrefix("default ConfigMap/blog-page Abandoned"),
		HavePrefix("default ConfigMap/shop-page OwnerGone Site default/shop"),
		HavePrefix("default WebApp/shop OwnerGone Site default/shop"),
	))
	a.Expect(a.run("orphans", "--as", "reader")).To(And(
		fail(1, "cannot read the owners of kind Site.example.com", "cannot read jobs.batch"),
		HaveField("Stdout", And(ContainSubstring("blog-page"), Not(ContainSubstring("OwnerGone"))))))

	a.patch(webappCRD, types.JSONPatchType, `[{"op": "replace", "path": "/spec/versions/0/served", "value": false}]`)
	a.Expect(a.run("orphans")).To(And(fail(1, "serves no version"), HaveField("Stdout", Not(ContainSubstring("Deployment")))))
}
