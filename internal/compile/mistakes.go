package compile

import (
	"fmt"
	"strings"
)

// maxReported keeps the message fit for a condition.
const maxReported = 10

// Mistakes is everything wrong with a Blueprint, each an *expr.FieldError, in a stable order.
type Mistakes []error

// Error is one line, with the first few mistakes and the number of the rest.
func (m Mistakes) Error() string {
	var messages []string
	for _, mistake := range m[:min(len(m), maxReported)] {
		messages = append(messages, mistake.Error())
	}
	if len(m) > maxReported {
		messages = append(messages, fmt.Sprintf("and %d more", len(m)-maxReported))
	}
	return strings.Join(messages, " | ")
}

func (m Mistakes) Unwrap() []error { return m }
