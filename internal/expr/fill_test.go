package expr_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/crd-registrar/registrar/internal/expr"
)

const specSchema = `
type: object
properties:
  name: {type: string}
  absent: {type: string}
  replicas: {type: integer}
  ratio: {type: number}
  weights: {type: array, items: {type: number}}
  port: {x-kubernetes-int-or-string: true}
  note: {type: string, nullable: true}
  extra: {type: object, nullable: true, properties: {size: {type: integer}}}
  at: {type: string, format: date-time}
  every: {type: string, format: duration}
  blob: {type: string, format: byte}
  namespace: {type: string}
  in: {type: string}
  max-age: {type: integer}
  tags: {type: object, additionalProperties: {type: string}}
  env: {type: array, items: {type: object, properties: {name: {type: string}, x.y/z: {type: number}}}}
  free: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {scale: {type: number}}}
  anything: {x-kubernetes-preserve-unknown-fields: true}
  pod: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: object}}}
`

const specValue = `
name: web
replicas: 3
ratio: 2
weights: [1, 0.5, 9007199254740993]
port: http
note: null
extra: null
at: "2024-01-02T03:04:05+02:00"
every: 1d
blob: aGk=
namespace: prod
in: inside
max-age: 7
tags: {e: "5", b: "2", d: "4", a: "1", c: "3"}
env: [{name: A, x.y/z: 1}, {name: B}]
free: {scale: 4, other-key: {deep: [1, two]}}
anything: [1]
pod: {kind: Pod, metadata: {name: p}}
`

