package compile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/builtin"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/pkg/controller"
)

// core returns a Blueprint with one child of a core kind. Options and fields end in a comma.
func core(kind, options, fields string) string {
	return fmt.Sprintf("resources:\n- {id: a, %s template: {%s apiVersion: v1, kind: %s, metadata: {name: a}}}\n", options, fields, kind)
}

func TestTemplatesFitTheirKinds(t *testing.T) {
	container := func(fields string) string { return core("Pod", "", "spec: {containers: [{"+fields+"}]},") }
	service := core("Service", "", "")
	expect(t, map[string]string{
		container(`resources: {limits: {a: 0.5, b: 1, c: 1Gi, d: "${quantity('1')}", e: "${1.5}"}}, image: null`): "",
		container(`livenessProbe: {tcpSocket: {port: http}}, readinessProbe: {tcpSocket: {port: 80}}`):            "",
		container(`imgae: a`):                                `spec.resources[a].template.spec.containers[0].imgae: the schema has no such field; did you mean "image"?`,
		container(`ports: [{containerPort: "80"}]`):          "ports[0].containerPort: this is a string, but the schema declares an integer",
		container(`env: [{value: "${self.spec.replicas}"}]`): "env[0].value: this is an integer, but the schema declares a string; quote",

		service + widget("b", "", "resources.a.spec.clusterIp"):                                                                                 `resources.a.spec has no field "clusterIp"; did you mean "clusterIP"?`,
		service + widget("b", "", "resources.a.metadata.resourceVersion"):                                                                       "",
		service + `status: {url: "${resources.a.spec.ports[0].port}"}`:                                                                          "spec.status.url: this is an integer",
		core("Service", `forEach: "${[1]}", readyWhen: "${child.staus == null}",`, ""):                                                          `child has no field "staus"`,
		core("Service", `forEach: "${[1]}",`, "") + widget("b", "", "resources.a[0].spc"):                                                       `resources.a[*] has no field "spc"`,
		service + widget("b", "", "resources.a.spec.ports + inputs.i.spec.ports") + "inputs: [{id: i, apiVersion: v1, kind: Service, name: i}]": "",
	})
}

func TestOptionsThatCannotWork(t *testing.T) {
	pod := core("Pod", "", "")
	input := func(fields string) string { return pod + "inputs: [{id: i, apiVersion: v1, " + fields + "}]" }
	condition := func(fields string) string { return pod + `conditions: [{status: "${true}", ` + fields + "}]" }
	secret := func(pointer string) string {
		return core("Secret", "setOnce: ['"+pointer+"'],", `stringData: {a/b: "${random.password(8)}", user: a},`)
	}
	expect(t, map[string]string{
		core("Namespace", "", ""):                                            "spec.resources[a].template.kind: Namespace is cluster-scoped",
		core("Namespace", "allowCrossNamespace: true,", ""):                  "",
		core("PersistentVolumeClaim", "recreate: true,", ""):                 "spec.resources[a].recreate: a PersistentVolumeClaim is never recreated",
		core("Pod", "recreate: true, deletionPolicy: Abandon,", ""):          "abandon forbids",
		core("Pod", "recreate: true,", "") + "deletionPolicy: abandon":       "abandon forbids",
		core("Pod", "shared: true, recreate: true,", ""):                     "spec.resources[a].recreate: cannot go with shared",
		core("Pod", "shared: true, runOnce: true,", ""):                      "runOnce: cannot go with shared",
		core("Pod", "shared: true, deletionPolicy: delete,", ""):             "deletionPolicy: cannot go with shared",
		core("Pod", "shared: true, setOnce: [/spec],", "spec: {},"):          "setOnce: cannot go with shared",
		core("Pod", "setOnce: [spec],", "spec: {},"):                         `spec.resources[a].setOnce[0]: "spec" is not a JSON pointer`,
		core("Pod", "setOnce: [/metadata/name],", ""):                        "identity",
		core("Pod", "setOnce: [/spec/hostnme],", "spec: {hostname: a},"):     `spec.resources[a].template.spec has no "hostnme"; did you mean "hostname"?`,
		core("Pod", "setOnce: [/spec/volumes/1],", "spec: {volumes: [{}]},"): "matches nothing",
		core("Pod", "setOnce: [/spec/hostname],", `spec: "${{}}",`):          "",

		secret("/stringData/a~1b"): "",
		secret("/data/a~1b"):       "",
		secret("/data"):            "",
		secret("/stringData/user"): "template.stringData[a/b]: random.password gives another value",
		core("Secret", "setOnce: [/data/a],", `stringData: "${{'a': random.password(8)}}",`): "random.password gives",
		pod + `locals: {a: "${random.password(8)}"}`:                                         "spec.locals.a: random.password gives",

		input("kind: Node, name: a"):                                               "spec.inputs[i].kind: Node is cluster-scoped",
		input("kind: Pod"):                                                         "spec.inputs[i]: needs either name or selector",
		input(`kind: Pod, name: "${1}"`):                                           "spec.inputs[i].name: this is an integer",
		input("kind: Pod, selector: {matchLabels: {a b: c}}"):                      `spec.inputs[i].selector.matchLabels["a b"]: key: Invalid value`,
		input("kind: Pod, selector: {matchExpressions: [{key: a, operator: Is}]}"): `matchExpressions[0]: "Is" is not a valid`,
		pod + "propagate: {labels: ['*a']}":                                        "spec.propagate.labels[0]",

		condition("type: Up, reason: Probed"): "",
		condition("type: Ready"):              "spec.conditions[0].type: Ready is reserved",
		condition("type: Stalled"):            "is reserved",
		condition("type: a b"):                "not a valid type",
		condition("type: Down"):               "not in the enum",
		condition("type: Up, reason: a b"):    "spec.conditions[Up].reason",
	})
}

