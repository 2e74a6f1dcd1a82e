package manifest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/crd-registrar/registrar/internal/manifest"
)

const (
	header = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	clean  = header + "data:\n  text: |\n    café 🙂\n    a/b\n"
	asJSON = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"},` + "\n\t" + `"data": {"text": "caf\u00e9 \ud83d\ude42\na\/b\n"}}`
)

func read(t *testing.T, name, text string) ([]*manifest.Document, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	NewWithT(t).Expect(os.WriteFile(name, []byte(text), 0o600)).To(Succeed())
	return manifest.Source{Paths: []string{name}}.Read()
}

func TestEveryWayOfSavingGivesTheSameObject(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return text
	}
	tests := map[string]struct {
		text string
		line int // of data.text
	}{
		"clean":                {clean, 5},
		"a BOM":                {"\ufeff" + clean, 5},
		"CRLF":                 {strings.ReplaceAll(clean, "\n", "\r\n"), 5},
		"UTF-16":               {utf16(unicode.LittleEndian), 5},
		"big-endian UTF-16":    {utf16(unicode.BigEndian), 5},
		"no final line break":  {strings.TrimSuffix(clean, "\n"), 5},
		"comments":             {"# één\n\n" + clean + "# end\n", 7},
		"empty documents":      {"---\n--- # none\n# nothing\n---\n\n---\n" + clean + "---\n---\nnull\n", 11},
		"a document end":       {clean + "...\n", 5},
		"files run together":   {"# first\n---\n\ufeff" + clean, 7},
		"JSON":                 {asJSON, 2},
		"JSON with a BOM":      {"\ufeff\r\n" + asJSON, 3},
		"a JSON List":          {`{"kind": "List", "items": [` + "\n" + asJSON + "]}", 3},
		"a YAML List":          {"kind: List\nitems:\n- " + strings.ReplaceAll(clean, "\n", "\n  "), 7},
		"flow style":           {`{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {text: "café 🙂\na/b\n"}}`, 1},
		"an overridden merge":  {header + "data:\n  <<: {text: old}\n  text: \"café 🙂\\na/b\\n\"\n", 6},
		"after an empty List ": {"kind: List\nitems: []\n---\n" + clean, 8},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			documents, err := read(t, "a.yaml", test.text)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(documents).To(HaveLen(1))
			g.Expect(documents[0].Object.Object).To(Equal(map[string]any{
				"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "a"}, "data": map[string]any{"text": "café 🙂\na/b\n"},
			}))
			g.Expect(documents[0].Line("data.text")).To(Equal(test.line))
		})
	}
}

func TestScalarsAreReadAsKubectlReadsThem(t *testing.T) {
	g := NewWithT(t)
	documents, err := read(t, "a.yaml", header+"spec: {a: yes, b: 0755, c: 2026-01-02, d: 1.5, e: 9007199254740993, 80: ~}")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(documents[0].Object.Object["spec"]).To(Equal(map[string]any{
		"a": true, "b": int64(0o755), "c": "2026-01-02", "d": 1.5, "e": int64(9007199254740993), "80": nil,
	}))
}

