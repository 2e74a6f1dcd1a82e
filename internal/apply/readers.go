package apply

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// readers knows which objects have looked up what, and the last answers.
type readers struct {
	mu      sync.Mutex
	byOwner map[types.NamespacedName][]*question
	// byRef has a name only for lookups by name, and no namespace for a selector over all.
	byRef map[Ref]map[wording]*question
	// doubts counts the times that every answer was put in doubt.
	doubts int
}

// wording tells apart the lookups of one Ref.
type wording struct {
	mapping  Mapping
	selector string
}

func (l Lookup) wording() wording {
	if l.Selector == nil {
		return wording{mapping: l.Mapping}
	}
	return wording{l.Mapping, l.Selector.String()}
}

// question is a lookup, shared by all who follow it.
type question struct {
	Lookup
	owners sets.Set[types.NamespacedName]
	// changes counts those to what it finds.
	changes int
	answer  *answer
}

// answer holds for as long as its counts are the current ones.
type answer struct {
	objects         []*unstructured.Unstructured
	changes, doubts int
}

func (r *readers) add(owner types.NamespacedName, lookup Lookup) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.join(owner, lookup)
}

func (r *readers) join(owner types.NamespacedName, lookup Lookup) *question {
	if r.byRef == nil {
		r.byOwner, r.byRef = map[types.NamespacedName][]*question{}, map[Ref]map[wording]*question{}
	}
	if r.byRef[lookup.Ref] == nil {
		r.byRef[lookup.Ref] = map[wording]*question{}
	}
	key := lookup.wording()
	q := r.byRef[lookup.Ref][key]
	if q == nil {
		q = &question{Lookup: lookup, owners: sets.Set[types.NamespacedName]{}}
		r.byRef[lookup.Ref][key] = q
	}
	if !q.owners.Has(owner) {
		q.owners.Insert(owner)
		r.byOwner[owner] = append(r.byOwner[owner], q)
	}
	return q
}

func (r *readers) replace(owner types.NamespacedName, lookups []Lookup) {
	r.mu.Lock()
	defer r.mu.Unlock()
	kept := sets.Set[*question]{}
	for _, lookup := range lookups {
		kept.Insert(r.join(owner, lookup))
	}
	left := slices.DeleteFunc(r.byOwner[owner], func(q *question) bool {
		if !kept.Has(q) && q.owners.Delete(owner).Len() == 0 {
			if delete(r.byRef[q.Ref], q.wording()); len(r.byRef[q.Ref]) == 0 {
				delete(r.byRef, q.Ref)
			}
		}
		return !kept.Has(q)
	})
	if delete(r.byOwner, owner); len(left) > 0 {
		r.byOwner[owner] = left
	}
}

// changed takes the change of an object with these labels, and returns those who read it.
func (r *readers) changed(object Ref, has labels.Set) (owners []types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, ref := range []Ref{object, {GroupKind: object.GroupKind, Namespace: object.Namespace}, {GroupKind: object.GroupKind}} {
		for _, q := range r.byRef[ref] {
			if q.Finds(object, has) {
				q.changes, q.answer = q.changes+1, nil
				owners = append(owners, q.owners.UnsortedList()...)
			}
		}
	}
	return owners
}

// doubtAll is for when changes may have gone unseen.
func (r *readers) doubtAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.doubts++
}

// expect comes before a read, so that a change during the read outdates its answer.
func (r *readers) expect(lookup Lookup) (keep func([]*unstructured.Unstructured)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.byRef[lookup.Ref][lookup.wording()]
	if q == nil {
		return func([]*unstructured.Unstructured) {}
	}
	changes, doubts := q.changes, r.doubts
	return func(objects []*unstructured.Unstructured) {
		r.mu.Lock()
		defer r.mu.Unlock()
		q.answer = &answer{objects, changes, doubts}
	}
}

func (r *readers) recall(lookup Lookup) (objects []*unstructured.Unstructured, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.byRef[lookup.Ref][lookup.wording()]
	if q == nil || q.answer == nil || q.answer.changes != q.changes || q.answer.doubts != r.doubts {
		return nil, false
	}
	return q.answer.objects, true
}
