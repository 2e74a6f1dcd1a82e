package output

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	yamlv2 "go.yaml.in/yaml/v2"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Keys come as people write them: what identifies a thing, then the rest by alphabet, then what is long or follows
// from the rest.
var (
	firstKeys = []string{
		"apiVersion", "kind", "id", "name", "namespace", "metadata", "group", "names", "scope", "served", "storage",
		"description", "type", "version", "locals", "inputs", "when", "forEach", "spec", "method", "url", "headers",
	}
	lastKeys = []string{"properties", "items", "template", "schema", "versions", "status", "conditions"}
	// The keys of these maps are users' names, which mean nothing to us.
	alphabetical = []string{"labels", "annotations", "data", "stringData", "matchLabels", "locals"}
)

// An expression must stay on its line to be readable, and to be found by a search.
func init() { yamlv2.FutureLineWrap() }

// marshalYAML uses the library under kubectl's parser, and so quotes whatever that would misread, such as "on".
func marshalYAML(value any) ([]byte, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var plain any
	if err := utiljson.Unmarshal(text, &plain); err != nil {
		return nil, err
	}
	return yamlv2.Marshal(ordered("", plain))
}

func ordered(parentKey string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		keys := slices.Sorted(maps.Keys(value))
		if !slices.Contains(alphabetical, parentKey) {
			slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
		}
		fields := make(yamlv2.MapSlice, len(keys))
		for i, key := range keys {
			fields[i] = yamlv2.MapItem{Key: key, Value: ordered(key, value[key])}
		}
		return fields
	case []any:
		for i, item := range value {
			value[i] = ordered("", item)
		}
	}
	return value
}

func rank(key string) int {
	if i := slices.Index(firstKeys, key); i >= 0 {
		return i - len(firstKeys)
	}
	return slices.Index(lastKeys, key) + 1
}
