package main

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/crd-registrar/registrar/pkg/registration"
)

// lifetimeAnnotation is a duration that counts from the object's creation.
const lifetimeAnnotation = "example.com/lifetime"

// expiry deletes the objects of one kind that have outlived their lifetime.
type expiry struct {
	kind   *registration.Kind
	events events.EventRecorder
}

func (e expiry) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	object := &unstructured.Unstructured{}
	if err := e.kind.Reader().Get(ctx, req.NamespacedName, object); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	text, mortal := object.GetAnnotations()[lifetimeAnnotation]
	if !mortal || object.GetDeletionTimestamp() != nil {
		return reconcile.Result{}, nil
	}
	lifetime, err := time.ParseDuration(text)
	if err != nil || lifetime <= 0 {
		err := fmt.Errorf("%s is %q: make it a positive duration such as 8h", lifetimeAnnotation, text)
		e.events.Eventf(object, nil, corev1.EventTypeWarning, "InvalidLifetime", "Expire", "%v", err)
		return reconcile.Result{}, reconcile.TerminalError(err) // Only an edit can help, and that wakes us.
	}
	if left := time.Until(object.GetCreationTimestamp().Add(lifetime)); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}

	// The cache may lag behind an edit that has just extended the lifetime.
	unchanged := metav1.NewRVDeletionPrecondition(object.GetResourceVersion())
	if err := e.kind.Resource().Namespace(req.Namespace).Delete(ctx, req.Name, *unchanged); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	e.events.Eventf(object, nil, corev1.EventTypeNormal, "Expired", "Delete", "its lifetime of %s is over", text)
	return reconcile.Result{}, nil
}
