package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/ensure"
	"github.com/crd-registrar/registrar/internal/webhook"
	"github.com/crd-registrar/registrar/internal/wire"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

const (
	firstRetry = time.Second
	maxRetry   = 30 * time.Second
)

var errNotAdmitted = errors.New("the API server does not call the webhook for it yet")

// keepReapplying runs on the leader. It sends existing objects through the webhook, for the Ensurers that ask for that.
func (a *admitter) keepReapplying(ctx context.Context) error {
	retry := firstRetry
	for next := a.ResyncPeriod; a.toReapply.Await(ctx, next); {
		var failures []error
		if served := a.served.Load(); served != nil {
			for _, h := range *served {
				failures = append(failures, a.reapply(ctx, h, retry > firstRetry))
			}
		}
		err := errors.Join(failures...)
		if err == nil {
			next, retry = a.ResyncPeriod, firstRetry
			continue
		}
		// The first attempt often comes before the API server has read the configuration.
		if retry > firstRetry && ctx.Err() == nil {
			a.log.Error(err, "Cannot reapply Ensurers")
		}
		next, retry = min(retry, a.ResyncPeriod), min(2*retry, maxRetry)
	}
	return nil
}

// reapply goes on past an object that fails, and returns the first failure.
func (a *admitter) reapply(ctx context.Context, h *Handler, retrying bool) (failure error) {
	if !h.Ensurer.Reapply {
		return nil
	}
	for _, match := range h.matches {
		objects := a.hub.Objects.Dynamic.Resource(match.Resource)
		pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return objects.List(ctx, options)
		})
		for _, options := range listsFor(match) {
			err := pages.EachListItem(ctx, options, func(item runtime.Object) error {
				object, _ := item.(*unstructured.Unstructured)
				if err := a.touch(ctx, h, match, object, retrying); err != nil && failure == nil {
					failure = fmt.Errorf("%s on %s: %w", h.Ensurer.Author(), apply.RefOf(object), err)
				}
				return nil
			})
			if client.IgnoreNotFound(err) != nil && failure == nil {
				failure = fmt.Errorf("%s: list %s: %w", h.Ensurer.Author(), match.Resource.GroupResource(), err)
			}
		}
	}
	return failure
}

func listsFor(match webhook.Match) []metav1.ListOptions {
	var options metav1.ListOptions
	if selector, err := metav1.LabelSelectorAsSelector(match.Selector); match.Selector != nil && err == nil {
		options.LabelSelector = selector.String()
	}
	if len(match.Names) == 0 {
		return []metav1.ListOptions{options}
	}
	lists := make([]metav1.ListOptions, len(match.Names))
	for i, name := range match.Names {
		lists[i], lists[i].FieldSelector = options, fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
	}
	return lists
}

// touch sends an empty patch, so that the change is the webhook's and we come to own no field.
func (a *admitter) touch(ctx context.Context, h *Handler, match webhook.Match, object *unstructured.Unstructured, retrying bool) error {
	if a.isExempt(object) {
		return nil
	}
	wanted := &unstructured.Unstructured{Object: object.Object}
	changed, err := h.Ensurer.Apply(ctx, ensure.Request{Object: wanted, Old: object, Target: h.Target, Reader: h.Reader, Frozen: immutablePart(object)})
	if !changed || err != nil {
		return err
	}
	objects := a.hub.Objects.Dynamic.Resource(match.Resource).Namespace(object.GetNamespace())
	if isStoredAs(ctx, objects, wanted, object) {
		if !retrying {
			return errNotAdmitted // A replica that is a moment behind gives the same answer.
		}
		return nil
	}
	touched, err := objects.Patch(ctx, object.GetName(), types.MergePatchType, []byte("{}"), metav1.PatchOptions{FieldManager: k8s.FieldManager})
	switch err = wire.PatchError(err, object.GetNamespace()); {
	case apierrors.IsNotFound(err):
		return nil
	case err == nil && touched.GetResourceVersion() == object.GetResourceVersion():
		return errNotAdmitted
	}
	return err
}

// isExempt is true of what the webhook never sees, and of children, which are left to their own objects: those may be paused.
func (a *admitter) isExempt(object *unstructured.Unstructured) bool {
	namespace := object.GetNamespace()
	switch object.GroupVersionKind().GroupKind().String() {
	case "Namespace":
		namespace = object.GetName()
	case "CustomResourceDefinition.apiextensions.k8s.io":
		if partOf(object.Object, "/spec/group") == v1.GroupVersion.Group {
			return true
		}
	}
	return namespace == metav1.NamespaceSystem || namespace == a.SystemNamespace || object.GetLabels()[k8s.OwnerLabel] != ""
}

// isStoredAs asks by dry run whether the server's defaults and normal forms are all that sets two objects apart.
func isStoredAs(ctx context.Context, objects dynamic.ResourceInterface, wanted, stored *unstructured.Unstructured) bool {
	operations, _ := json.Marshal(patch(nil, "", stored.Object, wanted.Object)) // They came from JSON.
	result, err := objects.Patch(ctx, stored.GetName(), types.JSONPatchType, operations,
		metav1.PatchOptions{FieldManager: k8s.FieldManager, DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return false
	}
	result.SetManagedFields(stored.GetManagedFields())
	return reflect.DeepEqual(result.Object, stored.Object)
}
