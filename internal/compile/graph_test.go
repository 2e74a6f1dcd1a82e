package compile_test

import (
	"errors"
	"fmt"
	"math/rand"
	"slices"
	"strings"
	"testing"

	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/pkg/controller"
)

// widget returns an item of a Blueprint's resources, of a kind that is not known.
func widget(id, options, source string) string {
	if options != "" {
		options += ", "
	}
	return fmt.Sprintf("- {id: %s, %stemplate: {apiVersion: v1, kind: Widget, metadata: {name: a}, spec: %q}}\n", id, options, "${"+source+"}")
}

// expect compiles each Blueprint and wants one mistake that holds the text, or none for "".
func expect(t *testing.T, cases map[string]string) {
	t.Helper()
	for blueprint, want := range cases {
		_, err := compileDocument(t, "v1", blueprint, controller.Limits{})
		mistakes, _ := errors.AsType[compile.Errors](err)
		if want == "" && err != nil || want != "" && (len(mistakes) != 1 || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s\ngot %v\nwant %q", blueprint, err, want)
		}
	}
}

func TestOrder(t *testing.T) {
	p, err := compileDocument(t, "v1", `
locals: {a: "${locals.b}", b: "${inputs.i}"}
inputs: [{id: i, apiVersion: v1, kind: Widget, name: "${resources.second.spec}"}]
resources:
`+widget("third", "", "locals.a")+widget("first", `readyWhen: "${has(resources.free)}"`, "1")+widget("second", "dependsOn: [first]", "1")+
		widget("free", "", "[1].map(resources, resources)")+widget("last", `when: "${has(resources.third)}", dependsOn: [free]`, "1"), controller.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, resource := range p.Resources {
		got = append(got, fmt.Sprint(resource.ID, " ", resource.Rank, resource.Needs))
	}
	if want := []string{"first 0 []", "second 1 [first]", "third 2 [second]", "free 0 []", "last 3 [free third]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnyAcyclicOrderCompilesToATopologicalOne(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 30 {
		items, locals := []string{widget("r0", "", "1")}, "locals:\n"
		wanted := map[string][]string{}
		for i := 1; i < 8; i++ {
			id, depended, read := fmt.Sprint("r", i), fmt.Sprint("r", random.Intn(i)), fmt.Sprint("r", random.Intn(i))
			locals += fmt.Sprintf("  %s: ${resources.%s}\n", id, read)
			items = append(items, widget(id, "dependsOn: ["+depended+"]", "locals."+id))
			wanted[id] = slices.Compact(slices.Sorted(slices.Values([]string{depended, read})))
		}
		random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		p, err := compileDocument(t, "v1", locals+"resources:\n"+strings.Join(items, ""), controller.Limits{})
		if err != nil || len(p.Resources) != len(items) {
			t.Fatalf("%v: %v", items, err)
		}
		ranks := map[string]int{}
		for _, resource := range p.Resources {
			for _, id := range wanted[resource.ID] {
				if rank, isEarlier := ranks[id]; !isEarlier || rank >= resource.Rank || !slices.Equal(resource.Needs, wanted[resource.ID]) {
					t.Fatalf("%v: %+v is not after %s", items, resource, id)
				}
			}
			ranks[resource.ID] = resource.Rank
		}
	}
}

func TestReferences(t *testing.T) {
	const resources = "resources:\n"
	plain := resources + widget("a", "", "1")
	expect(t, map[string]string{
		resources + widget("a", "dependsOn: [b]", "1") + widget("b", "", "locals.l + locals.l") +
			`inputs: [{id: i, apiVersion: v1, kind: Widget, name: "${resources.a.spec}"}]` + "\n" + `locals: {l: "${inputs.i}"}`: "spec.resources[a]: " +
			"is part of a cycle: resources.a -> resources.b -> locals.l -> inputs.i -> resources.a",
		plain + `locals: {x: "${locals.z}", z: "${locals.x}"}`: "spec.locals.x: is part of a cycle: locals.x -> locals.z -> locals.x",
		resources + widget("a", "dependsOn: [a]", "1"):         "resources.a -> resources.a",
		resources + widget("a", `readyWhen: "${has(resources.c)}"`, "1") + widget("b", "dependsOn: [a]", "1") +
			widget("c", "", "resources.b"): "spec.resources[a].readyWhen: is part of a cycle: it needs resources.b",
		resources + widget("a", `readyWhen: "${resources.a.ok && child.ok}"`, "1") + widget("b", "dependsOn: [a]", "1"): "",

		resources + widget("web", "", "1") + widget("b", "dependsOn: [wbe]", "1"):       `spec.resources[b].dependsOn[0]: no resource has the ID "wbe"; did you mean "web"?`,
		resources + widget("a", "", "locals.nane") + "locals: {name: a}":                `locals has no field "nane"; did you mean "name"?`,
		resources + widget("a", "", "locals.l.smal") + "locals: {l: {small: 1}}":        `spec.locals.l has no "smal"; did you mean "small"?`,
		resources + widget("a", "", "locals.l + 1") + `locals: {l: "a${1}"}`:            "applied to '(string, int)'",
		resources + widget("a", "", "locals.l.replica") + `locals: {l: "${self.spec}"}`: `has no field "replica"`,
		resources + widget("a", "", "locals.l.a.b") + `locals: {l: "${1 +}"}`:           "spec.locals.l: ${1 +}: Syntax error",
		plain + "locals: {a-b: 1}": `spec.locals[a-b]: "a-b" is not usable`,
		plain + "locals: [a]":      "spec.locals: must be an object",
		plain + `locals: {l: "${self.status.url}", m: "${locals.l}"}` + "\n" + `status: {url: "${locals.m}"}`: "status cannot read self.status",

		resources + widget("a", "", "item"):                                  "item is available only",
		resources + widget("a", `forEach: "${[1]}", when: "${item}"`, "1"):   "spec.resources[a].when: ${item}: item is available only",
		resources + widget("a", "", "child"):                                 "child is available only in readyWhen",
		resources + widget("a", `forEach: "${[self.spec]}"`, "item.replica"): `has no field "replica"`,
		resources + widget("a", `forEach: "${['a']}"`, "item + index"):       "applied to '(string, int)'",
		resources + widget("a", `when: "true"`, "1"):                         "spec.resources[a].when: must be one ${…} that gives a boolean",
		resources + widget("a", `readyWhen: "${1}"`, "1"):                    "spec.resources[a].readyWhen: ${1}: this is an integer, but must be a boolean",
		resources + widget("a", `forEach: "${self.metadata.labels}"`, "1"):   "this is a map, but must be a list",
	})
}
