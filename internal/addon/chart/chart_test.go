package chart_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/crd-registrar/registrar/internal/addon/chart"
	"github.com/crd-registrar/registrar/internal/addon/folder"
	"github.com/crd-registrar/registrar/internal/addon/values"
	"github.com/crd-registrar/registrar/internal/testenv"
	"github.com/crd-registrar/registrar/pkg/controller"
)

type files = map[string]string

type cluster struct{}

func (cluster) Serves(_ context.Context, apiVersion string) (bool, error) {
	if apiVersion == "down/v1" {
		return false, os.ErrDeadlineExceeded
	}
	return apiVersion == "apps/v1", nil
}

func (cluster) Lookup(_ context.Context, _, _, _, name string) (map[string]any, error) {
	return map[string]any{"found": name}, nil
}

// object is a template for one object, with some text.
func object(text string) string {
	return "apiVersion: v1\nkind: A\nmetadata: {name: a}\ntext: \"" + text + "\"\n"
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text) // Every character has that form.
	return encoded
}

// render returns each object's text, or else the error with the module's path cut off.
func render(ctx context.Context, t *testing.T, given files) (texts []any, message string) {
	t.Helper()
	inside := files{}
	for name, text := range given {
		inside["my-module/"+name] = text
	}
	dir := filepath.Join(testenv.Folder(t, inside), "my-module")
	bundle := chart.Load(folder.Reader{}, folder.Reader{}.Read(dir))
	tree := values.Tree{"global": values.Tree{"region": "eu"}, "myModule": values.Tree{"size": int64(3)}}
	documents, err := bundle.Render(ctx, chart.Input{
		Values: tree, Namespace: "home", Kubernetes: "v1.34.3", Cluster: cluster{}, Limits: controller.Limits{Children: 3, ExpressionCost: 1000, OutputBytes: 5000},
	})
	NewWithT(t).Expect(tree).To(Equal(values.Tree{"global": values.Tree{"region": "eu"}, "myModule": values.Tree{"size": int64(3)}}))
	if bundle.Err() != nil {
		err = bundle.Err()
	}
	if err != nil {
		return nil, strings.ReplaceAll(err.Error(), dir+"/", "")
	}
	for _, document := range documents {
		texts = append(texts, document.Object.Object["text"])
	}
	return texts, ""
}

