package rest

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// AdoptionOf returns the adoption of a Blueprint with http. Its credentials usually reach far beyond any one tenant,
// so the default is Never.
func AdoptionOf(spec *v1.BlueprintSpec) v1.Adoption { return cmp.Or(spec.Adoption, v1.AdoptionNever) }

func (p *pass) annotation(name string) string { return p.req.Object.GetAnnotations()[name] }

func (p *pass) asksToAdopt() bool { return p.annotation(k8s.AdoptAnnotation) == "true" }

// asksAnew is the request that gives up one resource for another. An annotation left from earlier is none.
func (p *pass) asksAnew() bool {
	return !p.deleting && p.req.Adopt && p.asksToAdopt() && !p.state.Resource.Asked
}

func (p *pass) orAskAnew(purpose string) string {
	switch {
	case p.deleting:
		return ""
	case p.state.Resource.Asked && p.adoption != v1.AdoptionNever:
		return fmt.Sprintf(" or, to %s, remove the annotation %s and set it again", purpose, k8s.AdoptAnnotation)
	}
	return fmt.Sprintf(" or, to %s, %s", purpose, p.howToAdopt())
}

func (p *pass) howToAdopt() string {
	how := "annotate this object with " + k8s.AdoptAnnotation + "=true"
	if p.adoption == v1.AdoptionNever {
		return "change the Blueprint's adoption from Never to OnRequest and " + how
	}
	return how
}

// mirror returns the ref that a restored object remembers. Once the object has a record, the annotation only echoes it.
func (p *pass) mirror() string {
	if p.req.State != "" {
		return ""
	}
	return p.annotation(k8s.ExternalRefAnnotation)
}

// recall reads the resource that the mirror names, when no search has found one. A tenant can write the annotation,
// so it must be a ref that this object could have.
func (p *pass) recall(ctx context.Context, at location, mirror string) (*sighting, error) {
	if at.Ref != "" || p.readsList() || p.otherOwner(resource{location: location{Ref: mirror}}) != "" {
		return nil, nil
	}
	switch plausible, err := p.api.CouldBeRef(ctx, mirror); {
	case err != nil, !plausible && p.http.Find != nil:
		return nil, err
	case !plausible:
		return nil, conflict("the annotation %s says that this object has had a resource, at a URL that cannot be checked to be its own; "+
			"to create another, remove the annotation", k8s.ExternalRefAnnotation)
	}
	at.Ref = mirror
	found, err := p.fetch(ctx, at)
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return nil, p.probe(ctx, at)
	case p.http.Find != nil:
		return nil, conflict("the annotation %s names %s, which exists but does not match this object; make them match or, to create another, remove the annotation",
			k8s.ExternalRefAnnotation, mirror)
	}
	return found, nil
}

// offer adopts a foreign resource if the object may. mirrored says that the object remembers it as its own.
func (p *pass) offer(ctx context.Context, found *sighting, mirrored bool) error {
	if !p.deleting && (p.req.Adopt || mirrored && p.adoption != v1.AdoptionNever) {
		return p.adopt(ctx, found)
	}
	if p.deleting {
		return conflict("%s may or may not be what this object has created", found.at.Ref)
	}
	r := resource{location: found.at}
	if err := p.describe(ctx, &r, found); err != nil {
		return err
	}
	if err := p.checkUnowned(r); err != nil {
		return err
	}
	halt := conflict("%s already exists; to take it over, %s", found.at.Ref, p.howToAdopt())
	halt.foreign = true
	return halt
}

func (p *pass) adopt(ctx context.Context, found *sighting) error {
	r := resource{location: found.at, Sent: p.wanted.stamps}
	if (r.Sent.WriteOnly != "" || found.Body == nil && p.wanted.body != nil) && p.http.Update != nil && !p.req.ReadOnly {
		r.Sent.Body = "" // Only a write makes sure of what cannot be read.
	}
	if err := p.claim(ctx, r, found); err != nil {
		return err
	}
	// A request that was restored with the object must not replace what is adopted.
	p.adopted, p.state.Retry = true, p.annotation(k8s.RetryCreateAnnotation)
	return nil
}

// claim makes a resource that was found the object's own, unless it is another object's.
func (p *pass) claim(ctx context.Context, r resource, found *sighting) error {
	if err := p.describe(ctx, &r, found); err != nil {
		return err
	}
	if err := p.checkUnowned(r); err != nil {
		return err
	}
	p.own(r)
	p.claims = true
	return nil
}

func (p *pass) own(r resource) {
	r.Asked = p.asksToAdopt()
	p.state.Resource, p.state.Intent = &r, nil
	p.updated, p.deleted = false, false
}

// describe notes what the resource is recognised by.
func (p *pass) describe(ctx context.Context, r *resource, seen *sighting) (err error) {
	if r.Key = ""; p.http.Find != nil {
		r.Key = p.key(ctx, seen.Reply)
	}
	if p.http.Identity == nil {
		r.Identity, r.IdentityBy = "", ""
		return nil
	}
	identity, err := p.identity(ctx, seen.Reply)
	if err == nil {
		r.Identity, r.IdentityBy = identity, p.identityBy()
	}
	return err
}

func (p *pass) checkUnowned(r resource) error {
	if other := p.otherOwner(r); other != "" {
		return conflict("%s belongs to %s", r.Ref, other)
	}
	return nil
}

// otherOwner names the object of this kind that has a resource, if this one is not it.
func (p *pass) otherOwner(r resource) string { return p.rival(r, false) }

// rival, if intends is set, also counts an object that is about to create at the resource's ref.
func (p *pass) rival(r resource, intends bool) string {
	ref, identity := encode(r.Ref), `"identity":`+encode(r.Identity)
	for _, object := range p.kind.List() {
		text := engine.StateOf(object.Unstructured)
		if object.GetUID() == p.req.Object.GetUID() || !strings.Contains(text, ref) && !strings.Contains(text, identity) {
			continue
		}
		theirs, _ := parseState(text)
		if intends && theirs.Intent != nil && theirs.Intent.Ref == r.Ref {
			return apply.RefOf(object.Unstructured).String()
		}
		if theirs.Resource == nil {
			continue
		}
		same := theirs.Resource.Ref == r.Ref
		if r.Identity != "" && theirs.Resource.Identity != "" {
			same = theirs.Resource.Identity == r.Identity && theirs.Resource.Base == r.Base
		}
		if same {
			return apply.RefOf(object.Unstructured).String()
		}
	}
	return ""
}

// saveClaim lets only the first of two objects have a resource that both have found unowned.
func (p *pass) saveClaim(ctx context.Context) error {
	p.claiming.Lock()
	defer p.claiming.Unlock()
	if p.otherOwner(*p.state.Resource) != "" {
		return engine.ErrStale
	}
	err := p.req.Checkpoint(ctx, p.state.String())
	p.claims = err != nil
	return err
}

// saveIntent lets only the first of two objects create at one ref, where nothing would tell their resources apart.
func (p *pass) saveIntent(ctx context.Context) error {
	if at := p.state.Intent.location; at.Ref != "" && p.http.Identity == nil {
		p.claiming.Lock()
		defer p.claiming.Unlock()
		if other := p.rival(resource{location: at}, true); other != "" {
			return conflict("%s belongs to %s", at.Ref, other)
		}
	}
	return p.req.Checkpoint(ctx, p.state.String())
}
