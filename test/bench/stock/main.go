// Command stock is the benchmark's baseline: a registrar as one would write it with controller-runtime alone. Each
// labelled CRD gets three plain controllers of 20 workers, on the manager's shared cache.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

var options = controller.Options{MaxConcurrentReconciles: 20}

type registrar struct {
	ctrl.Manager
	label        string
	defenderOnly bool
	registered   sync.Map
}

func main() {
	r := &registrar{}
	flag.StringVar(&r.label, "label", "registrar.dev/managed", "The label that selects a CRD.")
	flag.BoolVar(&r.defenderOnly, "defender-only", false, "Run only the deletion defender.")
	metrics := flag.String("metrics-bind-address", "0", "Address of the metrics endpoint.")
	flag.Parse()
	ctrl.SetLogger(zap.New())
	if err := r.run(*metrics); err != nil {
		log.Fatal(err)
	}
}

func (r *registrar) run(metrics string) (err error) {
	if err := apiextensionsv1.AddToScheme(scheme.Scheme); err != nil {
		return err
	}
	if r.Manager, err = ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Metrics: metricsserver.Options{BindAddress: metrics},
		Client:  client.Options{Cache: &client.CacheOptions{Unstructured: true}},
	}); err != nil {
		return err
	}
	labelled := predicate.NewPredicateFuncs(func(crd client.Object) bool { return crd.GetLabels()[r.label] == "true" })
	err = builder.ControllerManagedBy(r.Manager).WithOptions(options).For(&apiextensionsv1.CustomResourceDefinition{}, builder.WithPredicates(labelled)).
		Complete(reconcile.AsReconciler(r.GetClient(), r))
	if err != nil {
		return err
	}
	return r.Start(ctrl.SetupSignalHandler())
}

// Reconcile starts a CRD's controllers, once.
func (r *registrar) Reconcile(_ context.Context, crd *apiextensionsv1.CustomResourceDefinition) (reconcile.Result, error) {
	if _, done := r.registered.LoadOrStore(crd.Name, true); done {
		return reconcile.Result{}, nil
	}
	k := &kind{Client: r.GetClient(), live: r.GetAPIReader(), crd: crd.Name}
	for _, version := range crd.Spec.Versions {
		if version.Storage {
			k.gvk = schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
		}
	}
	named := func(job string, ps ...predicate.Predicate) *builder.Builder {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(k.gvk)
		return builder.ControllerManagedBy(r.Manager).Named(crd.Name+"-"+job).WithOptions(options).For(object, builder.WithPredicates(ps...))
	}
	err := named("deletion-defender").Complete(k.reconciler(k.defend))
	if !r.defenderOnly {
		err = errors.Join(err,
			named("resource", predicate.GenerationChangedPredicate{}).Owns(&corev1.ConfigMap{}).Complete(k.reconciler(k.sync)),
			named("unmanaged-detector", predicate.GenerationChangedPredicate{}).Complete(k.reconciler(k.detect)))
	}
	return reconcile.Result{}, err
}
