package render_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/internal/render"
	"github.com/crd-registrar/registrar/pkg/controller"
)

// neighbours are in every state that a reference can meet.
var neighbours = `
locals:
  ofOff: ${resources.unused.spec}
  ofAbsent: ${resources.absent.spec}
  ofSelf: ${self.spec.free.nothing}
  status: ${resources.live.status}
  maybe: ${self.spec.?text.optFlatMap(text, self.metadata.labels[?text])}
  sizes: {small: 1, large: "${locals.twice}"}
  twice: ${self.spec.replicas * 2}
  at: ${timestamp('2024-01-02T03:04:05Z')}
  broken: ${1 / (self.spec.replicas - 2)}
inputs:
- {id: config, apiVersion: v1, kind: ConfigMap, name: config}
- {id: lacking, apiVersion: v1, kind: ConfigMap, name: lacking, optional: true}
- {id: late, apiVersion: v1, kind: ConfigMap, name: "${resources.absent.spec}", optional: true}
resources:
` + pod("live", "", "1") + pod("absent", "", "x") + pod("unused", `when: "${false}"`, "1") +
	pod("undecided", `when: "${resources.live.status.later}"`, "1") +
	pod("some", `forEach: "${[1, 2]}"`, "1") + pod("partly", `forEach: "${[1, 2]}"`, "1") + pod("none", `forEach: "${[]}"`, "1")

// fate renders one more resource among the neighbours, and says what became of it.
func fate(t *testing.T, options, spec string) string {
	t.Helper()
	c := &cluster{
		absent:   []string{"absent", "partly1"},
		statuses: map[string]any{"live": map[string]any{"ip": "10.0.0.1", "list": []any{}}},
		objects:  []*unstructured.Unstructured{object(t, "{kind: ConfigMap, metadata: {name: config}, data: {a: b}}")},
	}
	output, err := render.Run(t.Context(), program(t, neighbours+pod("x", options, spec), controller.Limits{}), request(t, "prod", c))
	if render.IsMistake(err) {
		return "mistake"
	}
	return strings.Join(slices.DeleteFunc(strings.Fields(summary(output, err)), func(part string) bool { return part[0] != 'x' }), " ")
}

const (
	off     = ""
	waits   = "x:waits"
	unready = "x:DependencyNotReady"
	mistake = "mistake"
)

