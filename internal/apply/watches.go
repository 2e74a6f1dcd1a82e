package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crd-registrar/registrar/internal/watch"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// ErrSyncing says that a watch has only just started. Its subscribers are told when it is ready.
var ErrSyncing = errors.New("the watch is starting")

// Watches holds one watch for each kind of child, by our label, for as long as some managed kind needs it.
type Watches struct {
	ctx      context.Context
	routines *sync.WaitGroup
	client   Client

	mu      sync.Mutex
	watches map[watchKey]*Watch
}

type watchKey struct {
	kind      schema.GroupVersionKind
	mapping   Mapping
	namespace string
}

// Watch is the cache of all children of one kind.
type Watch struct {
	Mapping     Mapping
	informer    *watch.Informer[*Live]
	subscribers sets.Set[*Subscription] // guarded by the lock of Watches
}

// Subscription is one managed kind's use of the watches.
type Subscription struct {
	watches  *Watches
	kind     schema.GroupKind
	onChild  func(owner types.NamespacedName)
	onHealth func()
	closed   bool
}

// NewWatches returns watches that end with ctx, and whose goroutines are counted in routines.
func NewWatches(ctx context.Context, routines *sync.WaitGroup, client Client) *Watches {
	return &Watches{ctx: ctx, routines: routines, client: client, watches: map[watchKey]*Watch{}}
}

// Subscribe has onChild called when someone else changes a child of one of kind's objects, and onHealth when a watch
// becomes usable or fails.
func (w *Watches) Subscribe(kind schema.GroupKind, onChild func(owner types.NamespacedName), onHealth func()) *Subscription {
	return &Subscription{watches: w, kind: kind, onChild: onChild, onHealth: onHealth}
}

// Watch returns the working watch of a kind in a namespace, or in all, and starts it if need be. It never waits.
func (s *Subscription) Watch(ctx context.Context, kind schema.GroupVersionKind, namespace string) (*Watch, error) {
	mapper := s.watches.client.Mapper
	mapping, err := mapper.Resolve(ctx, kind)
	if errors.Is(err, ErrNotInstalled) {
		s.drop(func(key watchKey) bool { return key.kind == kind })
	}
	if err != nil {
		return nil, err
	}
	if !mapping.Namespaced {
		namespace = ""
	}
	held := s.hold(watchKey{kind, mapping, namespace})
	if held == nil {
		return nil, ErrSyncing
	}
	switch health := held.informer.Health(); {
	case apierrors.IsNotFound(health.Err):
		mapper.Forget(kind.GroupVersion())
		s.drop(func(key watchKey) bool { return key.kind == kind })
		return nil, ErrSyncing
	case health.Failed, apierrors.IsForbidden(health.Err):
		return nil, fmt.Errorf("watch %s: %w", mapping.GroupResource(), health.Err)
	case !health.Synced:
		return nil, ErrSyncing
	}
	return held, nil
}

// Retain lets go of the watches of all but these kinds.
func (s *Subscription) Retain(kinds []schema.GroupVersionKind) {
	s.drop(func(key watchKey) bool { return !slices.Contains(kinds, key.kind) })
}

// Close lets go of all watches for good.
func (s *Subscription) Close() {
	s.watches.mu.Lock()
	s.closed = true
	s.watches.mu.Unlock()
	s.Retain(nil)
}

func (s *Subscription) hold(key watchKey) *Watch {
	w := s.watches
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.closed {
		return nil
	}
	held := w.watches[key]
	if held == nil {
		held = w.start(key)
		w.watches[key] = held
	}
	held.subscribers.Insert(s)
	return held
}

func (s *Subscription) drop(unwanted func(watchKey) bool) {
	w := s.watches
	w.mu.Lock()
	defer w.mu.Unlock()
	for key, held := range w.watches {
		if unwanted(key) && held.subscribers.Delete(s).Len() == 0 {
			held.informer.Stop()
			delete(w.watches, key)
		}
	}
}

func (w *Watches) start(key watchKey) *Watch {
	held := &Watch{Mapping: key.mapping, subscribers: sets.Set[*Subscription]{}}
	subscribers := func() []*Subscription {
		w.mu.Lock()
		defer w.mu.Unlock()
		return slices.Collect(maps.Keys(held.subscribers))
	}
	held.informer = watch.New(w.routines, watch.Handlers[*Live]{
		IndexBy: func(live *Live) string { return live.label(k8s.OwnerLabel) },
		OnChange: func(before, after *Live, origin watch.Origin) {
			// OnHealth follows each list, and has every owner looked at.
			if origin == watch.Watched {
				wakeOwners(subscribers(), before, after)
			}
		},
		OnHealth: func() {
			for _, s := range subscribers() {
				s.onHealth()
			}
		},
	}, watch.From(w.client.resource(key.mapping, key.namespace), watch.Filter{Namespace: key.namespace, Labels: k8s.OwnerLabel}))
	held.informer.Start(w.ctx, 0, toLive)
	return held
}

func wakeOwners(subscribers []*Subscription, versions ...*Live) {
	for _, live := range versions {
		if live == nil {
			continue
		}
		owner, named := live.Owner()
		for _, s := range subscribers {
			if named && s.kind == owner.GroupKind {
				s.onChild(types.NamespacedName{Namespace: owner.Namespace, Name: owner.Name})
			}
		}
	}
}

// Get returns a cached child, or nil. Only a live read proves absence.
func (w *Watch) Get(ref Ref) *Live {
	return w.informer.Get(types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name})
}

// Members returns owner's cached children.
func (w *Watch) Members(owner Ref) []Member {
	var members []Member
	for _, live := range w.informer.ByIndex(owner.Label()) {
		if live.MemberOf(owner) {
			members = append(members, Member{live, w.Mapping})
		}
	}
	return members
}

// Put stores the answer to an apply.
func (w *Watch) Put(live *Live) { w.informer.Put(live) }
