package folder_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/crd-registrar/registrar/internal/addon/folder"
	"github.com/crd-registrar/registrar/internal/addon/values"
	"github.com/crd-registrar/registrar/internal/testenv"
)

const (
	script = "#!/bin/sh\n"
	crd    = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a.example.com}}"
)

func TestAFolderOfModulesIsRead(t *testing.T) {
	g := NewWithT(t)
	dir := testenv.Folder(t, map[string]string{
		"values.yaml":                          "{global: {region: eu}, myModule: {a: shared, b: shared}, myModuleEnabled: false, flat: {a: 1}}",
		"global/discover":                      script,
		"global/templates/run.tpl":             script,
		"020-my-module/values.yaml":            "\ufeffmyModule:\r\n  b: own\r\nmyModuleEnabled: true\r\n",
		"020-my-module/enabled":                script,
		"020-my-module/crds/deep/a.yaml":       crd,
		"020-my-module/crds/doc-ru.yaml":       "[",
		"020-my-module/crds/._a.yaml":          "[",
		"020-my-module/hooks/b/z":              script,
		"020-my-module/hooks/b.py":             script,
		"020-my-module/hooks/plain":            "not executable",
		"020-my-module/hooks/notes.md":         script,
		"020-my-module/hooks/lib/a":            script,
		"020-my-module/hooks/.data/first":      script,
		"020-my-module/hooks/venv/bin/python3": script,
		"020-my-module/hooks/b/z~":             script,
		"020-my-module/hooks/b/z.orig":         script,
		"Any Name/module.yml":                  "{name: flat, weight: 5, stage: Preview, requirements: {modules: {my-module: '>= 1.2 !optional'}}}",
		"Any Name/values.yaml":                 "---\nb: 2\n",
		"Any Name/openapi/values.yaml":         "# Nothing yet.\n",
		"broken/values.yaml":                   "a: [",
		".git/config":                          "",
	})
	hooks := filepath.Join(dir, "020-my-module/hooks")
	g.Expect(os.Symlink(".data/first", filepath.Join(hooks, "a"))).To(Succeed())
	g.Expect(os.Symlink(".", filepath.Join(hooks, "loop"))).To(Succeed())

	modules, err := folder.Reader{}.ReadAll(dir)
	g.Expect(modules, err).To(HaveExactElements(HaveField("Name", "global"), HaveField("Name", "broken"), HaveField("Name", "flat"), HaveField("Name", "my-module")))
	global, broken, flat, mine := modules[0], modules[1], modules[2], modules[3]
	g.Expect(broken.Err()).To(MatchError(ContainSubstring("broken/values.yaml:2: invalid YAML")))
	g.Expect([]*folder.Module{global, flat, mine}).To(HaveEach(HaveField("Problems", BeEmpty())))

	g.Expect(global.Values.Static).To(Equal(values.Tree{"region": "eu"}))
	g.Expect(global.Hooks).To(ConsistOf(HaveField("Name", "discover")))
	g.Expect(flat.Values.Static).To(Equal(values.Tree{"a": int64(1), "b": int64(2)}))
	g.Expect(flat.Requires["my-module"].Optional).To(BeTrue())
	g.Expect(flat.Requires["my-module"].Versions.String()).To(Equal(">=1.2"))
	g.Expect(mine.Values.Static).To(Equal(values.Tree{"a": "shared", "b": "own"}))
	g.Expect(mine).To(And(HaveField("Weight", uint32(20)), HaveField("EnabledByDefault", HaveValue(BeTrue())),
		HaveField("CRDs", HaveLen(1)), HaveField("EnabledScript.Name", "enabled")))
	g.Expect(mine.Hooks).To(HaveExactElements(HaveField("Name", "hooks/a"),
		HaveField("Interpreter", filepath.Join(hooks, "venv/bin/python3")), HaveField("Name", "hooks/b/z")))
}

