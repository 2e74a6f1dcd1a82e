package kro

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crd-registrar/registrar/internal/compile"
)

func (t *translator) isNamespaced() bool {
	return t.definition.Schema.Scope == apiextensionsv1.NamespaceScoped
}

func (n *node) isClusterScoped() bool { return n.isKnown && !n.kind.Namespaced }

// allowCrossing reports whether n needs the permission that kro gives to everything, and notes it if so.
func (t *translator) allowCrossing(n *node) bool {
	switch {
	case !t.isNamespaced():
		return false
	case n.isClusterScoped():
		t.note(n.path, "got allowCrossNamespace, since a %s is cluster-scoped", n.gvk.Kind)
	case !staysHome(n, map[*node]bool{}):
		source := "template"
		if n.input != nil {
			source = "externalRef"
		}
		t.note(n.path+"."+source+".metadata.namespace",
			"got allowCrossNamespace; remove both to keep this %s in its object's namespace", n.gvk.Kind)
	default:
		return false
	}
	return true
}

// staysHome reports whether n is surely in its object's namespace.
func staysHome(n *node, seen map[*node]bool) bool {
	namespaceOf := func(variable string) string { return embed(variable + ".metadata.namespace") }
	if n.namespace == "" || n.namespace == namespaceOf(compile.SelfVariable) {
		return true
	}
	seen[n] = true
	for _, read := range n.reads {
		if !seen[read] && n.namespace == namespaceOf(read.root()+"."+read.ID) {
			return staysHome(read, seen)
		}
	}
	return false
}
