package kro

import (
	"fmt"
	"slices"

	"github.com/crd-registrar/registrar/internal/compile"
	"github.com/crd-registrar/registrar/internal/expr"
)

// findings collects what cannot be translated, and what can with a difference.
type findings struct {
	mistakes compile.Errors
	notes    []*expr.FieldError
	// said keeps what is found in a custom type from being repeated at each use.
	said map[string]bool
}

func (f *findings) refuse(path, format string, args ...any) {
	if mistake := expr.Errorf(path, format, args...); f.isNew(mistake) {
		f.mistakes = append(f.mistakes, mistake)
	}
}

func (f *findings) note(path, format string, args ...any) {
	if note := (&expr.FieldError{Path: path, Err: fmt.Errorf(format, args...)}); f.isNew(note) {
		f.notes = append(f.notes, note)
	}
}

func (f *findings) isNew(finding error) bool {
	if f.said == nil {
		f.said = map[string]bool{}
	}
	isNew := !f.said[finding.Error()]
	f.said[finding.Error()] = true
	return isNew
}

func unknown(what, name string, known []string) error {
	return fmt.Errorf("unknown %s %.80q%s", what, name, expr.Hint(name, slices.Sorted(slices.Values(known))))
}
