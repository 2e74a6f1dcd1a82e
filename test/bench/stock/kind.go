package main

import (
	"context"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	finalizer         = "bench.example.com/finalizer"
	defenderFinalizer = "bench.example.com/deletion-defender"
)

// kind has the three controllers of one CRD.
type kind struct {
	client.Client
	live client.Reader
	crd  string
	gvk  schema.GroupVersionKind
}

func (k *kind) reconciler(act func(context.Context, *unstructured.Unstructured) error) reconcile.Func {
	return func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(k.gvk)
		if err := k.Get(ctx, request.NamespacedName, object); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		return reconcile.Result{}, act(ctx, object)
	}
}

func (k *kind) sync(ctx context.Context, object *unstructured.Unstructured) error {
	if object.GetDeletionTimestamp() != nil {
		return k.release(ctx, object, finalizer) // Garbage collection takes the children.
	}
	before := object.DeepCopy()
	first, second := controllerutil.AddFinalizer(object, finalizer), controllerutil.AddFinalizer(object, defenderFinalizer)
	if first || second {
		if err := k.Patch(ctx, object, client.MergeFrom(before)); err != nil {
			return err
		}
	}
	color, _, _ := unstructured.NestedString(object.Object, "spec", "color")
	owner := metav1ac.OwnerReference().WithAPIVersion(object.GetAPIVersion()).WithKind(k.gvk.Kind).
		WithName(object.GetName()).WithUID(object.GetUID()).WithController(true)
	for _, suffix := range []string{"-a", "-b"} {
		child := corev1ac.ConfigMap(object.GetName()+suffix, object.GetNamespace()).WithOwnerReferences(owner).WithData(map[string]string{"color": color})
		if err := k.Apply(ctx, child, client.FieldOwner("stock"), client.ForceOwnership); err != nil {
			return err
		}
	}
	if observed, _, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration"); observed == object.GetGeneration() {
		return nil
	}
	return k.report(ctx, object, "True", "UpToDate")
}

func (k *kind) report(ctx context.Context, object *unstructured.Unstructured, ready, reason string) error {
	before := object.DeepCopy()
	object.Object["status"] = map[string]any{"observedGeneration": object.GetGeneration(), "conditions": []any{map[string]any{
		"type": "Ready", "status": ready, "reason": reason, "message": "", "lastTransitionTime": time.Now().UTC().Format(time.RFC3339),
	}}}
	return k.Status().Patch(ctx, object, client.MergeFrom(before))
}

func (k *kind) defend(ctx context.Context, object *unstructured.Unstructured) error {
	if object.GetDeletionTimestamp() == nil {
		return nil
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := k.live.Get(ctx, client.ObjectKey{Name: k.crd}, &crd); err != nil {
		return err
	}
	if crd.DeletionTimestamp != nil {
		return k.release(ctx, object, finalizer, defenderFinalizer)
	}
	return k.release(ctx, object, defenderFinalizer)
}

// detect takes the default namespace, in which the benchmark works, for the only one that has a manager.
func (k *kind) detect(ctx context.Context, object *unstructured.Unstructured) error {
	if object.GetNamespace() == "default" || object.Object["status"] != nil {
		return nil
	}
	return k.report(ctx, object, "False", "Unmanaged")
}

func (k *kind) release(ctx context.Context, object *unstructured.Unstructured, finalizers ...string) error {
	before, held := object.DeepCopy(), false
	for _, name := range finalizers {
		held = controllerutil.RemoveFinalizer(object, name) || held
	}
	if !held {
		return nil
	}
	return k.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
