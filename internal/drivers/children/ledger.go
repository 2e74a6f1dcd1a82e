package children

import (
	"slices"

	"github.com/crd-registrar/registrar/internal/apply"
)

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
		if len(resource.DependsOn) > 0 && s.awaits == "" && !s.finished && (s.ours() || s.needsWrite(r.req.Adopt) || s.contest != nil) {
			started[resource.ID] = append(started[resource.ID], s.desired.Token)
		}
		if s.finished {
			finished[resource.ID] = append(finished[resource.ID], s.desired.Token)
		}
	}

	// A run stays finished while its resource waits or is switched off.
	for id, tokens := range r.stored.Finished {
		if !rendered[id] && r.declares(id) {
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