func TestRender(t *testing.T) {
	for name, test := range map[string]struct {
		files files
		want  []any
	}{
		"no templates":   {files{"values.yaml": ""}, nil},
		"values":         {files{"templates/a": object(`{{ .Values.global.region }} {{ .Values.myModule.size }}{{ $_ := set .Values.global "region" 1 }}`)}, []any{"eu 3"}},
		"no Chart.yaml":  {files{"templates/a": object("{{ .Chart.Name }} {{ .Release.Name }} {{ .Release.Namespace }}")}, []any{"my-module my-module home"}},
		"a Chart.yaml":   {files{"Chart.yaml": "name: other\nversion: 1.2.3", "templates/a": object("{{ .Chart.Name }} {{ .Chart.Version }}")}, []any{"other 1.2.3"}},
		"a Chart.yml":    {files{"Chart.yml": "version: 1.2.3", "templates/a": object("{{ .Chart.Version }}")}, []any{"1.2.3"}},
		"CR alone":       {files{"templates/a": strings.ReplaceAll(object("a")+"---\n"+object("b"), "\n", "\r")}, []any{"a", "b"}},
		"only .gitkeep":  {files{"templates/.gitkeep": ""}, nil},
		"Windows' text":  {files{"a.txt": "\ufeffA", "templates/_b": "{{ define \"b\" }}\r\n{{ end }}", "templates/a": object(`{{ .Files.Get "a.txt" }}{{ include "b" . | len }}`)}, []any{"A1"}},
		"the cluster":    {files{"templates/a": object(`{{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "apps/v1" }} {{ (lookup "v1" "A" "" "b").found }}`)}, []any{"34 true b"}},
		"files":          {files{"a.txt": "A", "b.txt": "B", "hooks/c.txt": "C", ".helmignore": "b.txt", "templates/a": object(`{{ range .Files }}{{ toString . }}{{ end }}`)}, []any{"A"}},
		"Windows' files": {files{"templates/a": "\ufeff{{- $a := 1 -}}\r\n" + strings.ReplaceAll(object("{{ $a }}"), "\n", "\r\n")}, []any{"1"}},
		"what is no object": {files{
			"templates/a": "---\n# nothing\n---\n" + object("a"), "templates/a~": object("b"), "templates/.a.swp": "{{", "templates/NOTES.txt": "Hello.",
			"templates/#a#": object("c"), "templates/a.rej": "--- a", "templates/Thumbs.db": "\xd0\xcf", "templates/a:Zone.Identifier": "[ZoneTransfer]",
			"templates/test": "{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {helm.sh/hook: test}}}",
		}, []any{"a"}},
		"subcharts": {files{
			"charts/lib/Chart.yaml": "{apiVersion: v2, name: lib, version: 1.0.0, type: library}", "charts/lib/templates/_a": `{{ define "hello" }}hello{{ end }}`,
			"charts/sub/Chart.yaml": "{name: sub, version: 1.0.0}", "charts/sub/values.yaml": "own: 1", "charts/sub/templates/a": object("{{ .Values.own }} {{ .Values.global.region }}"),
			"templates/a": object(`{{ include "hello" . }}`),
		}, []any{"1 eu", "hello"}},
		"loops keep their white space": {files{"templates/a": object(
			`{{ range 2 }} {{- . }}{{ end }}|{{ range 2 }} {{ . }}{{ end }}|{{ range 2 -}} x {{- end }}|{{ range 2 }} {{- end }}|{{ range 2 }} {{- /* c */}} y{{ end }}|` +
				`{{ range list }}{{ else }}{{ range until 2 }}{{ . }}{{ end }}{{ end }}|{{ range 2 }}{{-1}}{{ end }}|{{ block "b" . }} {{- seq 2 }}{{ end }}`,
		)}, []any{"01| 0 1|xx|| y y|01|-1-1|1 2"}},
		"loops print what they would without a meter": {files{"templates/a": object(
			"{{ range 1 }}{{ $.Capabilities.KubeVersion }}|{{ $.Values.absent }}|{{ len \"}}\\\"\" -}} |{{ len `}}\"` }}|{{ '}' }}|{{ 1 | }}|{{ 2\n-}} |" +
				`{{ $a := list 1 }}{{ $a = append $a 2 -}} {{ $a }}|{{ if 0 }}a{{ else if 0 }}b{{ else -}} c{{/* d */}}e{{ end }}{{ end }}`,
		)}, []any{"v1.34.3||3|3|125|1|2|[1 2]|ce"}},
		"UTF-16": {files{
			".helmignore": utf16("templates/b\r\n"), "templates/a": utf16(object("a")), "templates/b": object("b"),
			"charts/sub/Chart.yaml": utf16("name: sub\r\nversion: 1.0.0\r\n"), "charts/sub/values.yaml": utf16("own: é\r\n"), "charts/sub/templates/a": object("{{ .Values.own }}"),
		}, []any{"é", "a"}},
	} {
		t.Run(name, func(t *testing.T) {
			texts, message := render(t.Context(), t, test.files)
			NewWithT(t).Expect(message).To(BeEmpty())
			NewWithT(t).Expect(texts).To(Equal(test.want))
		})
	}
}

