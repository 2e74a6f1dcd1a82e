package render_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/render"
	"github.com/crd-registrar/registrar/pkg/controller"
)

func withRef(t *testing.T, ref string) *compile.Program {
	t.Helper()
	return program(t, fmt.Sprintf("http: {baseURL: 'https://API.example.com/v1/', create: {path: /t}, ref: %q}", ref), controller.Limits{})
}

func apiFor(t *testing.T, p *compile.Program, text string) render.API {
	t.Helper()
	req := request(t, "prod", &cluster{})
	req.Object.Object["spec"] = map[string]any{"text": text}
	return render.OpenAPI(p, req)
}

func TestURLs(t *testing.T) {
	from, _ := url.Parse("https://api.example.com/v1/t/")
	for _, test := range []struct {
		ref, text string
		id        any
		want      string
	}{
		{"/t/${response.id}", "", int64(12345678), "/v1/t/12345678"},
		{"/t/${response.id}", "", 1e21, "/v1/t/1000000000000000000000"},
		{"/t/${response.id}", "", nil, "is empty"},
		{"/t/${response.id}", "", []any{}, "not a list"},
		{"/é t/${self.spec.text}\n", "a/b", nil, "/v1/%C3%A9%20t/a%2Fb"},
		{"/t?q=${self.spec.text}&n=${self.spec.text}", "a&b ..", nil, "/v1/t?q=a%26b+..&n=a%26b+.."},
		{"/t/${self.spec.text}", `a\..\b`, nil, "cannot be a segment"},
		{"/t/${self.spec.text}", "/", nil, "cannot be a segment"},
		{"/t/${self.spec.text}", strings.Repeat("x", 4097), nil, "at most 4096"},
		{"${response.id}", "", "7", "/v1/t/7"},
		{"${response.id}", "", "https://user@API.example.com:443/v2/7#top", "/v2/7"},
		{"${response.id}", "", "//api.example.com.test/7", "not the host of baseURL"},
		{"${response.id}", "", "http://api.example.com/7", "not the host of baseURL"},
	} {
		p := withRef(t, test.ref)
		got, err := apiFor(t, p, test.text).URL(t.Context(), p.HTTP.Ref, &render.Reply{URL: from, Body: map[string]any{"id": test.id}})
		if strings.HasPrefix(test.want, "/") {
			NewWithT(t).Expect(got, err).To(Equal("https://api.example.com" + test.want))
		} else {
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(test.want)), test.ref)
		}
	}
}

func TestAnyValueComesBackFromItsURLOrIsRefused(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(4, 0))
	p := withRef(t, "/t/${self.spec.text}/${response.id}?q=${self.spec.text}")
	pieces, built := strings.Fields(`a . .. / \ ? # % %2F & = + é ${x} ;`), 0
	pieces = append(pieces, " ", "\n")
	for range 500 {
		var text string
		for range 1 + random.IntN(4) {
			text += pieces[random.IntN(len(pieces))]
		}
		api := apiFor(t, p, text)
		target, err := api.URL(t.Context(), p.HTTP.Ref, &render.Reply{Body: map[string]any{"id": text}})
		if err != nil {
			continue
		}
		built++
		parsed, err := url.Parse(target)
		g.Expect(err).NotTo(HaveOccurred())
		segments := strings.Split(parsed.EscapedPath(), "/")
		g.Expect(segments).To(HaveLen(5), target)
		g.Expect(url.PathUnescape(segments[3])).To(Equal(text))
		g.Expect(parsed.Query()).To(Equal(url.Values{"q": {text}}))
		g.Expect(api.CouldBeRef(t.Context(), target)).To(BeTrue(), target)
		g.Expect(apiFor(t, p, text+"x").CouldBeRef(t.Context(), target)).To(BeFalse(), target)
	}
	g.Expect(built).To(BeNumerically(">", 250))
}

func TestMistakesInHTTP(t *testing.T) {
	const secret = "inputs: [{id: s, apiVersion: v1, kind: Secret, name: s}]\n"
	for change, want := range map[string]string{
		"http: {baseURL: 'https://${self.spec.text}'}":              "baseURL: must be literal",
		"http: {baseURL: git.example.com}":                          "baseURL: must be a URL",
		"http: {baseURL: 'https://u:hunter2@h'}":                    "use basicAuth",
		"http: {baseURL: 'https://h?a=b'}":                          "cannot have a query",
		"http: {caBundle: nonsense}":                                "no certificate",
		"http: {headers: [{name: 'a b', value: x}]}":                "not the name of a header",
		"http: {headers: [{name: host, value: x}]}":                 "sets Host itself",
		"http: {basicAuth: {}, headers: [{name: authorization}]}":   "cannot go with basicAuth",
		"http: {ref: things}":                                       "ref: must start with /",
		"http: {ref: '${self.spec.text}'}":                          "ref: must start with /",
		"http: {ref: '${self.spec.text + response.id}'}":            "may read only response",
		"http: {ref: /a/../b}":                                      "the segment . or ..",
		"http: {ref: '/a%${response.id}'}":                          "bare %",
		secret + "http: {ref: '/a?key=${string(inputs.s.data.k)}'}": "Secret's value",
		"http: {create: {path: ''}}":                                "create.path: is required",
		"http: {body: {a: '${response.id}'}}":                       "body.a: ${response.id}: response is available only",
		"http: {body: {a: '${self.spec.txt}'}}":                     `did you mean "text"`,
		"http: {body: {a: '${random.password(9)}'}}":                "another value at each render",
		"http: {body: {name: x}, immutable: [/nmae]}":               `did you mean "name"`,
		"http: {body: {name: x}, writeOnly: [name]}":                "not a JSON pointer",
		"http: {read: find}":                                        "there is no find",
		"http: {identity: '${self.spec.text}'}":                     "must read the resource",
		"http: {readyWhen: 'response.up'}":                          "must be one ${…}",
		"{deletionPolicy: abandon, http: {recreate: true}}":         "abandon forbids",
		"status: {externalRef: x}":                                  "is reserved",
	} {
		spec := parse[v1.BlueprintSpec](t, "http: {baseURL: 'https://h', create: {path: /t}, ref: /t}")
		NewWithT(t).Expect(yaml.Unmarshal([]byte(change), spec)).To(Succeed())
		_, err := compile.Compile(spec, parse[apiextensionsv1.CustomResourceDefinition](t, webAppCRD), compile.Options{Version: "v1"})
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("hunter2")))), change)
	}
}
