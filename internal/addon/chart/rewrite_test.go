package chart

import (
	"strings"
	"testing"
	"text/template"

	"github.com/crd-registrar/registrar/pkg/controller"
)

// FuzzMeter holds that a template which stays within the limits prints with the meter what it would without.
func FuzzMeter(f *testing.F) {
	for _, text := range []string{
		`{{ range .list }} {{- . }} {{ else }}none{{ end }}`,
		"{{ range $i, $v := .list -}}\n{{ if $i }}, {{ else if 0 }}{{ break }}{{ end }}{{ $v | len -}} {{/* c */}}{{ end }}",
		`{{ define "a" }} {{ with $b := .text }}{{ $b = print "}}" '"' }}{{ $b }}{{ end }}{{ end }}{{ template "a" . }}`,
		"{{ block \"b\" .absent }}{{ . }}{{ `\"` | }}{{ (len \"a\")\t-}} {{ end }}",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		execute := func(text string) (string, error) {
			used := meter{limits: controller.Limits{ExpressionCost: 200, OutputBytes: 1 << 16}}
			parsed, err := template.New("a").Option("missingkey=zero").Funcs(used.functions(t.Context())).Parse(text)
			var output strings.Builder
			if err == nil {
				err = parsed.Execute(&output, map[string]any{"list": []any{"a", "bc"}, "text": "d"})
			}
			return output.String(), err
		}
		metered, err := withMeter("a", text)
		if err != nil || strings.Contains(text, "rand") || strings.Contains(text, "registrar") {
			return
		}
		got, refusal := execute(metered)
		if refusal != nil && strings.Contains(refusal.Error(), "raise the limit") {
			return
		}
		if want, err := execute(text); got != want || (refusal == nil) != (err == nil) || strings.Count(metered, "\n") != strings.Count(text, "\n") {
			t.Fatalf("%q gives %q and %v, but %q gives %q and %v", text, want, err, metered, got, refusal)
		}
	})
}
