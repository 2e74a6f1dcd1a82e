package app

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/internal/profile"
	"github.com/crd-registrar/registrar/pkg/registration"
)

const leanGCPercent = 40

// Run is the manager's whole life. It returns nil once ctx has ended and the running reconciles have finished.
func Run(ctx context.Context, o *Options) error {
	logger := zap.New(zap.UseFlagOptions(&o.Zap))
	log.SetLogger(logger)
	klog.SetLogger(logger)

	// Without the resource controller there is garbage only while kinds start, so collecting it early costs little.
	if os.Getenv("GOGC") == "" && !slices.Contains(o.Controllers, engine.ResourceController) {
		debug.SetGCPercent(leanGCPercent)
	}

	cluster, err := o.cluster()
	if err != nil {
		return fmt.Errorf("find the cluster (see --kubeconfig): %w", err)
	}
	cluster.QPS = -1 // The API server's own fairness does this better.

	metrics := metricsserver.Options{BindAddress: o.MetricsAddress, SecureServing: o.MetricsSecure}
	if o.MetricsSecure {
		metrics.FilterProvider = authorisedOnly
	}
	mgr, err := manager.New(cluster, manager.Options{
		Metrics:                       metrics,
		PprofBindAddress:              o.PprofAddress,
		LeaderElection:                o.LeaderElect,
		LeaderElectionID:              o.electionID(),
		LeaderElectionNamespace:       o.Deps.SystemNamespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return err
	}
	if mgr, err = withProbes(mgr, o.ProbeAddress, o.ReadyAlias); err != nil {
		return err
	}
	if err := registration.Add(mgr, &o.Deps, o.factories()...); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func (o *Options) cluster() (*rest.Config, error) {
	if o.Kubeconfig == "" {
		return config.GetConfig()
	}
	return clientcmd.BuildConfigFromFlags("", o.Kubeconfig)
}

func (o *Options) factories() []registration.Factory {
	var factories []registration.Factory
	for name, factory := range map[string]registration.Factory{
		engine.ResourceController: registration.RegisterDefaultController(&o.Config),
		engine.DeletionDefender:   registration.RegisterDeletionDefenderController,
		engine.UnmanagedDetector:  registration.RegisterUnmanagedDetectorController,
	} {
		if slices.Contains(o.Controllers, name) {
			factories = append(factories, factory)
		}
	}
	return factories
}

// electionID differs between managers that select differently, so that a lone defender does not wait for the others.
func (o *Options) electionID() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", o.Controllers, o.Deps.Namespaces, o.Deps.CRDSelector))
	return fmt.Sprintf("%sleader-%x", profile.LeasePrefix(o.Deps.Profile), sum[:6])
}
