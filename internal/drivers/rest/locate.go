package rest

import (
	"context"
	"errors"
	"slices"
	"strings"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/render"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// sighting is a resource as it has been read, and where.
type sighting struct {
	*render.Reply
	at         location
	redirected bool
}

// locate returns the object's own resource and brings its location up to date. Nil says that it is certainly gone.
func (p *pass) locate(ctx context.Context) (*sighting, error) {
	r := p.state.Resource
	at, rebased := r.location, r.Base != p.http.BaseURL
	if rebased {
		at = at.under(p.http.BaseURL)
	}
	there, err := p.read(ctx, at)
	if err != nil {
		return nil, err
	}
	ours, err := p.isOurs(ctx, there, !rebased)
	if err != nil {
		return nil, err
	}
	own := there
	if !ours {
		own = nil
	}
	if r.Next != nil && !rebased && (own == nil || own.redirected) {
		if next, err := p.readOwn(ctx, r.Next.location, r.Next.pending()); err != nil {
			return nil, err
		} else if next != nil {
			return p.follow(next), nil
		}
	}
	if own != nil {
		r.location, r.Displaced = own.at, false
		return own, nil
	}
	if p.deleted {
		return nil, p.probe(ctx, at)
	}

	r.Asked, r.Displaced = r.Asked && p.asksToAdopt(), there != nil && (r.Displaced || p.knowsIdentity())
	moved, err := p.pursue(ctx, at)
	switch {
	case err != nil:
		return nil, err
	case moved != nil && (there == nil || p.deleting || p.givesWay(ctx, moved, at)):
		return p.follow(moved), nil
	case moved != nil:
		return nil, p.displaced(ctx, at, moved)
	case there != nil:
		return p.meetStranger(ctx, there, rebased)
	}
	return nil, p.believeAbsence(ctx, at, rebased)
}

// displaced shows the object's own resource in its status, so that what refers to the object stays out of the newcomer.
func (p *pass) displaced(ctx context.Context, taken location, own *sighting) (err error) {
	halt := conflict("%s is now another resource, and this object's own (identity %s) has moved to %s; "+
		"neither is changed until the first goes or this object names the second", taken.Ref, p.state.Resource.Identity, own.at.Ref)
	p.api.See(own.Reply)
	if halt.result.Status, halt.result.Conditions, err = p.api.Status(ctx); err != nil {
		return err
	}
	return halt
}

// follow takes a place at which the resource has been recognised.
func (p *pass) follow(to *sighting) *sighting {
	r := p.state.Resource
	r.location, r.Next, r.Displaced = to.at, nil, false
	return to
}

// givesWay reports whether the object has been edited to ask no longer for a place that another resource has taken.
func (p *pass) givesWay(ctx context.Context, own *sighting, taken location) bool {
	sent := p.state.Resource.Sent
	at, err := p.place(ctx, own.Holding(overlay(own.Body, p.wanted.body)))
	return err == nil && at.Ref != taken.Ref && (p.wanted.Body != sent.Body || p.wanted.readdressed(sent))
}

func (p *pass) meetStranger(ctx context.Context, there *sighting, rebased bool) (*sighting, error) {
	r := p.state.Resource
	unknown := rebased && !p.knowsIdentity()
	if p.asksAnew() || unknown && !p.deleting && p.adoption == v1.AdoptionAlways {
		return there, p.adopt(ctx, there)
	}
	if unknown {
		return nil, conflict("baseURL has changed from %s, and no identity tells whether %s is this object's resource; restore baseURL%s",
			r.Base, there.at.Ref, p.orAskAnew("take that one"))
	}
	return nil, conflict("%s is now another resource: this object's own (identity %s) was renamed or deleted, and is not found; put it back%s",
		there.at.Ref, r.Identity, p.orAskAnew("take the other"))
}

func (p *pass) believeAbsence(ctx context.Context, at location, rebased bool) error {
	r := p.state.Resource
	if p.updated {
		r.Phase = accepted // The update has moved it to somewhere unknown, and a create would make a second.
	}
	switch {
	case rebased && !p.asksAnew():
		return conflict("baseURL has changed from %s, where the resource may still be, and %s is absent; restore baseURL%s",
			r.Base, at.Ref, p.orAskAnew("start afresh"))
	case r.Phase == accepted && !p.asksToRetry():
		return waiting(k8s.ReasonCreating, "the API has accepted the resource, but does not show it at %s yet%s", at.Ref, p.retryHint())
	}
	return p.probe(ctx, at)
}

// read returns whatever is at a location, or nil. From a list, that can only be the object's own.
func (p *pass) read(ctx context.Context, at location) (*sighting, error) {
	if !p.readsList() {
		return p.fetch(ctx, at)
	}
	item, err := p.listed(ctx, at)
	if item == nil {
		return nil, err
	}
	return &sighting{Reply: item, at: at}, nil
}

func (p *pass) fetch(ctx context.Context, at location) (*sighting, error) {
	r, err := p.get(ctx, at.Ref)
	if err != nil {
		return nil, err
	}
	if absent, err := r.absent(ctx); absent || err != nil {
		return nil, err
	}
	if r.movedTo != "" {
		at.Ref = r.movedTo
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	// A temporary redirect counts where it leads to the ref that the reply gives.
	if r.detoured {
		if ref, err := p.api.URL(ctx, p.http.Ref, &r.Reply); err == nil && ref == r.URL.String() {
			at.Ref = ref
		}
	}
	return &sighting{Reply: &r.Reply, at: at, redirected: r.movedTo != "" || r.detoured}, nil
}

// readOwn returns nil for another resource. presumed is the verdict where no identity gives one.
func (p *pass) readOwn(ctx context.Context, at location, presumed bool) (*sighting, error) {
	there, err := p.read(ctx, at)
	if err != nil {
		return nil, err
	}
	if ours, err := p.isOurs(ctx, there, presumed); !ours {
		return nil, err
	}
	return there, nil
}

func (p *pass) isOurs(ctx context.Context, there *sighting, presumed bool) (bool, error) {
	if there == nil || !p.knowsIdentity() {
		return there != nil && presumed && !p.state.Resource.Displaced, nil
	}
	identity, err := p.identity(ctx, there.Reply)
	return err == nil && identity == p.state.Resource.Identity, err
}

// knowsIdentity is false after the Blueprint's expression has changed, whose values no longer compare. That must not
// make a newcomer the object's own, though.
func (p *pass) knowsIdentity() bool {
	r := p.state.Resource
	return p.http.Identity != nil && r.Identity != "" && (r.IdentityBy == p.identityBy() || r.Displaced)
}

func (p *pass) identityBy() string {
	return p.hash(strings.Join(strings.Fields(p.http.Source.Identity), ""))
}

func (p *pass) identity(ctx context.Context, reply *render.Reply) (string, error) {
	identity, err := p.api.Text(ctx, p.http.Identity, reply)
	if err == nil && identity == "" {
		err = errors.New(p.http.Identity.Path() + ": is empty")
	}
	return identity, err
}

// key is empty if the server has no part in the ref, or if reply lacks that part.
func (p *pass) key(ctx context.Context, reply *render.Reply) string {
	values, _ := p.api.Values(ctx, p.http.Ref, reply, func(part compile.PathPart) bool { return part.FromReply })
	return strings.Join(values, "/")
}

// listed returns the object's own resource from a location's list, or nil, by the best evidence that there is.
func (p *pass) listed(ctx context.Context, at location) (found *render.Reply, err error) {
	if at.Find == "" {
		// The Blueprint has got its find since the location was stored.
		if at, err = p.place(ctx, nil); err != nil {
			return nil, err
		}
	}
	r, then, scan := p.state.Resource, p.asOf(at.Content), p.scanSurely
	if p.deleted {
		scan = p.scan
	}
	err = scan(ctx, at.Find, func(item *render.Reply) (ours bool, err error) {
		switch {
		case p.knowsIdentity():
			ours, err = p.isOurs(ctx, &sighting{Reply: item}, false)
		case r.Key != "" && r.Sent.Layout == p.layout():
			ours = p.key(ctx, item) == r.Key
		default:
			ours, err = then.api.Holds(ctx, p.http.Find.Match, item)
		}
		if ours {
			found = item
		}
		return ours, err
	})
	if errors.As(err, new(noListError)) {
		return nil, nil
	}
	return found, err
}

// pursue looks for a resource that has left its place: where the object now puts it, and in its lists.
func (p *pass) pursue(ctx context.Context, from location) (*sighting, error) {
	r, now := p.state.Resource, from
	// A key is good only under one parent.
	if !p.knowsIdentity() && (!p.readsList() || r.Key == "" || p.wanted == nil || p.wanted.Address != r.Sent.Address || r.Base != from.Base) {
		return nil, nil
	}
	if p.wanted != nil {
		var err error
		if now, err = p.place(ctx, nil); err != nil {
			return nil, err
		}
	}
	if now.Ref != "" && now.Ref != from.Ref && !p.readsList() {
		if own, err := p.readOwn(ctx, now, false); own != nil || err != nil {
			return own, err
		}
	}
	for _, list := range slices.Compact([]string{from.Find, now.Find}) {
		if list == "" || p.http.Find == nil || p.readsList() && list == from.Find {
			continue
		}
		item, err := p.listed(ctx, location{Find: list})
		if err != nil {
			return nil, err
		}
		if item != nil {
			return p.reach(ctx, item, list)
		}
	}
	return nil, nil
}

// reach reads the resource that a list has shown to be the object's own.
func (p *pass) reach(ctx context.Context, item *render.Reply, list string) (*sighting, error) {
	at, err := p.place(ctx, item)
	if err != nil {
		return nil, err
	}
	if at.Find = list; at.Ref != "" {
		if own, err := p.readOwn(ctx, at, true); own != nil || err != nil {
			return own, err
		}
	}
	return nil, conflict("this object's resource (identity %s) is still in the list %s, but has moved to where the Blueprint's ref cannot follow; "+
		"move it back, or build ref from response", p.state.Resource.Identity, list)
}
