package render

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/expr"
)

const (
	// reasonUnresolved goes with the status Unknown.
	reasonUnresolved = "Unresolved"
	maxMessageLength = 32768
)

// Refresh has Ready and Status see what is live now. That spares another Run unless the Program is Interdependent.
func (o *Output) Refresh(live func(*Child) *unstructured.Unstructured) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for _, child := range o.Children {
		child.live = live(child)
		noteSecrets(&o.run.secrets, child.live, child.Resource.IsSecret(), child.Sensitive)
	}
	for _, outcome := range o.run.resources {
		outcome.seen = nil
	}
	clear(o.run.locals)
	o.run.scratch = o.run.newFiller()
}

// Ready evaluates the readyWhen of a child's resource, on what was live during the run. Without one it is not decided.
func (o *Output) Ready(ctx context.Context, child *Child) (ready, decided bool, err error) {
	resource := child.Resource
	if resource.ReadyWhen == nil || child.live == nil {
		return false, resource.ReadyWhen != nil, nil
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.run.bindItem(child)
	o.run.variables[compile.ChildVariable] = o.run.watched(resource.View(child.live))
	ready, _, err = o.run.scratch.Bool(ctx, resource.ReadyWhen)
	if unresolved := expr.Unresolved(err); err != nil && !unresolved.Waits() && !unresolved.IsOff() {
		return false, true, classify(ctx, ofItem(child, err))
	}
	return ready && err == nil, true, nil
}

// Status renders the Blueprint's status fields and conditions, from what was live during the run. A field that cannot
// be resolved yet is left out, and such a condition is Unknown. Fields are never nil, and conditions have no times.
func (o *Output) Status(ctx context.Context) (fields map[string]any, conditions []metav1.Condition, err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	program, filler := o.run.program, o.run.newFiller()
	fields = map[string]any{}
	if program.Status != nil {
		value, err := filler.Partial(ctx, program.Status)
		if err != nil {
			return fields, nil, classify(ctx, err)
		}
		if resolved, ok := value.(map[string]any); ok {
			fields = resolved
		}
	}
	for _, template := range program.Conditions {
		condition, err := fillCondition(ctx, filler, template)
		if err != nil {
			return fields, nil, classify(ctx, err)
		}
		conditions = append(conditions, condition)
	}
	return fields, conditions, nil
}

func fillCondition(ctx context.Context, filler *expr.Filler, template compile.Condition) (metav1.Condition, error) {
	condition := metav1.Condition{Type: template.Type, Status: metav1.ConditionUnknown, Reason: reasonUnresolved}
	isTrue, found, err := filler.Bool(ctx, template.Status)
	if unresolved := expr.Unresolved(err); unresolved != nil {
		condition.Message = unresolved.Error()
		return condition, nil
	}
	if err != nil || !found {
		return condition, err
	}
	condition.Status = metav1.ConditionFalse
	if isTrue {
		condition.Status = metav1.ConditionTrue
	}
	reason, reasonErr := fillText(ctx, filler, template.Reason)
	message, messageErr := fillText(ctx, filler, template.Message)
	condition.Reason = cmp.Or(compile.Reason(reason), compile.Reason(template.Type))
	condition.Message = strings.ToValidUTF8(message[:min(len(message), maxMessageLength)], "")
	return condition, cmp.Or(reasonErr, messageErr)
}

// fillText gives nothing for what is unresolved.
func fillText(ctx context.Context, filler *expr.Filler, t *expr.Template) (string, error) {
	value, err := filler.Partial(ctx, t)
	if value == nil || err != nil {
		return "", err
	}
	return fmt.Sprint(value), nil
}
