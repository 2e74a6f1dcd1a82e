package apply

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// fieldSet is a decoded FieldsV1: "f:name" is a field, "k:{…}" a list item by its keys, "v:…" one by its value, and a
// member without members of its own is owned whole.
type fieldSet map[string]any

// fieldPath is a sequence of a fieldSet's keys.
type fieldPath []string

// ownedMetadata is the part of metadata that managedFields track.
var ownedMetadata = []string{"labels", "annotations", "ownerReferences", "finalizers"}

// lost returns the fields of an applied body that the set no longer holds. The set itself tells which lists and maps
// are atomic, so no schema is needed.
func (s fieldSet) lost(body map[string]any) []fieldPath {
	tracked := maps.Clone(body)
	delete(tracked, "apiVersion")
	delete(tracked, "kind")
	delete(tracked, "status")
	metadata, _ := body["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	maps.DeleteFunc(metadata, func(name string, _ any) bool { return !slices.Contains(ownedMetadata, name) })
	tracked["metadata"] = metadata
	return s.lostFields(nil, tracked)
}

func (s fieldSet) member(key string) (fieldSet, bool) {
	inner, found := s[key].(map[string]any)
	return inner, found
}

func (s fieldSet) lostFields(path fieldPath, fields map[string]any) (lost []fieldPath) {
	for name, value := range fields {
		key := "f:" + name
		inner, owned := s.member(key)
		if owned && len(inner) == 0 || value == nil {
			continue
		}
		switch value := value.(type) {
		case map[string]any:
			lost = append(lost, inner.lostFields(path.with(key), value)...)
		case []any:
			if owned {
				lost = append(lost, inner.lostItems(path.with(key), value)...)
			} else if len(value) > 0 {
				lost = append(lost, path.with(key))
			}
		default:
			if !owned {
				lost = append(lost, path.with(key))
			}
		}
	}
	return lost
}

// ownedItem is a member of a list's set.
type ownedItem struct {
	key      string
	identity any
}

func (s fieldSet) items() (owned []ownedItem) {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		var identity any
		if len(key) > 2 && utiljson.Unmarshal([]byte(key[2:]), &identity) == nil {
			owned = append(owned, ownedItem{key, identity})
		}
	}
	return owned
}

// extract returns the part of value that the set holds.
func (s fieldSet) extract(value any) any {
	if len(s) == 0 {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, field := range value {
			if inner, owned := s.member("f:" + name); owned {
				kept[name] = inner.extract(field)
			}
		}
		return kept
	case []any:
		kept, candidates := []any{}, s.items()
		for _, item := range value {
			if i := slices.IndexFunc(candidates, func(c ownedItem) bool { return identifies(c.identity, item) }); i >= 0 {
				inner, _ := s.member(candidates[i].key)
				kept = append(kept, inner.extract(item))
			}
		}
		return kept
	}
	return value
}

func (s fieldSet) lostItems(path fieldPath, items []any) (lost []fieldPath) {
	candidates, gone := s.items(), false
	for _, item := range items {
		if item == nil {
			continue
		}
		var best []fieldPath
		found := false
		for _, c := range candidates {
			if !identifies(c.identity, item) {
				continue
			}
			var missing []fieldPath
			if fields, isObject := item.(map[string]any); isObject && c.key[0] == 'k' {
				if inner, _ := s.member(c.key); len(inner) > 0 {
					missing = inner.lostFields(path.with(c.key), fields)
				}
			}
			if !found || len(missing) < len(best) {
				best, found = missing, true
			}
		}
		lost, gone = append(lost, best...), gone || !found
	}
	if gone {
		lost = append(lost, path)
	}
	return lost
}

// identifies allows an item to leave out a key, such as a port's protocol, that the server defaults.
func identifies(identity, item any) bool {
	keys, keyed := identity.(map[string]any)
	fields, isObject := item.(map[string]any)
	if !keyed || !isObject {
		return sameJSON(identity, item)
	}
	for name, value := range keys {
		if given, has := fields[name]; has && !sameJSON(value, given) {
			return false
		}
	}
	return true
}

// sameJSON takes 80 and 80.0 for equal, as the server does.
func sameJSON(a, b any) bool {
	if _, isFloat := b.(float64); !isFloat {
		return reflect.DeepEqual(a, b)
	}
	textA, errA := json.Marshal(a)
	textB, errB := json.Marshal(b)
	return errA == nil && errB == nil && string(textA) == string(textB)
}

func (s fieldSet) has(path fieldPath) bool {
	for _, key := range path {
		inner, found := s.member(key)
		if !found {
			return false
		}
		if s = inner; len(s) == 0 {
			break
		}
	}
	return true
}

func (p fieldPath) with(key string) fieldPath { return append(slices.Clip(p), key) }

// String gives spec.containers[name=web].image.
func (p fieldPath) String() string {
	var text strings.Builder
	for _, key := range p {
		if name, isField := strings.CutPrefix(key, "f:"); isField {
			text.WriteString("." + name)
		} else {
			fmt.Fprintf(&text, "[%s]", itemKey.Replace(key[2:]))
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

var itemKey = strings.NewReplacer(`":`, "=", `"`, "", "{", "", "}", "")
