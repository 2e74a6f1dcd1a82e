package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crd-registrar/registrar/internal/watch"
)

// ErrSyncing says that a watch has only just started. Its subscribers are told when it is ready.
var ErrSyncing = errors.New("the watch is starting")

// firstListWait is how long after a watch's start workers may be held up for it.
const firstListWait = 10 * time.Second

type watchKey struct {
	kind      schema.GroupVersionKind
	mapping   Mapping
	namespace string
}

// pool holds one informer per key for as long as some subscription needs it.
type pool[T watch.Object] struct {
	mapper *Mapper
	start  func(key watchKey, subscribers func() []*Subscription, onHealth func()) *watch.Informer[T]

	mu      sync.Mutex
	entries map[watchKey]*pooled[T]
}

type pooled[T watch.Object] struct {
	informer    *watch.Informer[T]
	subscribers sets.Set[*Subscription]
	// starting ends with the informer's first news, or after firstListWait.
	starting <-chan struct{}
}

// get returns the working informer of a kind in a namespace, or in all, and starts it if need be. It never waits.
func (p *pool[T]) get(s *Subscription, key watchKey) (*watch.Informer[T], error) {
	informer := p.hold(s, key)
	if informer == nil {
		return nil, ErrSyncing
	}
	switch health := informer.Health(); {
	case apierrors.IsNotFound(health.Err):
		p.mapper.Forget(key.kind.Group)
		p.drop(s, func(held watchKey) bool { return held.kind == key.kind })
		return nil, ErrSyncing
	case health.Failed, apierrors.IsForbidden(health.Err):
		return nil, fmt.Errorf("watch %s: %w", key.mapping.GroupResource(), health.Err)
	case !health.Synced:
		return nil, ErrSyncing
	}
	return informer, nil
}

func (p *pool[T]) hold(s *Subscription, key watchKey) *watch.Informer[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.closed.Load() {
		return nil
	}
	entry := p.entries[key]
	if entry == nil {
		starting, started := context.WithTimeout(s.watches.ctx, firstListWait)
		entry = &pooled[T]{subscribers: sets.Set[*Subscription]{}, starting: starting.Done()}
		subscribers := func() []*Subscription {
			p.mu.Lock()
			defer p.mu.Unlock()
			return slices.Collect(maps.Keys(entry.subscribers))
		}
		entry.informer = p.start(key, subscribers, func() {
			defer started()
			for _, s := range subscribers() {
				s.listener.OnHealth()
			}
		})
		p.entries[key] = entry
	}
	entry.subscribers.Insert(s)
	return entry.informer
}

func (p *pool[T]) drop(s *Subscription, unwanted func(watchKey) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key, entry := range p.entries {
		if unwanted(key) && entry.subscribers.Delete(s).Len() == 0 {
			entry.informer.Stop()
			delete(p.entries, key)
		}
	}
}

// held returns the informers that a subscription holds.
func (p *pool[T]) held(s *Subscription) map[watchKey]*watch.Informer[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	informers := map[watchKey]*watch.Informer[T]{}
	for key, entry := range p.entries {
		if entry.subscribers.Has(s) {
			informers[key] = entry.informer
		}
	}
	return informers
}

func (p *pool[T]) awaitLists(ctx context.Context, s *Subscription) {
	p.mu.Lock()
	var starts []<-chan struct{}
	for _, entry := range p.entries {
		if entry.subscribers.Has(s) {
			starts = append(starts, entry.starting)
		}
	}
	p.mu.Unlock()
	for _, starting := range starts {
		select {
		case <-starting:
		case <-ctx.Done():
		}
	}
}
