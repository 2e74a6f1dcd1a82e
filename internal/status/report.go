package status

import (
	"fmt"
	"maps"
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
	// Conditions are more to write. With Fields, they replace those that we wrote before.
	Conditions []metav1.Condition
}

// Ours is the part of a status that we have written, as far as managedFields tell.
type Ours struct {
	Fields     Owned
	Conditions []string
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

// Apply returns the whole status that object should have after report.
// Other writers' fields and conditions stay, and the result equals the present status if there is nothing to write.
func (s *Schema) Apply(object *unstructured.Unstructured, ours Ours, report Report, now time.Time) map[string]any {
	stored := Of(object)
	if s.status == nil {
		return stored
	}
	wanted := make(map[string]any, len(stored)+len(report.Fields)+2)
	maps.Copy(wanted, stored)
	if report.Fields != nil {
		fresh := maps.Clone(report.Fields)
		maps.DeleteFunc(fresh, func(name string, _ any) bool { return Reserved(name) })
		wanted = ours.Fields.Replace(stored, fresh)
	}
	if s.Subresource {
		wanted[ObservedGenerationField] = object.GetGeneration()
	}
	if s.condition != nil {
		conditions, _ := stored[ConditionsField].([]any)
		if conditions = s.conditions(conditions, ours, report, object.GetGeneration(), now); len(conditions) > 0 || stored[ConditionsField] != nil {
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
