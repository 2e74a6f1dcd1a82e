package registration_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/crd-registrar/registrar/pkg/registration"
)

func TestPredicates(t *testing.T) {
	for label, p := range map[string]predicate.Predicate{
		"registrar.dev/managed":                registration.ManagedPredicate(""),
		"cnrm.cloud.google.com/managed-by-kcc": registration.ManagedByKCCPredicate{},
	} {
		crd := func(value string) *metav1.PartialObjectMetadata {
			return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{label: value}}}
		}
		on, off := crd("true"), crd("True")
		for name, c := range map[string]struct{ got, want bool }{
			"created with the label":    {p.Create(event.CreateEvent{Object: on}), true},
			"created without it":        {p.Create(event.CreateEvent{Object: off}), false},
			"labelled":                  {p.Update(event.UpdateEvent{ObjectOld: off, ObjectNew: on}), true},
			"unlabelled":                {p.Update(event.UpdateEvent{ObjectOld: on, ObjectNew: off}), true},
			"updated without the label": {p.Update(event.UpdateEvent{ObjectOld: off, ObjectNew: off}), false},
			"deleted":                   {p.Delete(event.DeleteEvent{Object: off}), true},
			"generic without the label": {p.Generic(event.GenericEvent{Object: off}), false},
		} {
			if c.got != c.want {
				t.Errorf("%s, %s: got %t", label, name, c.got)
			}
		}
	}
}
