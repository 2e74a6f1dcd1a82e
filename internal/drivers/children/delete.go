package children

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/pkg/driver"
)

// Delete removes the object's children, each by its policy, and is pending until a live list finds none.
func (d *Driver) Delete(ctx context.Context, req *driver.Request) (driver.Result, error) {
	members, err := d.allMembers(ctx, req)
	if err != nil || len(members) == 0 {
		return driver.Result{}, err
	}
	if err := d.remove(ctx, members, false); err != nil {
		return driver.Result{}, err
	}
	if members, err = d.members(ctx, apply.RefOf(req.Object), scopesOf(members)); err != nil {
		return driver.Result{}, err
	}

	var waiting []string
	for _, member := range members {
		namespace, err := d.Engine.Namespaces.Get(ctx, member.GetNamespace())
		if err != nil {
			return driver.Result{}, err
		}
		if namespace.DeletionTimestamp != nil {
			continue // The Namespace's own deletion waits for it.
		}
		message := "waiting for " + member.Ref().String() + " to go"
		if finalizers := member.GetFinalizers(); len(finalizers) > 0 {
			message += ", which has the finalizers " + strings.Join(finalizers, ", ")
		}
		waiting = append(waiting, message)
	}
	return driver.Result{Pending: len(waiting) > 0, Message: summary(waiting)}, nil
}

// Abandon takes the owner label off the object's children.
func (d *Driver) Abandon(ctx context.Context, req *driver.Request) error {
	members, err := d.allMembers(ctx, req)
	if err != nil {
		return err
	}
	return d.remove(ctx, members, true)
}

// allMembers looks where the inventory says. That may have been erased, or put back from an old manifest, so each of
// the Blueprint's kinds that it lacks is searched too.
func (d *Driver) allMembers(ctx context.Context, req *driver.Request) ([]apply.Member, error) {
	scopes, _, err := inventory(req)
	if err != nil {
		return nil, err
	}
	for _, kind := range d.kinds {
		if !slices.ContainsFunc(scopes, func(s apply.Scope) bool { return s.GroupKind() == kind.GroupKind() }) {
			scopes = scopes.With(apply.Scope{Group: kind.Group, Kind: kind.Kind, Namespace: req.Object.GetNamespace()})
		}
	}
	return d.members(ctx, apply.RefOf(req.Object), scopes)
}

func (d *Driver) members(ctx context.Context, owner apply.Ref, scopes apply.Inventory) ([]apply.Member, error) {
	var all []apply.Member
	for _, scope := range scopes {
		members, err := d.Client.Members(ctx, owner, scope)
		if err != nil {
			return nil, err
		}
		all = append(all, members...)
	}
	sortMembers(all)
	return all, nil
}

func (d *Driver) remove(ctx context.Context, members []apply.Member, abandonAll bool) error {
	var failures []error
	for _, member := range members {
		var err error
		switch {
		case abandonAll || d.keeps(member):
			err = d.Client.Abandon(ctx, member)
		case member.GetDeletionTimestamp() == nil:
			err = d.Client.Delete(ctx, member)
		}
		if errors.Is(err, apply.ErrChanged) {
			err = fmt.Errorf("%w: %w", engine.ErrStale, err)
		}
		if err != nil {
			failures = append(failures, err)
		}
	}
	if len(failures) > 0 {
		return combine(failures)
	}
	return nil
}

// keeps lets abandon win, whether the Blueprint says it now or said it when the child was last applied. A child
// whose record was erased may have had that policy.
func (d *Driver) keeps(member apply.Member) bool {
	return member.Record.Abandon || member.Record.ID == "" || d.abandoned[member.Record.ID]
}

func scopesOf(members []apply.Member) apply.Inventory {
	scopes := make([]apply.Scope, len(members))
	for i, member := range members {
		scopes[i] = member.Ref().Scope()
	}
	return apply.Inventory(nil).With(scopes...)
}
