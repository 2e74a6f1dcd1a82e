package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crd-registrar/registrar/pkg/k8s"
)

// Report is what a controller has to say about an object.
type Report struct {
	// Reason is that of the Ready condition, which is true only for UpToDate.
	Reason  string
	Message string
	// Stalled says that waiting will not help.
	Stalled bool
	// Fields replace the fields that we wrote before. Nil leaves them.
	Fields map[string]any
}

// Of returns an object's status, which must not be modified, or nil.
func Of(object *unstructured.Unstructured) map[string]any {
	status, _ := object.Object["status"].(map[string]any)
	return status
}

// Ready returns an object's Ready condition, without its time.
func Ready(object *unstructured.Unstructured) (ready metav1.Condition, found bool) {
	conditions, _ := Of(object)[ConditionsField].([]any)
	i := indexOf(conditions, k8s.ConditionReady)
	if i < 0 {
		return ready, false
	}
	fields, _ := conditions[i].(map[string]any)
	state, _ := fields["status"].(string)
	ready.Type, ready.Status = k8s.ConditionReady, metav1.ConditionStatus(state)
	ready.Reason, _ = fields["reason"].(string)
	ready.Message, _ = fields["message"].(string)
	ready.ObservedGeneration, _ = fields[ObservedGenerationField].(int64)
	return ready, true
}

// Apply returns the whole status that object should have after report. ours are the fields that we wrote before.
// Other writers' fields and conditions stay, and the result equals the present status if there is nothing to write.
func (s *Schema) Apply(object *unstructured.Unstructured, ours []string, report Report, now time.Time) map[string]any {
	stored := Of(object)
	if s.status == nil {
		return stored
	}
	wanted := make(map[string]any, len(stored)+len(report.Fields)+2)
	maps.Copy(wanted, stored)
	if report.Fields != nil {
		for _, name := range ours {
			if !Reserved(name) {
				delete(wanted, name)
			}
		}
		for name, value := range report.Fields {
			if !Reserved(name) {
				wanted[name] = value
			}
		}
	}
	if s.Subresource {
		wanted[ObservedGenerationField] = object.GetGeneration()
	}
	if s.condition != nil {
		conditions, _ := stored[ConditionsField].([]any)
		if conditions = s.conditions(conditions, report, object.GetGeneration(), now); len(conditions) > 0 || stored[ConditionsField] != nil {
			wanted[ConditionsField] = conditions
		}
	}
	fitted, _ := s.status.Fit(wanted, stored).(map[string]any)
	return fitted
}

// Reserved reports whether a field of status is the controller's own.
func Reserved(name string) bool {
	return name == ConditionsField || name == ObservedGenerationField || name == CheckpointField
}

func (s *Schema) conditions(stored []any, report Report, generation int64, now time.Time) []any {
	conditions := slices.Clone(stored)
	// A stale condition would be a lie, so one that the schema cannot take is removed.
	writable := allows(s.reasons, report.Reason) || !slices.Contains(s.required, "reason")
	put := func(conditionType string, present, state bool) {
		i := indexOf(conditions, conditionType)
		switch present = present && writable && allows(s.types, conditionType); {
		case present && i >= 0:
			old, _ := conditions[i].(map[string]any)
			conditions[i] = s.updated(old, conditionType, state, report, generation, now)
		case present:
			conditions = append(conditions, s.updated(nil, conditionType, state, report, generation, now))
		case i >= 0:
			conditions = slices.Delete(conditions, i, i+1)
		}
	}
	put(k8s.ConditionReady, true, report.Reason == k8s.ReasonUpToDate)
	put(k8s.ConditionStalled, report.Stalled, true)
	return conditions
}

func (s *Schema) updated(old map[string]any, conditionType string, state bool, report Report, generation int64, now time.Time) map[string]any {
	condition := map[string]any{}
	maps.Copy(condition, old)
	condition["type"], condition["status"] = conditionType, string(metav1.ConditionFalse)
	if state {
		condition["status"] = string(metav1.ConditionTrue)
	}
	for _, name := range append([]string{"lastTransitionTime"}, s.timestamps...) {
		if old[name] == nil || old["status"] != condition["status"] {
			condition[name] = now.UTC().Format(time.RFC3339)
		}
	}
	condition["reason"] = report.Reason
	if !allows(s.reasons, report.Reason) {
		delete(condition, "reason")
	}
	condition["message"] = s.Message(report)
	switch {
	case s.Subresource:
		condition[ObservedGenerationField] = generation
	case !slices.Contains(s.required, ObservedGenerationField):
		delete(condition, ObservedGenerationField)
	case old[ObservedGenerationField] == nil:
		condition[ObservedGenerationField] = int64(0) // A true value would raise the generation that it reports.
	}
	return condition
}

// Message returns report's message as a condition will hold it.
func (s *Schema) Message(report Report) string {
	if s.minMessage > 0 {
		report.Message = cmp.Or(report.Message, report.Reason)
	}
	return Truncate(report.Message, s.maxMessage)
}

// Truncate returns text as valid UTF-8 of at most limit bytes.
func Truncate(text string, limit int) string {
	const ellipsis = "..."
	text = strings.ToValidUTF8(text, "?")
	switch {
	case len(text) <= limit:
		return text
	case limit <= len(ellipsis):
		return ellipsis[:limit]
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

func indexOf(conditions []any, conditionType string) int {
	return slices.IndexFunc(conditions, func(condition any) bool {
		fields, _ := condition.(map[string]any)
		return fields["type"] == conditionType
	})
}

// Normalize returns a driver's fields as JSON values, so that structs, typed slices and ints can be fitted and compared.
func Normalize(fields map[string]any) (map[string]any, error) {
	if len(fields) == 0 {
		return fields, nil
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return nil, fmt.Errorf("the driver's status is not JSON: %w", err)
	}
	var normal map[string]any
	err = json.Unmarshal(text, &normal)
	return normal, err
}
