package children

import (
	"slices"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crd-registrar/registrar/internal/builtin"
	"github.com/crd-registrar/registrar/internal/status"
)

// Health is how a child is doing. The zero value is not ready.
type Health struct {
	Ready, Failed bool
	Message       string
}

// Conditioned reports whether a kind is a custom one whose schema, which may be nil, declares conditions.
func Conditioned(kind schema.GroupVersionKind, props *apiextensionsv1.JSONSchemaProps) bool {
	if props == nil || builtin.IsGroup(kind.Group) {
		return false
	}
	_, declared := props.Properties["status"].Properties[status.ConditionsField]
	return declared
}

// Readiness is a child's health where its resource has no readyWhen. props is its kind's schema, and may be nil.
func Readiness(live *unstructured.Unstructured, props *apiextensionsv1.JSONSchemaProps) Health {
	return health(live, Conditioned(live.GroupVersionKind(), props))
}

func health(live *unstructured.Unstructured, conditioned bool) Health {
	if conditioned && len(conditionsOf(live)) == 0 {
		return Health{Message: "it has no condition yet"} // kstatus would call it current before its controller has seen it.
	}
	computed, err := kstatus.Compute(live)
	if err != nil {
		return Health{Message: err.Error()}
	}
	return Health{Ready: computed.Status == kstatus.CurrentStatus, Failed: computed.Status == kstatus.FailedStatus, Message: computed.Message}
}

// completed knows the kinds that run to an end, which kstatus calls current as soon as they have started.
func completed(live *unstructured.Unstructured) (done, runs bool) {
	switch live.GroupVersionKind().GroupKind() {
	case schema.GroupKind{Group: "batch", Kind: "Job"}:
		return slices.ContainsFunc(conditionsOf(live), func(condition any) bool {
			fields, _ := condition.(map[string]any)
			return fields["type"] == "Complete" && fields["status"] == "True"
		}), true
	case schema.GroupKind{Kind: "Pod"}:
		return status.Of(live)["phase"] == "Succeeded", true
	}
	return false, false
}

func conditionsOf(live *unstructured.Unstructured) []any {
	conditions, _ := status.Of(live)[status.ConditionsField].([]any)
	return conditions
}
