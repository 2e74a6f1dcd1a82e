package compile_test

import (
	"fmt"
	"strings"
	"testing"
)

var withSecrets = `
inputs:
- {id: one, apiVersion: v1, kind: Secret, name: one}
- {id: all, apiVersion: v1, kind: Secret, selector: {}}
locals:
  whole: ${inputs.one}
  text: ${string(inputs.one.data.a)}
  both: {open: "${inputs.one.type}", closed: "${locals.text}"}
resources:
` + widget("copy", "", "{'open': 1, 'closed': locals.text}") + widget("each", `forEach: "${inputs.all}"`, "[item.data.a]") +
	widget("drawn", "setOnce: [/spec]", "random.password(8)")

func TestStatusShowsNoSecret(t *testing.T) {
	cases := map[string]string{}
	add := func(want string, sources ...string) {
		for _, source := range sources {
			cases[withSecrets+fmt.Sprintf("status: {any: %q}", "${"+source+"}")] = want
		}
	}
	add("spec.status.any: this is computed from a Secret's value",
		"inputs.one", "inputs.all", "inputs.all[0].data", "locals.whole.data.a", "locals.both", "locals.both['clo' + 'sed']",
		"size(locals.text)", "locals.text == 'a' ? 1 : 2", "self.metadata.labels[locals.text]", "{locals.text: 1}.map(k, k)",
		"cel.bind(s, inputs.one, cel.bind(d, s.data, d.a))", "inputs.all.map(s, s.data)[0].a", "inputs.one.data.transformList(k, v, v)",
		"dyn(inputs.one).transformMap(k, v, v).data", "[inputs.one].transformMapEntry(i, s, {'a': s}).a.data",
		"inputs.all.filter(s, s.data.a == b'').map(s, s.type)", "inputs.all.exists(s, s.data.a == b'')", "inputs.all.sortBy(s, s.data.a)[0].type",
		"[1].map(inputs, .inputs.one.data)", "[[inputs.one]].flatten()", "inputs.?one.optMap(s, s.data)", "inputs.all.first().value().data",
		"json.unmarshal(json.marshal(inputs.one)).type", "has(json.unmarshal(locals.text).a)", "hash.md5(locals.text)", "base64.encode(inputs.one.data.a)",
		"{'a': 1}.deepMerge(locals.both).closed", "locals.text in ['a']", "b'a' in inputs.all.map(s, s.data.a)", "'%s'.format([locals.both])",
		"resources.copy.spec.closed", "resources.copy", "resources.each[0].spec", "resources.drawn.spec",
		"cel.bind(a, dyn(locals.both), "+strings.Repeat("cel.bind(a, dyn({'x': a, 'z': a}), ", 40)+"a.x"+strings.Repeat(")", 41),
	)
	add("",
		"inputs.one.metadata", "locals.whole.type", "locals.both.open", "has(inputs.one.data.a)", "inputs.one.data.?a.hasValue()",
		"'a' in inputs.one.data", "inputs.one.data.map(k, k)", "size(inputs.all)", "hash.sha256(json.marshal(inputs.one.data))",
		"inputs.all.filter(s, s.type == 'a').map(s, s.metadata.name)", "inputs.one.data.?a.optMap(a, hash.sha256(a))",
		"resources.copy.spec.open", "resources.copy.status", "resources.each.map(e, e.status)",
	)
	expect(t, cases)
}

func TestWhereSecretsMayGo(t *testing.T) {
	child := func(kind, fields string) string {
		return withSecrets + "- {id: a, template: {apiVersion: v1, kind: " + kind + ", " + fields + "}}"
	}
	const metadata, shown, named = "cannot go into metadata", "computed from a Secret's value", "metadata: {name: a}, "
	expect(t, map[string]string{
		child("Secret", `metadata: {name: "a${locals.text}"}`):                                           "template.metadata.name: a Secret's value " + metadata,
		child("Secret", `metadata: {name: a, labels: "${inputs.one.data}"}`):                             metadata,
		child("Secret", `metadata: {name: a, annotations: {a: "${hash.sha256(locals.text)}"}}`):          "",
		child("Widget", named+`spec: {template: {metadata: {labels: {a: "${locals.text}"}}}}`):           metadata,
		child("Widget", named+`spec: "${[{'metadata': {'annotations': locals.both}}]}"`):                 metadata,
		child("ConfigMap", named+`data: {metadata: "${locals.text}"}, binaryData: "${inputs.one.data}"`): "",
		child("ConfigMap", named+`data: {a: "${inputs.one.data.a}"}`):                                    "template.data.a: a Secret's data is bytes; use string(…)",
		child("Secret", named+`stringData: {a: "p=${inputs.one.data.a}"}`):                               "bytes cannot be part of a text; use string(…)",
		child("Widget", named+`spec: "${inputs.one.stringData}"`):                                        `has no field "stringData"`,

		withSecrets + `conditions: [{type: Up, status: "${locals.text == ''}"}]`:                           shown,
		withSecrets + `conditions: [{type: Up, status: "${true}", message: "${locals.text}"}]`:             shown,
		strings.Replace(withSecrets, "selector: {}", `selector: {matchLabels: {a: "${locals.text}"}}`, 1):  shown,
		strings.Replace(withSecrets, "selector: {}", `selector: {}, namespace: "${inputs.one.data.a}"`, 1): shown,
	})
}
