package compile

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crd-registrar/registrar/internal/expr"
)

const localsPath = "spec.locals"

func (c *compilation) declareLocals(raw *runtime.RawExtension) {
	value := decode(raw)
	locals, ok := value.(map[string]any)
	if !ok {
		if value != nil {
			c.refuse(localsPath, "must be an object; its fields may be expressions")
		}
		return
	}
	c.program.Locals = make(map[string]*expr.Template, len(locals))
	for _, name := range slices.Sorted(maps.Keys(locals)) {
		path := expr.FieldPath(localsPath, name)
		n, _ := c.declare(LocalsVariable, name, path, path)
		n.compile = func() {
			t := c.enforce(c.keep(c.compiler.Compile(path, locals[name], false)), noPassword)
			c.link(n, t)
			for leaf := range t.Leaves() {
				n.feedback = cmp.Or(n.feedback, c.noFeedback(leaf))
			}
			c.program.Locals[name], n.describe = t, t.Value
		}
	}
}
