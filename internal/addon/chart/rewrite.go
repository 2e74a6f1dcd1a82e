package chart

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	helm "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/crd-registrar/registrar/internal/manifest"
)

// Helm's engine cannot be cancelled, and buffers all output. A setting may say how often a loop runs, so loops and
// named templates get calls of these functions of the meter's.
const (
	// turnFunction starts each body.
	turnFunction = "registrarTurn"
	// textFunction goes before a literal text, with its length.
	textFunction = "registrarText"
	// printFunction ends a pipeline that is printed, and keepFunction one that is put in a variable.
	printFunction, keepFunction = "registrarPrint", "registrarKeep"
)

var (
	trimsLeft = regexp.MustCompile(`^\{\{-\s`)
	// pipeline matches the rest of an action, and gives what is before its end. Quotes may hold braces.
	pipeline = regexp.MustCompile(`(?s)^((?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\x60[^\x60]*\x60|[^"'\x60])*?)(?:\s-)?\}\}`)
)

// prepare puts those calls into a chart's templates, and finds their mistakes of syntax.
func (b *Bundle) prepare(chart *helm.Chart) (problems manifest.Problems) {
	for _, file := range chart.Templates {
		name := path.Join(chart.ChartFullPath(), file.Name)
		metered, err := withMeter(name, string(file.Data))
		if err != nil {
			problems = append(problems, b.locate(err))
		}
		file.Data = []byte(metered)
	}
	for _, subchart := range chart.Dependencies() {
		problems = append(problems, b.prepare(subchart)...)
	}
	return problems
}

// rewrite has the calls to insert into a template's text, by their places.
type rewrite struct {
	text  string
	calls map[int]string
}

// withMeter changes neither the output of a template nor its lines.
func withMeter(name, text string) (string, error) {
	root, trees := parse.New(name), map[string]*parse.Tree{}
	root.Mode = parse.SkipFuncCheck
	if _, err := root.Parse(text, "", "", trees); err != nil {
		return "", err
	}
	r := rewrite{text, map[int]string{}}
	for _, tree := range trees {
		switch {
		case tree == root:
			r.visit(tree.Root, false)
		case !parse.IsEmptyTree(tree.Root): // An empty definition gives way to another of its name, so it must stay empty.
			r.body(tree.Root)
		}
	}
	var metered strings.Builder
	done := 0
	for _, at := range slices.Sorted(maps.Keys(r.calls)) {
		metered.WriteString(text[done:at] + r.calls[at])
		done = at
	}
	return metered.String() + text[done:], nil
}

// body meters what may run any number of times.
func (r rewrite) body(list *parse.ListNode) {
	open := "{{"
	if trimsLeft.MatchString(r.text[list.Pos:]) {
		open = "{{- "
	}
	r.calls[int(list.Pos)] += open + turnFunction + "}}"
	r.visit(list, true)
}

func (r rewrite) visit(list *parse.ListNode, repeated bool) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.IfNode:
			r.visit(node.List, repeated)
			r.visit(node.ElseList, repeated)
		case *parse.WithNode:
			r.visit(node.List, repeated)
			r.visit(node.ElseList, repeated)
		case *parse.RangeNode:
			r.body(node.List)
			r.visit(node.ElseList, repeated)
		case *parse.TextNode:
			if repeated {
				r.calls[int(node.Pos)] += fmt.Sprintf("{{%s %d}}", textFunction, len(node.Text))
			}
		case *parse.ActionNode:
			if repeated {
				r.action(node)
			}
		}
	}
}

func (r rewrite) action(node *parse.ActionNode) {
	function := printFunction
	if len(node.Pipe.Decl) > 0 {
		function = keepFunction
	}
	// A pipeline may end in a bar already.
	commands := pipeline.FindStringSubmatch(r.text[node.Pos:])[1]
	if !strings.HasSuffix(strings.TrimSpace(commands), "|") {
		function = "| " + function
	}
	r.calls[int(node.Pos)+len(commands)] += " " + function
}
