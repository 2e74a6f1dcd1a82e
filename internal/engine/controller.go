package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/queue"
	"github.com/crd-registrar/registrar/internal/watch"
)

// Names of the built-in controllers, as in --controllers and on a Registration.
const (
	ResourceController = "resource"
	DeletionDefender   = "deletion-defender"
	UnmanagedDetector  = "unmanaged-detector"
)

// soon is the delay for Soon. It bounds the rate of a fight with another writer.
const soon = time.Second

// Interest is how much a controller cares about a change.
type Interest int

// The degrees of Interest.
const (
	Ignore Interest = iota
	Soon
	Now
)

// Controller is one decision about a kind's objects.
type Controller struct {
	Name string
	// Guard keeps it running while the kind's other controllers cannot.
	Guard bool
	// Serves says that it looks after the objects without a driver.
	Serves bool
	// NeedsDriver keeps it idle while the kind has no driver.
	NeedsDriver bool
	// Wants judges a change that the controller did not make itself. before is nil for a new object and on a resync;
	// after is nil for an object that is gone.
	Wants func(before, after *Object) Interest
	// Reconcile is never called for an object under a FieldDropped hold.
	Reconcile func(context.Context, *Pass) (reconcile.Result, error)

	succeeded, failed atomic.Uint64
}

// task is a work item: a key, never an event.
type task struct {
	controller *Controller
	key        types.NamespacedName
}

// Handle adds a controller.
func (k *Kind) Handle(c *Controller) error {
	if k.Has(c.Name) {
		return fmt.Errorf("%s already has a controller named %q", k.Name, c.Name)
	}
	controllers := append(slices.Clone(*k.controllers.Load()), c)
	k.controllers.Store(&controllers)
	return nil
}

// Transact runs add, which may call Handle, and takes back what it added if it fails.
func (k *Kind) Transact(add func() error) error {
	before := k.controllers.Load()
	err := Recover(k.ctx, add)
	if err != nil {
		k.controllers.Store(before)
	}
	return err
}

// Has reports whether the kind has a controller of this name in this manager.
func (k *Kind) Has(name string) bool { return slices.Contains(k.Controllers(), name) }

// Controllers returns the sorted names of the kind's controllers.
func (k *Kind) Controllers() []string {
	var names []string
	for _, c := range *k.controllers.Load() {
		names = append(names, c.Name)
	}
	slices.Sort(names)
	return names
}

// Enqueue has key reconciled at once by each controller that chosen accepts.
func (k *Kind) Enqueue(key types.NamespacedName, chosen func(*Controller) bool) {
	for _, c := range *k.controllers.Load() {
		if chosen(c) {
			k.lane.Add(task{c, key}, queue.Urgent)
		}
	}
}

// Resync offers the matching objects to the controllers as if they were new.
func (k *Kind) Resync(matches func(*Object) bool) {
	for _, object := range k.objects.List() {
		if matches(object) {
			k.changed(nil, object, watch.Listed)
		}
	}
}

// Offer is Resync for the controllers of one name, in every kind.
func (e *Engine) Offer(name string, matches func(*Object) bool) {
	for _, k := range e.allKinds() {
		for _, c := range *k.controllers.Load() {
			if c.Name != name {
				continue
			}
			for _, object := range k.objects.List() {
				if matches(object) && k.interest(c, nil, object) != Ignore {
					k.lane.Add(task{c, watch.Key(object)}, queue.Routine)
				}
			}
		}
	}
}

func (k *Kind) changed(before, after *Object, origin watch.Origin) {
	if origin == watch.Altered {
		k.doubt()
		before, origin = nil, watch.Listed // No update filter expects this.
	}
	listed := origin == watch.Listed
	var writer *Controller
	subject := after
	if before != nil {
		subject = before
		if after != nil && !listed {
			writer = before.writer.Load()
		}
		// The answer to a write can show more than was written: a webhook's work, or a field that a server with an
		// outdated schema had hidden.
		if writer != nil && !before.SameContent(after) {
			writer = nil
		}
	}
	key := watch.Key(subject)
	if after == nil && k.notes.forget(key) {
		k.WakeSoon()
	}
	if forget := k.Binding().Forget; after == nil && forget != nil {
		forget(key)
	}
	priority := queue.Urgent
	if listed {
		priority = queue.Routine
	}
	for _, c := range *k.controllers.Load() {
		if c == writer {
			continue
		}
		t := task{c, key}
		interest := Now
		// Any change may end a problem, and a held object has been offered to no controller yet.
		if !k.notes.troubled(t) {
			interest = k.interest(c, before, after)
		}
		switch interest {
		case Now:
			k.lane.Add(t, priority)
		case Soon:
			k.lane.AddAfter(t, soon)
		case Ignore:
		}
	}
}

