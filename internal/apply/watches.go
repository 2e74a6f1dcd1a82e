package apply

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/crd-registrar/registrar/internal/watch"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// Watches holds one watch for each kind of child, by our label, and one of the metadata of each kind of input.
type Watches struct {
	ctx      context.Context
	routines *sync.WaitGroup
	client   Client
	// confined watches each namespace by itself, for a manager that may have no right to the whole cluster.
	confined bool
	children pool[*Live]
	inputs   pool[*metav1.PartialObjectMetadata]
}

// Listener is one managed kind's interest in the watches.
type Listener struct {
	Kind schema.GroupKind
	// OnChange says that someone else has changed a child or an input of one of the kind's objects.
	OnChange func(owner types.NamespacedName)
	// OnGone gives the last state of a child that was deleted.
	OnGone func(*Live)
	// OnHealth says that a watch has been listed, or has failed.
	OnHealth func()
}

// Subscription is one managed kind's use of the watches.
type Subscription struct {
	watches  *Watches
	listener Listener
	readers  readers
	closed   atomic.Bool
}

// NewWatches returns watches that end with ctx, and whose goroutines are counted in routines.
func NewWatches(ctx context.Context, routines *sync.WaitGroup, client Client, confined bool) *Watches {
	w := &Watches{ctx: ctx, routines: routines, client: client, confined: confined}
	w.children.mapper, w.children.start, w.children.entries = client.Mapper, w.watchChildren, map[watchKey]*pooled[*Live]{}
	w.inputs.mapper, w.inputs.start, w.inputs.entries = client.Mapper, w.watchInputs, map[watchKey]*pooled[*metav1.PartialObjectMetadata]{}
	return w
}

// Subscribe starts no watch yet. The subscription is closed when ctx ends.
func (w *Watches) Subscribe(ctx context.Context, listener Listener) *Subscription {
	s := &Subscription{watches: w, listener: listener}
	context.AfterFunc(ctx, s.close)
	return s
}

func (w *Watches) key(kind schema.GroupKind, mapping Mapping, namespace string) watchKey {
	if !w.confined {
		namespace = ""
	}
	return watchKey{kind.WithVersion(mapping.Version), mapping, namespace}
}

// Cache returns the cache that holds a child if it is ours, or ErrSyncing. Only a live read proves absence.
func (s *Subscription) Cache(child *Desired) (*watch.Informer[*Live], error) {
	return s.watches.children.get(s, s.watches.key(child.GroupKind, child.Mapping, child.Namespace))
}

// Members returns owner's children in all the caches that the subscription holds.
func (s *Subscription) Members(owner Ref) []Member {
	var members []Member
	label := owner.Label()
	for key, informer := range s.watches.children.held(s) {
		if informer.Health().Err != nil {
			continue
		}
		for _, live := range informer.ByIndex(label) {
			if live.MemberOf(owner) {
				members = append(members, Member{live, key.mapping})
			}
		}
	}
	return members
}

// Evict takes children that a live list has shown to be gone out of the caches, so that the next pass cannot find
// them there.
func (s *Subscription) Evict(gone []Member) {
	for key, informer := range s.watches.children.held(s) {
		for _, member := range gone {
			if key.kind.GroupKind() == member.Ref().GroupKind {
				informer.Evict(member.Live)
			}
		}
	}
}

// Retain lets go of the watches of all but these kinds.
func (s *Subscription) Retain(kinds []schema.GroupVersionKind) {
	unwanted := func(key watchKey) bool { return !slices.Contains(kinds, key.kind) }
	s.watches.children.drop(s, unwanted)
	s.watches.inputs.drop(s, unwanted)
}

// close lets go of all watches for good.
func (s *Subscription) close() {
	s.closed.Store(true)
	s.Retain(nil)
}

func (w *Watches) watchChildren(key watchKey, subscribers func() []*Subscription) *watch.Informer[*Live] {
	informer := watch.New(w.routines, watch.Handlers[*Live]{
		IndexBy: func(live *Live) string { return live.label(k8s.OwnerLabel) },
		OnChange: func(before, after *Live, origin watch.Origin) {
			// OnHealth follows each list, and has every owner looked at.
			if origin == watch.Watched {
				for _, s := range subscribers() {
					s.childChanged(before, after)
				}
			}
		},
		OnHealth: tellHealth(subscribers),
	}, watch.From(w.client.resource(key.mapping, key.namespace), watch.Filter{Namespace: key.namespace, Labels: k8s.OwnerLabel}))
	informer.Start(w.ctx, 0, toLive)
	return informer
}

func (s *Subscription) childChanged(before, after *Live) {
	for _, live := range []*Live{before, after} {
		if live == nil {
			continue
		}
		if owner, named := live.Owner(); named && owner.GroupKind == s.listener.Kind {
			if after == nil {
				s.listener.OnGone(live)
			}
			s.listener.OnChange(owner.Key())
		}
	}
}
