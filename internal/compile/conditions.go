package compile

import (
	"regexp"
	"slices"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/expr"
)

const (
	conditionsPath  = "spec.conditions"
	maxReasonLength = 1024
)

var (
	reservedConditions = []string{"Ready", "Stalled"}
	notInReason        = regexp.MustCompile(`^[^A-Za-z]+|[^A-Za-z0-9_]+$|[^A-Za-z0-9_,:]`)
)

// Reason returns text without what Kubernetes forbids in a condition's reason. That may leave nothing.
func Reason(text string) string {
	return notInReason.ReplaceAllString(text[:min(len(text), maxReasonLength)], "")
}

func (c *compilation) compileConditions(conditions []v1.ConditionTemplate) {
	if len(conditions) > 0 && !c.holdsConditions() {
		c.refuse(conditionsPath, "the CRD's schema has no room for them; declare status.conditions, a list of objects with type and status")
	}
	for i, source := range conditions {
		path := c.checkConditionType(source.Type, i)
		if expr.IsLiteral(source.Reason) && Reason(source.Reason) != source.Reason {
			c.refuse(path+".reason", "%.80q is not a valid reason; use one word in CamelCase", source.Reason)
		}
		rules := []rule{noPassword, noSecret, c.noFeedback}
		c.program.Conditions = append(c.program.Conditions, Condition{
			Type:    source.Type,
			Status:  c.enforce(c.keep(c.compiler.CompileWhole(path+".status", source.Status, expr.Boolean)), rules...),
			Reason:  c.compileText(path+".reason", source.Reason, rules...),
			Message: c.compileText(path+".message", source.Message, rules...),
		})
	}
}

// checkConditionType returns the condition's path.
func (c *compilation) checkConditionType(name string, index int) string {
	position := expr.ItemPath(conditionsPath, index)
	allowed := c.allowedConditionTypes()
	switch {
	case slices.Contains(reservedConditions, name):
		c.refuse(position+".type", "%s is reserved: the manager writes it; use readyWhen to say when a child is ready", name)
	case len(content.IsLabelKey(name)) > 0 || Reason(name) == "":
		c.refuse(position+".type", "%.80q is not a valid type; use one word in CamelCase", name)
	case slices.ContainsFunc(c.program.Conditions, func(earlier Condition) bool { return earlier.Type == name }):
		c.refuse(position+".type", "%s is already the type of an earlier condition", name)
	case allowed != nil && !slices.ContainsFunc(allowed, func(value apiextensionsv1.JSON) bool { return string(value.Raw) == strconv.Quote(name) }):
		c.refuse(position+".type", "%s is not in the enum of the CRD's status.conditions[*].type", name)
	default:
		return conditionsPath + "[" + name + "]"
	}
	return position
}

func (c *compilation) holdsConditions() bool {
	list := c.statusShape().Field("conditions")
	return list != nil &&
		(list.Kind == expr.Any || list.Kind == expr.List && list.Element.Field("type") != nil && list.Element.Field("status") != nil)
}

func (c *compilation) allowedConditionTypes() []apiextensionsv1.JSON {
	if c.version.Schema == nil || c.version.Schema.OpenAPIV3Schema == nil {
		return nil
	}
	items := c.version.Schema.OpenAPIV3Schema.Properties["status"].Properties["conditions"].Items
	if items == nil || items.Schema == nil {
		return nil
	}
	return items.Schema.Properties["type"].Enum
}
