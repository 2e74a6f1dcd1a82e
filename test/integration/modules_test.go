package integration

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/crd-registrar/registrar/internal/addon/chart"
	"github.com/crd-registrar/registrar/internal/addon/folder"
	"github.com/crd-registrar/registrar/internal/modules"
	"github.com/crd-registrar/registrar/internal/testenv"
	"github.com/crd-registrar/registrar/pkg/controller"
)

const widgetsBlueprint = `apiVersion: registrar.dev/v1
kind: Blueprint
metadata: {name: widgets.example.WORLD.test}
spec:
  inputs: [{id: switch, apiVersion: v1, kind: ConfigMap, name: {{ .Values.myWidgets.switch }}, optional: true}]
  resources:
  - id: a
    template:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: "${self.metadata.name}-a"}
      data: {replicas: "{{ .Values.myWidgets.replicas }}", region: {{ .Values.global.region }}}
  - id: b
    when: ${has(inputs.switch){{ if eq .Values.myWidgets.switch "broken" }} && nothing{{ end }}}
    template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${self.metadata.name}-b"}}
`

var widgetsPlatform = map[string]string{
	"values.yaml":                       "global: {greeting: hello}\nvotedDownEnabled: true",
	"global/openapi/config-values.yaml": "properties: {greeting: {type: string}}",
	"global/hooks/discover":             hookScript("onStartup: 1", addsValue("/global/region", `"eu"`)+"\n"+addsValue("/votedDownEnabled", "false")),
	"global/hooks/last":                 hookScript("afterAll: 1", "echo pass >>NOTES/passes\n"+addsValue("/votedEnabled", "true")+"\n"+addsValue("/lateEnabled", "false")),

	"10-my-widgets/crds/widget.yaml":            crdFile("Widget"),
	"10-my-widgets/openapi/config-values.yaml":  "properties: {replicas: {type: integer, minimum: 1, default: 1}, extra: {type: boolean}, fail: {type: boolean}, switch: {default: switch}}",
	"10-my-widgets/openapi/conversions/v2.yaml": "version: 2\nconversions: ['.replicas = .size', 'del(.size)']",
	"10-my-widgets/templates/blueprint.yaml":    widgetsBlueprint,
	"10-my-widgets/templates/switch.yaml":       configMapTemplate("{{ .Values.myWidgets.switch }}", "state: 'on'"),
	"10-my-widgets/templates/extra.yaml":        "{{ if .Values.myWidgets.extra }}" + configMapTemplate("extra", "a: b") + "{{ end }}",
	"10-my-widgets/templates/served.yaml":       configMapTemplate("served", `own: "{{ .Capabilities.APIVersions.Has "example.WORLD.test/v1/Widget" }}"`),
	"10-my-widgets/templates/fail.yaml":         `{{ if .Values.myWidgets.fail }}{{ fail "asked to fail" }}{{ end }}`,
	"10-my-widgets/templates/kept.yaml": `
{apiVersion: example.WORLD.test/v1, kind: Widget, metadata: {name: stock}, spec: {color: red}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: WORLD-more}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: marked, annotations: {helm.sh/resource-policy: keep}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login, creationTimestamp: null}, stringData: {password: {{
  dig "data" "password" "" (lookup "v1" "Secret" .Release.Namespace "login") | b64dec | default (randAlphaNum 8) | quote }}}}`,
	"10-my-widgets/hooks/log": hookScript("onStartup: 1, beforeHelm: 1, afterHelm: 1, beforeDeleteHelm: 1, afterDeleteHelm: 1",
		`grep -oE '(on|before|after)[A-Za-z]+' "$BINDING_CONTEXT_PATH" >>NOTES/widgets`),

	"20-addon/module.yaml":        "requirements: {modules: {my-widgets: '>= 1'}}",
	"20-addon/hooks/leave":        hookScript("beforeDeleteHelm: 1", "test ! -e NOTES/stay"),
	"20-addon/values.yaml":        "addonEnabled: true",
	"20-addon/templates/map.yaml": configMapTemplate("addon", `seen: "{{ .Values.global.greeting }} {{ .Values.global.enabledModules }} {{ .Values.global.discovery.apiVersions }}"`),

	"voted/templates/map.yaml": configMapTemplate("voted", `kinds: "{{ .Capabilities.APIVersions.Has "apps/v1" }} {{ .Capabilities.APIVersions.Has "apps/v1/Gadget" }}"`),
	"late/values.yaml":         "lateEnabled: true",
	"late/templates/map.yaml":  configMapTemplate("late", "a: b"),
	"voted-down/values.yaml":   "",
	"vetoed/values.yaml":       "vetoedEnabled: true",
	"vetoed/enabled":           "#!/bin/sh\necho false >$MODULE_ENABLED_RESULT\necho not here >$MODULE_ENABLED_REASON",

	"watcher/values.yaml":        "watcherEnabled: true\nwatcher: {seen: 0}",
	"watcher/templates/map.yaml": configMapTemplate("watcher", `seen: "{{ .Values.watcher.seen }}"`),
	"watcher/hooks/count": hookScript("kubernetes: [{name: all, group: all, apiVersion: example.WORLD.test/v1, kind: Widget, jqFilter: .kind, keepFullObjectsInMemory: false}]",
		addsValue("/watcher/seen", `$(grep -o filterResult $BINDING_CONTEXT_PATH | wc -l)`)),
}

