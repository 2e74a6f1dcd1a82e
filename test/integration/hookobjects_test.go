package integration

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/crd-registrar/registrar/internal/addon/folder"
	"github.com/crd-registrar/registrar/internal/addon/runner"
	"github.com/crd-registrar/registrar/internal/testenv"
	"github.com/crd-registrar/registrar/pkg/module"
)

// operate runs a shell hook that asks for operations on objects, and then exits with a status.
func (w *world) operate(c runner.Cluster, status int, operations ...string) error {
	text := strings.ReplaceAll(strings.Join(operations, "\n---\n"), "WORLD", w.id)
	dir := testenv.Folder(w, map[string]string{"m/hooks/operate": fmt.Sprintf(
		"#!/bin/sh\n[ \"$1\" = --config ] && exec echo 'beforeHelm: 1'\ncat >$KUBERNETES_PATCH_PATH <<'END'\n%s\nEND\nexit %d", text, status)})
	_, err := runner.New(folder.Reader{}.Read(filepath.Join(dir, "m")), runner.Options{Cluster: c}).Run(w.ctx, runner.BeforeHelm)
	return err
}

func making(operation, name, color string) string {
	return fmt.Sprintf("{operation: %s, object: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: WORLD, name: %s}, data: {color: %s}}}", operation, name, color)
}

func changing(operation, name, more string) string {
	return fmt.Sprintf("{operation: %s, kind: cm, namespace: WORLD, name: %s, %s}", operation, name, more)
}

func TestAHooksOperationsWriteOnlyWhatDiffers(t *testing.T) {
	w := parallel(t)
	c, o := w.hookCluster(plane.Config, nil)
	for _, name := range []string{"kept", "replaced", "patched", "doomed"} {
		w.colored(w.id, name, "red").annotate("old", "one")
	}
	operations := []string{
		making("CreateIfNotExists", "kept", "blue"), making("CreateIfNotExists", "new", "blue"),
		making("CreateOrUpdate", "replaced", "blue"), making("CreateOrUpdate", "fresh", "blue"),
		changing("MergePatch", "patched", "mergePatch: 'data: {merged: a}'"),
		changing("JSONPatch", "patched", "jsonPatch: [{op: add, path: /data/added, value: b}]"),
		changing("JQPatch", "patched", `jqFilter: '.data.filtered = .data.merged + .data.added'`),
		changing("MergePatch", "absent", "mergePatch: {}, ignoreMissingObject: true"),
		changing("DeleteInBackground", "doomed", ""), changing("Delete", "absent", ""),
	}
	w.must(w.operate(c, 0, operations...))
	for name, want := range map[string]string{
		"kept": "map[color:red]", "new": "map[color:blue]", "replaced": "map[color:blue]", "fresh": "map[color:blue]",
		"patched": "map[added:b color:red filtered:ab merged:a]",
	} {
		w.equal(name, field(w.configMap(name).get(), "data"), want)
	}
	w.equal("the annotations of what is replaced", w.configMap("replaced").get().GetAnnotations(), "map[]")
	w.must(w.configMap("doomed").absent())

	before := len(o.writes())
	w.must(w.operate(c, 0, operations...))
	w.equal("the writes of a second run", o.writes()[before:], "[]")
}

func TestAFailedOperationFailsTheRunAndNotTheOthers(t *testing.T) {
	w := parallel(t)
	c, _ := w.hookCluster(plane.Config, nil)
	a := w.colored(w.id, "a", "red")
	w.must(lacks(fmt.Sprint(w.operate(c, 0, making("Create", "b", "red"), "{operation: Remove}")), "$KUBERNETES_PATCH_PATH:3: operation"))
	w.must(w.configMap("b").absent())

	err := w.operate(c, 0, making("Create", "a", "blue"), changing("JQPatch", "a", "jqFilter: .data"), changing("MergePatch", "b", "mergePatch: {}"),
		"{operation: Delete, kind: Nothing, name: a}", "{operation: Delete, kind: cm, name: a}",
		changing("JSONPatch", "a", "jsonPatch: [{op: remove, path: /data/color}]"))
	w.must(lacks(fmt.Sprint(err), "hooks/operate: Create of ConfigMap "+w.id+"/a", "already exists", "must give the whole object",
		`"b" not found`, "the kind Nothing is not installed", "needs a namespace"))
	w.equal("the data", a.get().Object["data"], nil)
}

func TestAnObjectWhoseNamespaceIsGoneIsNotTakenForMissing(t *testing.T) {
	w := parallel(t)
	c, _ := w.hookCluster(plane.Config, nil)
	w.colored(w.id, "a", "red").loseNamespace()
	for verb, change := range map[string]string{"MergePatch": "mergePatch: {data: {color: blue}}", "JQPatch": `jqFilter: '.data.color = "blue"'`} {
		w.must(lacks(fmt.Sprint(w.operate(c, 0, changing(verb, "a", change+", ignoreMissingObject: true"))), "create the Namespace "+w.id+" again"))
	}
}

func TestFailuresDoNotQuoteASecret(t *testing.T) {
	w := parallel(t)
	c, _ := w.hookCluster(plane.Config, nil)
	w.create(secrets, w.parse("{apiVersion: v1, kind: Secret, metadata: {namespace: WORLD, name: a}, data: {password: aHVudGVyMg==}}"))
	const secret, filter = "kind: Secret, namespace: WORLD, name: a", "jqFilter: '.data.password | tonumber'"
	err := w.operate(c, 0, "{operation: MergePatch, "+secret+", mergePatch: {data: {other: 'not base64'}}}", "{operation: JQPatch, "+secret+", "+filter+"}")
	said := fmt.Sprint(err, w.listenTo("{kind: Secret, "+hereOnly+", "+filter+"}").startOn(c).Notes())
	w.must(lacks(said, "/a: the result is invalid: illegal base64", "/a: jqFilter: the cause is withheld", "fails on "+w.id+"/a: the cause is withheld"))
	w.equal("whether "+said+" has the password", strings.Contains(said, "aHVudGVy"), false)
}