func parse[T any](t *testing.T, document string) T {
	t.Helper()
	var value T
	if err := yaml.Unmarshal([]byte(document), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// jsonValue parses YAML into the types of an unstructured object.
func jsonValue(t *testing.T, document string) any {
	t.Helper()
	return parse[map[string]any](t, "value: "+document)["value"]
}

func specShape(t *testing.T) *expr.Shape {
	t.Helper()
	return expr.ShapeOf(new(parse[apiextensionsv1.JSONSchemaProps](t, specSchema)))
}

func newCompiler(t *testing.T, costLimit uint64) *expr.Compiler {
	t.Helper()
	return expr.NewCompiler(expr.Scope{
		Variables: func() map[string]*expr.Shape { return map[string]*expr.Shape{"spec": specShape(t)} },
		CostLimit: costLimit,
	})
}

func newFiller(t *testing.T) *expr.Filler {
	t.Helper()
	spec := specShape(t).Conform(parse[map[string]any](t, specValue))
	return &expr.Filler{Variables: expr.Variables{"spec": spec}, Budget: expr.Budget{MaxBytes: 1 << 20}}
}

func mustCompile(t *testing.T, compiler *expr.Compiler, value any) *expr.Template {
	t.Helper()
	template, mistakes := compiler.Compile("field", value, false)
	if len(mistakes) > 0 {
		t.Fatal(mistakes)
	}
	return template
}

func TestFill(t *testing.T) {
	compiler := newCompiler(t, 1000)
	for input, want := range map[string]string{
		"${spec.replicas}":            `3`,
		"${spec.replicas}\n":          `3`,
		" ${spec.replicas}":           `" 3"`,
		"a${spec.replicas}\n":         `"a3\n"`,
		"$${spec.name}":               `"${spec.name}"`,
		"${'$'}${spec.replicas}":      `"$3"`,
		"${1e6} ${1e21} ${.5} ${1<2}": `"1000000 1000000000000000000000 0.5 true"`,

		"${spec.ratio}":              `2`,
		"${spec.ratio / 4.0}":        `0.5`,
		"${spec.ratio > 1}":          `true`,
		"${spec.weights[0] + 0.5}":   `1.5`,
		"${spec.weights}":            `[1, 0.5, 9007199254740993]`,
		"${spec.env}":                `[{name: A, x.y/z: 1}, {name: B}]`,
		"${spec.port}":               `http`,
		"${spec.free.scale * 0.5}":   `2`,
		"${spec.free['other-key']}":  `{deep: [1, two]}`,
		"${spec.anything[0]}":        `1`,
		"${spec.pod.metadata.name}":  `p`,
		"${[spec.at, spec.every]}":   `["2024-01-02T03:04:05+02:00", 1d]`,
		"${spec.blob}":               `aGk=`,
		"${timestamp(spec.at)}":      `"2024-01-02T01:04:05Z"`,
		"${[duration('90m'), b'a']}": `[1h30m0s, YQ==]`,

		"${spec.note}":                 `null`,
		"${spec.note == null}":         `true`,
		"${spec.extra == null}":        `true`,
		"${has(spec.note)}":            `false`,
		"${spec.?note.orValue('x')}":   `x`,
		"${spec.?extra.size}":          `null`,
		"${spec.?absent.orValue('x')}": `x`,
		"${spec.?name}":                `web`,

		"${[spec.namespace, spec.__namespace__, spec.__in__, spec.`in`]}":        `[prod, prod, inside, inside]`,
		"${[spec.max__dash__age, spec.?max__dash__age, spec.`max-age`]}":         `[7, 7, 7]`,
		"${spec.env.map(e, has(e.x__dot__y__slash__z))}":                         `[true, false]`,
		"${[1, 'a', 2u, null, spec.?absent, {'b': null, 'c': spec.?absent}]}":    `[1, a, 2, null, {}]`,
		"${cel.bind(n, spec.name.upperAscii(), [n, n].join('-'))}":               `WEB-WEB`,
		"${[lists.range(3).sum(), [2, 1].sort(), base64.encode(b'a')]}":          `[3, [1, 2], YQ==]`,
		"${[url('https://a/b').getHost(), 'a1'.find('[0-9]'), semver('1.2.3')]}": `[a, "1", 1.2.3]`,
		"${[quantity('1Gi').add(quantity('1Gi')), ip('::1'), url('/a?b')]}":      `[2Gi, "::1", "/a?b"]`,
		"${['aa'.replace('a', 'bc'), dyn('aa').replace('a', '', 1)]}":            `[bcbc, a]`,
		"${[1, 2, 1].distinct() + [3]}":                                          `[1, 2, 3]`,
		"${cidr('10.0.0.1/8').masked()}":                                         `10.0.0.0/8`,

		"${spec.tags.map(k, k)}":                                  `[a, b, c, d, e]`,
		"${spec.tags.transformList(k, v, v).join()}":              `"12345"`,
		"${spec.tags.transformMap(k, v, v).filter(k, k != 'c')}":  `[a, b, d, e]`,
		"${{10: 0, 'a': 0, 9: 0, true: 0, 2: 0}.map(k, k)}":       `[true, 2, 9, 10, a]`,
		"${url('/?c&a&d&b').getQuery().map(k, k)}":                `[a, b, c, d]`,
		"${'%s'.format([spec.tags])}":                             `"{a: 1, b: 2, c: 3, d: 4, e: 5}"`,
		"${[1, 2].map(i, spec.tags.filter(k, k < 'c').join(''))}": `[ab, ab]`,
	} {
		t.Run(input, func(t *testing.T) {
			template, filler, want := mustCompile(t, compiler, input), newFiller(t), jsonValue(t, want)
			// Repeated, because the order of a Go map could be right by chance.
			for range 20 {
				got, err := filler.Fill(t.Context(), template)
				if diff := cmp.Diff(want, got); err != nil || diff != "" {
					t.Fatalf("error %v, diff (-want +got):\n%s", err, diff)
				}
			}
		})
	}
}

func TestFillStructure(t *testing.T) {
	for name, c := range map[string]struct {
		template, want string
		skipUnresolved bool
	}{
		"an empty optional drops its field or item": {
			template: `{a: "${spec.?absent}", b: [1, "${spec.?absent}", 2], c: {d: "${spec.?absent}"}}`,
			want:     `{b: [1, 2], c: {}}`,
		},
		"null is dropped from maps only": {template: `{a: null, b: [null], c: {}, d: []}`, want: `{b: [null], c: {}, d: []}`},
		"keys are unescaped":             {template: `{"$${a}": 1}`, want: `{"${a}": 1}`},
		"unresolved fields are left out": {
			template: `{a: "${spec.absent}", b: {c: "${spec.env[9]}"}, d: {e: 1, f: "x${spec.?absent}"},
				g: "${spec.?absent.value()}", h: [{i: 1, j: "${spec.absent}"}]}`,
			want:           `{d: {e: 1}}`,
			skipUnresolved: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			fill := newFiller(t).Fill
			if c.skipUnresolved {
				fill = newFiller(t).Partial
			}
			got, err := fill(t.Context(), mustCompile(t, newCompiler(t, 1000), jsonValue(t, c.template)))
			if diff := cmp.Diff(jsonValue(t, c.want), got); err != nil || diff != "" {
				t.Errorf("error %v, diff (-want +got):\n%s", err, diff)
			}
		})
	}
}

func TestFillErrors(t *testing.T) {
	compiler := newCompiler(t, 1_000_000)
	doubled := "cel.bind(a, [1], " + strings.Repeat("cel.bind(a, [a, a], ", 40) + "a" + strings.Repeat(")", 41)
	for input, want := range map[string]string{
		"${spec.absent}":                   "field: ${spec.absent}: no such key: absent; read what may be absent with .?",
		"${spec.env[2]}":                   "index out of bounds: 2",
		"${1 / (spec.replicas-3)}":         "division by zero",
		"${spec.ratio / 0.0}":              "not a finite number",
		"${18446744073709551615u}":         "too large",
		"${{1: 2}}":                        "keys must be strings, not int",
		"${spec.anything.join()}":          "no such overload",
		"${'a'.replace('a', spec.absent)}": "no such key: absent",
		"${type(1)}":                       "type type cannot be written",
		"a${spec.anything}":                "a list cannot be part of a text; make the expression the whole value",
		"a${spec.?absent}":                 "give a default",
		"a${spec.note}":                    "give a default",
		"${" + doubled + "}":               "limit of 1048576 bytes; raise it with --max-output-bytes",
		"${" + endlessLoop + "}":           "limit of 1000000; raise it with --max-expression-cost",
		"${" + singleLongLoop + "}":        "limit of 1000000; raise it with --max-expression-cost",
	} {
		t.Run(input, func(t *testing.T) {
			// The deadline turns a slow refusal into another error.
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			_, err := newFiller(t).Fill(ctx, mustCompile(t, compiler, input))
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

const (
	endlessLoop    = "cel.bind(r, lists.range(500), r.all(a, r.all(b, r.all(c, r.all(d, d >= 0)))))"
	singleLongLoop = "lists.range(300000).all(i, i >= 0)"
)

// Each of these would run for minutes, or exhaust memory, inside one call.
func TestCostlyCallsAreRefusedInAdvance(t *testing.T) {
	compiler, filler := newCompiler(t, 1_000_000), newFiller(t)
	filler.Variables["spec"] = map[string]any{"name": strings.Repeat("x", 1<<20)}
	for _, source := range []string{
		"spec.name.replace('x', spec.name)",
		"dyn(spec.name).replace('', spec.name, -1)",
		"lists.range(50000).map(i, '').join(spec.name)",
		"lists.range(50000).map(i, spec.name).join()",
		"lists.range(400000).distinct()",
		"'%s'.format([lists.range(50000).map(i, spec.name)])",
		"cel.bind(a, lists.range(50000), a.map(i, a).flatten())",
		"lists.range(9000).map(i, '%s'.format([spec.name]))",
		"lists.range(9000).map(i, hash.sha256(spec.name))",
		"lists.range(9000).map(i, random.seededString(1000000, ''))",
		"random.seededString(1000000000000, '')",
		"json.marshal(lists.range(50000).map(i, spec.name))",
		"json.unmarshal(spec.name + spec.name)",
		"cel.bind(a, {}, " + strings.Repeat("cel.bind(a, dyn({'x': a, 'y': a}), ", 40) + "a.deepMerge(a)" + strings.Repeat(")", 41),
		"cel.bind(a, dyn([1]), " + strings.Repeat("cel.bind(a, dyn([a, a]), ", 40) + "a.flatten(50)" + strings.Repeat(")", 41),
		"cel.bind(a, [1], " + strings.Repeat("cel.bind(a, a + a, ", 40) + "a.sum()" + strings.Repeat(")", 41),
	} {
		_, err := filler.Fill(t.Context(), mustCompile(t, compiler, "${"+source+"}"))
		if err == nil || !strings.Contains(err.Error(), "--max-expression-cost") {
			t.Errorf("%s: got %v, want a refusal", source, err)
		}
	}
}

func TestFillStopsWithItsContext(t *testing.T) {
	template, filler := mustCompile(t, newCompiler(t, 1<<62), "${"+endlessLoop+"}"), newFiller(t)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := filler.Fill(ctx, template); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestConversionsConformLikeTheWholeShape(t *testing.T) {
	whole, value := specShape(t), parse[map[string]any](t, specValue)
	conversions := whole.Conversions()
	if diff := cmp.Diff(whole.Conform(value), conversions.Conform(value)); diff != "" || conversions.Fields["tags"] != nil {
		t.Errorf("it keeps %v; diff (-want +got):\n%s", conversions.Fields, diff)
	}
}
