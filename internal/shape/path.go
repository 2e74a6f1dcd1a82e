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
func (s *Shape) Paths() []string {
	return s.paths(func(at place) bool { return at.field })
}

// AtomicPaths returns the declared fields that managedFields may never have named, sorted: those inside atomic lists
// and maps, and inside any list in an open object, where it may have been written before it was declared.
func (s *Shape) AtomicPaths() []string {
	return s.paths(func(at place) bool { return at.field && at.unnamed })
}

// ItemPaths returns the declared fields inside lists, sorted.
func (s *Shape) ItemPaths() []string {
	return s.paths(func(at place) bool { return at.field && at.inList })
}

// OpenPaths returns the objects that keep unknown fields, sorted. The root's path is empty.
func (s *Shape) OpenPaths() []string {
	return s.paths(func(at place) bool { return at.shape.open && !strings.HasPrefix(at.path, "/metadata") })
}

// place is one node of a shape.
type place struct {
	shape                          *Shape
	path                           string
	field, unnamed, inOpen, inList bool
}

func (s *Shape) paths(wanted func(place) bool) (found []string) {
	var visit func(place)
	visit = func(at place) {
		if wanted(at) {
			found = append(found, at.path)
		}
		inner := place{
			unnamed: at.unnamed || at.shape.atomic || at.inOpen && at.shape.list,
			inOpen:  at.inOpen || at.shape.open,
			inList:  at.inList || at.shape.list,
		}
		if at.shape.each != nil {
			inner.shape, inner.path = at.shape.each, join(at.path, wildcard)
			visit(inner)
		}
		for _, f := range at.shape.fields {
			inner.shape, inner.path, inner.field = f.shape, join(at.path, f.name), true
			visit(inner)
		}
	}
	visit(place{shape: s})
	slices.Sort(found)
	return found
}

// Strays calls found with the outermost fields of value that the server would prune.
func (s *Shape) Strays(value any, found func(path string)) { s.strays("", value, found) }

func (s *Shape) strays(path string, value any, found func(string)) {
	if s == nil || s == anything {
		return
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			s.Items().strays(join(path, wildcard), item, found)
		}
	case map[string]any:
		for name, inner := range value {
			if room := s.Field(name); room == nil {
				found(join(path, name))
			} else {
				room.strays(join(path, s.step(name)), inner, found)
			}
		}
	}
}

// step is how a path names one of an object's fields.
func (s *Shape) step(name string) string {
	if s.each != nil && !s.list && s.declared(name) == nil {
		return wildcard
	}
	return name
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
			inner, name = s.Field(fieldName), s.step(fieldName)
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
