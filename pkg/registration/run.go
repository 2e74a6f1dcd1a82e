package registration

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/blueprint"
	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

const firstLoadRetry = 100 * time.Millisecond

// run is one life of a kind, from a start to a stop.
type run struct {
	kind    *engine.Kind
	scheme  *runtime.Scheme
	crd     facts // as of the last load
	started time.Time
	// inherited are the problems that this manager had published before the start.
	inherited []v1.Problem
	keeper    *blueprint.Keeper // nil unless the kind's driver comes from a Blueprint

	products  []product // one for each factory
	inFactory atomic.Bool
	loadErr   error
	retryAt   time.Time
	backoff   time.Duration
	// everywhere says that a release covers all namespaces, and not just this manager's.
	everywhere bool
	stopping   bool
}

// product is what one factory has made for a kind.
type product struct {
	generation int64 // of the CRD that it knows; zero until the factory has succeeded
	updater    k8s.SchemaReferenceUpdater
}

func (r *run) retryDue() bool { return r.loadErr != nil && !time.Now().Before(r.retryAt) }

// loading returns the run whose factories are being called with crd, or nil.
func (r *ReconcileRegistration) loading(crd *apiextensionsv1.CustomResourceDefinition) *run {
	r.mu.Lock()
	defer r.mu.Unlock()
	if crd == nil {
		return nil
	}
	if rec := r.records[crd.Name]; rec != nil && rec.run != nil && rec.run.kind.UID == crd.UID && rec.run.inFactory.Load() {
		return rec.run
	}
	return nil
}

func (v *visit) setRun(run *run) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.run = run
}

// advance stops, starts or reloads the kind. It is not settled while reconciles drain; their end wakes the name.
func (v *visit) advance(ctx context.Context) (settled bool, err error) {
	claimed := v.owesRelease()
	if v.run != nil && (v.run.stopping || next(&v.run.crd, v.crd, claimed) == stop) {
		v.run.stopping = true
		v.presence.Withdraw(v.name)
		if !v.run.kind.Stop() {
			return false, nil
		}
		v.setRun(nil)
		logr.FromContextOrDiscard(ctx).Info("Stopped kind")
	}
	if v.crd.standing == absent || v.crd.standing == elsewhere {
		v.claimed = false
	}

	switch {
	case v.run == nil && next(nil, v.crd, claimed) == start:
		if err := v.start(ctx); err != nil {
			return false, err
		}
	case v.run == nil:
		return true, nil
	case next(&v.run.crd, v.crd, claimed) != reload && (v.definition == nil || !v.run.retryDue()):
		return true, nil
	}
	if !v.run.kind.Pause() {
		return false, nil
	}
	v.load(ctx)
	return true, nil
}

func (v *visit) start(ctx context.Context) error {
	started := &run{scheme: v.scheme, crd: v.crd, started: time.Now()}
	if last := v.ownEntry(); last != nil && v.storedStatus().CRDUID == v.crd.uid {
		started.inherited = last.Problems
	}
	namespaces := v.deps.Namespaces
	if v.crd.standing == managed {
		// Without a Registration, nothing would tell of a label that is removed while no manager runs.
		if err := v.ensureRegistration(ctx); err != nil {
			return err
		}
		v.claimed = true
		started.products = make([]product, len(v.factories))
	} else if started.everywhere = v.mayReleaseEverywhere(ctx); started.everywhere {
		namespaces = nil
	}
	r, name := v.ReconcileRegistration, v.name
	started.kind = v.engine.NewKind(v.definition, v.crd.version, namespaces, func() { r.wake(name) })
	v.setRun(started)

	log := logr.FromContextOrDiscard(ctx).WithValues("version", v.crd.version)
	if v.crd.standing == unlabelled {
		log.Info("Releasing kind")
		return started.kind.Handle(newReleaser(started.kind))
	}
	log.Info("Starting kind")
	return nil
}

// load gives the drained kind the CRD that this visit has read.
func (v *visit) load(ctx context.Context) {
	run, log := v.run, logr.FromContextOrDiscard(ctx)
	var failures []error
	for i := range run.products {
		failures = append(failures, v.update(&run.products[i], v.factories[i]))
	}
	if run.loadErr = errors.Join(failures...); run.loadErr == nil {
		run.backoff = 0
	} else {
		log.Error(run.loadErr, "Cannot load kind")
		run.backoff = min(max(2*run.backoff, firstLoadRetry), maxRetry)
		run.retryAt = time.Now().Add(run.backoff)
	}

	if loaded := run.kind.Generation(); loaded != v.crd.generation {
		if loaded != 0 {
			log.Info("Reloading schema", "generation", v.crd.generation)
		}
		run.kind.Load(v.definition, v.storedStatus())
		run.crd.generation = v.crd.generation
	}
}

// update calls a factory that has not yet succeeded, or else its updater if the CRD has changed since.
func (v *visit) update(p *product, factory Factory) error {
	run := v.run
	switch {
	case p.generation == 0:
		run.inFactory.Store(true)
		defer run.inFactory.Store(false)
		keeper := run.keeper
		if err := run.kind.Transact(func() (err error) {
			p.updater, err = factory(v.ReconcileRegistration, v.definition, run.kind.GVK)
			return err
		}); err != nil {
			run.keeper = keeper
			return fmt.Errorf("start controllers: %w", err)
		}
	case p.generation != v.crd.generation && p.updater != nil:
		if err := engine.Recover(run.kind.Context(), func() error { return p.updater.UpdateSchema(v.definition) }); err != nil {
			return fmt.Errorf("update schema: %w", err)
		}
	}
	p.generation = v.crd.generation
	return nil
}
