package cli_test

import (
	"encoding/base64"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func (u user) objects(args ...string) map[string]map[string]any {
	u.t.Helper()
	var list unstructured.UnstructuredList
	NewWithT(u.t).Expect(list.UnmarshalJSON([]byte(u.output(append(args, "-o", "json")...)))).To(Succeed())
	byName := map[string]map[string]any{}
	for _, object := range list.Items {
		byName[object.GetKind()+"/"+object.GetName()] = object.Object
	}
	return byName
}

func TestRenderPrintsChildrenWithoutExpandingThem(t *testing.T) {
	t.Parallel()
	outcome := user{t: t}.run("render", "-f", site, "-f", webapp+"/crd.yaml", "-f", webapp+"/blueprint.yaml", "-n", "team")
	NewWithT(t).Expect(outcome).To(Equal(result{Stdout: `apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-page
  namespace: team
data:
  index.html: |
    <h1>Café</h1>
    Déjà vu
---
apiVersion: example.com/v1
kind: WebApp
metadata:
  name: shop
  namespace: team
spec:
  image: nginx
`}))
}

func TestRenderOfAnObjectAloneSaysWhatElseToGive(t *testing.T) {
	t.Parallel()
	NewWithT(t).Expect(user{t: t}.run("render", "-f", site+"/object.yaml")).To(fail(0, "warning", "give its CRD and Blueprint with -f too"))
}

func TestRenderReadsInputsAndMasksTheirSecrets(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	args := []string{"render", "-f", site + "/crd.yaml", "-f", site + "/object.yaml", "-f", "testdata/inputs.yaml", "-f", "-"}
	u := user{t: t, stdin: "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}"}
	encoded := base64.StdEncoding.EncodeToString([]byte("hunter2"))

	objects := u.objects(args...)
	g.Expect(objects).To(And(HaveLen(4), HaveKey("Service/web")))
	g.Expect(objects["ConfigMap/settings"]["data"]).To(And(HaveKeyWithValue("team", "blue"), HaveKeyWithValue("address", HavePrefix("<unknown"))))
	g.Expect(objects["Secret/credentials"]["data"]).To(HaveKeyWithValue("password", Not(Or(ContainSubstring(encoded), ContainSubstring("hunter2")))))
	g.Expect(objects["ConfigMap/bystander"]["metadata"]).To(Equal(map[string]any{"name": "bystander"}))
	g.Expect(u.objects(append(args, "--show-secrets")...)["Secret/credentials"]["data"]).To(HaveKeyWithValue("password", encoded))

	g.Expect(user{t: t}.run(args...)).To(fail(0, "warning", "login"))
}

var (
	crlf         = strings.NewReplacer("\n", "\r\n").Replace
	windowsForms = map[string]func(string) (string, error){
		"a BOM and CRLF": func(text string) (string, error) { return "\ufeff" + crlf(text), nil },
		"UTF-16": func(text string) (string, error) {
			return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(text))
		},
	}
)

func TestFilesMeanTheSameHoweverTheyAreSaved(t *testing.T) {
	t.Parallel()
	asJSON := func(text string) (string, error) {
		encoded, err := yaml.YAMLToJSON([]byte(text))
		return string(encoded), err
	}
	forms := map[string]func(string) (string, error){
		"comments and empty documents": func(text string) (string, error) {
			return "# Écrit à la main\n---\n---\n" + strings.Replace(text, "\nkind:", " # première ligne\n\nkind:", 1) + "---\n# fin\n---\n", nil
		},
		"JSON": asJSON,
		"a List": func(text string) (string, error) {
			item, err := asJSON(text)
			return `{"apiVersion": "v1", "kind": "List", "items": [` + item + "]}", err
		},
	}
	maps.Copy(forms, windowsForms)
	files := []string{site + "/crd.yaml", site + "/blueprint.yaml", site + "/object.yaml", webapp + "/crd.yaml", "testdata/definition.yaml"}
	outputs := func(u user, files []string) []string {
		project := []string{"-f", files[0], "-f", files[1], "-f", files[2], "-f", files[3]}
		return []string{u.output(append(project, "check")...), u.output(append(project, "render")...), u.output("init", "-f", files[4])}
	}
	want := outputs(user{t: t}, files)
	NewWithT(t).Expect(want).To(HaveExactElements(HavePrefix("OK"), ContainSubstring("Café"), ContainSubstring("¡Olá!")))

	for name, save := range forms {
		t.Run(name, func(t *testing.T) {
			var saved []string
			for _, file := range files {
				text, err := save(readFile(t, file))
				NewWithT(t).Expect(err).NotTo(HaveOccurred())
				saved = append(saved, writeFile(t, filepath.Join(t.TempDir(), "résumé, v2.yaml"), text))
			}
			NewWithT(t).Expect(outputs(user{t: t}, saved)).To(Equal(want))
		})
	}
}

