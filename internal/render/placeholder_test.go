package render_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crd-registrar/registrar/internal/render"
)

func offline(t *testing.T, resources string) *render.Output {
	t.Helper()
	in := request(t, "prod", &cluster{})
	in.Placeholders = true
	return mustRun(t, `
inputs: [{id: db, apiVersion: v1, kind: ConfigMap, name: db}]
locals: {spec: "${resources.a.spec}", ip: "${resources.a.status.ip}"}
`+generated+pod("a", "", `{known: 1, ips: ["${inputs.db.data.ip}"]}`)+resources, in)
}

func TestPlaceholders(t *testing.T) {
	for source, known := range map[string]string{
		"resources.a.spec.known":                            "1",
		"locals.spec.known":                                 "1",
		"size(resources.a.spec.ips)":                        "1",
		"string(resources.login.data.user)":                 "admin",
		"resources.a.status.ip":                             "",
		"locals.ip":                                         "",
		"has(inputs.db)":                                    "",
		"resources.a.spec.ips[0]":                           "",
		"size(locals.spec.ips[0])":                          "",
		"int(resources.a.spec.ips[0])":                      "",
		"'x' in resources.a.spec.ips":                       "",
		"resources.a.spec.ips == ['x']":                     "",
		"resources.a.spec.ips.join()":                       "",
		"json.marshal(resources.a.spec)":                    "",
		"hash.sha256(resources.login.data.password) == b''": "",
	} {
		if known == "" {
			known = "<unknown: " + source + ">"
		}
		spec := offline(t, pod("b", "", fmt.Sprintf(`["${%s}", "(${%[1]s})"]`, source))).Children[2].Object.Object["spec"]
		if got, want := fmt.Sprint(spec), fmt.Sprintf("[%s (%[1]s)]", known); got != want || render.IsPlaceholder(got) != (known[0] == '<') {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPlaceholdersInSecretsStayReadable(t *testing.T) {
	output := offline(t, `- {id: b, template: {apiVersion: v1, kind: Secret, metadata: {name: b, labels: "${inputs.db.data}"}, stringData: "${inputs.db.data}"}}`)
	want := map[string]any{"password": "<unknown: random.password(32)>", "user": encode("admin")}
	if diff := cmp.Diff(want, output.Children[0].Object.Object["data"]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got := output.Children[2].Object.Object["data"]; got != "<unknown: inputs.db.data>" {
		t.Errorf("got %v", got)
	}
}

func TestPlaceholdersDecideNothing(t *testing.T) {
	output := offline(t, pod("b", `when: "${resources.a.spec.ips[0] != ''}"`, "1")+pod("c", `forEach: "${resources.a.spec.ips}"`, "1")+
		`- {id: d, template: {apiVersion: v1, kind: Pod, metadata: {name: "d-${locals.ip}"}}}`+"\n"+pod("e", "dependsOn: [d]", "1"))
	output.Children = output.Children[2:]
	if got, want := summary(output, nil), "e=1 db:DependencyNotFound b:waits c:waits d:waits"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatIsComputedFromAnUnknownUIDIsUnknown(t *testing.T) {
	const source = "random.seededString(8, self.metadata.uid)"
	in := request(t, "prod", &cluster{})
	in.Placeholders = true
	in.Object.SetUID("<unknown: self.metadata.uid>")
	got := mustRun(t, "resources:\n"+pod("a", "", `"${`+source+`}"`), in).Children[0].Object.Object["spec"]
	if want := "<unknown: " + source + ">"; got != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