// Each step builds on the last.
func TestAModulesLife(t *testing.T) {
	p := newPlatform(t, widgetsPlatform)
	p.startManager()
	k := p.define(definition{})
	for _, step := range []func(*platform, *kind){
		enablementFollowsTheVotes, aModuleRunsItsKind, changesReachWhatTheyAffect, aRunningRevisionKeepsItsInputs, aRestartWritesNothing,
		badSettingsLeaveTheLastGood, maintenanceLeavesObjectsAlone, disablingKeepsUsersResources, losingTheConfigsChangesNothing,
		missingModulesRemoveNothing, withoutTheFlagNothingIsWatched,
	} {
		step(p, k)
	}
}

func enablementFollowsTheVotes(p *platform, k *kind) {
	p.awaitEnabled("voted", true, "GlobalHook")
	p.configMap("voted").awaitField("data/kinds", "true false")
	p.awaitEnabled("voted-down", false, "GlobalHook")
	p.awaitModule("late", "Disabled", "a global hook")
	p.awaitEnabled("my-widgets", false, "Default")
	p.awaitEnabled("addon", false, "DependencyNotEnabled")
	p.awaitModule("vetoed", "Disabled", "not here")
	p.awaitModule("watcher", "UpToDate", "hooks/count", "Widget")
	p.must(k.crd.absent())

	p.configure("voted-down", "{enabled: true}")
	p.awaitEnabled("voted-down", true, "ModuleConfig")

	p.configure("my-widget", "{enabled: true}")
	p.awaitModule("my-widget", "ModuleNotFound", `did you mean "my-widgets"`)
	p.config("my-widget").delete()
	p.module("my-widget").awaitGone()

	for _, name := range []string{"source", "updatePolicy"} {
		config := p.parse("{apiVersion: registrar.dev/v1, kind: ModuleConfig, metadata: {name: a}, spec: {" + name + ": other}}")
		_, err := p.config("a").client.Create(p.ctx, config, metav1.CreateOptions{})
		p.must(lacks(fmt.Sprint(err), "spec."+name+" is not supported"))
	}
}

func aModuleRunsItsKind(p *platform, k *kind) {
	p.configure("my-widgets", "{enabled: true, version: 1, settings: {size: 3}}")
	p.awaitModule("my-widgets", "UpToDate")
	p.equal("the hooks that ran", p.noted("widgets"), "[onStartup beforeHelm afterHelm]")
	p.equal("the CRD's label", k.crd.get().GetLabels()[managedLabel], true)
	p.equal("the templates see the new kind", field(p.configMap("served").get(), "data/own"), true)
	k.ready("one")
	k.ready("two")
	p.configMap("one-a").awaitField("data", "map[region:eu replicas:3]")
	p.configMap("addon").awaitField("data/seen", "hello [addon my-widgets voted voted-down watcher] [example."+p.id+".test/v1/Widget]")
	// The binding has waited for this kind.
	p.configMap("watcher").awaitField("data/seen", 3)
}

