// Package layering_test keeps the module's imports pointing downwards.
package layering_test

import (
	"encoding/json"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/crd-registrar/registrar/internal/testenv"
)

const (
	module     = "github.com/crd-registrar/registrar/"
	testEnv    = "internal/testenv"
	testServer = "internal/testserver"
)

// rows lists every package, from the top down. Outside its tests, a package imports only rows below its own.
var rows = [][]string{
	{"cmd/manager", "cmd/kubectl-registrar", "scripts/demo", "scripts/manifest", "scripts/reference", "scripts/apicheck", "test/bench", "test/bench/floor", "test/bench/stock"},
	{"internal/cli"},
	{"internal/cli/dev"},
	{"internal/cli/cluster", "internal/cli/offline", "internal/cli/output"},
	{"internal/app"},
	{"internal/kro", "internal/preview", "internal/admission"},
	{"internal/modules"},
	{"internal/modules/release"},
	{"pkg/mutator/webhook", "pkg/registration"},
	{"pkg/controller/resource", "pkg/controller/deletiondefender", "pkg/controller/unmanageddetector", "internal/configconnector", "internal/blueprint"},
	{"internal/drivers/children", "internal/drivers/rest"},
	{"internal/target", "internal/overridestore", "internal/ensurerstore"},
	{"internal/apply", "internal/presence", "internal/engine", "internal/install", "internal/webhook"},
	{"internal/render"},
	{"internal/ensure"},
	{"internal/compile", "internal/topology", "pkg/override"},
	{"internal/patch", "internal/overrides"},
	{"pkg/module"},
	{"internal/addon/runner", "internal/addon/chart"},
	{"internal/addon/monitor"},
	{"internal/addon/hook", "internal/addon/objects", "internal/addon/metrics"},
	{"internal/addon/folder"},
	{"internal/addon/values"},
	{"internal/manifest", "internal/addon/jq", "internal/redact"},
	{"internal/queue", "internal/watch", "internal/status", "internal/policy", "internal/expr", "internal/gotemplate", "internal/jsonedit"},
	{"internal/shape", "internal/builtin", "internal/profile", "internal/own", "internal/wire", "internal/fence", "internal/provenance"},
	{"pkg/controller", "pkg/driver/drivertest"},
	{"pkg/driver", "pkg/mutator", "pkg/variables", "internal/affinity"},
	{"pkg/k8s", "api/v1", "config/crds", "internal/controlplane", "internal/varpath", testServer},
	{"internal/controlplane/toolcache", "internal/component", "internal/cmdline", "internal/nodefile", "internal/metric", "internal/version"},
	{"internal/controlplane/lifeline", "internal/loopback", "internal/defaults", testEnv},
}

func TestImportsPointDownwards(t *testing.T) {
	NewWithT(t).Expect(violations(os.DirFS(testenv.ModuleRoot(t)))).To(BeEmpty())
}

func TestViolationsAreFound(t *testing.T) {
	tests := map[string]struct {
		file, imports string
		want          string
	}{
		"a lower row":             {file: "internal/app/a.go", imports: "pkg/k8s"},
		"a higher row":            {file: "pkg/k8s/a.go", imports: "internal/app", want: "not in a lower row"},
		"the same row":            {file: "internal/queue/a.go", imports: "internal/watch", want: "not in a lower row"},
		"another platform's file": {file: "pkg/k8s/a_windows.go", imports: "internal/app", want: "not in a lower row"},
		"an unlisted import":      {file: "internal/app/a.go", imports: "internal/util", want: "not in a lower row"},
		"an unlisted package":     {file: "internal/util/a.go", imports: "pkg/k8s", want: "in no row"},
		"the test helpers":        {file: "internal/app/a.go", imports: testEnv, want: "only for tests"},
		"the test servers":        {file: "internal/app/a.go", imports: testServer, want: "only for tests"},
		"a test":                  {file: "pkg/k8s/a_test.go", imports: "internal/app"},
		"test data":               {file: "pkg/k8s/testdata/a.go", imports: "internal/app"},
		"a nested module":         {file: "nested/a.go", imports: "internal/app"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			tree := fstest.MapFS{
				"go.mod":        {},
				"nested/go.mod": {},
				test.file:       {Data: fmt.Appendf(nil, "package a; import (%q; %q)", "fmt", module+test.imports)},
			}
			want := BeEmpty()
			if test.want != "" {
				want = ConsistOf(And(HavePrefix(test.file), ContainSubstring(test.want)))
			}
			NewWithT(t).Expect(violations(tree)).To(want)
		})
	}
}

