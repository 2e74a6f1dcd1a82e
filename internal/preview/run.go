package preview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/blueprint"
	"github.com/crd-registrar/registrar/internal/drivers/children"
	"github.com/crd-registrar/registrar/pkg/controller"
)

const concurrentObjects = 8

// run is one preview.
type run struct {
	proposal Proposal
	limits   controller.Limits
	client   apply.Client
	catalog  *blueprint.Catalog
	// proposed are the kinds whose CRDs the server does not have as they will be.
	proposed   map[schema.GroupVersionKind]apply.Mapping
	kinds      map[string]*kind // by CRD name; nil for one that is not managed
	namespaces sync.Map
}

// subject is one object to forecast.
type subject struct {
	kind *kind
	// live is nil for a new object, and wanted for one that is deleted.
	live, wanted *unstructured.Unstructured
	listedAt     string
	// secrets are those of the parents that have put Secret values into this object.
	secrets []children.Forecast
}

func (s subject) ref() apply.Ref { return apply.RefOf(cmp.Or(s.wanted, s.live)) }

// Run returns, sorted, the effects on the objects that the proposal concerns, and on the managed objects among their
// children. progress may be nil, and its total grows as such children are found.
func Run(ctx context.Context, config *rest.Config, proposal Proposal, limits controller.Limits, progress func(done, total int)) ([]Effect, error) {
	r, err := newRun(config, proposal, limits)
	if err != nil {
		return nil, err
	}
	subjects, err := r.subjects(ctx)
	if err != nil {
		return nil, err
	}
	effects := map[apply.Ref]Effect{}
	var mu sync.Mutex
	done, total := 0, 0
	for range cmp.Or(limits.ChainDepth, controller.DefaultChainDepth) + 1 {
		total += len(subjects)
		var touched []touch
		var group errgroup.Group
		group.SetLimit(concurrentObjects)
		for _, s := range subjects {
			group.Go(func() error {
				effect, touches := r.forecast(ctx, s)
				mu.Lock()
				defer mu.Unlock()
				effects[effect.Object], touched = effect, append(touched, touches...)
				if done++; progress != nil {
					progress(done, total)
				}
				return context.Cause(ctx)
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		if subjects, err = r.managedAmong(ctx, touched); err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(effects), func(a, b Effect) int {
		return cmp.Or(cmp.Compare(a.Object.String(), b.Object.String()), cmp.Compare(a.Object.Group, b.Object.Group))
	}), nil
}

func newRun(config *rest.Config, proposal Proposal, limits controller.Limits) (*run, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // concurrentObjects is the limit.
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	r := &run{proposal: proposal, limits: limits, proposed: map[schema.GroupVersionKind]apply.Mapping{}, kinds: map[string]*kind{}}
	if r.client, err = apply.NewClient(config, httpClient); err != nil {
		return nil, err
	}
	extensions, err := apiextensionsclient.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	r.catalog = &blueprint.Catalog{Mapper: r.client.Mapper, CRDs: extensions.CustomResourceDefinitions(), Proposed: proposal.CRDs}
	return r, nil
}

// subjects returns all objects of the kinds whose CRD or Blueprint is proposed, and the proposed objects.
func (r *run) subjects(ctx context.Context) ([]subject, error) {
	var names []string
	for _, crd := range r.proposal.CRDs {
		names = append(names, crd.Name)
		if err := r.noteProposed(ctx, crd); err != nil {
			return nil, err
		}
	}
	for _, proposed := range r.proposal.Blueprints {
		names = append(names, proposed.Name)
	}
	subjects := map[apply.Ref]subject{}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		k, err := r.kind(ctx, name)
		if err != nil {
			return nil, err
		}
		listed, err := r.list(ctx, k)
		if err != nil {
			return nil, err
		}
		for _, s := range listed {
			subjects[s.ref()] = s
		}
	}

	touches := make([]touch, len(r.proposal.Objects))
	for i, object := range r.proposal.Objects {
		touches[i] = touch{object: object}
	}
	edited, err := r.managedAmong(ctx, touches)
	if err != nil {
		return nil, err
	}
	for _, s := range edited {
		// Applying a manifest that changes nothing is no edit, and ends no hold.
		s.listedAt = subjects[s.ref()].listedAt
		subjects[s.ref()] = s
	}
	return slices.Collect(maps.Values(subjects)), nil
}

// touch is an object that would be written or deleted.
type touch struct {
	object  *unstructured.Unstructured
	deleted bool
	secrets []children.Forecast
}

// managedAmong returns the subjects for those touched objects that have children of their own.
func (r *run) managedAmong(ctx context.Context, touches []touch) ([]subject, error) {
	var subjects []subject
	for _, t := range touches {
		k, err := r.kindOf(ctx, t.object.GroupVersionKind())
		if err != nil {
			return nil, err
		}
		if k == nil {
			continue
		}
		s := subject{kind: k, secrets: t.secrets}
		if s.live, err = r.get(ctx, k, t.object); err != nil {
			return nil, fmt.Errorf("read %s: %w", apply.RefOf(t.object), err)
		}
		if !t.deleted {
			s.wanted = edit(s.live, t.object)
		}
		if s.live != nil || s.wanted != nil {
			subjects = append(subjects, s)
		}
	}
	return subjects, nil
}
