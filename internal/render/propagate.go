package render

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// ownPrefix starts the keys that steer the manager, which say nothing about a child.
const ownPrefix = "registrar.dev/"

// propagate copies into a child's labels or annotations those of the object that match, and returns their size.
func propagate(entries map[string]any, patterns []string, from map[string]string) (size int) {
	for key, value := range from {
		matches := func(pattern string) bool {
			prefix, isPrefix := strings.CutSuffix(pattern, "*")
			return key == pattern || isPrefix && strings.HasPrefix(key, prefix)
		}
		isOwn := strings.HasPrefix(key, ownPrefix) || key == corev1.LastAppliedConfigAnnotation
		if entries[key] == nil && !isOwn && slices.ContainsFunc(patterns, matches) {
			entries[key] = value
			size += len(key) + len(value) + len(`"":"",`)
		}
	}
	return size
}
