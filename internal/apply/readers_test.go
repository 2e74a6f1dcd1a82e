package apply

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

func TestAnAnswerIsRecalledUntilItMayHaveChanged(t *testing.T) {
	kind := schema.GroupKind{Kind: "ConfigMap"}
	input, unrelated := Ref{kind, "team", "input"}, Ref{kind, "team", "unrelated"}
	public := labels.Set{"public": "yes"}
	one, two := types.NamespacedName{Name: "one"}, types.NamespacedName{Name: "two"}

	for how, lookup := range map[string]Lookup{
		"by name":     {Ref: input},
		"by selector": {Ref: Ref{GroupKind: kind, Namespace: "team"}, Selector: public.AsSelector()},
		"everywhere":  {Ref: Ref{GroupKind: kind}, Selector: public.AsSelector()},
	} {
		for name, c := range map[string]struct {
			happen func(*readers)
			known  bool
		}{
			"nothing":            {happen: func(*readers) {}, known: true},
			"an unrelated edit":  {happen: func(r *readers) { r.changed(unrelated, nil) }, known: true},
			"one reader leaves":  {happen: func(r *readers) { r.replace(one, nil) }, known: true},
			"an edit":            {happen: func(r *readers) { r.changed(input, public) }},
			"a gap in the watch": {happen: (*readers).doubtAll},
			"all readers leave, and one returns": {happen: func(r *readers) {
				r.replace(one, nil)
				r.replace(two, nil)
				r.add(one, lookup)
			}},
		} {
			for _, when := range []string{"during", "after"} {
				t.Run(how+", "+name+" "+when+" the read", func(t *testing.T) {
					var r readers
					r.add(one, lookup)
					r.add(two, lookup)
					keep := r.expect(lookup)
					if when == "during" {
						c.happen(&r)
					}
					keep([]*unstructured.Unstructured{{}})
					if when == "after" {
						c.happen(&r)
					}
					if objects, known := r.recall(lookup); known != c.known || known && len(objects) != 1 {
						t.Errorf("recalled %v (known: %t), want known: %t", objects, known, c.known)
					}
					r.replace(one, nil)
					r.replace(two, nil)
					if left := len(r.byRef) + len(r.byOwner); left > 0 {
						t.Errorf("%d entries are left without a reader", left)
					}
				})
			}
		}
	}
}
