package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/crd-registrar/registrar/internal/testenv"
)

// expectRefusal runs a command in little memory. Its message must have the limit as a number of its own.
func (u user) expectRefusal(limit string, args ...string) {
	u.t.Helper()
	command := append(testenv.MemoryCap(), filepath.Join(binDir, "kubectl-registrar"))
	NewWithT(u.t).Expect(u.runProgram(command[0], append(command[1:], args...)...)).To(And(fail(1), HaveField("Stderr", MatchRegexp(` `+limit+`\b`))))
}

func TestTenTimesALimitIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	page := func(text string) string {
		return fmt.Sprintf(`resources: [{id: page, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: page}, data: {text: '%s'}}}]`, text)
	}
	pages := func(count int, text string) string {
		return fmt.Sprintf(`resources: [{id: page, forEach: "${lists.range(%d)}",
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "page-${item}"}, data: {text: '%s'}}}]`, count, text)
	}
	patched := func(path, template string) string {
		return page("") + fmt.Sprintf(`, patches: [{name: p, definitions: [{selector: {kind: ConfigMap},
  jsonPatches: [{op: add, path: '%s', valueFrom: {template: '%s'}}]}]}]`, path, template)
	}
	overridden := func(document string) string {
		return page(document) + `}}
---
{apiVersion: registrar.dev/v1, kind: ClusterOverridePolicy, metadata: {name: p}, spec: {overrideRules: [{overriders: {
  fieldOverrider: [{fieldPath: /data/text, yaml: [{subPath: /a, operator: add, value: 1}]}]}}]`
	}
	// Each line stands for ten of the one before.
	aliases := "{a0: &a0 [x, x]"
	for i := 1; i <= 6; i++ {
		aliases += fmt.Sprintf(", a%d: &a%[1]d [%s]", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}

	for name, test := range map[string]struct{ spec, want string }{
		"children":             {pages(50_000, ""), "5000"},
		"an expression's cost": {page("${string(lists.range(3200).map(a, lists.range(3200).map(b, a + b).size()).size())}"), "1000000"},
		"the children's bytes": {pages(1_280, strings.Repeat("x", 64<<10)), "8388608"},
		"a template's cost":    {patched("/data/text", "{{ range until 3200 }}{{ range until 3200 }}{{ end }}{{ end }}"), "1000000"},
		"a template's bytes":   {patched("/data/text", `{{ repeat 83886080 "x" }}`), "8388608"},
		"a template's depth":   {patched("/data/text", `{{ $v := list }}{{ range until 1000 }}{{ $v = list $v }}{{ end }}{{ toJson $v }}`), "100"},
		"a version's bytes":    {patched("/data/text", `{{ semver (repeat 2560 "1") }}`), "256"},
		"a path's steps":       {patched(strings.Repeat("/a", 1_000), "x"), "100"},
		"a path's bytes":       {patched("/"+strings.Repeat("a", 40_960), "x"), "4096"},
		"a field's depth":      {overridden(strings.Repeat("{a: ", 1_000) + strings.Repeat("}", 1_000)), "100"},
		"a field's bytes":      {overridden(strings.Repeat("x", 7<<20)), "2097152"},                    // A larger one is over the children's limit.
		"a field's values":     {overridden("{b: [" + strings.Repeat("x,", 500_000) + "]}"), "200000"}, // Ten times would be over its bytes.
		"a spread": {page("") + `, patches: [{name: p, definitions: [{selector: {kind: ConfigMap}, jsonPatches: [{op: add, path: /metadata/finalizers, value: []},
  {op: add, path: /metadata/finalizers/-, spread: true, value: [` + strings.Repeat("a/b,", 10_000) + `]}]}]}]`, "1000"},
		"a URL's value":          {`http: {baseURL: "http://127.0.0.1:1", create: {path: "/${'` + strings.Repeat("a", 40_960) + `'}"}, ref: "/${response.id}"}`, "4096"},
		"a field's YAML aliases": {overridden(aliases + "}"), "2097152"},
	} {
		t.Run(name, func(t *testing.T) {
			u := user{t: t, stdin: "{apiVersion: registrar.dev/v1, kind: Blueprint, metadata: {name: sites.example.com}, spec: {" + test.spec + "}}"}
			u.expectRefusal(test.want, "render", "-f", "-", "-f", site+"/crd.yaml", "-f", site+"/object.yaml")
		})
	}

	t.Run("a file's bytes", func(t *testing.T) {
		g, path := NewWithT(t), writeFile(t, filepath.Join(t.TempDir(), "large.yaml"), "")
		g.Expect(os.Truncate(path, 160<<20)).To(Succeed())
		user{t: t}.expectRefusal("16777216 .*--max-file-bytes", "check", "-f", path)
	})
}

func TestTenTimesALimitOfKrosSyntaxIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	doubling := "T0: string"
	for i := 1; i <= 20; i++ {
		doubling += fmt.Sprintf(", T%d: {a: T%d, b: T%[2]d}", i, i-1)
	}
	for limit, fields := range map[string]string{
		"16":     "spec: {a: '" + strings.Repeat("[]", 160) + "string'}",
		"100000": "spec: {a: T20}, types: {" + doubling + "}",
	} {
		t.Run(limit, func(t *testing.T) {
			definition := "{apiVersion: kro.run/v1alpha1, kind: ResourceGraphDefinition, metadata: {name: a}, spec: {schema: {apiVersion: v1, kind: A, " + fields + "}}}"
			user{t: t, stdin: definition}.expectRefusal(limit, "init", "-f", "-")
		})
	}
}

func TestTenTimesALimitOfAModuleIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	const template = "m/templates/a.yaml"
	doubling := "d0: {type: string}"
	for i := 1; i <= 20; i++ {
		doubling += fmt.Sprintf(", d%d: {properties: {a: {$ref: '#/definitions/d%d'}, b: {$ref: '#/definitions/d%[2]d'}}}", i, i-1)
	}
	for name, test := range map[string]struct{ file, text, want string }{
		"objects":          {template, "{{ range 50000 }}---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a{{ . }} }}\n{{ end }}", "5000"},
		"turns":            {template, "{{ range 10000000 }}{{ end }}", "1000000"},
		"printed bytes":    {template, `{{ $text := repeat 10000 "x" }}{{ range 500000 }}{{ $text }}{{ end }}`, "8388608"},
		"a variable":       {template, `{{ $text := "x" }}{{ range 40 }}{{ $text = cat $text $text }}{{ end }}`, "8388608"},
		"a schema's parts": {"m/openapi/config-values.yaml", "{properties: {a: {$ref: '#/definitions/d20'}}, definitions: {" + doubling + "}}", "100000"},
		"a jq result":      {"m/openapi/conversions/v2.yaml", `{version: 2, conversions: ['.a = "x" * 83886080']}`, "8388608"},
	} {
		t.Run(name, func(t *testing.T) {
			u := user{t: t, stdin: "{apiVersion: registrar.dev/v1, kind: ModuleConfig, metadata: {name: m}, spec: {enabled: true, version: 1, settings: {}}}"}
			u.expectRefusal(test.want, "render", "-f", filepath.Join(testenv.Folder(t, map[string]string{test.file: test.text}), "m"), "-f", "-")
		})
	}
}