func changesReachWhatTheyAffect(p *platform, _ *kind) {
	addon, login := p.configMap("addon").untouched(), p.at(secrets, p.id, "login").untouched()
	p.note("widgets", "")
	p.configure("my-widgets", "{enabled: true, version: 2, settings: {replicas: 3}}")
	p.awaitModule("my-widgets", "UpToDate")
	p.equal("the hooks that ran for equal values", p.noted("widgets"), "[]")

	p.configure("my-widgets", "{enabled: true, version: 2, settings: {replicas: 4, extra: true}}")
	p.configMap("one-a").awaitField("data/replicas", 4)
	extra := p.configMap("extra").untouched()

	p.configure("my-widgets", "{enabled: true, version: 2, settings: {replicas: 5, fail: true}}")
	p.awaitModule("my-widgets", "RenderFailed", "templates/fail.yaml:1", "asked to fail")
	extra()

	p.configure("my-widgets", "{enabled: true, version: 2, settings: {replicas: 4}}")
	p.configMap("extra").awaitGone()
	addon()

	p.configure("global", "{version: 1, settings: {greeting: ahoy}}")
	p.configMap("addon").awaitField("data/seen", "ahoy [addon my-widgets voted voted-down watcher] [example."+p.id+".test/v1/Widget]")
	login()

	p.configMap("switch").patch("data: {state: 'off'}")
	p.configMap("switch").awaitField("data/state", "on")
	p.configMap("addon").delete()
	p.configMap("addon").get()
}

// Without its input, the last good Blueprint would prune the second child.
func aRunningRevisionKeepsItsInputs(p *platform, _ *kind) {
	kept := []func(){p.configMap("switch").untouched(), p.configMap("one-b").untouched()}
	p.config("my-widgets").patch("spec: {settings: {switch: broken}}")
	p.awaitModule("my-widgets", "CompileFailed", "nothing", "keeps running")
	p.config("my-widgets").patch("spec: {settings: {switch: null}}")
	p.awaitModule("my-widgets", "UpToDate")
	p.must(p.configMap("broken").absent())
	for _, untouched := range kept {
		untouched()
	}
}

// Nor does a standby that takes over.
func aRestartWritesNothing(p *platform, k *kind) {
	for _, name := range []string{"one", "two", "stock"} {
		k.object(name).awaitReady()
	}
	k.blueprint.awaitReason("Compiled")
	p.awaitModule("global", "UpToDate")
	p.must(p.manager.Stop())
	before, elected := len(p.writes()), append(slices.Clone(p.flags), "--leader-elect")
	awaitRunning := func() {
		// The first pass ends with a vote, which asks for another.
		p.awaitNoted("passes", 2)
		p.awaitPage("http://"+p.manager.metrics+"/metrics", `registrar_module_ready{module="addon",reason="UpToDate"} 1`, `controller="resource",kind="`+k.name)
	}
	p.note("passes", "")
	p.manager = p.execute(elected...)
	awaitRunning()

	standby := p.execute(elected...)
	page, err := p.fetch(http.DefaultClient, "http://"+standby.metrics+"/metrics")
	p.must(err)
	p.equal("a standby runs modules", strings.Contains(page, "registrar_module_ready"), false)
	p.note("passes", "")
	p.must(p.manager.Stop())
	p.manager = standby
	awaitRunning()
	p.restart(func() {
		// The election itself leaves Events.
		p.equal("the writes", slices.DeleteFunc(p.writes()[before:], func(write string) bool { return strings.HasSuffix(write, "/events") }), "[]")
	})
}