func TestObjectsAreNotDeletedWithTheirVersion(t *testing.T) {
	w := parallel(t)
	k := w.install(definition{unlabelled: true})
	k.create("a", "")
	l := w.listenTo("{apiVersion: " + k.group + "/v1, kind: Widget, jqFilter: .metadata.name, keepFullObjectsInMemory: false}")
	r := l.start()
	l.expect(synchronizationOf("a"))
	serve := func(served bool) {
		k.crd.patch(fmt.Sprintf("[{op: replace, path: /spec/versions/0/served, value: %t}]", served))
	}
	serve(false)
	w.eventually("the binding to wait", func() error { return lacks(fmt.Sprint(r.Notes()), "is not installed") })
	serve(true)
	k.create("b", "")
	l.expect(eventOf("Added", "b"))
}

func TestAStartNeedNotWaitForASynchronization(t *testing.T) {
	w := parallel(t)
	l := w.listenTo("{queue: side, waitForSynchronization: false, " + colors + "}")
	l.failing.Store(true)
	r := l.start()
	w.eventually("the failure", func() error { return differs(r.Failures(), "[listener: not now]") })
	a := w.colored(w.id, "a", "red")
	w.eventually("the snapshot", func() error { return differs(len(r.Snapshots("listener")["kubernetes"].Snapshot), 1) })
	l.failing.Store(false)
	l.expect(synchronizationOf("a=red"))
	a.delete()
	l.expect(eventOf("Deleted", "a=red"))
}

func TestDeletionsWaitOnlyInTheForeground(t *testing.T) {
	w := parallel(t)
	c, _ := w.hookCluster(plane.Config, nil)
	orphaning, waiting := w.colored(w.id, "a", "red"), w.colored(w.id, "b", "red")
	for _, h := range []handle{orphaning, waiting} {
		h.patch("metadata: {finalizers: [" + otherFinalizer + "]}")
	}
	done := make(chan error, 1)
	go func() { done <- w.operate(c, 0, changing("DeleteNonCascading", "a", ""), changing("Delete", "b", "")) }()
	w.eventually("both deletions", func() error { return differs(waiting.get().GetDeletionTimestamp() != nil, true) })
	w.equal("the first is being deleted", orphaning.get().GetDeletionTimestamp() != nil, true)
	w.equal("runs that have ended", len(done), 0)
	waiting.patch("metadata: {finalizers: null}")
	w.must(<-done)
}

func TestAFailedHookCanStillPatchAStatus(t *testing.T) {
	w := parallel(t)
	c, _ := w.hookCluster(plane.Config, nil)
	k := w.install(definition{unlabelled: true})
	a := k.create("a", "")
	patch := "{operation: MergePatch, apiVersion: " + k.group + "/v1, kind: Widget, namespace: WORLD, name: a, subresource: /status, "
	w.eventually("the status", func() error { // Discovery follows a new kind by a moment.
		err := w.operate(c, 1, making("Create", "b", "red"),
			patch+"ignoreHookError: true, mergePatch: {status: {color: red}}}", patch+"mergePatch: {status: {color: blue}}}")
		w.equal("the failure", err, "hooks/operate: exit status 1")
		return differs(field(a.get(), "status/color"), "red")
	})
	w.must(w.configMap("b").absent())
}

func TestAGoHookChangesObjectsThroughTheLibrary(t *testing.T) {
	w := parallel(t)
	patcher, err := module.NewObjectPatcher(plane.Config)
	w.must(err)
	m, err := module.NewModuleByConfig(module.Config{Patcher: patcher, Hooks: []module.GlobalHook{
		module.NewGoHook("maker", "onStartup: 1", func(context.Context, module.HookInput) (module.HookOutput, error) {
			return module.HookOutput{Objects: []module.ObjectOperation{
				{Operation: "Create", Object: w.parse("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: WORLD, name: a}}")},
				{Operation: "JQPatch", Kind: "ConfigMap", Namespace: w.id, Name: "a", JQFilter: `.data.color = "red"`},
			}}, nil
		}),
	}})
	w.must(err)
	w.must(m.RunHooksByBinding(w.ctx, module.OnStartup))
	w.equal("the color", field(w.configMap("a").get(), "data/color"), "red")
}

func TestThePageOnHooksOpensWithAWorkingExample(t *testing.T) {
	w := parallel(t)
	if _, err := exec.LookPath("jq"); err != nil {
		testenv.Missing(w, "%v", err)
	}
	page, err := os.ReadFile("../../docs/hooks.md")
	w.must(err)
	// Its label becomes this world's own.
	script := strings.ReplaceAll(regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(string(page))[1], "example.com", w.id+".test")
	cfg, err := module.ReadConfig(filepath.Join(testenv.Folder(w, map[string]string{"global/hooks/tenants": script}), "global"))
	w.must(err)
	cfg.KubeEventsManager, err = module.NewKubeEventsManager(plane.Config)
	w.must(err)
	m, err := module.NewModuleByConfig(cfg)
	w.must(err)
	w.Cleanup(m.Stop)
	w.must(m.Start(w.ctx))
	w.equal("the tenants", m.GetValues()["tenants"], "[]")
	w.at(namespaces, "", w.id).patch("metadata: {labels: {" + w.id + ".test/tenant: 'true'}}")
	w.eventually("the tenant", func() error { return differs(m.GetValues()["tenants"], []string{w.id}) })
}