func TestMistakes(t *testing.T) {
	for want, given := range map[string]files{
		`^templates/a:2: missing value for if`:                    {"templates/a": "\n{{ if }}"},
		`^templates/a:1: function "nope" not defined`:             {"templates/a": "{{ nope }}"},
		`^templates/a:4: give a name$`:                            {"templates/a": object(`{{ required "give a name" .Values.myModule.name }}`)},
		`^templates/_b:2: at <.Values.a.b>: nil pointer`:          {"templates/a": `{{ include "b" . }}`, "templates/_b": "{{ define \"b\" }}\n{{ .Values.a.b }}{{ end }}"},
		`^templates/a:4: .*i/o timeout`:                           {"templates/a": object(`{{ .Capabilities.APIVersions.Has "down/v1" }}`)},
		`^templates/b:\d: invalid YAML`:                           {"templates/a": object("a"), "templates/b": "a: [\n"},
		`^templates/a \(rendered\):1: .*kind`:                     {"templates/a": "\n{{- /* c */ -}}\napiVersion: v1\nmetadata: {name: a}"},
		`^templates/a:1: .*Helm's hooks are not run`:              {"templates/a": "{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {helm.sh/hook: pre-delete}}}"},
		`^templates/a:1: this is not UTF-8`:                       {"templates/a": "\xe9"},
		`^templates: not a directory`:                             {"templates": "../other/templates"},
		`^templates: the folder is empty`:                         {"templates/..data/a": ""},
		`^hooks: the folder is empty`:                             {"hooks/..data/a": ""},
		`my-module: the folder is empty`:                          {"..data/a": ""},
		`^Chart.yaml:1: version: must be a version`:               {"Chart.yaml": "version: new"},
		`^Chart.yaml: the dependency a is not in charts/`:         {"Chart.yaml": "dependencies: [{name: a}]", "templates/a": ""},
		`^Chart.yaml: the dependency a has a condition`:           {"Chart.yaml": "dependencies: [{name: a, condition: a.enabled}]", "templates/a": ""},
		`^templates/a:1: loops and includes run more than 1000 t`: {"templates/a": "{{ range 999999999999 }}{{ end }}"},
		`^templates/a:1: .*includes run more than 1000`:           {"templates/a": `{{ define "a" }}{{ if . }}{{ template "a" sub . 1 }}{{ template "a" sub . 1 }}{{ end }}{{ end }}{{ template "a" 60 }}`},
		`^templates/a:1: .*until.*more than 1000`:                 {"templates/a": "{{ until 999999999999 }}"},
		`^templates/a:1: .*repeat.*more than 5000 bytes`:          {"templates/a": `{{ repeat 999999999999 "a" }}`},
		`^templates/a:1: .*indent.*more than 5000 bytes`:          {"templates/a": `{{ nindent 999999999999 "a" }}`},
		`^templates/a:1: .*randAlpha.*more than 5000 bytes`:       {"templates/a": `{{ randAlpha 999999999999 }}`},
		`^templates/a:1: .*randBytes.*more than 5000 bytes`:       {"templates/a": `{{ randBytes 999999999999 }}`},
		`^templates/value:1: the templates print more than 5000`:  {"templates/value": `{{ range 900 }}{{ $.Values }}{{ end }}`},
		`^templates/text:1: the templates print more than 5000`:   {"templates/text": `{{ range 900 }}{{ if . }}some text{{ end }}{{ end }}`},
		`^templates/kept:1: the templates print more than 5000`:   {"templates/kept": `{{ $a := "a" }}{{ range 20 }}{{ $a = cat $a $a }}{{ end }}`},
		`^templates: the templates print more than 5000 bytes`:    {"templates/a": `{{ repeat 4000 "a" }}`, "templates/b": `{{ repeat 4000 "a" }}`},
		`^templates: the templates make 4 objects, and the limit`: {"templates/a": "{{ range 4 }}---\n" + object("a") + "{{ end }}"},
	} {
		t.Run(want, func(t *testing.T) {
			_, message := render(t.Context(), t, given)
			NewWithT(t).Expect(message).To(MatchRegexp(want))
		})
	}
}

func TestRenderEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, message := render(ctx, t, files{"templates/a": "{{ range 2 }}{{ end }}"})
	NewWithT(t).Expect(message).To(ContainSubstring("context canceled"))
}

func TestAConfigMapsVolumeIsReadOnce(t *testing.T) {
	g := NewWithT(t)
	dir := testenv.Folder(t, files{"..2030_01_01/m/templates/a": object(`{{ .Files.Get "b" }}`), "..2030_01_01/m/b": "B"})
	g.Expect(os.Symlink("..2030_01_01", filepath.Join(dir, "..data"))).To(Succeed())
	g.Expect(os.Symlink("..data/m", filepath.Join(dir, "m"))).To(Succeed())
	bundles, err := chart.LoadAll(folder.Reader{}, dir)
	g.Expect(bundles, err).To(HaveLen(2))
	documents, err := bundles[1].Render(t.Context(), chart.Input{Limits: controller.Limits{Children: 1, OutputBytes: 100}})
	g.Expect(documents, err).To(ConsistOf(HaveField("Object.Object", HaveKeyWithValue("text", "B"))))
}

// Taking it for a module without templates would prune.
func TestALinkThatLeadsNowhereIsAMistake(t *testing.T) {
	g := NewWithT(t)
	dir := testenv.Folder(t, files{"values.yaml": "global: {a: 1}", "m/values.yaml": ""})
	g.Expect(os.Symlink("gone", filepath.Join(dir, "m", "templates"))).To(Succeed())
	bundles, err := chart.LoadAll(folder.Reader{}, dir)
	g.Expect(bundles, err).To(HaveLen(2))
	g.Expect(bundles[0].Values.Static).To(HaveKeyWithValue("a", int64(1)), "global needs no folder")
	g.Expect(bundles[1].Err()).To(MatchError(ContainSubstring("templates: no such file")))
}
