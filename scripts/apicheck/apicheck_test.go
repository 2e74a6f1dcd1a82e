package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/crd-registrar/registrar/internal/testenv"
)

const (
	targets = "config/crds/registrar.dev_targets.yaml"
	configs = "config/crds/registrar.dev_moduleconfigs.yaml"
	flags   = "docs/reference/flags.md"
	metrics = "docs/reference/metrics.md"

	preserves = "x-kubernetes-preserve-unknown-fields: true"
)

// TestBreaks edits the real files, so that it also shows that their format is still understood.
func TestBreaks(t *testing.T) {
	before := os.DirFS("../..")
	for name, test := range map[string]struct{ file, old, new, want string }{
		"a description":        {targets, "says where a cluster is", "tells where it is", ""},
		"a new field":          {targets, "              region:\n", "              more: {type: string}\n              region:\n", ""},
		"a new default":        {targets, "              region:\n", "              more: {type: string, default: a}\n              region:\n", "spec.more: is new with a default"},
		"a field among any":    {configs, preserves, "properties: {a: {type: string}}\n                " + preserves, "spec.settings.a: is new where"},
		"a higher limit":       {targets, "maxLength: 63", "maxLength: 64", ""},
		"a lower limit":        {targets, "maxLength: 63", "maxLength: 62", "spec.kubeconfigSecretRef.namespace: has changed its maxLength"},
		"a renamed field":      {targets, "              region:\n", "              area:\n", "spec.region: is gone"},
		"another pattern":      {targets, "^[-._a-zA-Z0-9]*$", "^[a-z]*$", "its pattern"},
		"a field is required":  {targets, "- namespace\n", "- namespace\n                - key\n", "its required"},
		"a field is optional":  {targets, "                - namespace\n", "", ""},
		"an item's enum":       {targets, "- Unknown\n", "- Other\n", "status.conditions[].status: has changed its enum"},
		"another scope":        {targets, "scope: Cluster", "scope: Namespaced", "another scope"},
		"an unserved version":  {targets, "served: true", "served: false", "not served"},
		"a flag's help":        {flags, "Mean time between", "Time between", ""},
		"a renamed flag":       {flags, "--workers int", "--threads int", "manager --workers exists"},
		"a flag's default":     {flags, "10m0s)", "11m0s)", "manager --resync-period has the default"},
		"a flag's short form":  {flags, "-f, --filename", "    --filename", "--filename is also -f"},
		"a renamed command":    {flags, "## kubectl registrar tree", "## kubectl registrar show", "kubectl registrar tree exists"},
		"a metric's new label": {metrics, "| kind, operation |", "| kind, driver, operation |", "registrar_driver_errors_total"},
	} {
		t.Run(name, func(t *testing.T) {
			g, after := NewWithT(t), fstest.MapFS{}
			paths, err := fs.Glob(before, "config/crds/*.yaml")
			g.Expect(err).NotTo(HaveOccurred())
			for _, path := range append(paths, flags, metrics) {
				after[path] = &fstest.MapFile{}
				after[path].Data, err = fs.ReadFile(before, path)
				g.Expect(err).NotTo(HaveOccurred())
			}
			text := string(after[test.file].Data)
			g.Expect(strings.Contains(text, test.old)).To(BeTrue(), "the file lacks what is to be edited")
			after[test.file].Data = []byte(strings.Replace(text, test.old, test.new, 1))

			inCRDs, crdErr := crdBreaks(before, after)
			inPages, pageErr := referenceBreaks(before, after)
			g.Expect([]error{crdErr, pageErr}).To(HaveEach(Succeed()))
			if breaks := slices.Concat(inCRDs, inPages); test.want == "" {
				g.Expect(breaks).To(BeEmpty())
			} else {
				g.Expect(breaks).To(ContainElement(ContainSubstring(test.want)))
			}
		})
	}
}

func TestALostFunctionIsABreakUnlessNobodyCouldCallIt(t *testing.T) {
	g, apidiff := NewWithT(t), filepath.Join(t.TempDir(), "apidiff")
	g.Expect(run(t.Context(), "../../tools/apidiff", "go", "build", "-o", apidiff, "tool")).Error().NotTo(HaveOccurred())
	module := func(functions string) string {
		return testenv.Folder(t, map[string]string{
			"go.mod": "module example.com/m", "pkg/k8s/a.go": "package k8s\n" + functions, "pkg/controller/resource/a.go": "package resource\n" + functions,
		})
	}
	base := module("func Kept() {}\nfunc Lost() {}")
	t.Chdir(module("func Kept() {}\nfunc Added() {}"))
	g.Expect(goBreaks(t.Context(), apidiff, base, filepath.Join(t.TempDir(), "export"))).To(ConsistOf("- ./pkg/k8s.Lost: removed"))
}

func TestAChangedCRDNeedsAHigherRevision(t *testing.T) {
	g := NewWithT(t)
	text, err := os.ReadFile("../../" + targets)
	g.Expect(err).NotTo(HaveOccurred())
	tree := func(edits ...string) fs.FS {
		return fstest.MapFS{targets: {Data: []byte(strings.NewReplacer(edits...).Replace(string(text)))}}
	}
	g.Expect(revisionBreaks(tree(), tree())).To(BeEmpty())
	g.Expect(revisionBreaks(tree(), tree("maxLength: 63", "maxLength: 64"))).To(ConsistOf(ContainSubstring("targets.registrar.dev: has changed")))
	g.Expect(revisionBreaks(tree(), tree("maxLength: 63", "maxLength: 64", `schema-revision: "`, `schema-revision: "1`))).To(BeEmpty())
}
