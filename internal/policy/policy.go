// Package policy reads what the annotations of an object and of its Namespace allow.
package policy

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/profile"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// The bounds keep one object from taking a worker for itself, and jitter from overflowing.
const (
	minInterval = time.Second
	maxInterval = 365 * 24 * time.Hour
)

// setting is an annotation's value, and where it was found.
type setting struct{ value, place string }

func settings(annotation string, object, namespace metav1.Object) []setting {
	var found []setting
	if value, has := object.GetAnnotations()[annotation]; has {
		found = append(found, setting{value, "this object"})
	}
	if value, has := namespace.GetAnnotations()[annotation]; has {
		found = append(found, setting{value, "Namespace " + namespace.GetName()})
	}
	return found
}

// Actuation is how far an object is acted on. The zero value is fully.
type Actuation struct {
	// Paused, unless empty, says why nothing is done and how to go on.
	Paused   string
	Observed bool
}

// ActuationOf takes the more cautious of two settings, and refuses one that it does not know.
func ActuationOf(object, namespace metav1.Object) (Actuation, error) {
	var mode Actuation
	var err error
	for _, s := range settings(k8s.ActuationAnnotation, object, namespace) {
		switch strings.ToLower(s.value) {
		case "paused":
			return Actuation{Paused: fmt.Sprintf("%s on %s is paused; remove it to go on", k8s.ActuationAnnotation, s.place)}, nil
		case "observe":
			mode.Observed = true
		case "":
		default:
			err = fmt.Errorf("%s on %s is %q: make it paused or observe, or remove it; until then nothing is changed",
				k8s.ActuationAnnotation, s.place, s.value)
		}
	}
	return mode, err
}

// Abandons lets abandon win over everything, even over a value that it does not know.
func Abandons(p k8s.Profile, object, namespace metav1.Object) (bool, error) {
	var err error
	annotation := p.DeletionPolicyAnnotation()
	for _, s := range settings(annotation, object, namespace) {
		switch policy := v1.DeletionPolicy(s.value); {
		case policy.Is(v1.DeletionPolicyAbandon):
			return true, nil
		case !policy.Is(v1.DeletionPolicyDelete):
			err = fmt.Errorf("%s on %s is %q: make it delete or abandon", annotation, s.place, s.value)
		}
	}
	return false, err
}

// Keeps reports whether nothing may be deleted for a live object, because its policy is abandon or is not understood.
func Keeps(p k8s.Profile, object, namespace metav1.Object) bool {
	abandon, err := Abandons(p, object, namespace)
	return abandon || err != nil
}

// Adopts reports whether the object takes over what exists.
func Adopts(adoption v1.Adoption, object metav1.Object) bool {
	return adoption == v1.AdoptionAlways || adoption != v1.AdoptionNever && object.GetAnnotations()[k8s.AdoptAnnotation] == "true"
}

// ReconcileInterval returns zero for never, and a complaint about a value that it cannot use.
func ReconcileInterval(p k8s.Profile, object metav1.Object, fallback time.Duration) (interval time.Duration, complaint string) {
	annotation, form, parse := k8s.ReconcileIntervalAnnotation, "duration such as 5m", time.ParseDuration
	if inSeconds := profile.Of(p).SecondsAnnotation; object.GetAnnotations()[inSeconds] != "" {
		annotation, form, parse = inSeconds, "number of seconds such as 300", parseSeconds
	}
	text := object.GetAnnotations()[annotation]
	if text == "" {
		return fallback, ""
	}
	interval, err := parse(text)
	switch {
	case err != nil || interval < 0:
		return fallback, fmt.Sprintf("%s is %q, which is no %s, so %s is used", annotation, text, form, fallback)
	case interval == 0:
		return 0, ""
	}
	return min(max(interval, minInterval), maxInterval), ""
}

func parseSeconds(text string) (time.Duration, error) {
	seconds, err := strconv.ParseInt(text, 10, 32)
	return time.Duration(seconds) * time.Second, err
}
