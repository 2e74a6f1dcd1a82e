// Command plain-reconciler deletes objects when their time is up, for each kind whose CRD asks for that.
package main

import (
	"context"
	"flag"
	"log"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/crd-registrar/registrar/pkg/controller"
	"github.com/crd-registrar/registrar/pkg/k8s"
	"github.com/crd-registrar/registrar/pkg/registration"
)

func main() {
	flag.Parse() // For --kubeconfig.
	ctrl.SetLogger(zap.New())
	if err := run(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: metrics.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	// The registrar calls this for each selected CRD, whenever that appears.
	factory := func(r *registration.ReconcileRegistration, crd *apiextensionsv1.CustomResourceDefinition,
		_ schema.GroupVersionKind) (k8s.SchemaReferenceUpdater, error) {
		kind := r.Kind(crd)
		return nil, kind.Handle("expiry", expiry{kind, mgr.GetEventRecorder("expiry")}, predicate.AnnotationChangedPredicate{})
	}
	deps := &controller.Deps{CRDSelector: labels.SelectorFromSet(labels.Set{"example.com/expires": "true"})}
	if err := registration.Add(mgr, deps, factory); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
