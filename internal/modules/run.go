package modules

import (
	"context"
	"errors"
	"slices"
	"time"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/addon/chart"
	"github.com/crd-registrar/registrar/internal/addon/runner"
	"github.com/crd-registrar/registrar/internal/addon/values"
	"github.com/crd-registrar/registrar/internal/modules/release"
	"github.com/crd-registrar/registrar/internal/policy"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// repairPause keeps a fight with another writer slow.
const repairPause = time.Second

// life is how far a module has come since it was enabled. A retry goes on from there.
type life struct {
	yieldUntil, nextRepair time.Time
	hasCRDs, running       bool
	// labelled is what the objects' maintenance label is known to say.
	labelled *bool

	// checksum is that of the values from which objects were rendered.
	checksum string
	objects  []release.Object
	secrets  secrets
	// applied is nil until those are in the cluster.
	applied            *release.Applied
	pruned, followedUp bool

	// leaving says that the beforeDeleteHelm hooks have run.
	leaving bool
}

// errUnsteady has a module wait for the pass that global has begun meanwhile.
var errUnsteady = errors.New("global is changing")

func inMaintenance(config *v1.ModuleConfig) bool {
	return config != nil && config.Spec.Maintenance == v1.NoResourceReconciliation
}

// run brings an enabled module up to date. With unchanged values it does nothing.
func (w *worker) run(ctx context.Context, o orders) (outcome, error) {
	if w.life.leaving = false; inMaintenance(o.config) {
		return w.runInMaintenance(ctx)
	}
	err := w.start(ctx, o)
	for err == nil && (w.checksum(o) != w.life.checksum || !w.life.followedUp || w.life.applied == nil) {
		err = w.round(ctx, o)
	}
	if errors.Is(err, errUnsteady) {
		o.awaits = values.Global
		return waiting(o), nil
	}
	if err != nil {
		return outcome{}, err
	}
	w.life.running = true
	if err := errors.Join(w.prune(ctx, o), w.label(ctx, false)); err != nil {
		return outcome{}, err
	}
	return w.upToDate(), nil
}

func (w *worker) upToDate() outcome {
	if w.life.applied != nil && w.life.applied.Ailing != nil {
		return outcome{reason: k8s.ReasonCompileFailed, message: w.life.applied.Ailing.Error()}
	}
	return outcome{reason: k8s.ReasonUpToDate}
}

// start installs the CRDs, which hooks may bind to, and starts the hooks.
func (w *worker) start(ctx context.Context, o orders) error {
	if err := w.vault.save(ctx, w.settings.lastGood()); err != nil {
		return err
	}
	if !w.life.hasCRDs {
		if _, err := w.apply(ctx, o, w.crds); err != nil {
			return err
		}
		w.life.hasCRDs = true
	}
	return w.runner.Start(ctx)
}

// round is the beforeHelm hooks, the templates and the afterHelm hooks, or what is left of those.
func (w *worker) round(ctx context.Context, o orders) error {
	if w.checksum(o) != w.life.checksum {
		if _, err := w.runner.Run(ctx, runner.BeforeHelm); err != nil {
			return err
		}
		if err := w.render(ctx, o); err != nil {
			return err
		}
	}
	if err := w.sync(ctx, o); err != nil {
		return err
	}
	if w.life.followedUp {
		return nil
	}
	// Hooks' patches do not outlive the manager, so a first rendering may lack what an afterHelm hook will ask for again.
	if w.life.running {
		if err := w.prune(ctx, o); err != nil && !errors.Is(err, release.ErrPending) {
			return err
		}
	}
	_, err := w.runner.Run(ctx, runner.AfterHelm)
	w.life.followedUp = err == nil
	return err
}

func (w *worker) checksum(o orders) string {
	return o.kubernetes + values.Checksum(w.runner.TemplateValues())
}

// render leaves the last good objects in place if it fails.
func (w *worker) render(ctx context.Context, o orders) error {
	ctx, cancel := context.WithTimeout(ctx, w.controller.Timeout)
	defer cancel()
	given, global := w.runner.TemplateValues(), w.controller.board.global
	if !w.isGlobal() && !w.controller.board.globalIsSteady() {
		return errUnsteady
	}
	var objects []release.Object
	var seen secrets
	if !w.Empty() {
		if err := errors.Join(w.runner.State().CheckForRendering(), global.State().CheckForRendering()); err != nil {
			return renderError{err}
		}
		documents, err := w.Render(ctx, chart.Input{
			Values: given, Namespace: w.namespace(), Kubernetes: o.kubernetes, Cluster: notingCluster{w.controller.cluster, &seen}, Limits: w.controller.Limits,
		})
		if err == nil {
			objects, err = release.Rendered(w.Name, documents)
		}
		if err != nil {
			return renderError{seen.hide(err)}
		}
	}
	for _, object := range objects {
		seen.note(object.Object)
	}
	w.life.checksum, w.life.objects, w.life.secrets = o.kubernetes+values.Checksum(given), objects, seen
	w.life.applied, w.life.pruned, w.life.followedUp = nil, false, false
	return nil
}

func (w *worker) apply(ctx context.Context, o orders, objects []release.Object) (release.Applied, error) {
	ctx, cancel := context.WithTimeout(ctx, w.controller.Timeout)
	defer cancel()
	applied, err := w.release.Apply(ctx, objects, w.policy(o))
	applied.Ailing = w.life.secrets.hide(applied.Ailing)
	return applied, w.life.secrets.hide(err)
}

func (w *worker) policy(o orders) release.Policy {
	return release.Policy{Adopt: o.config != nil && policy.Adopts(v1.AdoptionOnRequest, o.config), Keep: o.abandons, HasFolder: w.controller.hasFolder}
}

// sync applies the last rendering, unless that has been done.
func (w *worker) sync(ctx context.Context, o orders) error {
	if w.life.applied != nil {
		return nil
	}
	w.drifted.Store(false)
	applied, err := w.apply(ctx, o, slices.Concat(w.crds, w.life.objects))
	if err == nil {
		w.life.applied = &applied
	}
	return err
}

func (w *worker) prune(ctx context.Context, o orders) error {
	// What does not compile leaves its last good revision running, which may read what would be pruned.
	if w.life.pruned || w.life.applied.Ailing != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, w.controller.Timeout)
	defer cancel()
	err := w.release.Prune(ctx, *w.life.applied, w.policy(o))
	w.life.pruned = err == nil
	return err
}

