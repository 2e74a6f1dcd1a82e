package resource

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// The bounds keep one object from taking a worker for itself, and jitter from overflowing.
const (
	minInterval = time.Second
	maxInterval = 365 * 24 * time.Hour
)

// setting is an annotation's value, and where it was found.
type setting struct{ value, place string }

// settings returns the annotation from the object and from its Namespace, where they have it.
func settings(name string, object *engine.Object, namespace *metav1.PartialObjectMetadata) []setting {
	var found []setting
	if value, has := object.GetAnnotations()[name]; has {
		found = append(found, setting{value, "this object"})
	}
	if value, has := namespace.Annotations[name]; has {
		found = append(found, setting{value, "Namespace " + namespace.Name})
	}
	return found
}

type actuation struct {
	paused   string // where, if anywhere
	observed bool
}

// actuationOf takes the more cautious of two settings, and refuses one that it does not know.
func actuationOf(found []setting) (actuation, error) {
	var mode actuation
	var err error
	for _, s := range found {
		switch strings.ToLower(s.value) {
		case "paused":
			return actuation{paused: s.place}, nil
		case "observe":
			mode.observed = true
		case "":
		default:
			err = fmt.Errorf("%s on %s is %q: make it paused or observe, or remove it; until then nothing is changed",
				k8s.ActuationAnnotation, s.place, s.value)
		}
	}
	return mode, err
}

func (a actuation) pausedMessage() string {
	return fmt.Sprintf("%s on %s is paused; remove it to go on", k8s.ActuationAnnotation, a.paused)
}

// abandons lets abandon win over everything, even over a value that it does not know.
func abandons(annotation string, found []setting) (bool, error) {
	var err error
	for _, s := range found {
		switch policy := v1.DeletionPolicy(s.value); {
		case policy.Is(v1.DeletionPolicyAbandon):
			return true, nil
		case !policy.Is(v1.DeletionPolicyDelete):
			err = fmt.Errorf("%s on %s is %q: make it delete or abandon", annotation, s.place, s.value)
		}
	}
	return false, err
}

func adopts(policy v1.Adoption, object *engine.Object) bool {
	return policy == v1.AdoptionAlways || policy != v1.AdoptionNever && object.Annotation(k8s.AdoptAnnotation) == "true"
}

// reconcileInterval returns zero for never, and a complaint about a value that it cannot use.
func reconcileInterval(object *engine.Object, fallback time.Duration) (interval time.Duration, complaint string) {
	text := object.Annotation(k8s.ReconcileIntervalAnnotation)
	if text == "" {
		return fallback, ""
	}
	interval, err := time.ParseDuration(text)
	switch {
	case err != nil || interval < 0:
		return fallback, fmt.Sprintf("%s is %q, which is no duration such as 5m, so %s is used", k8s.ReconcileIntervalAnnotation, text, fallback)
	case interval == 0:
		return 0, ""
	}
	return min(max(interval, minInterval), maxInterval), ""
}
