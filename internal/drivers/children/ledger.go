package children

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/compile"
)

// remember takes the tokens of a ledger that is stored.
func (p *pass) remember(ledger apply.Ledger) {
	all := func(byID map[string][]string) sets.Set[string] {
		return sets.New(slices.Concat(slices.Collect(maps.Values(byID))...)...)
	}
	p.stored.Started, p.stored.Finished = ledger.Started, ledger.Finished
	p.started, p.finished = all(ledger.Started), all(ledger.Finished)
}

// ledger returns what the object must remember once the round's writes are made.
func (r *round) ledger() apply.Ledger {
	scopes := r.scopesOf(slices.Concat(r.surplus, r.spared))
	started, finished := map[string][]string{}, map[string][]string{}
	rendered := map[string]bool{}
	for _, s := range r.steps {
		resource := s.child.Resource
		rendered[resource.ID] = true
		if !resource.Shared {
			scopes = append(scopes, r.owner.ScopeOf(s.desired.Ref))
		}
		if gated := len(resource.DependsOn) > 0 || resource.RunOnce; gated && s.awaits == "" && !s.finished && (s.ours() || s.needsWrite(r.req.Adopt) || s.contest != nil) {
			started[resource.ID] = append(started[resource.ID], s.desired.Token)
		}
		if s.finished {
			finished[resource.ID] = append(finished[resource.ID], s.desired.Token)
		}
	}

	// A run stays finished while its resource waits or is switched off, perhaps under a new ID.
	unrendered := slices.ContainsFunc(r.Program.Resources, func(resource *compile.Resource) bool { return resource.RunOnce && !rendered[resource.ID] })
	for id, tokens := range r.stored.Finished {
		if !rendered[id] && (r.declares(id) || unrendered) {
			finished[id] = tokens
		}
	}
	for _, waiting := range r.output.Waiting {
		if tokens := r.stored.Started[waiting.ID]; len(tokens) > 0 && !waiting.Input {
			started[waiting.ID] = tokens
		}
	}
	if r.kindMissing {
		scopes = append(scopes, r.stored.Scopes...) // The kind may be back, with its objects.
	}
	return apply.Ledger{Scopes: scopes.With(), Started: started, Finished: finished}
}