func TestWhatTheCRDRulesOut(t *testing.T) {
	crd := testCRD(t)
	crd.Spec.Scope = apiextensionsv1.ClusterScoped
	for blueprint, want := range map[string]string{
		"serviceAccountName: a":                                 "spec.serviceAccountName: ",
		`locals: {a: "${builtin.namespace.name}"}`:              "the kind is cluster-scoped",
		"inputs: [{id: i, apiVersion: v1, kind: Pod, name: a}]": "spec.inputs[i].namespace: is required",
		`conditions: [{type: Up, status: "${true}"}]`:           "spec.conditions: the CRD's schema has no room",
		"version: v9": `spec.version: the CRD does not serve "v9"`,
	} {
		_, err := compile.Compile(parse[v1.BlueprintSpec](t, core("Namespace", "", "")+blueprint), crd, compile.Options{Version: "empty"})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", blueprint, err, want)
		}
	}
}

func TestCheckVersion(t *testing.T) {
	const full = "{type: object, properties: {a: {type: array, items: {type: object, properties: {b: {type: string}}}}}}"
	const open = "{type: object, x-kubernetes-preserve-unknown-fields: true}"
	for _, c := range []struct{ stored, chosen, want string }{
		{full, full, "<nil>"},
		{full, open, "<nil>"},
		{full, strings.Replace(full, "b:", "c:", 1), "spec.version: v2 lacks spec.a.*.b of the storage version v1"},
		{open, full, "spec.version: v2 lacks spec.* of"},
	} {
		crd := parse[apiextensionsv1.CustomResourceDefinition](t, fmt.Sprintf(`spec: {versions: [
			{name: v1, storage: true, schema: {openAPIV3Schema: {properties: {spec: %s}}}},
			{name: v2, served: true, schema: {openAPIV3Schema: {properties: {spec: %s}}}}]}`, c.stored, c.chosen))
		if got := fmt.Sprint(compile.CheckVersion(crd, "v2")); !strings.HasPrefix(got, c.want) || compile.CheckVersion(crd, "v1") == nil {
			t.Errorf("got %s, want %s, and v1 refused as not served", got, c.want)
		}
	}
}

func TestKindsThatAreNewerOrAbsent(t *testing.T) {
	spec := parse[v1.BlueprintSpec](t, core("Service", "", "spec: {novel: 1},")+widget("b", "", "resources.a.status.novel")+
		"inputs: [{id: i, apiVersion: v1, kind: Servce, name: i}, {id: j, apiVersion: v1, kind: Service, name: j}]")
	p, err := compile.Compile(spec, testCRD(t), compile.Options{Version: "v1", Kinds: func(gvk schema.GroupVersionKind) (compile.Kind, bool) {
		declared, namespaced, found := builtin.Schema(gvk)
		return compile.Kind{Schema: declared, Namespaced: namespaced, Open: true}, found
	}})
	if err != nil {
		t.Fatal(err)
	}
	want := `spec.resources[b].template.kind: Widget of v1 is not installed, so it is not checked | ` +
		`spec.inputs[i].kind: Servce of v1 is not installed, so it is not checked; did you mean "Service"?`
	if got := compile.Errors(p.Warnings).Error(); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if got, want := fmt.Sprint(compile.Kinds(spec)), "[/v1, Kind=Service /v1, Kind=Widget /v1, Kind=Servce]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSetOncePointsIntoTheRenderedChild(t *testing.T) {
	p, err := compileDocument(t, "v1", core("Secret", "setOnce: [/stringData/a~1b, /data/a~1b, /type],", "stringData: {a/b: c}, type: d,"), controller.Limits{})
	if err != nil || !slices.Equal(p.Resources[0].SetOnce, []string{"/data/a~1b", "/type"}) {
		t.Errorf("got %+v, %v", p, err)
	}
}
