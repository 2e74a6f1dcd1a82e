package expr

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Messages go into status, so each part that a user can make long is cut.
const (
	maxQuotedLength = 100
	maxKeyLength    = 320
	maxDetailLength = 200
	maxListedNames  = 8
)

const withheld = "the expression fails; the cause is not shown, since it could quote a Secret's value"

var (
	identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

	// cel-go has no exported types for these errors.
	undeclaredName = regexp.MustCompile(`^undeclared reference to '([^']*)'`)
	missingValue   = regexp.MustCompile(
		`^(no such key: |index out of bounds: |index '-?\d+' out of range in list|optional\.none\(\) dereference)`)
	quotesNoValue = regexp.MustCompile(
		`^(found no matching overload |no such overload$|division by zero$|modulus by zero$|optional\.none\(\) dereference$)`)
)

// FieldError is a mistake at one place in a Blueprint.
type FieldError struct {
	Path string
	Err  error
}

// Errorf returns a FieldError.
func Errorf(path, format string, args ...any) error {
	return &FieldError{Path: path, Err: fmt.Errorf(format, args...)}
}

func (e *FieldError) Error() string { return e.Path + ": " + e.Err.Error() }

func (e *FieldError) Unwrap() error { return e.Err }

// unresolvedError says that a value is not there, which may change.
type unresolvedError struct{ error }

func mistake(source, message string, secret bool) error {
	if secret {
		return errors.New(message)
	}
	return fmt.Errorf("${%s}: %s", oneLine(source, maxQuotedLength), message)
}

// detail passes on a message from cel-go. For a Secret it passes only those known to quote no value.
func detail(message string, secret bool) string {
	if secret && !quotesNoValue.MatchString(message) {
		return withheld
	}
	return oneLine(message, maxDetailLength)
}

func explainSyntax(source, message string, secret bool) error {
	if secret {
		message = "Syntax error"
	}
	// The list of the tokens that could have come instead is long and helps nobody.
	message, _, _ = strings.Cut(message, " expecting {")
	return mistake(source, oneLine(message, maxDetailLength)+"; "+escapeHint, secret)
}

func (c *Compiler) explainCheck(source, message string, secret bool) error {
	if miss := c.provider.firstMiss; miss != nil && strings.HasPrefix(message, "undefined field") {
		message = fmt.Sprintf("%s has no field %.*q%s",
			miss.owner.path, maxQuotedLength, miss.name, fieldHint(miss.name, miss.owner.Shape))
	} else if match := undeclaredName.FindStringSubmatch(message); match != nil {
		message = c.explainName(match[1], secret)
	} else {
		message = detail(message, secret)
	}
	return mistake(source, message, secret)
}

func (c *Compiler) explainName(name string, secret bool) string {
	if reason, found := c.scope.Unavailable[name]; found {
		return reason
	}
	message := "unknown name"
	if !secret {
		message += fmt.Sprintf(" %.*q", maxQuotedLength, name)
	}
	variables := slices.Sorted(maps.Keys(c.variables))
	callable := slices.Collect(maps.Keys(c.env.Functions()))
	for _, macro := range c.env.Macros() {
		callable = append(callable, macro.Function())
	}
	callable = slices.DeleteFunc(callable, func(function string) bool { return strings.ContainsAny(function, "@_") })
	slices.Sort(callable)
	// Names in capitals are most likely a shell's.
	if guess := nearest(name, slices.Concat(variables, callable)); guess != "" && name != strings.ToUpper(name) {
		return fmt.Sprintf("%s; did you mean %q?", message, guess)
	}
	return fmt.Sprintf("%s (variables: %s); %s", message, strings.Join(variables, ", "), escapeHint)
}

func explainEvaluation(source, message string, secret bool) error {
	if !missingValue.MatchString(message) {
		return mistake(source, detail(message, secret), secret)
	}
	// A key that the expression selects by name is the author's text and not a value.
	key, isKey := strings.CutPrefix(message, "no such key: ")
	isSelected := isKey && identifier.MatchString(key) && regexp.MustCompile(`\.`+key+`\b`).MatchString(source)
	if secret && !isSelected {
		message = "a key or an index is missing"
	}
	return unresolvedError{mistake(source,
		oneLine(message, maxDetailLength)+"; read what may be absent with .?field or [?key], or test it with has()", secret)}
}

// fieldHint follows the news that an object has no field of that name.
func fieldHint(name string, object *Shape) string {
	known := object.fieldNames()
	if guess := nearest(name, known); guess != "" {
		return fmt.Sprintf("; did you mean %q?", guess)
	}
	if len(known) == 0 || len(known) > maxListedNames {
		return ""
	}
	return " (fields: " + strings.Join(known, ", ") + ")"
}

// nearest returns the first of the names closest to name, or "" if none is close enough to be what was meant.
func nearest(name string, known []string) string {
	if len(name) > maxQuotedLength {
		return ""
	}
	best, bestDistance := "", min(max(2, len(name)/3), len(name)-1)+1
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

func oneLine(text string, maxLength int) string {
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > maxLength {
		return strings.ToValidUTF8(text[:maxLength], "") + "…"
	}
	return text
}
