package kro

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

type marker struct{ name, value string }

// unescape leaves other backslashes alone, since patterns are full of them.
var unescape = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// splitMarkers takes apart `name=value name="quoted value" name=["JSON", "value"]`.
func splitMarkers(text string) ([]marker, error) {
	var markers []marker
	for {
		text = strings.TrimLeftFunc(text, func(r rune) bool { return r == '|' || unicode.IsSpace(r) })
		if text == "" {
			return markers, nil
		}
		name, rest, hasValue := strings.Cut(text, "=")
		name = strings.TrimSpace(name)
		if !hasValue || strings.ContainsFunc(name, unicode.IsSpace) {
			return nil, fmt.Errorf("%.80q is no marker; write name=value, and put a value with spaces in double quotes",
				strings.Fields(name)[0])
		}
		end, err := endOfValue(rest)
		if err != nil {
			return nil, fmt.Errorf("%.80s: %w", name, err)
		}
		value := rest[:end]
		if len(value) >= 2 && strings.HasPrefix(value, `"`) && strings.HasSuffix(value, `"`) {
			value = unescape.Replace(value[1 : len(value)-1])
		}
		markers = append(markers, marker{name: name, value: value})
		text = rest[end:]
	}
}

// endOfValue finds the first space outside quotes and brackets.
func endOfValue(text string) (int, error) {
	var quoted, escaped bool
	depth := 0
	for i, r := range text {
		switch {
		case escaped:
			escaped = false
		case r == '"':
			quoted = !quoted
		case quoted:
			escaped = r == '\\'
		case r == '[' || r == '{':
			depth++
		case r == ']' || r == '}':
			if depth--; depth < 0 {
				return 0, fmt.Errorf("%c closes nothing", r)
			}
		case depth == 0 && unicode.IsSpace(r):
			return i, nil
		}
	}
	switch {
	case quoted:
		return 0, errors.New("a quote is not closed")
	case depth > 0:
		return 0, errors.New("a bracket is not closed")
	}
	return len(text), nil
}
