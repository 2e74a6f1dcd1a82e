package children

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/internal/render"
	"github.com/crd-registrar/registrar/pkg/driver"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// plan is what one object needs. Observe makes it, and Apply carries it out.
type plan struct {
	owner   apply.Ref
	input   render.Input
	watches map[schema.GroupVersionKind]*apply.Watch
	missing []error // child kinds that are not installed
	steps   []*step
	surplus []apply.Member
	stored  apply.Inventory
	adopt   bool
}

// step is one desired child.
type step struct {
	desired *apply.Desired
	live    *apply.Live
	watch   *apply.Watch
	apply.Verdict
	// contest is set while someone keeps undoing our writes.
	contest *contest
}

func (s *step) needsWrite(adopt bool) bool {
	switch s.State {
	case apply.Outdated:
		return true
	case apply.Absent, apply.Drifted:
		return s.contest == nil || s.contest.wait <= 0
	case apply.Unowned:
		return adopt
	default:
		return false
	}
}

// Observe renders the object's children and compares them with the cluster's.
func (d *Driver) Observe(ctx context.Context, req *driver.Request) (driver.Observation, error) {
	p, err := d.plan(ctx, req)
	switch {
	case errors.Is(err, render.ErrDuplicate):
		return driver.Observation{UpToDate: true, Result: driver.Result{Pending: true, Reason: k8s.ReasonConflict, Message: err.Error()}}, nil
	case errors.Is(err, apply.ErrSyncing):
		return driver.Observation{}, engine.ErrStale
	case err != nil:
		return driver.Observation{}, err
	}

	seen := driver.Observation{Memo: p}
	var work []string
	for _, s := range p.steps {
		seen.Exists = seen.Exists || s.live != nil
		seen.Foreign = seen.Foreign || s.State == apply.Unowned
		if s.needsWrite(p.adopt) {
			work = append(work, s.difference())
		}
	}
	for _, member := range p.surplus {
		if member.GetDeletionTimestamp() == nil && !p.blocked() {
			work = append(work, member.Ref().String()+" is no longer wanted")
		}
	}
	// An inventory that is out of date is no drift, so there is work to do without a difference to report.
	seen.UpToDate = len(work) == 0 && (req.State == p.inventory().String() || req.ReadOnly)
	// A child that may not be adopted must not keep the others from being repaired.
	seen.Foreign = seen.Foreign && (p.adopt || seen.UpToDate)
	if len(work) > 0 {
		seen.Result.Message = summary(work)
	} else if seen.UpToDate {
		seen.Result, err = d.result(ctx, p)
	}
	return seen, err
}

func (d *Driver) plan(ctx context.Context, req *driver.Request) (*plan, error) {
	p := &plan{
		owner:   apply.RefOf(req.Object),
		input:   render.Input{Object: req.Object, Namespaced: map[schema.GroupVersionKind]bool{}},
		watches: map[schema.GroupVersionKind]*apply.Watch{},
		adopt:   req.Adopt,
	}
	depth := apply.RecordOf(req.Object).Depth + 1
	if depth > d.chainDepth {
		return nil, reconcile.TerminalError(fmt.Errorf(
			"this object ends a chain of %d managed objects that make managed objects, and the limit is %d (--max-chain-depth)", depth, d.chainDepth))
	}
	stored, recorded, err := inventory(req)
	if err != nil {
		return nil, reconcile.TerminalError(err)
	}
	p.stored = stored
	if err := d.watchKinds(ctx, p); err != nil {
		return nil, err
	}

	children, err := render.Children(ctx, d.program, p.input)
	if err != nil {
		return nil, reconcile.TerminalError(err)
	}
	for _, child := range children {
		s := &step{watch: p.watches[child.Object.GroupVersionKind()]}
		record := apply.Record{ID: child.ID, Depth: depth, Abandon: d.abandoned[child.ID]}
		if s.desired, err = apply.Mark(p.owner, child.Object, s.watch.Mapping, record); err != nil {
			return nil, reconcile.TerminalError(err)
		}
		s.see(s.watch.Get(s.desired.Ref))
		// A new object skips the read: its first apply fails by itself if the child exists.
		unconfirmed := s.State == apply.Absent && (recorded || req.ReadOnly)
		if unconfirmed || s.State == apply.Drifted {
			if err := d.reread(ctx, s); err != nil {
				return nil, err
			}
		}
		s.contest = d.contests.current(s.desired.Ref)
		p.steps = append(p.steps, s)
	}
	// A kind may be missing only in the version that the Blueprint names, and then its children are still wanted.
	if len(p.missing) == 0 {
		err = d.findSurplus(ctx, p)
	}
	return p, err
}

