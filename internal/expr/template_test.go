package expr_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crd-registrar/registrar/internal/expr"
)

func TestCompileMistakes(t *testing.T) {
	compiler := newCompiler(t, 1000)
	for input, want := range map[string]string{
		`{a: ["${spec.replcas}"]}`:    `field.a[0]: ${spec.replcas}: spec has no field "replcas"; did you mean "replicas"?`,
		`"${spec.?nome}"`:             `did you mean "name"?`,
		`"${spec.env.map(e, e.zzz)}"`: `spec.env[*] has no field "zzz" (known: name, x.y/z)`,
		`"${spce.name}"`:              `unknown name "spce"; did you mean "spec"?`,
		`"${spec.name.uperAscii()}"`:  `did you mean "upperAscii"?`,
		`"echo ${HOME}"`:              `unknown name "HOME" (variables: spec); for a literal ${, write $${`,
		`"${spec.name +\n  1}"`:       `${spec.name + 1}: found no matching overload for '_+_' applied to '(string, int)'`,
		`"${A:-b}"`:                   `Syntax error`,
		`{a.b/c: "${spec.name"}`:      `field[a.b/c]: ${ has no closing }`,
		`"a${spec.tags}"`:             `a map cannot be part of a text`,
		`"${duration('soon')}"`:       `invalid duration`,
		`{"${spec.name}": 1}`:         `field[${spec.name}]: a key cannot hold an expression`,
	} {
		_, mistakes := compiler.Compile("field", jsonValue(t, input), false)
		if len(mistakes) != 1 || !strings.Contains(mistakes[0].Error(), want) {
			t.Errorf("%s: got %q, want one with %q", input, mistakes, want)
		}
	}
}

func TestLiteralsNeedNoEnvironment(t *testing.T) {
	compiler := expr.NewCompiler(expr.Scope{Variables: func() map[string]*expr.Shape {
		t.Error("the variables were declared")
		return nil
	}})
	mustCompile(t, compiler, jsonValue(t, `{a: [1, "$${b}", "$c"]}`))
}

func TestSecretErrorsQuoteNoValue(t *testing.T) {
	const password = "hunter2"
	compiler := newCompiler(t, 1000)
	for _, input := range []string{
		"hunter2${", "a${hunter2}", "${1 hunter2}", "${'hunter2' + 1}", "${int('hunter2')}", "a${['hunter2']}",
		"${spec.tags[spec.name]}", "${spec.tags['hunter2']}", "${timestamp(spec.name)}", "${url(spec.name)}",
		"${ip(spec.name)}", "${{spec.name: 1.0 / 0.0}}", "${'a'.matches(spec.name + '(')}",
	} {
		template, mistakes := compiler.Compile("field", input, true)
		err := errors.Join(mistakes...)
		if err == nil {
			spec := map[string]any{"name": password, "tags": map[string]any{}}
			_, err = (&expr.Filler{Variables: expr.Variables{"spec": spec}, Budget: expr.Budget{MaxBytes: 100}}).Fill(t.Context(), template)
		}
		if err == nil || strings.Contains(err.Error(), password) {
			t.Errorf("%s: got %v, want an error without the password", input, err)
		}
	}
}

func TestReads(t *testing.T) {
	compiler := newCompiler(t, 1000)
	// A question mark stands for a test of presence.
	for input, want := range map[string][]string{
		"${spec.name}-${spec.?free.a['b']}":              {"spec.name", "spec.free.a.b"},
		"${has(spec.free.a) && spec.?name.hasValue()}":   {"spec.free.a?", "spec.name?"},
		"${spec.tags[spec.name]}":                        {"spec.tags", "spec.name"},
		"${spec.max__dash__age + size(dyn(spec))}":       {"spec.max-age", "spec"},
		"${spec.env.map(spec, spec.name + .spec.note)}":  {"spec.env", "spec.note"},
		"${cel.bind(alias, spec.free, alias.something)}": {"spec.free"},
	} {
		var got []string
		for _, read := range slices.Collect(mustCompile(t, compiler, input).Leaves())[0].Reads {
			names := strings.Join(read.Names, ".")
			if read.PresenceOnly {
				names += "?"
			}
			got = append(got, names)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", input, diff)
		}
	}
}

func TestCheckFits(t *testing.T) {
	compiler, declared := newCompiler(t, 1000), specShape(t)
	for input, want := range map[string]string{
		`{name: "a${1}", ratio: "${1}", port: 1, tags: {a: b}, free: {a: [1]}, absent: null}`:  "",
		`{replicas: "${spec.port}", at: "${timestamp(0)}", env: "${spec.env}", in: "${null}"}`: "",
		`{tags: "${{}}", weights: "${[]}", name: "${quantity('1')}", absent: "${spec.?name}"}`: "",

		`{replica: 1}`:                   `field.replica: the schema has no such field; did you mean "replicas"?`,
		`{replicas: "${1}0"}`:            "field.replicas: this is a string, but the schema declares an integer",
		`{replicas: "${spec.?ratio}"}`:   "field.replicas: this is a number",
		`{name: [a]}`:                    "field.name: this is a list",
		`{env: {}}`:                      "field.env: this is an object",
		`{env: [{name: a}, {name: 1}]}`:  "field.env[1].name: this is an integer",
		`{weights: "${['a']}"}`:          "field.weights[*]: this is a string",
		`{free: {scale: true}}`:          "field.free.scale: this is a boolean",
		`{tags: "${spec.extra}"}`:        "field.tags.size: this is an integer",
		`{env: "${[spec.extra]}", a: 1}`: "field.env[*].size: the schema has no such field",
	} {
		err := errors.Join(mustCompile(t, compiler, jsonValue(t, input)).CheckFits(declared)...)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", input, err, want)
		}
	}
}