func badSettingsLeaveTheLastGood(p *platform, k *kind) {
	blueprint := k.blueprint.untouched()
	for spec, message := range map[string]string{
		"version: 3, settings: {replicas: 5}": "version 3 is newer than the module",
		"settings: {replicas: 5}":             "spec.version: is required",
		"version: 2, settings: {replica: 5}":  "replica",
	} {
		p.configure("my-widgets", "{enabled: true, "+spec+"}")
		p.awaitModule("my-widgets", "InvalidSettings", message, "the last good settings keep running")
	}
	p.restart(func() {
		p.configure("my-widgets", "{enabled: true, version: 1, settings: {size: 0}}")
		p.configMap("switch").patch("data: {state: 'off'}")
	})
	p.awaitModule("my-widgets", "InvalidSettings", "replicas", "the last good settings keep running")
	p.configMap("switch").awaitField("data/state", "on")
	blueprint()
}

func maintenanceLeavesObjectsAlone(p *platform, _ *kind) {
	const label = "registrar.dev/maintenance"
	p.configure("my-widgets", "{enabled: true, maintenance: NoResourceReconciliation, version: 2, settings: {replicas: 4}}")
	p.awaitModule("my-widgets", "Maintenance")
	p.equal("the label", p.configMap("switch").get().GetLabels()[label], true)
	p.configMap("switch").patch("data: {state: 'off'}")
	edited := p.configMap("switch").untouched()
	p.configure("my-widgets", "{enabled: true, maintenance: NoResourceReconciliation, version: 2, settings: {replicas: 6, extra: true}}")
	p.awaitModule("my-widgets", "Maintenance")
	p.must(p.configMap("extra").absent())
	edited()

	p.config("my-widgets").patch("spec: {maintenance: null}")
	p.awaitModule("my-widgets", "UpToDate")
	p.equal("the state and the label", []any{field(p.configMap("switch").get(), "data/state"), p.configMap("switch").get().GetLabels()[label]}, "[on ]")
	for _, name := range []string{"one-a", "stock-a"} {
		p.configMap(name).awaitField("data/replicas", 6)
	}
}

func disablingKeepsUsersResources(p *platform, k *kind) {
	// The second child of each exists only while an input does, which the templates make too.
	kept := []func(){k.crd.untouched(), p.childrenUntouched("one"), p.childrenUntouched("stock")}
	p.note("widgets", "")
	p.note("stay", "")
	p.config("my-widgets").patch("spec: {enabled: false}")
	p.awaitModule("my-widgets", "Deleting", "waiting for the removal of the module addon")
	p.configMap("switch").get()
	p.must(os.Remove(filepath.Join(p.notes, "stay")))
	p.awaitModule("my-widgets", "Disabled", "its ModuleConfig disables it")
	p.equal("the hooks that ran", p.noted("widgets"), "[beforeDeleteHelm afterDeleteHelm]")
	for _, gone := range []handle{k.blueprint, p.configMap("switch"), p.configMap("extra"), p.at(secrets, p.id, "login"), p.at(secrets, p.id, "registrar-module-my-widgets")} {
		p.must(gone.absent())
	}
	p.awaitModule("addon", "Disabled", "requires the module my-widgets")
	p.must(p.configMap("addon").absent())
	k.object("one").awaitReason("Unmanaged")
	for _, stays := range []handle{k.object("stock"), p.configMap("marked"), p.at(namespaces, "", p.id+"-more")} {
		p.equal(stays.name+" is being deleted", stays.get().GetDeletionTimestamp() != nil, false)
	}

	k.object("two").delete()
	k.object("two").awaitGone()
	p.must(p.configMap("two-a").absent())

	// What was kept is taken back without adoption.
	p.config("my-widgets").patch("spec: {enabled: true}")
	p.awaitModule("my-widgets", "UpToDate")
	p.awaitModule("addon", "UpToDate")
	k.object("one").awaitReady()
	p.equal("onStartup ran again", slices.Contains(p.noted("widgets"), "onStartup"), true)
	for _, untouched := range kept {
		untouched()
	}
}

