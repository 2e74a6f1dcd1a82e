package registration

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/crd-registrar/registrar/internal/install"
	"github.com/crd-registrar/registrar/pkg/controller"
)

// setup installs our APIs and waits until they are served. It runs on a standby too, which is then ready.
type setup struct {
	clients *clients
	deps    controller.Deps
	log     logr.Logger
	stopped func()

	done    chan struct{}
	waiting atomic.Pointer[error]
}

func newSetup(clients *clients, deps controller.Deps, log logr.Logger, stopped func()) *setup {
	s := &setup{clients: clients, deps: deps, log: log, stopped: stopped, done: make(chan struct{})}
	s.waiting.Store(new(errors.New("starting")))
	return s
}

func (*setup) NeedLeaderElection() bool { return false }

func (s *setup) Start(ctx context.Context) error {
	defer s.stopped()
	ctx = logr.NewContext(ctx, s.log)
	started := time.Now()
	delay := wait.Backoff{Duration: 25 * time.Millisecond, Factor: 2, Steps: 16, Cap: 10 * time.Second}.DelayFunc()
	// It ends early only with ctx, which is no failure.
	_ = delay.Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		err := s.attempt(ctx)
		s.waiting.Store(&err)
		// A CRD that has just been installed takes a moment to be served.
		if err != nil && ctx.Err() == nil && (!apierrors.IsNotFound(err) || time.Since(started) > 2*time.Second) {
			s.log.Error(err, "Waiting for Registrar's own APIs")
		}
		if err == nil {
			close(s.done)
		}
		return err == nil, nil
	})
	<-ctx.Done()
	return nil
}

func (s *setup) attempt(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if !s.deps.SkipInstall {
		err := errors.Join(install.Namespace(ctx, s.clients.hub.Core.Namespaces(), s.deps.SystemNamespace), install.CRDs(ctx, s.clients.crds))
		if err != nil {
			return fmt.Errorf("%w (to install them another way, pass --install-crds=false)", err)
		}
	}
	s.warmUp(ctx)
	if _, err := s.clients.registrations.List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return fmt.Errorf("list Registrations: %w", err)
	}
	// Forbidden is for the kinds that use Blueprints to report: a lone defender needs no such right.
	if _, err := s.clients.blueprints.List(ctx, metav1.ListOptions{Limit: 1}); err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("list Blueprints: %w", err)
	}
	return nil
}

// warmUp has the API server start its caches of what objects are rendered with. It does that at a kind's first request,
// and puts off a watch that comes sooner by a second, for which every object would wait.
func (s *setup) warmUp(ctx context.Context) {
	own, one, namespace := s.clients.hub.Own, metav1.ListOptions{Limit: 1}, metav1.NamespaceAll
	if len(s.deps.Namespaces) > 0 {
		namespace = s.deps.Namespaces[0]
	}
	// Failures are for the watches to report.
	_, _ = own.Targets().List(ctx, one)
	_, _ = own.Ensurers().List(ctx, one)
	_, _ = own.ClusterOverridePolicies().List(ctx, one)
	_, _ = own.OverridePolicies(namespace).List(ctx, one)
}

func (s *setup) check(*http.Request) error { return *s.waiting.Load() }
