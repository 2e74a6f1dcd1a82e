package cli_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crd-registrar/registrar/internal/testenv"
)

// TestKroDefinitions runs kro's own examples. What they must give is worked out from their templates.
func TestKroDefinitions(t *testing.T) {
	t.Parallel()
	data := testenv.SharedData(t, "kro")
	run := startOperated(t)
	for definition, expect := range map[string]func(operated, *unstructured.Unstructured){
		"cel-functions/rg.yaml": expectKroFunctions,
		"defaults/rg.yaml":      expectKroDefaults,
		"job-example/rgd.yaml":  expectKroJob,
		"webapp/rg.yaml":        expectKroWebApp,
	} {
		folder := filepath.Dir(definition)
		run(folder, func(o operated) {
			crd, blueprint, _ := strings.Cut(o.output("init", "-f", filepath.Join(data, definition)), "\n---\n")
			instance := edited(o.t, filepath.Join(data, folder, "instance.yaml"), "metadata:\n", "metadata:\n  namespace: default\n")
			o.apply(crd, blueprint, instance)
			// Two of the definitions have the same kind.
			defer o.deleteAndWait(crd)
			defer o.deleteAndWait(blueprint)

			expect(o, o.awaitReady(instance))
			o.deleteAndWait(instance)
			o.Expect(o.children().keys()).To(BeEmpty())
		})
	}
}

// expectChildren takes all that the manager has applied, field for field.
func expectChildren(o operated, manifests ...string) {
	o.t.Helper()
	want := map[string]any{}
	for _, manifest := range manifests {
		child := o.parse(manifest)
		want[keyOf(child)] = child.Object
	}
	o.Expect(o.applied(o.children())).To(BeComparableTo(want))
}

func expectKroDefaults(o operated, instance *unstructured.Unstructured) {
	o.Expect(instance.Object["spec"]).To(Equal(o.parse(`{kind: Something, spec: {
		name: app3, required: 15, elements: [a, b, c, d], element: e, enabled: true, number: 100,
		config: {field2: 200, field3: 2002}}}`).Object["spec"]))
	expectChildren(o)
}

func expectKroFunctions(o operated, instance *unstructured.Unstructured) {
	expectChildren(o, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: app, namespace: default}, spec: {
		replicas: 1, selector: {matchLabels: {app: deployment}},
		template: {metadata: {labels: {app: deployment}}, spec: {containers: [{
			name: app-deployment, image: nginx, ports: [{containerPort: 80}], env: [
				{name: FULL_DNS_NAME, value: a.b.c.d.example.com},
				{name: DNS_FIRST_PART, value: a},
				{name: DNS_PARTIALS, value: a},
				{name: RANDOM_SEEDED_STRING, value: %q},
				{name: LISTS_SUM, value: "600"},
				{name: JSON_UNMARSHAL_EXAMPLE, value: exampleJSONValue},
				{name: JSON_MARSHAL_EXAMPLE, value: '{"name":"app"}'},
				{name: QUANTITY_COMPARISON, value: small},
				{name: HASH_FNV64A_BASE64, value: "50+nGQVqg4w="},
				{name: HASH_SHA256_BASE64, value: "oXLO3K5HR0thXFTVEKXYSo3qMDLpWFh0MLQTU4vj8zM="}]}]}}}}`, seededString(10, string(instance.GetUID()))),
		`{apiVersion: v1, kind: Service,
		metadata: {name: app, namespace: default, labels: {app: deployment, dns: a.b.c.d.example.com, partials: a.b.c, first_part: a}},
		spec: {selector: {app: deployment}, ports: [{protocol: TCP, port: 80, targetPort: 80}]}}`)
	o.Expect(instance.Object["status"]).To(And(
		HaveKeyWithValue("availableReplicas", int64(10)),
		HaveKeyWithValue("deploymentConditions", ContainElement(HaveKeyWithValue("type", "Available")))))
}

// seededString is kro's: each character comes from four bytes of the seed's digest, which are used round and round.
func seededString(length int, seed string) string {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyz"
	digest, text := sha256.Sum256([]byte(seed)), make([]byte, length)
	for i := range text {
		text[i] = alphabet[binary.BigEndian.Uint32(digest[4*i%len(digest):])%uint32(len(alphabet))]
	}
	return string(text)
}

func expectKroJob(o operated, _ *unstructured.Unstructured) {
	expectChildren(o, `{apiVersion: batch/v1, kind: Job, metadata: {name: example-job-deployment-job, namespace: default}, spec: {
		template: {spec: {restartPolicy: Never, containers: [
			{name: sleeper, image: busybox, command: [sleep, "20"], resources: {limits: {cpu: "1"}}}]}}}}`,
		`{apiVersion: apps/v1, kind: Deployment, metadata: {name: example-job-deployment, namespace: default}, spec: {
		replicas: 2, selector: {matchLabels: {app: example-job-deployment}},
		template: {metadata: {labels: {app: example-job-deployment}}, spec: {containers: [
			{name: web, image: nginx, ports: [{containerPort: 80}]}]}}}}`)
}

func expectKroWebApp(o operated, instance *unstructured.Unstructured) {
	expectChildren(o, `{apiVersion: apps/v1, kind: Deployment,
		metadata: {name: test-app, namespace: default, labels: {app.kubernetes.io/name: test-app}}, spec: {
		replicas: 1, selector: {matchLabels: {app.kubernetes.io/name: test-app, app: test-app}},
		template: {metadata: {labels: {app.kubernetes.io/name: test-app, app: test-app}}, spec: {
			serviceAccountName: default, restartPolicy: Always, containers: [{
				name: webapp-demo, image: nginx, imagePullPolicy: Always, ports: [{containerPort: 80}],
				resources: {requests: {memory: 64Mi, cpu: 250m}, limits: {memory: 1Gi, cpu: "1"}}}]}}}}`,
		`{apiVersion: v1, kind: Service, metadata: {name: test-app, namespace: default},
		spec: {selector: {app: test-app}, ports: [{name: http, protocol: TCP, port: 80, targetPort: 80}]}}`,
		`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: test-app, namespace: default, annotations: {
			kubernetes.io/ingress.class: alb,
			alb.ingress.kubernetes.io/scheme: internet-facing,
			alb.ingress.kubernetes.io/target-type: ip,
			alb.ingress.kubernetes.io/healthcheck-path: /health,
			alb.ingress.kubernetes.io/listen-ports: '[{"HTTP": 80}]',
			alb.ingress.kubernetes.io/target-group-attributes: "stickiness.enabled=true,stickiness.lb_cookie.duration_seconds=60"}},
		spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: test-app, port: {number: 80}}}}]}}]}}`)
	o.Expect(instance.Object["status"]).To(And(HaveKeyWithValue("availableReplicas", int64(1)), Not(HaveKey("url"))))

	ingress := o.parse("{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: test-app, namespace: default}}")
	address := client.RawPatch(types.MergePatchType, []byte(`{"status": {"loadBalancer": {"ingress": [{"hostname": "lb.example.com"}]}}}`))
	o.Expect(o.client.Status().Patch(o.t.Context(), ingress, address)).To(Succeed())
	o.Eventually(func() (any, error) {
		err := o.client.Get(o.t.Context(), client.ObjectKeyFromObject(instance), instance)
		return instance.Object["status"], err
	}).Should(HaveKeyWithValue("url", "lb.example.com"))
}
