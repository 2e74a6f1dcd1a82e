package compile

import (
	"fmt"
	"strings"

	"github.com/crd-registrar/registrar/internal/expr"
)

// maxReported keeps the message fit for a condition.
const maxReported = 10

// Errors is everything wrong with a Blueprint, each an *expr.FieldError, in a stable order.
type Errors []error

// Error is one line, with the first few mistakes and the number of the rest.
func (e Errors) Error() string {
	var messages []string
	for _, mistake := range e[:min(len(e), maxReported)] {
		messages = append(messages, mistake.Error())
	}
	if len(e) > maxReported {
		messages = append(messages, fmt.Sprintf("and %d more", len(e)-maxReported))
	}
	return strings.Join(messages, " | ")
}

func (e Errors) Unwrap() []error { return e }

// SplitPath returns the steps of a FieldError's path, such as spec, resources, web, template, spec, ports, 0.
// In a list, a step is a position or the id of an item (a condition's type).
func SplitPath(path string) []string { return expr.SplitPath(path) }
