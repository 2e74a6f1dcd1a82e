package kro

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/cel-go/common/operators"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/expr"
)

func (t *translator) translateChild(n *node, s *scope) {
	n.child = &v1.Resource{ID: n.ID, ForEach: s.forEach(n.path+".forEach", n.ForEach)}
	s.secret = n.isSecret()
	template := s.object(n.path+".template", n.Template)
	n.child.Template = t.raw(n.path+".template", template)
	n.namespace, _, _ = unstructured.NestedString(template, "metadata", "namespace")

	// What readyWhen reads is no dependency.
	ready := t.newScope()
	if n.isCollection() {
		ready.variables[eachVariable] = variable{replacement: compile.ChildVariable, isSecret: n.isSecret()}
	}
	n.child.ReadyWhen = allOf(ready.tests(n.path+".readyWhen", n.ReadyWhen))
	t.origins[n.path+".readyWhen"] = listOrigin(n.path+".readyWhen", len(n.ReadyWhen))
}

func (f *findings) raw(path string, value map[string]any) runtime.RawExtension {
	encoded, err := json.Marshal(value)
	if err != nil {
		f.refuse(path, "%w", err)
	}
	return runtime.RawExtension{Raw: encoded}
}

type dimension struct{ name, list string }

// forEach returns the one list that stands for all dimensions, and from then on their iterators are known.
func (s *scope) forEach(path string, written []map[string]string) string {
	var dimensions []dimension
	for i, entry := range written {
		if len(entry) != 1 {
			s.refuse(expr.ItemPath(path, i), "must have one name with its list, as in region: ${schema.spec.regions}")
			continue
		}
		for name, text := range entry {
			path := expr.FieldPath(expr.ItemPath(path, i), name)
			source, ok := s.lone(path, text)
			if ok {
				source = s.expression(path, source)
			}
			dimensions = append(dimensions, dimension{name: name, list: source})
		}
	}
	for _, d := range dimensions {
		if !s.isFreeName(path, d.name, s.variables) {
			continue
		}
		s.variables[d.name] = variable{replacement: compile.ItemVariable}
		if len(dimensions) > 1 {
			s.variables[d.name] = variable{replacement: compile.ItemVariable + "." + d.name}
		}
	}
	switch len(dimensions) {
	case 0:
		return ""
	case 1:
		return embed(dimensions[0].list)
	}
	return embed(product(dimensions))
}

// product lists every combination as a map by the iterators' names. The last dimension varies fastest.
func product(dimensions []dimension) string {
	names, entries := make([]string, len(dimensions)), make([]string, len(dimensions))
	for i, d := range dimensions {
		// A loop's variable must hide nothing that the lists inside it use.
		var taken strings.Builder
		for _, inner := range dimensions[i+1:] {
			taken.WriteString(inner.list + " ")
		}
		names[i] = freshName(d.name, taken.String(), names[:i]...)
		entries[i] = fmt.Sprintf("%q: %s", d.name, names[i])
	}
	source := "{" + strings.Join(entries, ", ") + "}"
	for i := len(dimensions) - 1; i >= 0; i-- {
		source = fmt.Sprintf("%s.map(%s, %s)", groupBelow(operators.Index, dimensions[i].list), names[i], source)
		if i < len(dimensions)-1 {
			source += ".flatten()"
		}
	}
	return source
}
