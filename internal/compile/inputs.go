package compile

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/expr"
)

func (c *compilation) declareInputs(inputs []v1.Input) {
	for i := range inputs {
		source := &inputs[i]
		input := &Input{ID: source.ID, Optional: source.Optional, AllowCrossNamespace: source.AllowCrossNamespace}
		c.program.Inputs = append(c.program.Inputs, input)
		n := c.declareItem(InputsVariable, source.ID, i)
		n.compile = func() { c.compileInput(n, source, input) }
	}
}

func (c *compilation) compileInput(n *node, source *v1.Input, input *Input) {
	var kind *knownKind
	input.GVK, kind = c.readKind(n.path, source.APIVersion, source.Kind, source.AllowCrossNamespace)
	n.describe = func() expr.Value {
		input.conversions = kind.conversions()
		return liveValue(input.GVK, kind, expr.FlowOf(expr.FromInput), source.Selector != nil)
	}

	text := func(path, text string) *expr.Template {
		t := c.compileText(path, text, noPassword, noSecret)
		c.link(n, t)
		return t
	}
	if (source.Name == "") == (source.Selector == nil) {
		c.refuse(n.path, "needs either name or selector")
	}
	if source.Name != "" {
		input.Name = text(n.path+".name", source.Name)
	}
	if source.Namespace != "" {
		input.Namespace = text(n.path+".namespace", source.Namespace)
	} else if source.Name != "" && !c.namespaced && kind.namespaced {
		c.refuse(n.path+".namespace", "is required, since %s is namespaced and the object has no namespace", source.Kind)
	}
	if source.Selector != nil {
		input.Selector = c.compileSelector(n.path+".selector", source.Selector, text)
	}
}

func (c *compilation) compileSelector(
	path string, selector *metav1.LabelSelector, text func(path, text string) *expr.Template,
) []Requirement {
	var requirements []Requirement
	add := func(path string, term metav1.LabelSelectorRequirement, valuePath func(int) string) {
		requirement := Requirement{Key: term.Key, Operator: term.Operator}
		probe := term.DeepCopy()
		for i, value := range term.Values {
			requirement.Values = append(requirement.Values, text(valuePath(i), value))
			if !expr.IsLiteral(value) {
				probe.Values[i] = ""
			}
		}
		_, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{*probe}})
		if err != nil {
			c.refuse(path, "%.300s", err)
		}
		requirements = append(requirements, requirement)
	}
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		termPath := expr.FieldPath(path+".matchLabels", key)
		term := metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{selector.MatchLabels[key]}}
		add(termPath, term, func(int) string { return termPath })
	}
	for i, term := range selector.MatchExpressions {
		termPath := expr.ItemPath(path+".matchExpressions", i)
		add(termPath, term, func(i int) string { return expr.ItemPath(termPath+".values", i) })
	}
	return requirements
}
