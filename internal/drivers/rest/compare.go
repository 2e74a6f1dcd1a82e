package rest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-openapi/jsonpointer"
)

// difference is a field of a body that the response does not have as it was sent.
type difference struct {
	pointer   string
	sent, got any
	// missing says that the response lacks the field.
	missing bool
}

// differences returns where sent is no subset of got. A field that is left out counts as its zero value, and
// lists are compared without regard to order, since many servers keep none.
func differences(pointer string, sent, got any) []difference {
	fields, isObject := sent.(map[string]any)
	if gotFields, gotObject := got.(map[string]any); isObject && gotObject {
		var found []difference
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			inner := differences(pointer+"/"+jsonpointer.Escape(name), fields[name], gotFields[name])
			if _, has := gotFields[name]; !has && len(inner) > 0 {
				inner[0].missing = true
			}
			found = append(found, inner...)
		}
		return found
	}
	if agrees(sent, got) {
		return nil
	}
	return []difference{{pointer: pointer, sent: sent, got: project(got, sent)}}
}

func agrees(sent, got any) bool {
	switch sent := sent.(type) {
	case nil:
		return true
	case map[string]any:
		fields, isObject := got.(map[string]any)
		for name, field := range sent {
			if !agrees(field, fields[name]) {
				return false
			}
		}
		return isObject || got == nil
	case []any:
		items, isList := got.([]any)
		if !isList {
			return got == nil && len(sent) == 0
		}
		return canonical(sent) == canonical(items) || len(sent) == len(items) && pairsOff(sent, items)
	}
	text := encode(sent)
	return text == encode(got) || got == nil && (text == `""` || text == "0" || text == "false")
}

// pairsOff reports whether each sent item agrees with an item of its own.
func pairsOff(sent, got []any) bool {
	partners := slices.Repeat([]int{-1}, len(got))
	var place func(i int, tried []bool) bool
	place = func(i int, tried []bool) bool {
		for offset := range got {
			if j := (i + offset) % len(got); !tried[j] && agrees(sent[i], got[j]) {
				if tried[j] = true; partners[j] < 0 || place(partners[j], tried) {
					partners[j] = i
					return true
				}
			}
		}
		return false
	}
	for i := range sent {
		if !place(i, make([]bool, len(got))) {
			return false
		}
	}
	return true
}

// project leaves out of got the fields that none of like has, such as times, which change by themselves.
func project(got any, like ...any) any {
	switch got := got.(type) {
	case map[string]any:
		inner := map[string][]any{}
		for _, one := range like {
			fields, _ := one.(map[string]any)
			for name, field := range fields {
				inner[name] = append(inner[name], field)
			}
		}
		kept := map[string]any{}
		for name, fields := range inner {
			kept[name] = project(got[name], fields...)
		}
		return kept
	case []any:
		var inner []any
		for _, one := range like {
			items, _ := one.([]any)
			inner = append(inner, items...)
		}
		kept := make([]any, len(got))
		for i, item := range got {
			kept[i] = project(item, inner...)
		}
		return kept
	}
	return got
}

// canonical is equal for JSON values that differ only in the order of lists, or in their repeated scalars.
func canonical(value any) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, strconv.Quote(name)+":"+canonical(value[name]))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, canonical(item))
		}
		slices.Sort(parts)
		parts = slices.CompactFunc(parts, func(a, b string) bool { return a == b && a[0] != '{' })
		return "[" + strings.Join(parts, ",") + "]"
	}
	return encode(value)
}

// cut returns a copy of value without what steps lead to, and what was there. The step * is every field or item.
func cut(value any, steps []string) (rest any, taken []any) {
	if len(steps) == 0 {
		if value == nil {
			return nil, nil
		}
		return nil, []any{value}
	}
	visit := func(name string, inner any) any {
		if steps[0] != "*" && steps[0] != name {
			return inner
		}
		inner, more := cut(inner, steps[1:])
		taken = append(taken, more...)
		return inner
	}
	switch value := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(value))
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if inner := visit(name, value[name]); inner != nil {
				fields[name] = inner
			}
		}
		return fields, taken
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = visit(strconv.Itoa(i), item)
		}
		return items, taken
	}
	return value, nil
}

// overlay returns base as it would be if the server kept all of sent.
func overlay(base, sent any) any {
	baseFields, baseIsObject := base.(map[string]any)
	fields, isObject := sent.(map[string]any)
	if !isObject || !baseIsObject {
		if sent == nil {
			return base
		}
		return sent
	}
	merged := maps.Clone(baseFields)
	for name, field := range fields {
		merged[name] = overlay(baseFields[name], field)
	}
	return merged
}
