package kro

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/crd-registrar/registrar/internal/expr"
)

// scope translates the expressions of one place, and remembers which variables they use.
type scope struct {
	*findings
	variables map[string]variable
	used      map[string]bool
	// secret keeps the text of a Secret's template out of messages.
	secret bool
}

func (t *translator) newScope() *scope {
	return &scope{findings: &t.findings, variables: maps.Clone(t.variables), used: map[string]bool{}}
}

// value translates each string in a JSON value.
func (s *scope) value(path string, value any) any {
	switch value := value.(type) {
	case string:
		return s.text(path, value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = s.value(expr.ItemPath(path, i), item)
		}
		return items
	case map[string]any:
		return s.object(path, value)
	}
	return value
}

func (s *scope) object(path string, object map[string]any) map[string]any {
	fields := make(map[string]any, len(object))
	for _, key := range slices.Sorted(maps.Keys(object)) {
		// kro does not look for expressions in keys.
		fields[escape(key)] = s.value(expr.FieldPath(path, key), object[key])
	}
	return fields
}

func (s *scope) text(path, text string) string {
	pieces, unclosed := splitText(text)
	if unclosed {
		s.note(path, "a ${ is never closed, so it stays text, as in kro")
	}
	for i, p := range pieces {
		if !p.isExpression {
			continue
		}
		if literal, isEscape := escapedText(p.text); isEscape {
			pieces[i] = piece{text: literal}
		} else {
			pieces[i].text = s.expression(path, p.text)
		}
	}
	return joinText(pieces)
}

// escapedText recognises kro's way to write a literal ${, which is ${"${HOME}"}.
func escapedText(source string) (string, bool) {
	if !strings.Contains(source, opening) {
		return "", false
	}
	tree, err := parse(source)
	if err != nil {
		return "", false
	}
	return stringLiteral(tree.Expr())
}

// expression translates the inside of a ${…}.
func (s *scope) expression(path, source string) string {
	source = strings.TrimSpace(source)
	var renamed string
	var used []string
	tree, err := parse(source)
	if err == nil {
		renamed, used, err = rename(source, tree, s.variables)
	}
	switch {
	case err != nil && s.secret:
		s.refuse(path, "an expression has a syntax error or an unknown name; it is not shown, since it is part of a Secret")
	case err != nil:
		s.refuse(path, "${%.100s}: %w", strings.Join(strings.Fields(source), " "), err)
	}
	for _, name := range used {
		s.used[name] = true
	}
	// A comment at the end would swallow whatever is put after it.
	if strings.Contains(renamed, "//") {
		if _, err := parse("(" + renamed + ")"); err != nil {
			return renamed + "\n"
		}
	}
	return renamed
}

// lone returns the inside of a text that is one expression and nothing else.
func (s *scope) lone(path, text string) (string, bool) {
	pieces, _ := splitText(strings.TrimSpace(text))
	if len(pieces) != 1 || !pieces[0].isExpression {
		s.refuse(path, "must be one ${…} expression and nothing else")
		return "", false
	}
	return pieces[0].text, true
}

// tests translates a list such as includeWhen.
func (s *scope) tests(path string, texts []string) []string {
	var sources []string
	for i, text := range texts {
		if source, ok := s.lone(expr.ItemPath(path, i), text); ok {
			sources = append(sources, s.expression(expr.ItemPath(path, i), source))
		}
	}
	return sources
}

// allOf joins tests into one ${…}, or gives "" for none.
func allOf(sources []string) string {
	switch len(sources) {
	case 0:
		return ""
	case 1:
		return embed(sources[0])
	}
	terms := make([]string, len(sources))
	for i, source := range sources {
		terms[i] = groupBelow(operators.LogicalAnd, source)
	}
	return embed(strings.Join(terms, " && "))
}

// groupBelow puts source in parentheses if it binds more loosely than operator.
func groupBelow(operator, source string) string {
	tree, err := parse(source)
	if err == nil && tree.Expr().Kind() == ast.CallKind &&
		operators.Precedence(tree.Expr().AsCall().FunctionName()) > operators.Precedence(operator) {
		return "(" + source + ")"
	}
	return source
}
