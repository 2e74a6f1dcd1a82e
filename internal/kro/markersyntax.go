package kro

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

type marker struct {
	name, value string
	// lacksQuotes says that the value is several words without quotes around them.
	lacksQuotes bool
}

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
		m := marker{name: name, value: rest[:end]}
		if len(m.value) >= 2 && strings.HasPrefix(m.value, `"`) && strings.HasSuffix(m.value, `"`) {
			m.value = unescape.Replace(m.value[1 : len(m.value)-1])
		} else if more := lengthOfWords(rest[end:]); more > 0 && end > 0 && (name == "default" || name == "description") {
			end += more
			m.value, m.lacksQuotes = rest[:end], true
		}
		markers = append(markers, m)
		text = rest[end:]
	}
}

// lengthOfWords measures the words at the start of text that cannot be meant as a marker.
func lengthOfWords(text string) int {
	length := 0
	for word := range strings.FieldsSeq(text) {
		if _, isMarker := markerRules[word]; isMarker || strings.ContainsAny(word, `=|"`) {
			break
		}
		length += strings.Index(text[length:], word) + len(word)
	}
	return length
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
