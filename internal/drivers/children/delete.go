package children

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/pkg/driver"
)

// Delete removes the object's children, each by its policy, and is pending until a live list finds none. It renders
// nothing, so neither a broken Blueprint nor a deleted input can hold it up.
func (d *Driver) Delete(ctx context.Context, req *driver.Request) (driver.Result, error) {
	p, err := d.newPass(ctx, req)
	if err != nil {
		return driver.Result{}, err
	}
	left, err := p.removeAll(ctx, p.keeps)
	var waiting []string
	for _, member := range nextToGo(left) {
		message := "waiting for " + member.Ref().String() + " to go"
		if finalizers := member.GetFinalizers(); len(finalizers) > 0 {
			message += ", which has the finalizers " + strings.Join(finalizers, ", ")
		}
		waiting = append(waiting, message)
	}
	return driver.Result{Pending: len(waiting) > 0, Message: summary(waiting)}, p.safe(err)
}

// Abandon takes the owner label off the object's children.
func (d *Driver) Abandon(ctx context.Context, req *driver.Request) error {
	p, err := d.newPass(ctx, req)
	if err != nil {
		return err
	}
	_, err = p.removeAll(ctx, func(apply.Member) bool { return true })
	return p.safe(err)
}

// removeAll looks where the ledger or a cache says or, if the ledger was erased, wherever the Blueprint allows a child.
func (p *pass) removeAll(ctx context.Context, keeps func(apply.Member) bool) ([]apply.Member, error) {
	scopes := p.stored.Scopes.With(p.scopesOf(p.cachedMembers(nil, nil, nil))...)
	if !p.recorded {
		scopes = scopes.With(p.possibleScopes()...)
	}
	members, err := p.members(ctx, scopes)
	if err != nil {
		return nil, err
	}
	return p.remove(ctx, members, keeps)
}

// remove abandons the members that keeps accepts and deletes the others, dependants first. It returns those that are left.
func (p *pass) remove(ctx context.Context, members []apply.Member, keeps func(apply.Member) bool) ([]apply.Member, error) {
	var left []apply.Member
	var failures []error
	for _, member := range members {
		switch doomed, err := p.doomed(ctx, member); {
		case err != nil:
			failures = append(failures, err)
		case doomed:
		case keeps(member):
			failures = append(failures, p.abandon(ctx, member))
		default:
			left = append(left, member)
		}
	}
	for len(left) > 0 && errors.Join(failures...) == nil {
		batch := nextToGo(left)
		rank := batch[0].Record.Rank
		lingering, err := p.delete(ctx, batch)
		failures = append(failures, err)
		left = append(slices.DeleteFunc(left, func(m apply.Member) bool { return m.Record.Rank == rank }), lingering...)
		if len(lingering) > 0 {
			break
		}
	}
	if failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil }); len(failures) > 0 {
		return nil, combine(failures)
	}
	return left, nil
}

// nextToGo returns the members of the highest rank, which nothing that is left depends on.
func nextToGo(members []apply.Member) []apply.Member {
	rank := 0
	for _, member := range members {
		rank = max(rank, member.Record.Rank)
	}
	return slices.DeleteFunc(slices.Clone(members), func(member apply.Member) bool { return member.Record.Rank < rank })
}

// doomed reports whether a child is in a terminating Namespace, where it counts as gone: nothing can save it, and the
// rights to delete it may have gone before it.
func (p *pass) doomed(ctx context.Context, member apply.Member) (bool, error) {
	namespace := p.home
	if name := member.GetNamespace(); name != p.owner.Namespace {
		var err error
		if namespace, err = p.namespace(ctx, name); err != nil {
			return false, err
		}
	}
	return namespace.DeletionTimestamp != nil, nil
}

// delete returns the members that a live list still finds afterwards.
func (p *pass) delete(ctx context.Context, batch []apply.Member) ([]apply.Member, error) {
	uids := sets.Set[types.UID]{}
	for _, member := range batch {
		uids.Insert(member.GetUID())
		if member.GetDeletionTimestamp() != nil {
			continue
		}
		if p.preview != nil {
			p.preview.note(Delete, member.Live, nil)
			continue
		}
		p.contests.forgive(member.Ref())
		err := p.actor.Delete(ctx, member)
		if p.lostRights(err) {
			uids.Delete(member.GetUID())
			err = p.abandon(ctx, member)
		}
		if err != nil {
			return nil, err
		}
	}
	if p.preview != nil {
		return nil, nil
	}
	scopes := p.scopesOf(batch)
	for _, scope := range scopes {
		delete(p.searched, scope)
	}
	members, err := p.members(ctx, scopes)
	if err != nil {
		return nil, err
	}
	lingering := slices.DeleteFunc(members, func(member apply.Member) bool { return !uids.Has(member.GetUID()) })
	for _, member := range lingering {
		uids.Delete(member.GetUID())
	}
	p.subscription.Evict(slices.DeleteFunc(batch, func(member apply.Member) bool { return !uids.Has(member.GetUID()) }))
	return lingering, nil
}

func (p *pass) abandon(ctx context.Context, member apply.Member) error {
	if p.preview != nil {
		p.preview.note(Abandon, member.Live, member.Live)
		return nil
	}
	if p.held(member.Ref()) {
		return errors.New(heldMessage(member.Ref()))
	}
	err := p.actor.Abandon(ctx, member)
	if p.lostRights(err) {
		// Only our own label changes. If even that is refused, the child is left as an orphan.
		if err = p.client.Abandon(ctx, member); apierrors.IsForbidden(err) {
			return nil
		}
	}
	if errors.Is(err, apply.ErrChanged) {
		return fmt.Errorf("%w: %w", engine.ErrStale, err)
	}
	return err
}

// lostRights reports whether a refusal is for good, because the service account is going with its Namespace.
func (p *pass) lostRights(err error) bool {
	return apierrors.IsForbidden(err) && p.Spec.ServiceAccountName != "" && p.home.DeletionTimestamp != nil
}

// keeps lets abandon win, whether the Blueprint says it now or said it when the child was last applied. A child
// whose record was erased may have had that policy.
func (p *pass) keeps(member apply.Member) bool {
	id := member.Record.ID
	if member.Record.Abandon || id == "" || p.abandoned[id] {
		return true
	}
	present := p.Present()
	return present != nil && (present.DeletionPolicy.Is(v1.DeletionPolicyAbandon) || abandonedByName(present, id))
}

func abandonedByName(spec *v1.BlueprintSpec, id string) bool {
	return slices.ContainsFunc(spec.Resources, func(r v1.Resource) bool { return r.ID == id && r.DeletionPolicy.Is(v1.DeletionPolicyAbandon) })
}
