package kro

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/expr"
)

// findings collects what cannot be translated, and what can with a difference.
type findings struct {
	mistakes compile.Errors
	notes    []*expr.FieldError
	// refused keeps a custom type's mistake from being repeated at each use.
	refused map[string]bool
}

func (f *findings) refuse(path, format string, args ...any) {
	mistake := expr.Errorf(path, format, args...)
	if f.refused == nil {
		f.refused = map[string]bool{}
	}
	if !f.refused[mistake.Error()] {
		f.refused[mistake.Error()] = true
		f.mistakes = append(f.mistakes, mistake)
	}
}

func (f *findings) note(path, format string, args ...any) {
	f.notes = append(f.notes, &expr.FieldError{Path: path, Err: fmt.Errorf(format, args...)})
}

func unknown(what, name string, known []string) error {
	known = slices.Sorted(slices.Values(known))
	if hint := expr.Suggest(name, known); hint != "" {
		return fmt.Errorf("unknown %s %.80q%s", what, name, hint)
	}
	return fmt.Errorf("unknown %s %.80q (known: %.300s)", what, name, strings.Join(known, ", "))
}
