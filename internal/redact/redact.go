// Package redact takes the values of Secrets out of text from elsewhere, such as the API server's errors.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-openapi/jsonpointer"

	"github.com/crd-registrar/registrar/internal/expr"
)

const (
	// Mask stands for a secret value.
	Mask = "***"
	// A shorter value is masked only where it stands as a word. Inside others it would ruin the text, and so show itself.
	minEmbeddedLength = 4
)

// Secrets are values to hide. Their other forms are worked out only when needed.
type Secrets struct {
	plain, encoded []string
}

// Add takes the strings and numbers in a JSON value.
func (s *Secrets) Add(value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, field := range value {
			s.Add(field)
		}
	case []any:
		for _, item := range value {
			s.Add(item)
		}
	case string:
		s.plain = append(s.plain, value)
	case int64, float64:
		s.plain = append(s.plain, fmt.Sprint(value))
	}
}

// AddSecret takes the values of a Secret, also those of a wrong type, which its refusal would quote.
func (s *Secrets) AddSecret(secret map[string]any) {
	s.Add(secret["stringData"])
	data, _ := secret["data"].(map[string]any)
	for _, value := range data {
		if text, is := value.(string); is {
			s.encoded = append(s.encoded, text)
		} else {
			s.Add(value)
		}
	}
}

// AddAt takes the values at JSON pointers into an object.
func (s *Secrets) AddAt(object map[string]any, pointers []string) {
	for _, written := range pointers {
		if pointer, err := jsonpointer.New(written); err == nil {
			value, _, _ := pointer.Get(object)
			s.Add(value)
		}
	}
}

// AddAll takes the values of others.
func (s *Secrets) AddAll(others Secrets) {
	s.plain, s.encoded = append(s.plain, others.plain...), append(s.encoded, others.encoded...)
}

// Distinctive returns the plain values that are long enough to be recognised inside other text.
func (s *Secrets) Distinctive() []string {
	return slices.DeleteFunc(slices.Clone(s.plain), func(text string) bool { return len(text) < minEmbeddedLength })
}

// Text masks every value, whether plain, in base64 or quoted.
func (s *Secrets) Text(text string) string {
	hidden := make([]bool, len(text))
	for form := range s.forms() {
		for start := 0; ; start++ {
			offset := strings.Index(text[start:], form)
			if offset < 0 {
				break
			}
			start += offset
			end := start + len(form)
			if len(form) >= minEmbeddedLength || !isWordByte(text, start-1) && !isWordByte(text, end) {
				for i := start; i < end; i++ {
					hidden[i] = true
				}
			}
		}
	}
	var masked strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			masked.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			masked.WriteString(Mask)
		}
	}
	return masked.String()
}

func (s *Secrets) forms() map[string]bool {
	forms := map[string]bool{}
	addForms := func(value string) {
		if expr.IsPlaceholder(value) {
			return
		}
		for _, value := range []string{value, strings.TrimSpace(value)} {
			inJSON, _ := json.Marshal(value)
			for _, quoted := range []string{strconv.Quote(value), strconv.QuoteToASCII(value), string(inJSON)} {
				forms[quoted[1:len(quoted)-1]] = true
			}
			forms[value], forms[base64.StdEncoding.EncodeToString([]byte(value))] = true, true
		}
	}
	for _, value := range s.plain {
		addForms(value)
	}
	for _, value := range s.encoded {
		addForms(value)
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
			addForms(string(decoded))
		}
	}
	delete(forms, "")
	return forms
}

func isWordByte(text string, index int) bool {
	if index < 0 || index >= len(text) {
		return false
	}
	return unicode.IsLetter(rune(text[index])) || unicode.IsDigit(rune(text[index]))
}
