package render_test

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/internal/render"
	"github.com/crd-registrar/registrar/pkg/controller"
)

const withLogin = `
inputs: [{id: login, apiVersion: v1, kind: Secret, name: login}]
locals: {raw: "${inputs.login.data.password}", text: "${string(locals.raw)}"}
resources:
`

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func requestWithLogin(t *testing.T, password string) render.Request {
	t.Helper()
	login := object(t, fmt.Sprintf("{kind: Secret, metadata: {name: login}, data: {password: %q}}", encode(password)))
	return request(t, "prod", &cluster{objects: []*unstructured.Unstructured{login}})
}

func TestSecretBytesAreEncodedOnce(t *testing.T) {
	const password = "s3\xff\x00cret"
	for _, fields := range []string{
		`data: "${inputs.login.data}"`, `stringData: "${inputs.login.data}"`,
		`data: {password: "${locals.raw}"}`, `stringData: {password: "${dyn(locals.raw)}"}`,
	} {
		child := mustRun(t, withLogin+"- {id: a, template: {apiVersion: v1, kind: Secret, metadata: {name: a}, "+fields+"}}",
			requestWithLogin(t, password)).Children[0]
		if !cmp.Equal(child.Object.Object["data"], map[string]any{"password": encode(password)}) ||
			!cmp.Equal(child.Sensitive, []string{"/data/password"}) {
			t.Errorf("%s: got %v, sensitive %v", fields, child.Object, child.Sensitive)
		}
	}
}

func TestSensitiveFields(t *testing.T) {
	output := mustRun(t, withLogin+pod("a", "", `{
		args: ["${omit()}", plain, "-p=${locals.text}"], a/b: "${locals.text}", sum: "${hash.sha256(locals.raw)}",
		mixed: "${{'open': inputs.login.metadata.name, 'closed': locals.text}}"}`)+
		pod("b", "", `["${resources.a.spec.mixed.open}", "${resources.a.spec.mixed.closed}"]`)+
		pod("c", `forEach: "${[locals.text]}"`, `{item: "${item}", index: "${index}"}`), requestWithLogin(t, "s3cret"))
	for i, want := range [][]string{{"/spec/args/1", "/spec/a~1b", "/spec/mixed/closed"}, {"/spec/1"}, {"/spec/item"}} {
		if diff := cmp.Diff(want, output.Children[i].Sensitive); diff != "" {
			t.Errorf("child %d (-want +got):\n%s", i, diff)
		}
	}
}

func TestFailuresQuoteNoSecret(t *testing.T) {
	for _, source := range []string{
		"timestamp(locals.text)", "self.metadata.labels[locals.text]", "resources.z.spec[locals.text]", "url(locals.text)",
		"json.unmarshal(locals.text)", "[locals.text].map(p, ip(p))", "hash.sha256(string(ip(locals.text)))",
		"resources.z.spec.map(k, ip(resources.z.spec[k]))", "json.unmarshal(json.marshal({'metadata': {'name': locals.text}}))",
	} {
		p := program(t, withLogin+pod("z", "", `{a: "${locals.text}"}`)+pod("a", "", strconv.Quote("${"+source+"}")), controller.Limits{})
		output, err := render.Run(t.Context(), p, requestWithLogin(t, "s3cret"))
		message := fmt.Sprint(err)
		if err == nil {
			message = fmt.Sprint(output.Waiting)
		}
		if !strings.Contains(message, "spec.resources[a].template") || strings.Contains(message, "s3cret") || strings.Contains(message, "'s'") {
			t.Errorf("%s: got %s", source, message)
		}
	}
}

func TestRedact(t *testing.T) {
	p := program(t, withLogin+pod("a", "", `"${locals.text.reverse()}"`), controller.Limits{})
	checkProperty(t, func(tricky trickyText) bool {
		password := "pass" + string(tricky) + "word"
		output, err := render.Run(t.Context(), p, requestWithLogin(t, password))
		return err == nil && output.Redact(fmt.Sprintf("Ω%sΩ%qΩ%sΩ%sΩ", password, password, encode(password), output.Children[0].Object.Object["spec"])) ==
			`Ω***Ω"***"Ω***Ω***Ω`
	})
	if got := mustRun(t, withLogin+pod("a", "", "1"), requestWithLogin(t, "a")).Redact(`bad value "a"`); got != `bad value "***"` {
		t.Errorf("a short value: got %s", got)
	}
}

const generated = `resources:
- id: login
  setOnce: [/stringData/password]
  template: {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: "${random.password(32)}", user: admin}}
`

func TestPassword(t *testing.T) {
	seen := map[string]bool{}
	for range 3 {
		output := mustRun(t, generated+pod("a", "", `"${string(resources.login.data.password)}"`), request(t, "prod", &cluster{}))
		password := fmt.Sprint(output.Children[1].Object.Object["spec"])
		if seen[password] || !regexp.MustCompile(`^[A-Za-z0-9]{32}$`).MatchString(password) || output.Redact(password+" admin") != "*** ***" {
			t.Errorf("got %q, redacted to %q", password, output.Redact(password))
		}
		seen[password] = true
	}
}
