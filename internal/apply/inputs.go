package apply

import (
	"context"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crd-registrar/registrar/internal/watch"
)

// Inputs are watched by their metadata alone, only to wake their readers, and are read live. So no Secret of the
// cluster is held in memory, and each read is made with the reader's own rights.

// Lookup is one input: an object by its name or, with no name, those that match Selector.
type Lookup struct {
	Ref
	Mapping  Mapping
	Selector labels.Selector
}

// Finds reports whether the lookup finds an object with these labels.
func (l Lookup) Finds(object Ref, has labels.Set) bool {
	if l.Selector == nil {
		return l.Ref == object
	}
	return l.GroupKind == object.GroupKind && (l.Namespace == "" || l.Namespace == object.Namespace) && l.Selector.Matches(has)
}

// Read returns what a lookup finds.
func (c Client) Read(ctx context.Context, lookup Lookup) ([]*unstructured.Unstructured, error) {
	if lookup.Selector == nil {
		live, err := c.Get(ctx, lookup.Mapping, lookup.Ref)
		if live == nil {
			return nil, err
		}
		return []*unstructured.Unstructured{live.Unstructured}, nil
	}
	list, err := c.resource(lookup.Mapping, lookup.Namespace).List(ctx, metav1.ListOptions{LabelSelector: lookup.Selector.String()})
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", lookup.Mapping.GroupResource(), err)
	}
	objects := make([]*unstructured.Unstructured, len(list.Items))
	for i := range list.Items {
		objects[i] = &list.Items[i]
		objects[i].SetManagedFields(nil)
	}
	return objects, nil
}

// readers knows which objects have looked up what.
type readers struct {
	mu      sync.Mutex
	lookups map[types.NamespacedName][]Lookup
	// byRef has a name only for lookups by name, and no namespace for a selector over all.
	byRef map[Ref]map[types.NamespacedName]struct{}
}

// Follow has owner woken when what the lookup finds changes. It comes before the read, so that no change falls
// between the two, and returns ErrSyncing until the watch works.
func (s *Subscription) Follow(owner types.NamespacedName, lookup Lookup) error {
	r := &s.readers
	r.mu.Lock()
	if !slices.ContainsFunc(r.lookups[owner], lookup.same) {
		r.set(owner, append(slices.Clone(r.lookups[owner]), lookup))
	}
	r.mu.Unlock()
	_, err := s.watches.inputs.get(s, s.watches.key(lookup.GroupKind, lookup.Mapping, lookup.Namespace))
	return err
}

// FollowOnly ends owner's interest in all other lookups.
func (s *Subscription) FollowOnly(owner types.NamespacedName, lookups []Lookup) {
	s.readers.mu.Lock()
	defer s.readers.mu.Unlock()
	s.readers.set(owner, lookups)
}

func (l Lookup) same(other Lookup) bool {
	return l.Ref == other.Ref && (l.Selector == nil || other.Selector != nil && l.Selector.String() == other.Selector.String())
}

func (r *readers) set(owner types.NamespacedName, lookups []Lookup) {
	for _, old := range r.lookups[owner] {
		if delete(r.byRef[old.Ref], owner); len(r.byRef[old.Ref]) == 0 {
			delete(r.byRef, old.Ref)
		}
	}
	delete(r.lookups, owner)
	if len(lookups) == 0 {
		return
	}
	if r.lookups == nil {
		r.lookups, r.byRef = map[types.NamespacedName][]Lookup{}, map[Ref]map[types.NamespacedName]struct{}{}
	}
	r.lookups[owner] = lookups
	for _, lookup := range lookups {
		if r.byRef[lookup.Ref] == nil {
			r.byRef[lookup.Ref] = map[types.NamespacedName]struct{}{}
		}
		r.byRef[lookup.Ref][owner] = struct{}{}
	}
}

// of returns the objects that read an object with these labels.
func (r *readers) of(object Ref, has labels.Set) (owners []types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	finds := func(l Lookup) bool { return l.Finds(object, has) }
	for _, ref := range []Ref{object, {GroupKind: object.GroupKind, Namespace: object.Namespace}, {GroupKind: object.GroupKind}} {
		for owner := range r.byRef[ref] {
			if slices.ContainsFunc(r.lookups[owner], finds) {
				owners = append(owners, owner)
			}
		}
	}
	return owners
}

func (w *Watches) watchInputs(key watchKey, subscribers func() []*Subscription) *watch.Informer[*metav1.PartialObjectMetadata] {
	changed := func(before, after *metav1.PartialObjectMetadata, origin watch.Origin) {
		if origin != watch.Watched {
			return // OnHealth follows each list.
		}
		for _, s := range subscribers() {
			var owners []types.NamespacedName
			for _, object := range []*metav1.PartialObjectMetadata{before, after} {
				if object != nil {
					owners = append(owners, s.readers.of(Ref{key.kind.GroupKind(), object.Namespace, object.Name}, object.Labels)...)
				}
			}
			for owner := range sets.New(owners...) {
				s.listener.OnChange(owner)
			}
		}
	}
	client := w.client.Metadata.Resource(key.mapping.GroupVersionResource).Namespace(key.namespace)
	informer := watch.New(w.routines, watch.Handlers[*metav1.PartialObjectMetadata]{OnChange: changed, OnHealth: tellHealth(subscribers)},
		watch.From(client, watch.Filter{Namespace: key.namespace}))
	informer.Start(w.ctx, 0, watch.Identity)
	return informer
}