func (d *Driver) watchKinds(ctx context.Context, p *plan) error {
	var namespace string
	if len(d.Engine.Deps.Namespaces) > 0 {
		namespace = p.owner.Namespace
	}
	var failure error
	for _, kind := range d.kinds {
		switch watch, err := d.subscription.Watch(ctx, kind, namespace); {
		case errors.Is(err, apply.ErrNotInstalled):
			p.missing = append(p.missing, err)
		case err == nil:
			p.watches[kind], p.input.Namespaced[kind] = watch, watch.Mapping.Namespaced
		case failure == nil || errors.Is(err, apply.ErrSyncing):
			failure = err // The loop goes on, so that all watches start together.
		}
	}
	return failure
}

func (s *step) see(live *apply.Live) {
	s.live, s.Verdict = live, apply.Compare(s.desired, live)
}

func (d *Driver) reread(ctx context.Context, s *step) error {
	live, err := d.Client.Get(ctx, s.desired.Mapping, s.desired.Ref)
	if err == nil {
		s.see(live)
	}
	return err
}

// findSurplus looks in the caches, and lists live where the inventory names a scope that is about to leave it.
func (d *Driver) findSurplus(ctx context.Context, p *plan) error {
	known := sets.Set[apply.Ref]{}
	used := sets.Set[apply.Scope]{}
	for _, s := range p.steps {
		known.Insert(s.desired.Ref)
		used.Insert(s.desired.Scope())
	}
	add := func(members []apply.Member) {
		for _, member := range members {
			if ref := member.Ref(); !known.Has(ref) && (p.owner.Namespace == "" || p.owner.Namespace == ref.Namespace) {
				known.Insert(ref)
				p.surplus = append(p.surplus, member)
			}
		}
	}
	for _, scope := range p.stored {
		if !used.Has(scope) {
			members, err := d.Client.Members(ctx, p.owner, scope)
			if err != nil {
				return err
			}
			add(members)
		}
	}
	for _, watch := range p.watches {
		add(watch.Members(p.owner))
	}
	sortMembers(p.surplus)
	return nil
}

// inventory returns the scopes that hold children now or will after Apply.
func (p *plan) inventory() apply.Inventory {
	var scopes []apply.Scope
	if len(p.missing) > 0 {
		scopes = slices.Clone(p.stored)
	}
	for _, s := range p.steps {
		scopes = append(scopes, s.desired.Scope())
	}
	for _, member := range p.surplus {
		scopes = append(scopes, member.Ref().Scope())
	}
	return apply.Inventory(nil).With(scopes...)
}

func (s *step) difference() string {
	switch s.State {
	case apply.Absent:
		return s.desired.String() + " does not exist"
	case apply.Drifted:
		return s.desired.String() + " was changed in " + s.Detail
	case apply.Unowned:
		return s.desired.String() + " is not adopted yet"
	default:
		return s.desired.String() + " differs from its template"
	}
}

func sortMembers(members []apply.Member) {
	slices.SortFunc(members, func(a, b apply.Member) int { return strings.Compare(a.Ref().String(), b.Ref().String()) })
}
