package shape

import (
	"slices"
	"strings"
)

// A path is a JSON pointer in which * stands for any item of a list or key of a map.
const wildcard = "*"

var (
	escape   = strings.NewReplacer("~", "~0", "/", "~1")
	unescape = strings.NewReplacer("~0", "~", "~1", "/")
)

func join(path, name string) string { return path + "/" + escape.Replace(name) }

// Split returns the names in a JSON pointer.
func Split(path string) []string {
	names := strings.Split(path, "/")[1:]
	for i, name := range names {
		names[i] = unescape.Replace(name)
	}
	return names
}

// Parent returns the path of what holds the field at path.
func Parent(path string) string { return path[:max(strings.LastIndex(path, "/"), 0)] }

// Keeps reports whether the server keeps a value at path.
func (s *Shape) Keeps(path string) bool {
	for _, name := range Split(path) {
		if name == wildcard && s != nil && s.list {
			s = s.each
		} else {
			s = s.Field(name)
		}
	}
	return s != nil
}

// Paths returns the declared fields, sorted.
func (s *Shape) Paths() []string { return s.paths("", true, nil) }

// AtomicPaths returns the declared fields inside atomic lists and maps, sorted.
func (s *Shape) AtomicPaths() []string { return s.paths("", false, nil) }

func (s *Shape) paths(path string, collect bool, found []string) []string {
	collect = collect || s.atomic
	if s.each != nil {
		found = s.each.paths(join(path, wildcard), collect, found)
	}
	for _, f := range s.fields {
		inner := join(path, f.name)
		if collect {
			found = append(found, inner)
		}
		found = f.shape.paths(inner, collect, found)
	}
	if path == "" {
		slices.Sort(found)
	}
	return found
}

// Pruned returns the outermost fields that a managedFields set names and the server no longer keeps, in no order.
func (s *Shape) Pruned(fieldsV1 map[string]any) []string { return s.pruned(nil, fieldsV1, nil) }

func (s *Shape) pruned(names []string, set map[string]any, found []string) []string {
	if s == anything {
		return found
	}
	for key, members := range set {
		inner, name := s.Items(), wildcard
		if fieldName, isField := strings.CutPrefix(key, "f:"); isField {
			inner = s.Field(fieldName)
			if inner == nil || inner != s.each || s.declared(fieldName) != nil {
				name = fieldName
			}
		} else if inner == nil || key == "." {
			continue
		}
		if inner == nil {
			path := ""
			for _, outer := range names {
				path = join(path, outer)
			}
			found = append(found, join(path, name))
		} else if members, _ := members.(map[string]any); len(members) > 0 {
			found = inner.pruned(append(names, name), members, found)
		}
	}
	return found
}

// Has reports whether value holds anything at path.
func Has(value any, path string) bool { return has(value, Split(path)) }

func has(value any, names []string) bool {
	if len(names) == 0 {
		return value != nil
	}
	deeper := func(inner any) bool { return has(inner, names[1:]) }
	switch value := value.(type) {
	case []any:
		return names[0] == wildcard && slices.ContainsFunc(value, deeper)
	case map[string]any:
		if names[0] != wildcard {
			return deeper(value[names[0]])
		}
		for _, inner := range value {
			if deeper(inner) {
				return true
			}
		}
	}
	return false
}