// A user's own manager must not pay for modules.
func TestTheRegistrarImportsNothingOfModules(t *testing.T) {
	g := NewWithT(t)
	dependencies := func(pkg string) string {
		output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+pkg).Output()
		g.Expect(err).NotTo(HaveOccurred())
		return string(output)
	}
	registrar, manager := dependencies("pkg/registration"), dependencies("cmd/manager")
	for _, part := range []string{"helm.sh/", "gojq", module + "internal/modules", module + "internal/addon"} {
		g.Expect(manager).To(ContainSubstring(part))
		g.Expect(registrar).NotTo(ContainSubstring(part))
	}
}

// go install refuses a module that has either directive.
func TestModuleHasNoReplaceOrExclude(t *testing.T) {
	g := NewWithT(t)
	goMod, err := os.ReadFile(filepath.Join(testenv.ModuleRoot(t), "go.mod"))
	g.Expect(err).NotTo(HaveOccurred())
	directives := func(extra string) map[string]any {
		file := filepath.Join(t.TempDir(), "go.mod")
		g.Expect(os.WriteFile(file, []byte(string(goMod)+extra), 0o600)).To(Succeed())
		output, err := exec.CommandContext(t.Context(), "go", "mod", "edit", "-json", file).Output()
		g.Expect(err).NotTo(HaveOccurred())
		var parsed map[string]any
		g.Expect(json.Unmarshal(output, &parsed)).To(Succeed())
		return parsed
	}
	blockInstall := Or(HaveKeyWithValue("Replace", Not(BeNil())), HaveKeyWithValue("Exclude", Not(BeNil())))

	g.Expect(directives("")).NotTo(blockInstall)
	g.Expect(directives("replace example.com/a => ../a\n")).To(blockInstall)
	g.Expect(directives("exclude example.com/a v1.0.0\n")).To(blockInstall)
}

// violations reads the files itself, because go list would hide those of other platforms, and from the test cache.
func violations(tree fs.FS) ([]string, error) {
	var found []string
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && outsideModule(tree, name):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		imports, err := ownImports(tree, name)
		found = append(found, judge(name, imports)...)
		return err
	})
	return found, err
}

func outsideModule(tree fs.FS, dir string) bool {
	base := path.Base(dir)
	_, err := fs.Stat(tree, path.Join(dir, "go.mod"))
	return err == nil || base == "testdata" || base == "vendor" || base[0] == '.' || base[0] == '_'
}

func ownImports(tree fs.FS, file string) ([]string, error) {
	source, err := fs.ReadFile(tree, file)
	if err != nil {
		return nil, err
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), file, source, parser.ImportsOnly)
	if err != nil {
		return nil, err
	}
	var imports []string
	for _, spec := range parsed.Imports {
		if pkg, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ok {
			imports = append(imports, pkg)
		}
	}
	return imports, nil
}

func judge(file string, imports []string) []string {
	row := rowOf(path.Dir(file))
	if row < 0 {
		return []string{file + " belongs to a package that is in no row"}
	}
	var found []string
	for _, pkg := range imports {
		switch {
		case pkg == testServer || pkg == testEnv && path.Dir(file) != testServer:
			found = append(found, fmt.Sprintf("%s imports %s, which is only for tests", file, pkg))
		case rowOf(pkg) <= row:
			found = append(found, fmt.Sprintf("%s imports %s, which is not in a lower row", file, pkg))
		}
	}
	return found
}

func rowOf(pkg string) int {
	return slices.IndexFunc(rows, func(row []string) bool { return slices.Contains(row, pkg) })
}
