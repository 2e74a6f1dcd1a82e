package apply

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crd-registrar/registrar/internal/watch"
)

// Inputs are watched by their metadata alone, and are read live. So memory holds no Secret but those in use, and each
// read is made with the reader's own rights.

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

// Follow has owner woken when what the lookup finds changes. It comes before the read, so that no change falls
// between the two, and returns ErrSyncing until the watch works.
func (s *Subscription) Follow(owner types.NamespacedName, lookup Lookup) error {
	s.readers.add(owner, lookup)
	_, err := s.watches.inputs.get(s, s.watches.key(lookup.GroupKind, lookup.Mapping, lookup.Namespace))
	if err != nil {
		s.readers.doubtAll()
	}
	return err
}

// FollowOnly ends owner's interest in all other lookups.
func (s *Subscription) FollowOnly(owner types.NamespacedName, lookups []Lookup) {
	s.readers.replace(owner, lookups)
}

// Read is client.Read for a lookup that is followed, and keeps the answer for Recall. What a service account has read is
// not kept, since each read also tests its rights.
func (s *Subscription) Read(ctx context.Context, client Client, lookup Lookup) ([]*unstructured.Unstructured, error) {
	keep := s.readers.expect(lookup)
	objects, err := client.Read(ctx, lookup)
	if err == nil && client.account == "" {
		keep(objects)
	}
	return objects, err
}

// Recall returns the last answer to a lookup, unless the watch has shown a change since. The watch may lag.
func (s *Subscription) Recall(lookup Lookup) (objects []*unstructured.Unstructured, known bool) {
	return s.readers.recall(lookup)
}

func (w *Watches) watchInputs(key watchKey, subscribers func() []*Subscription, onHealth func()) *watch.Informer[*metav1.PartialObjectMetadata] {
	changed := func(before, after *metav1.PartialObjectMetadata, origin watch.Origin) {
		if origin != watch.Watched {
			return // OnHealth follows each list.
		}
		for _, s := range subscribers() {
			var owners []types.NamespacedName
			for _, object := range []*metav1.PartialObjectMetadata{before, after} {
				if object != nil {
					owners = append(owners, s.readers.changed(Ref{key.kind.GroupKind(), object.Namespace, object.Name}, object.Labels)...)
				}
			}
			for owner := range sets.New(owners...) {
				s.listener.OnChange(owner)
			}
		}
	}
	listed := func() {
		for _, s := range subscribers() {
			s.readers.doubtAll()
		}
		onHealth()
	}
	client := w.client.Metadata.Resource(key.mapping.GroupVersionResource).Namespace(key.namespace)
	informer := watch.New(w.routines, watch.Handlers[*metav1.PartialObjectMetadata]{OnChange: changed, OnHealth: listed},
		watch.From(client, watch.Filter{Namespace: key.namespace}))
	informer.Start(w.ctx, 0, watch.Identity)
	return informer
}