func TestCheckNamesFileAndLine(t *testing.T) {
	t.Parallel()
	tests := map[string]struct {
		file, from, to string
		status         int
		want           []string
	}{
		"a CRD's field":         {"crd.yaml", "default: Café", "defaults: Café", 1, []string{"crd.yaml:25: error", `did you mean "default"`}},
		"a CRD's schema":        {"crd.yaml", "note: {type: string}", "note: {}", 1, []string{"crd.yaml:26: error", "Required value"}},
		"an unquoted label":     {"crd.yaml", `"true"`, "true", 1, []string{"crd.yaml:6: error", "put it in quotes"}},
		"no label":              {"crd.yaml", "registrar.dev/managed", "team", 0, []string{"crd.yaml:5: warning", "registrar.dev/managed"}},
		"no subresource":        {"crd.yaml", "    subresources:\n      status: {}\n", "", 0, []string{"crd.yaml:12: warning", "subresource"}},
		"no conditions":         {"crd.yaml", "x-kubernetes-preserve-unknown-fields: true", "", 0, []string{"crd.yaml:27: warning", "Ready condition"}},
		"a Blueprint's field":   {"blueprint.yaml", "deletionPolicy", "deletePolicy", 1, []string{"blueprint.yaml:8: error", `did you mean "deletionPolicy"`}},
		"a Blueprint's rule":    {"blueprint.yaml", "spec:\n", "spec:\n  inputs: [{id: a, apiVersion: v1, kind: Secret}]\n", 1, []string{"blueprint.yaml:6: error", "either name or selector"}},
		"a Blueprint's name":    {"blueprint.yaml", "sites.", "site.", 1, []string{"blueprint.yaml:4: error", `did you mean "sites.example.com"`}},
		"a Blueprint's version": {"blueprint.yaml", "spec:\n", "spec:\n  version: v2\n", 1, []string{"blueprint.yaml:6: error", "v2"}},
		"an expression":         {"blueprint.yaml", "self.spec.title", "self.spec.titel", 1, []string{"blueprint.yaml:15: error", `did you mean "title"`}},
		"a child's field":       {"blueprint.yaml", "image: nginx", "imag: nginx", 1, []string{"blueprint.yaml:25: error", `did you mean "image"`}},
		"an unknown child kind": {"blueprint.yaml", "example.com/v1\n      kind: WebApp", "other.io/v1\n      kind: Thing", 0, []string{"blueprint.yaml:", "warning", "Thing of other.io/v1 has no CRD among the files given with -f"}},
		"a failing render":      {"blueprint.yaml", "image: nginx", "image: ${self.spec.note.substring(99)}", 1, []string{"blueprint.yaml:25: error", "Site default/shop", "object.yaml:1"}},
		"a child's name":        {"blueprint.yaml", "${self.metadata.name}-page", "${self.spec.title}", 1, []string{"blueprint.yaml:13: error", "Café", "RFC 1123"}},
		"an object's field":     {"object.yaml", "note", "notes", 1, []string{"object.yaml:6: error", `did you mean "note"`}},
		"an object's type":      {"object.yaml", "Größe", "no", 1, []string{"object.yaml:6: error", "must be of type string"}},
		"an object's kind":      {"object.yaml", "Site", "site", 1, []string{"object.yaml:2: error", `did you mean "Site"`}},
		"an object twice": {"object.yaml", "spec:", "---\napiVersion: example.com/v1\nkind: Site\nmetadata: {name: shop, namespace: default}\nspec:", 1,
			[]string{"object.yaml:8: error", "already defined at", "object.yaml:1"}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			folder := copyFolder(t, site)
			path := filepath.Join(folder, test.file)
			writeFile(t, path, edited(t, path, test.from, test.to))
			NewWithT(t).Expect(user{t: t}.run("check", "-f", folder, "-f", webapp+"/crd.yaml")).To(fail(test.status, test.want...))
		})
	}
}