func TestMistakesNameTheirLine(t *testing.T) {
	const first = header + "---\n"
	tests := map[string]struct{ file, text, want string }{
		"a repeated key":         {"a.yaml", first + header + "data:\n  a: b\n  a: c\n", `a.yaml:10: the key "a" is already set on line 9`},
		"a repeated JSON key":    {"a.json", strings.Replace(asJSON, `"data"`, `"kind": "Secret", "data"`, 1), `a.json:2: the key "kind" is already set on line 1`},
		"a tab":                  {"a.yaml", first + header + "data:\n\ta: b\n", "a.yaml:9: invalid YAML: found character"},
		"too little indentation": {"a.yaml", first + header + "data:\n  a: b\n c: d\n", "a.yaml:10: invalid YAML: did not find expected key"},
		"too much indentation":   {"a.yaml", first + header + "data:\n  a: b\n   c: d\n", "a.yaml:10: invalid YAML: mapping values"},
		"an open quote":          {"a.yaml", first + header + "a: \"b\nc: d\ne: f\n", "a.yaml:8: invalid YAML: a quote is not closed"},
		"no colon":               {"a.yaml", first + header + "a:b\n\nc: d\n", "a.yaml:8: invalid YAML: could not find expected ':'"},
		"an unknown anchor":      {"a.yaml", first + header + "a: *b\n", "a.yaml:8: invalid YAML: unknown anchor"},
		"a Helm template":        {"a.yaml", first + header + "a: {{ .Values.a }}\nb: c\n", "a.yaml:8: invalid YAML: a key cannot be a map"},
		"text after a separator": {"a.yaml", first + header + "--- a: b\n", "a.yaml:8: only a comment may follow"},
		"no separator":           {"a.yaml", header + "...\n" + header, "a.yaml:5: invalid YAML"},
		"broken JSON":            {"a.json", "{\"kind\": \"A\",\n\"a\": [1,\n}", "a.json:3: invalid JSON"},
		"a comment in JSON":      {"a.json", "// saved\n" + asJSON, "a.json:1: invalid JSON"},
		"a Markdown fence":       {"a.yaml", "```yaml\n" + header, "a.yaml:1: invalid YAML: remove the ```"},
		"repeated items":         {"a.yaml", "kind: List\nitems: []\nitems: [{apiVersion: v1, kind: A, metadata: {name: a}}]", `a.yaml:3: the key "items"`},
		"cut-off JSON":           {"a.json", asJSON + "\n{\"kind\":\n", "a.json:3: invalid JSON"},
		"Latin-1":                {"a.yaml", header + "a: caf\xe9\n", "a.yaml:4: this is not UTF-8"},
		"a bare list":            {"a.yaml", first + "- a\n", "a.yaml:5: expected an object"},
		"no kind":                {"a.yaml", first + "apiVersion: v1\nmetadata: {name: b}", "a.yaml:5: kind: is required"},
		"a misspelt key":         {"a.yaml", "apiVersion: v1\nkind: A\nmetdata: {name: b}", `a.yaml:3: metdata: unknown field; did you mean "metadata"?`},
		"a number for a name":    {"a.yaml", "apiVersion: v1\nkind: A\nmetadata:\n  name: 7", "a.yaml:4: metadata.name: must be a string"},
		"an item with no name":   {"a.yaml", "kind: List\nitems:\n- {apiVersion: v1, kind: A}", "a.yaml:3: metadata.name: is required"},
		"an alias bomb": {"a.yaml", header + "a: &a [x,x,x,x,x,x,x,x,x]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a,*a]\nc: &c [*b,*b,*b,*b,*b,*b,*b,*b,*b]\n" +
			"d: &d [*c,*c,*c,*c,*c,*c,*c,*c,*c]\ne: [*d,*d,*d,*d,*d,*d,*d,*d,*d]", "a.yaml:1: invalid YAML: document contains excessive aliasing"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			_, err := read(t, test.file, test.text)
			NewWithT(t).Expect(err).To(And(HaveLen(1), MatchError(HavePrefix(test.want))))
		})
	}
}

func TestLineFollowsEverySpellingOfAPath(t *testing.T) {
	g := NewWithT(t)
	documents, err := read(t, "a.yaml", header+`spec:
  labels:
    a: short
    a.b/c: dotted
  resources:
  - id: first
  - when: x
    id: web
    template: &shared
      name: deep
  copy: *shared
`)
	g.Expect(err).NotTo(HaveOccurred())
	for path, line := range map[string]int{
		"":                                  1,
		"spec.labels.a":                     6,
		"spec.labels.a.b/c":                 7,
		"spec.labels[a.b/c]":                7,
		`spec.labels["a.b/c"]`:              7,
		"spec.resources[1].id":              11,
		"spec.resources[web].template.name": 13,
		"spec.resources[web].absent.deeper": 10,
		"spec.resources[7]":                 8,
		"spec.copy.name":                    13,
	} {
		g.Expect(documents[0].Line(path)).To(Equal(line), path)
	}
}

func TestSources(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, file := range []string{"dir/b.yml", "dir/a.YAML", "dir/c.json", "dir/notes.txt", "dir/.#a.yaml", "dir/sub/d.yaml", "dir/.git/e.yaml"} {
		NewWithT(t).Expect(os.MkdirAll(filepath.Dir(file), 0o700)).To(Succeed())
		NewWithT(t).Expect(os.WriteFile(file, []byte(header), 0o600)).To(Succeed())
	}
	tests := map[string]struct {
		source manifest.Source
		want   []string
		err    string
	}{
		"a folder":       {source: manifest.Source{Paths: []string{"dir"}}, want: []string{"dir/a.YAML", "dir/b.yml", "dir/c.json"}},
		"recursively":    {source: manifest.Source{Paths: []string{"dir"}, Recursive: true}, want: []string{"dir/a.YAML", "dir/b.yml", "dir/c.json", "dir/sub/d.yaml"}},
		"any named file": {source: manifest.Source{Paths: []string{"dir/notes.txt"}}, want: []string{"dir/notes.txt"}},
		"a file twice":   {source: manifest.Source{Paths: []string{"dir/sub/d.yaml", "./dir/sub/"}}, want: []string{"dir/sub/d.yaml"}},
		"standard input": {source: manifest.Source{Paths: []string{"-"}, Stdin: strings.NewReader(header)}, want: []string{"<stdin>"}},
		"a missing file": {source: manifest.Source{Paths: []string{"nope"}}, err: "nope: no such file or directory"},
		"endless input":  {source: manifest.Source{Paths: []string{"-"}, Stdin: endless{}, MaxBytes: 99}, err: "<stdin>: the file is over the limit of 99 bytes"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			documents, err := test.source.Read()
			if test.err != "" {
				g.Expect(err).To(MatchError(HavePrefix(test.err)))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			var files []string
			for _, document := range documents {
				files = append(files, document.File)
			}
			g.Expect(files).To(Equal(test.want))
		})
	}
}

type endless struct{}

func (endless) Read(into []byte) (int, error) { return len(into), nil }