func TestReference(t *testing.T) {
	for source, want := range map[string]string{
		"resources.live.status.ip":                           "x=10.0.0.1",
		"has(resources.live)":                                "x=true",
		"has(resources.live.status.ip)":                      "x=true",
		"has(resources.live.status.later.deeper)":            "x=false",
		"resources.live.status.later":                        waits,
		"resources.live.status.list[0]":                      waits,
		"resources.live.status.list.filter(i, i.ok)[0].name": waits,
		"resources.live.status.?later.value()":               waits,
		"resources.live.status[self.spec.text]":              waits,
		"cel.bind(s, resources.live.status, s.later)":        waits,
		"resources.some.map(s, s.status.ip)":                 waits,
		"locals.status.later":                                waits,

		"resources.absent.spec":                       waits,
		"has(resources.absent)":                       waits,
		"has(resources.absent.spec.a)":                waits,
		"resources.?absent":                           waits,
		"resources.?absent.hasValue()":                waits,
		"resources.?absent.spec.orValue(0)":           waits,
		"resources.?absent.optMap(a, 1)":              waits,
		"resources.?absent.or(resources.?live)":       waits,
		"[resources.?absent, ?resources.?live]":       waits,
		"{?'a': resources.?absent}":                   waits,
		"[1].exists(i, has(resources.absent))":        waits,
		"has(resources.undecided) ? 1 : 2":            waits,
		"has(locals.ofAbsent)":                        waits,
		"has(inputs.late)":                            waits,
		"size(resources.partly)":                      waits,
		"has(resources.absent) || true":               "x=true",
		"true ? 1 : resources.absent.spec":            "x=1",
		"size(resources.some + resources.none)":       "x=2",
		"resources.unused.a || has(resources.absent)": waits,

		"resources.unused.spec":                          off,
		"locals.ofOff":                                   off,
		"inputs.lacking.data.a":                          off,
		"has(resources.unused)":                          "x=false",
		"has(resources.unused.spec.a)":                   "x=false",
		"has(resources.some[size(resources.none)].spec)": "x=true",
		"has(resources.unused.spec[0].a)":                "x=false",
		"has(locals.ofOff)":                              "x=false",
		"has(inputs.lacking.data.a)":                     "x=false",
		"resources.?unused.spec.orValue(0)":              "x=0",
		"inputs.?lacking.data.a":                         "x",
		"has(inputs.lacking) ? inputs.lacking.kind : ''": "x=",

		"inputs.config.data.a":     "x=b",
		"inputs.config.data.later": unready,

		"self.spec.free.nothing":                            mistake,
		"self.spec.env[resources.live.spec]":                mistake,
		"self.spec.free.nothing + resources.live.status.ip": mistake,
		"resources.live.status[self.spec.free.nothing]":     mistake,
		"true ? self.spec.free.nothing : resources.live.a":  mistake,
		"false ? self.spec.free.nothing : resources.live.a": waits,
		"resources.live.spec == 1 ? self.spec.free.no : 1":  mistake,
		"resources.live.status.ip + 1":                      mistake,
		"locals.ofSelf":                                     mistake,
		"locals.broken == 1 || true":                        mistake,

		"locals.maybe":                       "x",
		"locals.maybe == null":               "x=true",
		"has(locals.maybe)":                  "x=false",
		"locals.?maybe.orValue('d')":         "x=d",
		"locals.sizes['lar' + 'ge'] + 1":     "x=5",
		"size(locals.sizes.merge({'a': 1}))": "x=3",
		"locals.at.getFullYear()":            "x=2024",
	} {
		if got := fate(t, "", fmt.Sprintf("%q", "${"+source+"}")); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestResourceOptions(t *testing.T) {
	const toOff, toAbsent, toUndecided, toNothing = `"${resources.unused.a}"`, `"${resources.absent.a}"`, `"${resources.undecided.a}"`, `"${self.spec.free.no}"`
	for _, c := range []struct{ options, spec, want string }{
		{`when: "${self.spec.replicas > 1}"`, "1", "x=1"},
		{`when: "${self.spec.replicas > 2}"`, toNothing, off},
		{`when: "${self.spec.free.?no}"`, "1", off},
		{`when: "${has(resources.unused)}"`, "1", off},
		{`when: "${has(resources.absent)}"`, "1", waits},
		{`when: "${!has(resources.absent)}"`, "1", waits},
		{`when: "${resources.live.status.?later}"`, "1", waits},
		{"when: " + toOff, "1", off},
		{"when: " + toNothing, "1", mistake},
		{`when: "${self.spec.free.a}"`, "1", mistake},

		{`forEach: "${self.spec.env}"`, `"${item.name}${index}"`, "x0=A0"},
		{`forEach: "${self.spec.free.?no}"`, "1", off},
		{`forEach: "${resources.live.status.?later}"`, "1", waits},
		{`forEach: "${resources.partly}"`, "1", waits},
		{`forEach: "${resources.some}"`, `"${item.status.ip}"`, waits},
		{`forEach: "${self.spec.env}"`, `"${dyn(item).no}"`, mistake},
		{`forEach: "${self.spec.free}"`, "1", mistake},
		{`forEach: "${[1, 2]}"`, `"${item == 1 ? 1 : resources.absent.a}"`, waits},
		{`forEach: "${[1, 2]}"`, `"${item == 2 ? 1 : resources.unused.a}"`, "x1=1"},

		{"dependsOn: [unused, absent]", "1", "x=1"},
		{"dependsOn: [undecided]", "1", "x=1"}, // The driver holds back its creation, and still repairs it.
		{`dependsOn: [undecided], when: "${false}"`, "1", off},

		{"", "[" + toNothing + "," + toAbsent + "," + toOff + "]", off},
		{"", "{a: " + toAbsent + ", b: " + toNothing + "}", mistake},
		{"", "{a: " + toNothing + ", b: " + toUndecided + "}", waits},
		{"", `"a${resources.live.status.?later}"`, waits},
		{"", `"a${self.spec.free.?no}"`, mistake},
	} {
		if got := fate(t, c.options, c.spec); got != c.want {
			t.Errorf("%s, %s: got %q, want %q", c.options, c.spec, got, c.want)
		}
	}
}

func TestClusterIsAskedOnlyWhatIsNeeded(t *testing.T) {
	gone := func(id, options string) string { return strings.Replace(pod(id, options, "null"), "Pod", "Gone", 1) }
	c := &cluster{}
	output := mustRun(t, "resources:\n"+pod("last", "", `"${size(resources.first)}"`)+pod("first", `forEach: "${[1, 2]}"`, "null")+
		gone("unused", `when: "${false}"`)+gone("empty", `forEach: "${[]}"`)+
		strings.Replace(pod("skipped", "", `"${resources.unused}"`), "Pod", "Gone", 1)+
		gone("wanted", "")+pod("next", "", `"${has(resources.wanted)}"`), request(t, "prod", c))
	if got, want := summary(output, nil), "first0 first1 last=2 wanted:DependencyNotFound next:DependencyNotFound"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if want := []string{"Namespaced Pod", "Live first0", "Live first1", "Namespaced Pod", "Live last", "Namespaced Gone"}; !slices.Equal(c.calls, want) {
		t.Errorf("got %q, want %q", c.calls, want)
	}
}

func TestClusterFailuresAreNoMistakes(t *testing.T) {
	p := program(t, "inputs: [{id: i, apiVersion: v1, kind: ConfigMap, name: i, optional: true}]\nresources:\n"+
		pod("a", `when: "${has(inputs.i) || true}"`, "1"), controller.Limits{})
	failure := errors.New("timeout")
	for _, method := range []string{"Namespaced", "Inputs", "Live"} {
		output, err := render.Run(t.Context(), p, request(t, "prod", &cluster{failures: map[string]error{method: failure}}))
		if output != nil || !errors.Is(err, failure) || render.IsMistake(err) {
			t.Errorf("%s: got %s", method, summary(output, err))
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := render.Run(ctx, p, request(t, "prod", &cluster{})); !errors.Is(err, context.Canceled) || render.IsMistake(err) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestItemsAreCountedAndDistinct(t *testing.T) {
	for resources, want := range map[string]string{
		pod("a", `forEach: "${[1, 2]}"`, "null") + pod("b", "", "null"): "a0 a1 b",
		pod("a", "", "null") + pod("b", `forEach: "${[1, 2, 3]}"`, `"${1 / 0}"`): "mistake=true spec.resources[b].forEach: " +
			"4 children are over the limit of 3; raise it with --max-children",
		pod("a", `forEach: "${[1, 2, 3]}"`, "null") + pod("b", "", "null"): "mistake=true spec.resources[b]: " +
			"4 children are over the limit of 3; raise it with --max-children",
		strings.Replace(pod("a", `forEach: "${[1, 2, 1]}"`, "null"), "index", "item", 1): "mistake=true spec.resources[a]: " +
			`two resources ask for the same child: item 0 of "a" and item 2 of "a" both render Pod prod/a1`,
	} {
		p := program(t, "resources:\n"+resources, controller.Limits{Children: 3})
		if got := summary(render.Run(t.Context(), p, request(t, "prod", &cluster{}))); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

// What is wanted once everything exists must never be pruned, or rendered otherwise, while some of it does not.
func TestAbsenceOnlyDelays(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	tests := []string{
		"has(resources.ID)", "!has(resources.ID)", "resources.ID.spec", "!resources.?ID.spec.orValue(false)",
		"has(resources.ID.spec)", "has(locals.ID)", "!locals.ID", "locals.?ID.orValue(true)",
	}
	var delayed, pruned int
	for range 100 {
		const size = 6
		locals, resources := "locals:\n", "resources:\n"+pod("r0", `when: "${false}"`, "true")+pod("r1", "", "true")
		for i := range size {
			locals += fmt.Sprintf("  r%d: ${resources.r%[1]d.spec}\n", i)
			term := func() string {
				return strings.ReplaceAll(tests[random.Intn(len(tests))], "ID", fmt.Sprint("r", random.Intn(i)))
			}
			if i > 1 {
				when := term() + []string{" || ", " && "}[random.Intn(2)] + term()
				resources += pod(fmt.Sprint("r", i), fmt.Sprintf(`when: "${%s}"`, when), fmt.Sprintf(`"${%s}"`, term()))
			}
		}
		p := program(t, locals+resources, controller.Limits{})
		settled := strings.Fields(summary(render.Run(t.Context(), p, request(t, "prod", &cluster{}))))
		pruned += size - 1 - len(settled)
		for i := 1; i < size; i++ {
			absent := []string{fmt.Sprint("r", i), fmt.Sprint("r", random.Intn(size))}
			early := strings.Fields(summary(render.Run(t.Context(), p, request(t, "prod", &cluster{absent: absent}))))
			for _, child := range settled {
				if id, _, _ := strings.Cut(child, "="); slices.Contains(early, id+":waits") {
					delayed++
				} else if !slices.Contains(early, child) {
					t.Fatalf("%swithout %v gives %v, and later %v", resources, absent, early, settled)
				}
			}
			for _, child := range early {
				if !strings.HasSuffix(child, ":waits") && !slices.Contains(settled, child) {
					t.Fatalf("%swithout %v gives %v, and later %v", resources, absent, early, settled)
				}
			}
		}
	}
	if delayed == 0 || pruned <= 0 {
		t.Errorf("the Blueprints were too tame: %d delayed, %d switched off", delayed, pruned)
	}
}
