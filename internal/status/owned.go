package status

import (
	"maps"
	"strings"
)

// Owned is a tree of field names. A field without members of its own is owned whole.
type Owned map[string]Owned

// With adds one field and its members, as managedFields list them.
func (o Owned) With(name string, fieldsV1 any) Owned {
	if o == nil {
		o = Owned{}
	}
	inner := o[name]
	members, _ := fieldsV1.(map[string]any)
	for key, deeper := range members {
		if member, isField := strings.CutPrefix(key, "f:"); isField {
			inner = inner.With(member, deeper)
		}
	}
	o[name] = inner
	return o
}

// Replace returns stored with fresh in the place of the owned fields, and others' fields kept at any depth.
func (o Owned) Replace(stored, fresh map[string]any) map[string]any {
	result := map[string]any{}
	maps.Copy(result, stored)
	for name, inner := range o {
		fields, isObject := stored[name].(map[string]any)
		if rest := inner.Replace(fields, nil); isObject && len(inner) > 0 && len(rest) > 0 {
			result[name] = rest
		} else {
			delete(result, name)
		}
	}
	for name, value := range fresh {
		theirs, shared := result[name].(map[string]any)
		if fields, isObject := value.(map[string]any); isObject && shared {
			value = Owned(nil).Replace(theirs, fields)
		}
		result[name] = value
	}
	return result
}