func TestScriptsThatCannotRunAreExplained(t *testing.T) {
	for want, c := range map[string]struct {
		file, text string
		mode       os.FileMode
	}{
		"hooks/a: the script's lines end in CR":    {"hooks/a", "#!/bin/sh\r\n", 0o700},
		"hooks/a: the script starts with a byte":   {"hooks/a", "\ufeff" + script, 0o700},
		"hooks/a: the script is UTF-16":            {"hooks/a", "\xff\xfe#\x00!\x00", 0o700},
		"hooks/a: an executable script must start": {"hooks/a", "\n" + script, 0o700},
		"hooks/a: is not run, since it is not exe": {"hooks/a", script + "echo configVersion: v1", 0o600},
		"enabled: is not executable":               {"enabled", script, 0o600},
		"enabled: the script's lines end in CR":    {"enabled", "#!/bin/sh\r\n", 0o700},
	} {
		g, dir := NewWithT(t), testenv.Folder(t, map[string]string{"m/" + c.file: c.text, "m/hooks/functions.sh": script})
		g.Expect(os.Chmod(filepath.Join(dir, "m", c.file), c.mode)).To(Succeed())
		g.Expect(os.Chmod(filepath.Join(dir, "m/hooks/functions.sh"), 0o600)).To(Succeed())
		g.Expect(folder.Reader{}.Read(filepath.Join(dir, "m")).Problems).To(And(HaveLen(1), MatchError(ContainSubstring(want))))
	}
}

func TestProblemsNameTheirPlace(t *testing.T) {
	for want, c := range map[string]struct {
		files   map[string]string
		warning bool
	}{
		"module.yaml:1: weight: must be an integer from 0": {files: map[string]string{"m/module.yaml": "weight: -1"}},
		"module.yaml:1: wieght: unknown field":             {files: map[string]string{"m/module.yaml": "wieght: 1"}, warning: true},
		"module.yaml:1: name: a module's name":             {files: map[string]string{"m/module.yaml": "name: My_Module"}},
		"rename the folder":                                {files: map[string]string{"My_Module/values.yaml": ""}},
		`"new" is not a range`:                             {files: map[string]string{"m/module.yaml": "requirements: {kubernetes: new}"}},
		"values.yaml:1: m: must be a map":                  {files: map[string]string{"m/values.yaml": "m: 1"}},
		"values.yaml:2: other: is ignored":                 {files: map[string]string{"m/values.yaml": "m: {}\nother: 1"}, warning: true},
		"mEnabled: must be true or false":                  {files: map[string]string{"m/values.yaml": "mEnabled: 'true'"}},
		"values.yaml:3: only one document":                 {files: map[string]string{"m/values.yaml": "a: 1\n---\nb: 1"}},
		"values.yaml:1: expected a map":                    {files: map[string]string{"m/values.yaml": "- a"}},
		"there is also a values.yaml":                      {files: map[string]string{"m/values.yaml": "", "m/values.yml": ""}},
		"only CustomResourceDefinitions":                   {files: map[string]string{"m/crds/a.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: a}}"}},
		"this CRD is also at":                              {files: map[string]string{"m/crds/a.yaml": crd, "m/crds/b.yaml": crd}},
		"has the same name":                                {files: map[string]string{"1-m/values.yaml": "", "2-m/values.yaml": ""}},
		"already makes version 2": {files: map[string]string{
			"m/openapi/conversions/a.yaml": "{version: 2, conversions: [.]}", "m/openapi/conversions/b.yaml": "{version: 2, conversions: [.]}",
		}},
	} {
		g := NewWithT(t)
		modules, err := folder.Reader{}.ReadAll(testenv.Folder(t, c.files))
		g.Expect(modules, err).To(ConsistOf(HaveField("Problems", MatchError(ContainSubstring(want)))))
		g.Expect(modules[0].Err() == nil).To(Equal(c.warning), want)
	}
}
