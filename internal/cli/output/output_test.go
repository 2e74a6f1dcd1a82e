package output

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/crd-registrar/registrar/internal/manifest"
)

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	parsed := &unstructured.Unstructured{}
	NewWithT(t).Expect(yaml.Unmarshal([]byte(text), parsed)).To(Succeed())
	return parsed
}

func TestPrinting(t *testing.T) {
	a, b := object(t, "{kind: A, size: 1}"), object(t, "{kind: A, size: 2}")
	long := "${" + strings.Repeat("a + ", 40) + "a}"
	table := func(p *Printer) error {
		p.Table([]string{"NAME", "READY", "MESSAGE"}, []Row{{Cells: []string{"└─café", "True", ""}}, {Yellow, []string{"b", "False", "two\nlines\x1b[2J"}}})
		return nil
	}
	tests := map[string]struct {
		print  func(*Printer) error
		colour bool
		want   string
	}{
		"a table":          {print: table, want: "NAME     READY   MESSAGE\n└─café   True\nb        False   two lines^[[2J\n"},
		"a coloured table": {print: table, colour: true, want: "NAME     READY   MESSAGE\n└─café   True\n\x1b[33mb        False   two lines^[[2J\x1b[0m\n"},
		"documents": {
			print: func(p *Printer) error { return p.Objects("", []*unstructured.Unstructured{a, b}) },
			want:  "kind: A\nsize: 1\n---\nkind: A\nsize: 2\n",
		},
		"a List": {
			print: func(p *Printer) error { return p.Objects(YAML, []*unstructured.Unstructured{a}) },
			want:  "apiVersion: v1\nkind: List\nitems:\n- kind: A\n  size: 1\n",
		},
		"an empty List": {
			print: func(p *Printer) error { return p.Objects(JSON, nil) },
			want:  "{\n    \"apiVersion\": \"v1\",\n    \"kind\": \"List\",\n    \"items\": []\n}\n",
		},
		"keys in a person's order": {
			print: func(p *Printer) error {
				return p.Encode(YAML, object(t, `{status: {}, template: {}, kind: A, a: "on", id: "`+long+`", labels: {name: x, app: z}}`))
			},
			want: "kind: A\nid: " + long + "\na: \"on\"\nlabels:\n  app: z\n  name: x\ntemplate: {}\nstatus: {}\n",
		},
		"a change": {
			print: func(p *Printer) error { return p.Diff("a", a, b) },
			want:  "--- live/a\n+++ proposed/a\n@@ -1,2 +1,2 @@\n kind: A\n-size: 1\n+size: 2\n",
		},
		"a deletion": {
			print: func(p *Printer) error { return p.Diff("a", a, nil) },
			want:  "--- live/a\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-kind: A\n-size: 1\n",
		},
		"no change": {print: func(p *Printer) error { return p.Diff("a", a, a) }},
		"problems": {
			print: func(p *Printer) error {
				late := manifest.Problem{File: "a", Line: 10, Field: "spec", Message: "late"}
				p.Problems(manifest.Problems{late, {File: "b", Message: "whole"}, late, {File: "a", Line: 9, Message: "early", Warning: true}})
				return nil
			},
			want: "a:9: warning: early\na:10: error: spec: late\nb: error: whole\n",
		},
		"short work": {print: func(p *Printer) error { p.Progress("Reading").Update(1, 2); return nil }},
		"long work": {
			print: func(p *Printer) error {
				overdue := &Progress{printer: p, what: "Reading"}
				overdue.Update(1, 3)
				overdue.Update(2, 3)
				overdue.Done()
				return nil
			},
			want: "Reading: 1/3\n",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var text strings.Builder
			printer := NewPrinter(&text)
			printer.colour = printer.colour || test.colour
			g.Expect(test.print(printer)).To(Succeed())
			g.Expect(text.String()).To(Equal(test.want))
		})
	}
}
