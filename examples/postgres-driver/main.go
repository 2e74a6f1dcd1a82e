// Command postgres-driver is an operator for the roles and databases of one PostgreSQL server.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/crd-registrar/registrar/pkg/controller"
	"github.com/crd-registrar/registrar/pkg/driver"
	"github.com/crd-registrar/registrar/pkg/registration"
)

const group = "postgres.example.com"

func main() {
	flag.Parse() // For --kubeconfig.
	ctrl.SetLogger(zap.New())
	if err := run(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	postgres, err := newServer(ctx, os.Getenv("POSTGRES_URL"))
	if err != nil {
		return err
	}
	defer postgres.Close()
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: metrics.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	// Without the selector, this manager would also run the Blueprints of all other labelled CRDs.
	deps := &controller.Deps{CRDSelector: labels.SelectorFromSet(labels.Set{group + "/driver": "true"})}
	config := &controller.Config{
		ResyncPeriod: time.Minute, // Nothing else tells of drift or of a new password.
		Drivers: map[schema.GroupKind]driver.Driver{
			{Group: group, Kind: "PostgresRole"}:     roles{postgres, mgr.GetAPIReader()},
			{Group: group, Kind: "PostgresDatabase"}: databases{postgres},
		},
	}
	if err := registration.Add(mgr, deps, registration.RegisterDefaultController(config),
		registration.RegisterDeletionDefenderController, registration.RegisterUnmanagedDetectorController); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
