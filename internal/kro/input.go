package kro

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/expr"
)

func (t *translator) translateInput(n *node, s *scope) {
	ref, path := n.ExternalRef.Metadata, n.path+".externalRef.metadata"
	if (ref.Name == "") == (ref.Selector == nil) {
		t.refuse(path, "needs either name or selector")
	}
	if len(n.ForEach) > 0 {
		t.refuse(n.path+".forEach", "is only for a template; to read several objects, give externalRef a selector")
	}
	n.namespace = s.text(path+".namespace", ref.Namespace)
	n.input = &v1.Input{
		ID:         n.ID,
		APIVersion: n.ExternalRef.APIVersion,
		Kind:       n.ExternalRef.Kind,
		Name:       s.text(path+".name", ref.Name),
		Selector:   s.selector(path+".selector", ref.Selector),
		Namespace:  n.namespace,
		Optional:   len(n.IncludeWhen) > 0 && ref.Selector == nil,
	}
	input := "spec.inputs[" + n.ID + "]"
	t.origins[input] = n.path + ".externalRef"
	for _, name := range []string{"name", "namespace", "selector"} {
		t.origins[input+"."+name] = path + "." + name
	}

	if len(n.IncludeWhen) > 0 {
		t.note(n.path+".includeWhen", "became part of the when of each resource that reads %s; "+
			"the input itself is always looked for, and may be absent", n.ID)
	}
	if len(n.ReadyWhen) > 0 {
		t.note(n.path+".readyWhen", "is left out: nothing waits for an input to be ready, only for the values read from it")
	}
	if ref.Selector != nil && ref.Namespace == "" && t.isNamespaced() && !n.isClusterScoped() {
		t.note(path+".selector", "selects in the object's own namespace, where kro selects in all")
	}
}

func (s *scope) selector(path string, written *metav1.LabelSelector) *metav1.LabelSelector {
	if written == nil {
		return nil
	}
	selector := written.DeepCopy()
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		selector.MatchLabels[key] = s.text(expr.FieldPath(path+".matchLabels", key), selector.MatchLabels[key])
	}
	for i, requirement := range selector.MatchExpressions {
		for j, value := range requirement.Values {
			requirement.Values[j] = s.text(expr.ItemPath(expr.ItemPath(path+".matchExpressions", i)+".values", j), value)
		}
	}
	return selector
}
