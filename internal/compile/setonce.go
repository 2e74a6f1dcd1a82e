package compile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crd-registrar/registrar/internal/expr"
)

var (
	validPointer     = regexp.MustCompile(`^(/([^~/]|~[01])+)+$`)
	identityPointers = []string{"/apiVersion", "/kind", "/metadata", "/metadata/name", "/metadata/namespace"}

	escapeStep   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapeStep = strings.NewReplacer("~0", "~", "~1", "/")
)

// Pointer returns the JSON pointer, in a rendered child, of the field that names lead to in the template.
func (r *Resource) Pointer(names []string) string {
	var pointer strings.Builder
	for i, name := range names {
		if i == 0 && name == "stringData" && r.IsSecret() {
			name = "data"
		}
		pointer.WriteString("/" + escapeStep.Replace(name))
	}
	return pointer.String()
}

// readSetOnce returns the rule that keeps random.password under the pointers.
func (c *compilation) readSetOnce(r *resourceNode) rule {
	resource := r.resource
	for i, written := range r.source.SetOnce {
		pointer, err := resource.checkPointer(written)
		if err != nil {
			c.refuse(expr.ItemPath(r.path+".setOnce", i), "%.200q %w", written, err)
		} else if !slices.Contains(resource.SetOnce, pointer) {
			resource.SetOnce = append(resource.SetOnce, pointer)
		}
	}
	return func(leaf expr.Leaf) string {
		field := resource.Pointer(leaf.Names) + "/"
		if slices.ContainsFunc(resource.SetOnce, func(pointer string) bool { return strings.HasPrefix(field, pointer+"/") }) {
			return ""
		}
		return noPassword(leaf)
	}
}

func (r *Resource) checkPointer(written string) (string, error) {
	if !validPointer.MatchString(written) {
		return "", errors.New("is not a JSON pointer, such as /spec/replicas; in a key, write ~1 for / and ~0 for ~")
	}
	if slices.Contains(identityPointers, written) {
		return "", errors.New("is part of the child's identity, which never changes")
	}
	names := strings.Split(written, "/")[1:]
	for i, name := range names {
		names[i] = unescapeStep.Replace(name)
	}
	pointer, err := r.Pointer(names), r.Template.CheckHas(names)
	if err == nil {
		return pointer, nil
	}
	if r.IsSecret() && strings.HasPrefix(pointer+"/", "/data/") {
		for _, field := range []string{"data", "stringData"} {
			if names[0] = field; r.Template.CheckHas(names) == nil {
				return pointer, nil
			}
		}
	}
	return "", fmt.Errorf("matches nothing: %w", err)
}
