package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/builtin"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/drivers/children"
	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// Node is an object and its children.
type Node struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// ID is that of the Blueprint's resource, and empty for the root.
	ID string `json:"id,omitempty"`
	Readiness
	Children []*Node `json:"children,omitempty"`

	rank int
}

// Tree returns an object with its children and theirs, and the kinds among them that could not be read.
func (c *Client) Tree(ctx context.Context, kind, namespace, name string) (*Node, []Unread, error) {
	resource, err := c.findResource(kind)
	if err != nil {
		return nil, nil, err
	}
	if !resource.Namespaced {
		namespace = metav1.NamespaceNone
	}
	object, err := c.dynamic.Resource(addressOf(resource)).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		names, _ := c.names(ctx, addressOf(resource), namespace, "") // They serve only the hint.
		missing := apply.Ref{Namespace: namespace, Name: name}
		missing.Kind = resource.Kind
		return nil, nil, fmt.Errorf("there is no %s%s", missing, expr.Suggest(name, names))
	}
	if err != nil {
		return nil, nil, err
	}
	w := &walk{
		children: apply.Client{Dynamic: c.dynamic, Mapper: apply.NewMapper(c.discovery.RESTClient())},
		seen:     sets.Set[apply.Ref]{},
		schemas:  map[schema.GroupVersionKind]*apiextensionsv1.JSONSchemaProps{},
	}
	root := w.visit(ctx, object)
	return root, w.unread, context.Cause(ctx)
}

type walk struct {
	children apply.Client
	seen     sets.Set[apply.Ref] // Two objects can adopt each other.
	schemas  map[schema.GroupVersionKind]*apiextensionsv1.JSONSchemaProps
	unread   []Unread
}

func (w *walk) visit(ctx context.Context, object *unstructured.Unstructured) *Node {
	ref := apply.RefOf(object)
	node := &Node{APIVersion: object.GetAPIVersion(), Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, Readiness: w.readiness(ctx, object)}
	if w.seen.Has(ref) {
		return node
	}
	w.seen.Insert(ref)
	ledger, _, err := apply.ParseLedger(object.GetAnnotations()[k8s.InventoryAnnotation])
	if err != nil {
		w.unread = append(w.unread, Unread{Kind: "the children of " + ref.String(), Error: err.Error()})
	}
	for _, scope := range ledger.Scopes {
		members, err := w.children.Members(ctx, ref, scope)
		if err != nil {
			w.unread = append(w.unread, Unread{Kind: scope.GroupKind().String(), Error: err.Error()})
		}
		for _, member := range members {
			child := w.visit(ctx, member.Unstructured)
			child.ID, child.rank = member.Record.ID, member.Record.Rank
			node.Children = append(node.Children, child)
		}
	}
	slices.SortFunc(node.Children, func(a, b *Node) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return node
}

func (w *walk) readiness(ctx context.Context, object *unstructured.Unstructured) Readiness {
	if own := ReadyCondition(object); own.Reason != "" || claimed(object) {
		return own
	}
	switch health := children.Readiness(object, w.schema(ctx, object.GroupVersionKind())); {
	case health.Ready:
		return Readiness{Ready: metav1.ConditionTrue}
	case health.Failed:
		return Readiness{Ready: metav1.ConditionFalse, Reason: "Failed", Message: health.Message}
	default:
		return Readiness{Ready: metav1.ConditionFalse, Reason: "InProgress", Message: health.Message}
	}
}

// schema is nil for a built-in kind, and for a user who may not read CRDs, who gets the tree all the same.
func (w *walk) schema(ctx context.Context, gvk schema.GroupVersionKind) *apiextensionsv1.JSONSchemaProps {
	if known, asked := w.schemas[gvk]; asked || builtin.IsGroup(gvk.Group) {
		return known
	}
	w.schemas[gvk] = nil
	mapping, err := w.children.Mapper.Resolve(ctx, gvk)
	if err != nil {
		return nil
	}
	var definition crd
	object, err := w.children.Dynamic.Resource(CRDResource).Get(ctx, mapping.GroupResource().String(), metav1.GetOptions{})
	if err == nil && runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &definition) == nil {
		kind, _ := compile.KindOf(&definition, gvk.Version)
		w.schemas[gvk] = kind.Schema
	}
	return w.schemas[gvk]
}
