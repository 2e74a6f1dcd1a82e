package kro

import (
	"maps"

	"github.com/crd-registrar/registrar/internal/expr"
)

func (t *translator) translateStatus() {
	fields := maps.Clone(t.definition.Schema.Status)
	if conditions, found := fields["conditions"]; found {
		t.translateConditions(conditions)
		delete(fields, "conditions")
	}
	for _, name := range []string{"checkpoint", "observedGeneration"} {
		if _, found := fields[name]; found {
			t.note(expr.FieldPath(statusPath, name), "is left out: the manager writes this field; give yours another name")
			delete(fields, name)
		}
	}
	if len(fields) > 0 {
		t.status = t.newScope().object(statusPath, fields)
		t.blueprint.Status = new(t.raw(statusPath, t.status))
		t.origins["spec.status"] = statusPath
	}
}
