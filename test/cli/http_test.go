package cli_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const (
	giteaBundle = "../../examples/gitea"

	webhookBlueprint = `
{apiVersion: registrar.dev/v1, kind: Blueprint, metadata: {name: webhooks.gitea.example.com}, spec: {
  inputs: [{id: login, apiVersion: v1, kind: Secret, name: login}],
  http: {baseURL: "https://api.example.com", ref: "/hooks/${response.id}",
    headers: [{name: X-Api-Key, value: hidden-literal}, {name: Accept, value: text/json}],
    create: {path: "/hooks?url=${self.spec.url}", headers: [{name: Signature, value: "${string(inputs.login.data.key)}"}]},
    body: {keys: ["${string(inputs.login.data.key)}"], url: "${self.spec.url}"}}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {key: hidden-input}}
---
{apiVersion: gitea.example.com/v1, kind: Webhook, metadata: {name: ci}, spec: {repositoryRef: {name: r}, url: "https://ci/?a=b"}}`
)

func TestRenderPrintsARequestWithItsSecretsHidden(t *testing.T) {
	t.Parallel()
	g, u := NewWithT(t), user{t: t, stdin: webhookBlueprint}
	args := []string{"render", "-f", giteaBundle + "/crds.yaml", "-f", "-"}
	const want = `apiVersion: registrar.dev/v1
kind: HTTPRequest
metadata:
  name: ci
  namespace: default
method: POST
url: https://api.example.com/hooks?url=https%3A%2F%2Fci%2F%3Fa%3Db
headers:
  Accept: text/json
  Signature: '***'
  X-Api-Key: '***'
body:
  url: https://ci/?a=b
  keys:
  - '***'
`
	g.Expect(u.output(args...)).To(Equal(want))
	g.Expect(u.output(append(args, "--show-secrets")...)).To(containAll("Signature: hidden-input", "hidden-literal", "- hidden-input"))
}

func TestCheckFindsMistakesInHTTPWithTheirLines(t *testing.T) {
	t.Parallel()
	u := user{t: t, stdin: strings.Replace(webhookBlueprint, "url=${self.spec.url}", "url=${self.spec.uri}", 1)}
	NewWithT(t).Expect(u.run("check", "-f", giteaBundle+"/crds.yaml", "-f", "-")).To(fail(1, ":6", "spec.http.create.path", `did you mean "url"`))
}