func losingTheConfigsChangesNothing(p *platform, k *kind) {
	blueprint := k.blueprint.untouched()
	crd := p.at(crds, "", "moduleconfigs.registrar.dev")
	crd.delete()
	crd.awaitGone()
	p.awaitModule("my-widgets", "UpToDate", "went with their CRD")

	// Only a module that is still enabled is repaired, and only its settings ask for this one.
	p.restart(func() { p.configMap("extra").delete() })
	p.configMap("extra").get()
	p.awaitEnabled("my-widgets", true, "ModuleConfig")
	blueprint()
}

func missingModulesRemoveNothing(p *platform, k *kind) {
	kept := []func(){k.blueprint.untouched(), p.configMap("switch").untouched(), p.configMap("addon").untouched(), p.configMap("voted").untouched()}
	p.restart(func() {
		p.remove("10-my-widgets")
		p.rename("voted/templates", ".aside")
	})
	p.awaitModule("voted", "LoadFailed", "the folder is empty")
	p.equal("what the missing module counts for", field(p.module("my-widgets").get(), "status/apiVersions"), "[example."+p.id+".test/v1/Widget]")
	p.awaitModule("my-widgets", "ModuleNotFound", "has gone")
	p.awaitModule("addon", "DependencyNotFound", "my-widgets")

	p.restart(func() {
		p.remove("global")
		p.rename(".aside", "voted/templates")
	})
	p.awaitModule("global", "ModuleNotFound", "delete the Module global")
	p.awaitModule("voted", "DependencyNotFound", "global has gone")
	for _, untouched := range kept {
		untouched()
	}
	p.module("global").delete()
	p.configMap("voted").awaitGone()
}

func withoutTheFlagNothingIsWatched(p *platform, k *kind) {
	p.flags = append(p.flags, "--modules-dir=")
	p.restart(func() { p.gateway.awaitWatches("") })
	k.ready("three")
	_, watches, _ := p.gateway.state()
	p.equal("modules are among "+watches, strings.Contains(watches, "module"), false)
}

// The controller runs in this process, where leaked goroutines and races show. No other test has Modules in this cluster.
func TestRestlessAfterAllHooksHoldUpNoModule(t *testing.T) {
	w := parallel(t)
	p := &platform{member: member{w, plane}, notes: t.TempDir()}
	runs := filepath.Join(p.notes, "runs")
	bundles, err := chart.LoadAll(folder.Reader{}, testenv.Folder(t, map[string]string{
		"global/hooks/count":   hookScript("afterAll: 1", "echo run >>"+runs+"\n"+addsValue("/global/runs", "$(wc -l <"+runs+")")),
		"m/templates/map.yaml": configMapTemplate("m", `ran: "{{ gt (int .Values.global.runs) 5 }}"`),
		"m/hooks/watch":        hookScript(`schedule: [{crontab: "@hourly"}], kubernetes: [{kind: Secret, namespace: {nameSelector: {matchNames: [`+w.id+`]}}}]`, "true"),
	}))
	w.must(err)
	httpClient, err := rest.HTTPClientFor(plane.Config)
	w.must(err)
	running, err := modules.New(plane.Config, httpClient, modules.Options{
		Bundles: bundles, Namespace: w.id, Timeout: patience, Limits: controller.Limits{Children: 1, ExpressionCost: 1, OutputBytes: 1000},
	})
	w.must(err)
	var routines sync.WaitGroup
	routines.Go(func() { running.Run(w.ctx) })
	t.Cleanup(routines.Wait)

	p.awaitModule("global", "HookFailed", "hooks/count", "in a row")
	p.configure("m", "{enabled: true}")
	p.configMap("m").awaitField("data/ran", true)
	p.config("m").delete()
	p.awaitModule("m", "Disabled")
	w.must(p.configMap("m").absent())
	p.module("global").delete()
	p.awaitModule("global", "HookFailed")
}
