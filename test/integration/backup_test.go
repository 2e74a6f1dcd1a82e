package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/internal/defaults"
	"github.com/crd-registrar/registrar/internal/testenv"
	"github.com/crd-registrar/registrar/pkg/controller"
)

const (
	shrinkingResources = `
- id: a
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${self.metadata.name}-a"}, data: {color: "${self.spec.color}", note: "${self.spec.?note}"}}
- id: service
  template: {apiVersion: v1, kind: Service, metadata: {name: "${self.metadata.name}"}, spec: {ports: "${self.spec.ports}"}}`

	innerWebApp = `
- id: inner
  when: ${self.metadata.name == "app"}
  setOnce: [/spec/color]
  template: {apiVersion: example.WORLD.test/v1, kind: WebApp, metadata: {name: inner}, spec: {color: red, ports: [{name: a, port: 80}]}}`

	issuesToken = `http: {secret: {name: "${self.metadata.name}", stringData: {token: "${response.token}"}}}`
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// follow runs commands from the manual in a folder, against this cluster.
func (m member) follow(dir, commands string) {
	m.Helper()
	if _, err := exec.LookPath(filepath.Join(m.plane.BinDir, "kubectl")); err != nil {
		testenv.Missing(m, "%v", err)
	}
	shell := exec.CommandContext(m.ctx, "sh", "-exc", strings.NewReplacer("shop", m.id, "example.com", "example."+m.id+".test").Replace(commands))
	shell.Dir = dir
	shell.Env = append(os.Environ(), "KUBECONFIG="+m.plane.Kubeconfig, "KUBECACHEDIR="+m.TempDir(), "PATH="+m.plane.BinDir+":"+os.Getenv("PATH"))
	if output, err := shell.CombinedOutput(); err != nil {
		m.Fatalf("%v:\n%s", err, output)
	}
}

func TestTheStepsOfTheBackupPageRestoreBothDrivers(t *testing.T) {
	w := parallel(t)
	page, err := os.ReadFile("../../docs/backup.md")
	w.must(err)
	steps := shellBlock.FindAllStringSubmatch(string(page), -1)
	w.equal("the page's blocks of commands", len(steps), 3)
	backUp, restore, adopt, dir := steps[0][1], steps[1][1], steps[2][1], t.TempDir()

	// The Labels have no find, so nothing but their annotation keeps them from creating again.
	old, a := w.ownMember(), w.restAPI()
	webApp, label := definition{kind: "WebApp"}, definition{kind: "Label", status: thingStatus}
	o := old.start(settings{user: old.plane.Config})
	apps, labels := old.install(webApp), old.install(label)
	apps.setBlueprint("resources:" + passwordResource + shrinkingResources + innerWebApp)
	labels.setBlueprint(a.blueprint(issuesToken, "http: {find: null}"))
	oldUID := apps.create("app", "spec: {color: red, note: hello, ports: [{name: a, port: 80}, {name: b, port: 81}]}").awaitReady().GetUID()
	apps.object("inner").patch("spec: {color: green}")
	old.configMap("inner-a").awaitField("data/color", "green")
	role := old.create(clusterRoles, old.parse(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: WORLD, labels: {registrar.dev/aggregate-to-manager: "true"}}}`))
	labels.ready("bug")
	labels.ready("spare")
	secretData := func(m member) []any {
		var data []any
		for _, name := range []string{"app", "inner", "bug"} {
			data = append(data, field(m.at(secrets, w.id, name).get(), "data"))
		}
		return data
	}
	credentials, written := secretData(old), a.writes()
	old.follow(dir, backUp)
	o.stop()

	fresh := w.emptyMember()
	o = fresh.start(settings{user: fresh.plane.Config, config: restless.config, deps: controller.Deps{SystemNamespace: defaults.SystemNamespace}})
	fresh.at(crds, "", "blueprints.registrar.dev").await("to be Established", func(crd *unstructured.Unstructured) error {
		return differs(condition(crd, "Established")["status"], "True")
	})
	fresh.follow(dir, restore)

	apps, labels = fresh.define(webApp), fresh.define(label)
	app, bug, spare := apps.object("app"), labels.object("bug"), labels.object("spare")
	w.equal("the restored object has its old UID", app.awaitReady().GetUID() == oldUID, false)
	for i, restored := range []handle{bug, spare} {
		restored.awaitReason("Conflict", fmt.Sprint("/v1/things/", firstID+i), "OnRequest")
	}
	w.equal("what was set once in a managed child", field(apps.object("inner").awaitReady(), "spec/color"), "green")
	fresh.at(clusterRoles, "", role.name).get()
	o.staysQuiet(labels)
	w.equal("deletions in the restore", o.sent("DELETE "), []string{})
	spare.delete()
	spare.awaitGone()

	fresh.follow(dir, adopt)
	labels.blueprint.awaitReason("Compiled")
	bug.awaitField("status/id", firstID)
	o.staysQuiet(apps)
	w.equal("the passwords and the issued token", secretData(fresh), credentials)
	w.equal("writes to the API", a.writes(), written)

	// Whoever has restored a child must not keep its fields alive.
	app.patch("spec: {color: blue, note: null, ports: [{name: a, port: 80}]}")
	fresh.configMap("app-a").awaitField("data", map[string]any{"color": "blue"})
	fresh.at(services, w.id, "app").awaitField("spec/ports/1", nil)
	bug.patch("spec: {color: blue}")
	a.await("0:bug:blue", "1:spare:red")

	app.delete()
	bug.delete()
	for _, h := range []handle{app, bug, apps.object("inner"), fresh.configMap("app-a"), fresh.at(services, w.id, "app"), fresh.at(secrets, w.id, "app"), fresh.at(secrets, w.id, "bug")} {
		h.awaitGone()
	}
	a.has("1:spare:red")
}
