package compile

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crd-registrar/registrar/internal/expr"
)

const statusPath = "spec.status"

var reservedStatusFields = []string{"checkpoint", "conditions", "observedGeneration"}

func (c *compilation) compileStatus(raw *runtime.RawExtension) {
	value := decode(raw)
	if value == nil {
		return
	}
	fields, ok := value.(map[string]any)
	if !ok {
		c.refuse(statusPath, "must be an object; its fields may be expressions")
		return
	}
	for _, name := range reservedStatusFields {
		if _, found := fields[name]; found {
			c.refuse(expr.FieldPath(statusPath, name), "is reserved: the manager writes it")
			delete(fields, name)
		}
	}

	compiler := expr.NewCompiler(expr.Scope{
		Variables: func() map[string]*expr.Shape {
			return map[string]*expr.Shape{selfVariable: c.selfShape(), resourcesVariable: c.resourcesShape()}
		},
		CostLimit: c.program.Limits.ExpressionCost,
	})
	status, mistakes := compiler.Compile(statusPath, fields, false)
	c.program.Status = status
	c.mistakes = append(c.mistakes, mistakes...)
	c.checkStatusReads(status)

	declared := c.rootShape().Field("status")
	if declared == nil {
		declared = &expr.Shape{Kind: expr.Object}
	}
	c.mistakes = append(c.mistakes, status.CheckFits(declared)...)
}

func (c *compilation) checkStatusReads(status *expr.Template) {
	refused := map[string]bool{}
	for path, read := range status.Reads() {
		if reason := c.whyUnreadable(read); reason != "" && !refused[path] {
			refused[path] = true
			c.refuse(path, "%s", reason)
		}
	}
}

// whyUnreadable says why status may not make a read, or returns "".
func (c *compilation) whyUnreadable(read expr.Read) string {
	if read.Reaches(selfVariable, "status") {
		return "status cannot read self.status, or self as a whole: it would feed on its own output"
	}
	hasSubresource := c.version.Subresources != nil && c.version.Subresources.Status != nil
	if !hasSubresource && read.Reaches(selfVariable, "metadata", "generation") {
		return "status cannot read self.metadata.generation, or self.metadata as a whole: " +
			"the CRD has no status subresource, so each write of status raises it"
	}
	for _, resource := range c.program.Resources {
		if resource.IsSecret() && read.Reaches(resourcesVariable, resource.ID) && !revealsNoData(read) {
			return "resources." + resource.ID + " is a Secret, of which status may read only metadata and type"
		}
	}
	return ""
}

func revealsNoData(read expr.Read) bool {
	const field = 2 // As in resources.ID.field.
	if len(read.Names) <= field {
		return read.PresenceOnly
	}
	return read.Names[field] == "metadata" || read.Names[field] == "type"
}