// repair undoes others' changes to the objects, whatever the hooks are doing. If it fails, the next sync tells why.
func (w *worker) repair(ctx context.Context, o orders) {
	paused := o.state == off || inMaintenance(o.config) && !w.isGlobal() || time.Now().Before(w.life.nextRepair)
	if paused || w.life.applied == nil || !w.drifted.Load() {
		return
	}
	if w.life.applied = nil; w.sync(ctx, o) == nil && w.life.applied.Wrote {
		w.life.nextRepair = time.Now().Add(repairPause)
	}
}

func (w *worker) label(ctx context.Context, maintenance bool) error {
	if w.life.labelled != nil && *w.life.labelled == maintenance {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, w.controller.Timeout)
	defer cancel()
	w.life.labelled = nil
	if err := w.release.SetMaintenance(ctx, maintenance); err != nil {
		return err
	}
	w.life.labelled = &maintenance
	return nil
}

// runInMaintenance applies nothing, and lets the module's bindings go on.
func (w *worker) runInMaintenance(ctx context.Context) (outcome, error) {
	// Even with nothing applied, its hooks will have to be stopped.
	if !w.record.installed() {
		if err := w.record.SetInventory(ctx, nil); err != nil {
			return outcome{}, err
		}
	}
	if err := w.label(ctx, true); err != nil {
		return outcome{}, err
	}
	if err := w.runner.Start(ctx); err != nil {
		return outcome{}, err
	}
	w.life.running = true
	return outcome{reason: k8s.ReasonMaintenance, message: "its objects are left as they are; remove spec.maintenance from its ModuleConfig to go on"}, nil
}

// remove takes away what the templates made, but for what holds users' resources.
func (w *worker) remove(ctx context.Context, o orders) (outcome, error) {
	disabled := outcome{reason: k8s.ReasonDisabled, message: o.message}
	if !w.record.installed() {
		return disabled, nil
	}
	if inMaintenance(o.config) {
		return outcome{reason: k8s.ReasonMaintenance, message: "it is disabled, and its objects stay until spec.maintenance is removed from its ModuleConfig"}, w.label(ctx, true)
	}
	w.life = life{leaving: w.life.leaving}
	if o.dependant != "" {
		return outcome{reason: k8s.ReasonDeleting, message: "waiting for the removal of the module " + o.dependant + ", which requires it", passing: !o.stuck}, nil
	}
	scopes, err := w.record.Inventory()
	if err == nil && len(scopes) > 0 && !w.life.leaving {
		_, err = w.runner.Run(ctx, runner.BeforeDeleteHelm)
	}
	if err != nil {
		return outcome{}, err
	}
	w.life.leaving = true
	limited, cancel := context.WithTimeout(ctx, w.controller.Timeout)
	defer cancel()
	if err := w.release.Remove(limited, w.policy(o)); err != nil {
		return outcome{}, err
	}
	// Hooks that cannot be loaded have left nothing to tidy.
	if len(scopes) > 0 || w.runner.Load(ctx) == nil {
		if _, err := w.runner.Run(ctx, runner.AfterDeleteHelm); err != nil {
			return outcome{}, err
		}
	}
	if err := w.vault.erase(ctx); err != nil {
		return outcome{}, err
	}
	w.runner.Reset()
	w.life = life{}
	w.settings.forget()
	return disabled, w.record.uninstall(ctx)
}
