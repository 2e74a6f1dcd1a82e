package render

import (
	"cmp"
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/expr"
)

func (r *run) input(ctx context.Context, id string) (any, error) {
	return remember(ctx, r.inputs, id, func() (any, error) {
		input := r.program.Inputs[slices.IndexFunc(r.program.Inputs, func(input *compile.Input) bool { return input.ID == id })]
		value, err := r.read(ctx, input)
		unresolved := expr.Unresolved(err)
		switch {
		case unresolved == nil:
			return value, err
		case unresolved.Cause == expr.Missing:
			// As a plain mistake, which has() does not take for an absent input.
			located, _ := errors.AsType[*expr.FieldError](err)
			return nil, &expr.FieldError{Path: located.Path, Err: unresolved.Err}
		}
		return nil, &expr.UnresolvedError{Cause: unresolved.Cause, Undecided: unresolved.Undecided || input.Optional, Err: err}
	})
}

func (r *run) read(ctx context.Context, input *compile.Input) (any, error) {
	query, err := r.query(ctx, input)
	if err != nil {
		return nil, err
	}
	objects, err := r.Hub.Inputs(ctx, query)
	if err != nil {
		return nil, kindFailed(input.Path(), input.GVK, err)
	}
	objects = slices.SortedFunc(slices.Values(objects), func(a, b *unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	views := make([]any, len(objects))
	for i, object := range objects {
		noteSecrets(&r.secrets, object, input.IsSecret(), nil)
		views[i] = r.watched(input.View(object))
	}
	switch {
	case query.Selector != nil:
		return views, nil
	case len(views) > 0:
		return views[0], nil
	}
	cause := expr.NotFound
	if input.Optional {
		cause = expr.SwitchedOff
	}
	return nil, unresolvedf(cause, "%s: %s does not exist", input.Path(), identity{input.GVK.GroupKind(), query.Namespace, query.Name})
}

func (r *run) query(ctx context.Context, input *compile.Input) (query Query, err error) {
	query = Query{ID: input.ID, GVK: input.GVK}
	if input.Name != nil {
		query.Name, err = r.inputName(ctx, input)
	} else {
		query.Selector, err = r.selector(ctx, input)
	}
	if err != nil {
		return query, err
	}
	var namespace any
	if input.Namespace != nil {
		if namespace, err = r.scratch.Fill(ctx, input.Namespace); err != nil {
			return query, err
		}
	}
	namespaced, err := isNamespaced(ctx, r.Hub, input.Path(), input.GVK)
	if err != nil {
		return query, err
	}
	// Only the Blueprint's author can ask for all namespaces, never an expression that gives nothing.
	if r.owner.namespace == "" && input.Namespace == nil && query.Selector != nil {
		return query, nil
	}
	query.Namespace, err = confinement{r.owner.namespace, namespaced, input.AllowCrossNamespace}.namespace(input.Path()+".namespace", namespace)
	return query, err
}

func (r *run) inputName(ctx context.Context, input *compile.Input) (string, error) {
	value, err := r.scratch.Fill(ctx, input.Name)
	if err != nil {
		return "", err
	}
	if input.Optional && (value == nil || value == "") {
		return "", unresolvedf(expr.SwitchedOff, "%s is empty", input.Name.Path())
	}
	return checkName(input.Name.Path(), value)
}

func (r *run) selector(ctx context.Context, input *compile.Input) (labels.Selector, error) {
	var terms metav1.LabelSelector
	for _, requirement := range input.Selector {
		term := metav1.LabelSelectorRequirement{Key: requirement.Key, Operator: requirement.Operator}
		for _, template := range requirement.Values {
			value, err := r.scratch.Fill(ctx, template)
			if err != nil {
				return nil, err
			}
			if value == nil {
				return nil, expr.Errorf(template.Path(), "has no value, and leaving it out would select other objects; give a default with .orValue()")
			}
			text, isString := value.(string)
			if !isString {
				return nil, notString(template.Path(), value)
			}
			term.Values = append(term.Values, text)
		}
		if term.Operator == metav1.LabelSelectorOpIn && len(term.Values) == 1 && terms.MatchLabels[term.Key] == "" && term.Values[0] != "" {
			terms.MatchLabels = labels.Merge(terms.MatchLabels, labels.Set{term.Key: term.Values[0]})
		} else {
			terms.MatchExpressions = append(terms.MatchExpressions, term)
		}
	}
	selector, err := metav1.LabelSelectorAsSelector(&terms)
	if err != nil {
		return nil, expr.Errorf(input.Path()+".selector", "%.300s", err)
	}
	return selector, nil
}
