package render

import (
	"context"
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/expr"
)

var ErrNotInstalled = errors.New("the kind is not installed")

type Query struct {
	ID              string
	GVK             schema.GroupVersionKind
	Namespace, Name string
	Selector        labels.Selector
}

type Cluster interface {
	Namespaced(ctx context.Context, gvk schema.GroupVersionKind) (bool, error)
	Inputs(ctx context.Context, query Query) ([]*unstructured.Unstructured, error)
	Live(ctx context.Context, child *Child) (*unstructured.Unstructured, error)
}

type Request struct {
	Object       *unstructured.Unstructured
	Namespace    metav1.Object
	Cluster      Cluster
	Placeholders bool
}

type Child struct {
	ID        string
	Resource  *compile.Resource
	Index     int
	Object    *unstructured.Unstructured
	Sensitive []string
}

type Waiting struct {
	ID              string
	GVK             schema.GroupVersionKind
	Reason, Message string
}

type Output struct {
	Children []*Child
	Waiting  []Waiting

	program *compile.Program
	input   Input
	live    map[string]*unstructured.Unstructured
}

func Run(ctx context.Context, p *compile.Program, req Request) (*Output, error) {
	o := &Output{program: p, input: Input{req.Object, map[schema.GroupVersionKind]bool{}}, live: map[string]*unstructured.Unstructured{}}
	for _, resource := range p.Resources {
		namespaced, err := req.Cluster.Namespaced(ctx, resource.GVK)
		if err != nil {
			return nil, err
		}
		o.input.Namespaced[resource.GVK] = namespaced
	}
	children, err := Children(ctx, p, o.input)
	if err != nil {
		return nil, err
	}
	for _, child := range children {
		if o.live[child.ID], err = req.Cluster.Live(ctx, &child); err != nil {
			return nil, err
		}
		o.Children = append(o.Children, &child)
	}
	return o, nil
}

func (o *Output) Ready(context.Context, *Child) (ready, decided bool, err error) {
	return false, false, nil
}

func (o *Output) Status(ctx context.Context) (fields map[string]any, conditions []metav1.Condition, err error) {
	fields, err = Status(ctx, o.program, o.input, o.live)
	return fields, nil, err
}

func (o *Output) Redact(text string) string { return text }

func IsMistake(err error) bool { return errors.As(err, new(*expr.FieldError)) }

func IsPlaceholder(text string) bool { return strings.Contains(text, "<unknown: ") }
