package children

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/internal/render"
)

// round is one render of the object, and what the cluster needs in order to match it. It is the render's Cluster.
type round struct {
	*pass
	output  *render.Output
	steps   []*step
	lookups []apply.Lookup
	// surplus are children that are no longer wanted, and spared those that may still be.
	surplus, spared []apply.Member

	syncing     bool // a watch is not ready, so the round is void
	kindMissing bool
}

// found is the answer to a lookup.
type found = []*unstructured.Unstructured

// plan starts a new round.
func (p *pass) plan(ctx context.Context) error {
	if depth, limit := p.depth, p.Program.Limits.ChainDepth; depth > limit {
		return reconcile.TerminalError(fmt.Errorf(
			"this object ends a chain of %d managed objects that make managed objects, and the limit is %d (--max-chain-depth)", depth, limit))
	}
	r := &round{pass: p}
	output, err := render.Run(ctx, p.Program, render.Request{Object: p.req.Object, Namespace: p.home, Cluster: r})
	switch {
	case r.syncing:
		p.subscription.AwaitLists(ctx)
		return engine.ErrStale
	case err != nil && render.IsMistake(err):
		return reconcile.TerminalError(err)
	case err != nil:
		return err
	}
	r.output, p.outputs = output, append(p.outputs, output)
	if p.subscription != nil {
		p.subscription.FollowOnly(p.owner.Key(), r.lookups)
	}
	if err := r.judge(ctx); err != nil {
		return err
	}
	if err := r.findSurplus(ctx); err != nil {
		return err
	}
	p.round = r
	return nil
}

// replan follows a round's writes. It renders again only if that could give other children or other steps.
func (p *pass) replan(ctx context.Context) error {
	r := p.round
	unsettled := func(s *step) bool { return s.State != apply.Current || s.child.Resource.RunOnce }
	// What is to be pruned may have changed hands during the writes.
	if p.Program.Interdependent || len(r.surplus) > 0 || slices.ContainsFunc(r.steps, unsettled) {
		return p.plan(ctx)
	}
	live := make(map[*render.Child]*unstructured.Unstructured, len(r.steps))
	for _, s := range r.steps {
		live[s.child], s.contest = s.live.Unstructured, r.contests.current(s.desired.Ref)
	}
	r.output.Refresh(func(child *render.Child) *unstructured.Unstructured { return live[child] })
	return r.judge(ctx)
}

// Namespaced implements render.Cluster.
func (r *round) Namespaced(ctx context.Context, kind schema.GroupVersionKind) (bool, error) {
	mapping, err := r.mapping(ctx, kind)
	if errors.Is(err, apply.ErrNotInstalled) {
		r.kindMissing = true
		return false, render.ErrNotInstalled
	}
	return mapping.Namespaced, err
}

// Inputs implements render.Cluster.
func (r *round) Inputs(ctx context.Context, query render.Query) ([]*unstructured.Unstructured, error) {
	mapping, err := r.mapping(ctx, query.GVK)
	if err != nil {
		return nil, err
	}
	lookup := apply.Lookup{Ref: apply.Ref{GroupKind: query.GVK.GroupKind(), Namespace: query.Namespace, Name: query.Name}, Mapping: mapping, Selector: query.Selector}
	if working, err := r.follow(lookup); !working {
		return nil, err
	}
	key := fmt.Sprint(query.ID, " ", lookup.Ref, " ", query.Selector)
	if _, read := r.inputs[key]; !read {
		objects, err := r.read(ctx, lookup)
		if err != nil {
			return nil, err
		}
		if r.preview != nil {
			objects = r.preview.foresee(lookup, objects)
		}
		r.inputs[key] = objects
	}
	return r.inputs[key], nil
}

// read answers a lookup that is followed.
func (p *pass) read(ctx context.Context, lookup apply.Lookup) (found, error) {
	if p.subscription == nil {
		return p.actor.Read(ctx, lookup)
	}
	if objects, known := p.subscription.Recall(lookup); known && p.mayRecall {
		p.recalled = true
		return objects, nil
	}
	return p.subscription.Read(ctx, p.actor, lookup)
}

