package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crd-registrar/registrar/internal/expr"
)

// Document is one object, with an apiVersion, a kind and a name, and where it was written.
type Document struct {
	Object *unstructured.Unstructured
	File   string

	root *yamlv3.Node
}

// Line is that of the field at path, or of the nearest field around it that was written. A path is spelt as in
// spec.ports[0].name, labels["a.b"] or labels[a.b]; an item may also be named by its id, type or name.
func (d *Document) Line(path string) int {
	_, line := locate(d.root, path)
	return line
}

// Place is FILE:LINE of the document's start.
func (d *Document) Place() string { return fmt.Sprintf("%s:%d", d.File, d.root.Line) }

// Errorf returns a mistake in the field at path, which is empty for the whole document.
func (d *Document) Errorf(path, format string, args ...any) Problem {
	return Problem{File: d.File, Line: d.Line(path), Field: path, Message: fmt.Sprintf(format, args...)}
}

// Warnf is Errorf for what is allowed and probably not meant.
func (d *Document) Warnf(path, format string, args ...any) Problem {
	problem := d.Errorf(path, format, args...)
	problem.Warning = true
	return problem
}

func (d *Document) checkIdentity() Problems {
	var problems Problems
	for _, path := range []string{"apiVersion", "kind", "metadata.name", "metadata.namespace"} {
		value, _, _ := unstructured.NestedFieldNoCopy(d.Object.Object, strings.Split(path, ".")...)
		text, isString := value.(string)
		switch {
		case value != nil && !isString:
			problems = append(problems, d.Errorf(path, "must be a string, and YAML reads it as %v; put it in quotes", value))
		case text == "" && path != "metadata.namespace":
			problems = append(problems, d.missing(path))
		}
	}
	if _, err := schema.ParseGroupVersion(d.Object.GetAPIVersion()); err != nil {
		problems = append(problems, d.Errorf("apiVersion", "must be VERSION or GROUP/VERSION, as in apps/v1"))
	}
	return problems
}

// missing blames a misspelling of the field where there is one.
func (d *Document) missing(path string) Problem {
	fields, prefix := d.Object.Object, ""
	for step := range strings.SplitSeq(path, ".") {
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if _, present := fields[step]; !present && expr.Suggest(name, []string{step}) != "" {
				return d.Errorf(prefix+name, "unknown field%s", expr.Suggest(name, []string{step}))
			}
		}
		fields, _ = fields[step].(map[string]any)
		prefix += step + "."
	}
	return d.Errorf(path, "is required")
}

// Problem is a mistake or a warning.
type Problem struct {
	File string `json:"file"`
	// Line is zero for the whole file.
	Line    int    `json:"line,omitempty"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
	Warning bool   `json:"warning,omitempty"`
}

// Place is FILE:LINE, which editors and terminals open.
func (p Problem) Place() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Text is the field and the message.
func (p Problem) Text() string {
	if p.Field == "" {
		return p.Message
	}
	return p.Field + ": " + p.Message
}

// Problems is everything found in some files.
type Problems []Problem //nolint:errname // It holds warnings too.

// Error has a line for each problem.
func (p Problems) Error() string {
	lines := make([]string, len(p))
	for i, problem := range p {
		lines[i] = problem.Place() + ": " + problem.Text()
	}
	return strings.Join(lines, "\n")
}

// Mistakes leaves out the warnings.
func (p Problems) Mistakes() Problems {
	return slices.DeleteFunc(slices.Clone(p), func(problem Problem) bool { return problem.Warning })
}

// Sorted orders by file and line, and has each problem once.
func (p Problems) Sorted() Problems {
	return slices.Compact(slices.SortedFunc(slices.Values(p), func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Text(), b.Text()))
	}))
}
