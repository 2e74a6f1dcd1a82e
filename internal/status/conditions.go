package status

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crd-registrar/registrar/pkg/k8s"
)

// conditions returns the whole list after report, with others' conditions as and where they were.
func (s *Schema) conditions(stored []any, ours Ours, report Report, generation int64, now time.Time) []any {
	ready := metav1.Condition{Type: k8s.ConditionReady, Status: metav1.ConditionFalse, Reason: report.Reason, Message: report.Message}
	if report.Reason == k8s.ReasonUpToDate {
		ready.Status = metav1.ConditionTrue
	}
	wanted, replaced := []metav1.Condition{ready}, []string{k8s.ConditionReady, k8s.ConditionStalled}
	if report.Stalled {
		wanted = append(wanted, metav1.Condition{Type: k8s.ConditionStalled, Status: metav1.ConditionTrue, Reason: report.Reason, Message: report.Message})
	}
	for _, condition := range report.Conditions {
		if !slices.Contains(replaced, condition.Type) {
			condition.Reason = cmp.Or(condition.Reason, condition.Type)
			wanted, replaced = append(wanted, condition), append(replaced, condition.Type)
		}
	}
	if report.Fields != nil {
		replaced = append(replaced, ours.Conditions...)
	}
	// A stale condition would be a lie, so one that the schema cannot take is removed.
	wanted = slices.DeleteFunc(wanted, func(c metav1.Condition) bool {
		return !allows(s.types, c.Type) || !allows(s.reasons, c.Reason) && slices.Contains(s.required, "reason")
	})

	conditions := slices.Clone(stored)
	for _, conditionType := range replaced {
		if i := indexOf(conditions, conditionType); i >= 0 && meta.FindStatusCondition(wanted, conditionType) == nil {
			conditions = slices.Delete(conditions, i, i+1)
		}
	}
	for _, condition := range wanted {
		condition.ObservedGeneration = generation
		if i := indexOf(conditions, condition.Type); i >= 0 {
			old, _ := conditions[i].(map[string]any)
			conditions[i] = s.updated(old, condition, now)
		} else {
			conditions = append(conditions, s.updated(nil, condition, now))
		}
	}
	return conditions
}

func (s *Schema) updated(old map[string]any, wanted metav1.Condition, now time.Time) map[string]any {
	condition := map[string]any{}
	maps.Copy(condition, old)
	condition["type"], condition["status"] = wanted.Type, string(wanted.Status)
	for _, name := range append([]string{"lastTransitionTime"}, s.timestamps...) {
		if old[name] == nil || old["status"] != condition["status"] {
			condition[name] = now.UTC().Format(time.RFC3339)
		}
	}
	condition["reason"] = wanted.Reason
	if !allows(s.reasons, wanted.Reason) {
		delete(condition, "reason")
	}
	condition["message"] = s.Message(wanted.Reason, wanted.Message)
	switch {
	case s.Subresource:
		condition[ObservedGenerationField] = wanted.ObservedGeneration
	case !slices.Contains(s.required, ObservedGenerationField):
		delete(condition, ObservedGenerationField)
	case old[ObservedGenerationField] == nil:
		condition[ObservedGenerationField] = int64(0) // A true value would raise the generation that it reports.
	}
	return condition
}

// Message returns a message as a condition will hold it.
func (s *Schema) Message(reason, message string) string {
	if s.minMessage > 0 {
		message = cmp.Or(message, reason)
	}
	return Truncate(message, s.maxMessage)
}

func indexOf(conditions []any, conditionType string) int {
	return slices.IndexFunc(conditions, func(condition any) bool {
		fields, _ := condition.(map[string]any)
		return fields["type"] == conditionType
	})
}