func (r *round) follow(lookup apply.Lookup) (working bool, err error) {
	if r.subscription == nil {
		return true, nil
	}
	r.lookups = append(r.lookups, lookup)
	return r.working(r.subscription.Follow(r.owner.Key(), lookup))
}

// working lets the render go on past a watch that is starting, so that the others start together with it.
func (r *round) working(err error) (bool, error) {
	if errors.Is(err, apply.ErrSyncing) {
		r.syncing = true
		return false, nil
	}
	return err == nil, err
}

// Live implements render.Cluster. It makes the child's step, and shows its siblings only what is the object's own.
func (r *round) Live(ctx context.Context, child *render.Child) (*unstructured.Unstructured, error) {
	resource := child.Resource
	mapping, err := r.mapping(ctx, resource.GVK)
	if err != nil {
		return nil, err
	}
	s := &step{child: child}
	s.desired, err = apply.Mark(r.owner, child.Object, mapping, apply.Terms{
		Record:  apply.Record{ID: resource.ID, Depth: r.depth, Rank: resource.Rank, Abandon: r.abandoned[resource.ID]},
		SetOnce: resource.SetOnce,
		RunOnce: resource.RunOnce,
		Shared:  resource.Shared,
	})
	if err != nil {
		return nil, err
	}
	if resource.RunOnce {
		// A run that this object never started was that of an earlier object of its name.
		if !r.started.Has(s.desired.Token) {
			r.finishedRuns.Delete(s.desired.Ref)
		}
		buried, _ := r.finishedRuns.Get(s.desired.Ref)
		s.finished = buried == s.desired.Token || r.finished.Has(s.desired.Token)
	}
	if working, err := r.look(ctx, s); !working {
		return nil, err
	}
	if s.State == apply.Terminating && resource.Recreate {
		r.replaced.Set(s.desired.Ref, s.live, graveMemory) // Its deletion may be from before a restart.
	}
	s.contest = r.contests.current(s.desired.Ref)
	r.steps = append(r.steps, s)

	switch {
	case s.ours() && s.State != apply.Terminating && !s.superseded():
		return s.live.Unstructured, nil
	case s.finished:
		return child.Object, nil
	}
	return nil, nil
}

// look finds the step's live object: in what the pass knows, else in the cache, else by a read.
func (r *round) look(ctx context.Context, s *step) (working bool, err error) {
	ref := s.desired.Ref
	lookup := apply.Lookup{Ref: ref, Mapping: s.desired.Mapping}
	cached := r.subscription != nil && !s.child.Resource.Shared
	if cached {
		s.cache, err = r.subscription.Cache(s.desired)
		working, err = r.working(err)
	} else {
		working, err = r.follow(lookup)
	}
	if !working {
		return false, err
	}

	if live, known := r.known[ref]; known {
		s.see(live)
		if record, written := r.written[ref]; written && record == s.desired.Record && s.State != apply.Terminating {
			s.Verdict = apply.Verdict{State: apply.Current} // Whatever the server has made of it, once is enough.
		}
		return true, nil
	}
	if !cached && r.mayRecall {
		objects, err := r.read(ctx, lookup)
		if len(objects) > 0 {
			s.see(&apply.Live{Unstructured: objects[0]})
		}
		if len(objects) > 0 || err != nil {
			return err == nil, err
		}
	}
	if cached {
		s.see(s.cache.Get(ref.Key()))
		// A new object skips the read: its first apply fails by itself if the child exists.
		unconfirmed := s.State == apply.Absent && !s.finished && (r.recorded || r.req.ReadOnly)
		if !unconfirmed && s.State != apply.Drifted {
			return true, nil
		}
	}
	err = r.reread(ctx, s)
	return err == nil, err
}

func (p *pass) reread(ctx context.Context, s *step) error {
	live, err := p.actor.Get(ctx, s.desired.Mapping, s.desired.Ref)
	if err == nil {
		p.known[s.desired.Ref] = live
		s.see(live)
	}
	return err
}