// interest survives a user's predicate that panics, which would otherwise end the process from a watch's goroutine.
func (k *Kind) interest(c *Controller, before, after *Object) Interest {
	interest := Now
	_ = Recover(k.ctx, func() error {
		interest = c.Wants(before, after)
		return nil
	})
	return interest
}

func (k *Kind) work(t task) queue.Outcome {
	c := t.controller
	if !slices.Contains(*k.controllers.Load(), c) || c.NeedsDriver && k.Binding().Name == "" {
		if k.notes.setProblem(t, v1.Problem{}) {
			k.WakeSoon()
		}
		if c.NeedsDriver {
			k.excuse(t.key, handedBack)
		}
		return queue.Outcome{}
	}
	if hindrance, _ := k.hindrance.Load().(string); hindrance != "" && !c.Guard {
		k.excuse(t.key, hindrance)
		return queue.Outcome{}
	}
	if k.outdated() && !c.Guard {
		return queue.Outcome{Retry: true}
	}
	log := withLazyValues(logr.FromContextOrDiscard(k.ctx), "controller", c.Name, "object", t.key)
	ctx, cancel := k.engine.WithReconcileTimeout(logr.NewContext(k.ctx, log))
	defer cancel()

	started := time.Now()
	pass := &Pass{Key: t.key, Object: k.objects.Get(t.key), kind: k, controller: c, snapshot: k.snapshot.Load()}
	var result reconcile.Result
	err := Recover(ctx, func() (err error) {
		if !pass.hold(ctx) {
			result, err = c.Reconcile(ctx, pass)
		}
		return err
	})
	k.engine.metrics.duration.WithLabelValues(c.Name).Observe(time.Since(started).Seconds())

	if errors.Is(err, ErrStale) || k.ctx.Err() != nil {
		return queue.Outcome{Retry: true}
	}
	pass.NoteRights(err)
	news := k.notes.setProblem(t, pass.problem)
	if k.objects.Get(t.key) == nil {
		k.notes.forget(t.key)
	}
	if news {
		k.WakeSoon()
	}
	if err == nil {
		c.succeeded.Add(1)
		return queue.Outcome{Retry: result.Requeue && result.RequeueAfter == 0, After: result.RequeueAfter} //nolint:staticcheck // Users' reconcilers still set Requeue.
	}
	c.failed.Add(1)
	log.Error(err, "Reconcile failed")
	if IsTerminal(err) {
		return queue.Outcome{After: result.RequeueAfter}
	}
	return queue.Outcome{Retry: true}
}

// WithReconcileTimeout bounds one reconcile, with a cause that prints the limit.
func (e *Engine) WithReconcileTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, e.Deps.ReconcileTimeout, timeLimitError(e.Deps.ReconcileTimeout))
}

type timeLimitError time.Duration

func (limit timeLimitError) Error() string {
	return fmt.Sprintf("the reconcile took longer than the limit of %s (--reconcile-timeout)", time.Duration(limit))
}

// IsTerminal reports whether retrying cannot mend err.
func IsTerminal(err error) bool { return errors.Is(err, reconcile.TerminalError(nil)) }

// Explain returns an error's text for a person, without the mark of a terminal one.
func Explain(err error) string { return strings.TrimPrefix(err.Error(), "terminal error: ") }

// Recover turns a panic in users' code into an error, and logs the stack.
func Recover(ctx context.Context, call func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
			logr.FromContextOrDiscard(ctx).Error(err, "Recovered from a panic", "stack", string(debug.Stack()))
		}
	}()
	return call()
}