func TestInitGivesFilesThatCheckAndRender(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	translated := user{t: t}.output("init", "-f", "testdata/definition.yaml")
	g.Expect(translated).To(And(HavePrefix("apiVersion: apiextensions.k8s.io/v1\nkind:"), ContainSubstring("- id: card\n"), Not(MatchRegexp(`(?m)^status:|null`))))
	g.Expect(user{t: t}.run("init", "-f", "testdata/definition.yaml")).To(fail(0, "schema is written self", "resources.ID"))

	u := user{t: t, stdin: translated + "---\n{apiVersion: example.com/v1, kind: Greeting, metadata: {name: hi}}"}
	g.Expect(u.run("check", "-f", "-")).To(Equal(result{Stdout: "OK: 1 CRD, 1 Blueprint, 1 object with 1 child\n"}))
	g.Expect(u.objects("render", "-f", "-")["ConfigMap/hi"]["data"]).To(HaveKeyWithValue("text", "¡Olá!"))

	u.stdin = edited(t, "testdata/definition.yaml", "string |", "strng |")
	g.Expect(u.run("init", "-f", "-")).To(And(fail(1, "<stdin>:11: error", "strng"), HaveField("Stdout", "")))
}

func TestUsage(t *testing.T) {
	t.Parallel()
	g, u := NewWithT(t), user{t: t}
	for _, command := range []string{"", "check", "completion", "dev", "diff", "init", "orphans", "release", "render", "status", "tree", "version"} {
		g.Expect(u.output(append(strings.Fields(command), "--help")...)).To(ContainSubstring("Examples:\n"), command)
	}
	for commandLine, want := range map[string]string{
		"rendr":                               "render",
		"render --filname x":                  `did you mean "--filename"`,
		"render":                              "name a file or a folder with -f",
		"render " + site:                      "put -f before",
		"render -f . -o wide":                 "choose yaml or json",
		"check -f .":                          "there is no object in .",
		"check -f . --max-children 0":         "greater than zero",
		"status":                              "no cluster is configured",
		"tree site":                           "KIND/NAME",
		"release":                             "either name kinds or give --all",
		"dev -f nowhere":                      "nowhere: error: no such file",
		"dev --context production":            "a cluster of its own",
		"check --max-file-bytes 9 -f " + site: "over the limit of 9 bytes",
	} {
		g.Expect(u.run(strings.Fields(commandLine)...)).To(fail(1, want), commandLine)
	}
	g.Expect(u.run("diff", "-f", site, "--max-chain-depth=-1")).To(fail(2, "greater than zero"))
	g.Expect(u.output("check", "-f", webapp, "--max-file-bytes=9223372036854775807")).To(HavePrefix("OK: 1 CRD"))
	g.Expect(u.run("diff", "--nope")).To(fail(2, "unknown flag"))
	g.Expect(u.output("version", "-o", "json")).To(ContainSubstring(`"goVersion": "go1.`))
	g.Expect(u.output("version")).To(HavePrefix("kubectl-registrar " + stamp + " (go1."))
	g.Expect(u.runProgram(filepath.Join(binDir, "manager"), "--version")).To(And(HaveField("Status", 0), HaveField("Stdout", HavePrefix("manager "+stamp+" (go1."))))

	completer := filepath.Join(t.TempDir(), "kubectl_complete-registrar")
	g.Expect(os.Symlink(filepath.Join(binDir, "kubectl-registrar"), completer)).To(Succeed())
	g.Expect(u.runProgram(completer, "ren").Stdout).To(HavePrefix("render\t"))
}
