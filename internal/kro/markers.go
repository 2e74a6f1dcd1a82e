package kro

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// field is a schema together with the one marker that belongs to its parent.
type field struct {
	props
	required bool
}

type markerRule struct {
	// only is the OpenAPI type to which the marker is confined, if any.
	only  string
	apply func(f *field, value string) error
}

var markerRules = map[string]markerRule{
	"required":    {apply: ifTrue(func(f *field) error { f.required = true; return nil })},
	"immutable":   {apply: ifTrue(setImmutable)},
	"default":     {apply: setDefault},
	"description": {apply: func(f *field, value string) error { f.Description = value; return nil }},
	"enum":        {apply: setEnum},
	"validation":  {apply: addValidation},
	"minimum":     {apply: bound(func(f *field, n float64) { f.Minimum = &n })},
	"maximum":     {apply: bound(func(f *field, n float64) { f.Maximum = &n })},
	"pattern":     {only: "string", apply: setPattern},
	"minLength":   {only: "string", apply: count(func(f *field, n int64) { f.MinLength = &n })},
	"maxLength":   {only: "string", apply: count(func(f *field, n int64) { f.MaxLength = &n })},
	"minItems":    {only: "array", apply: count(func(f *field, n int64) { f.MinItems = &n })},
	"maxItems":    {only: "array", apply: count(func(f *field, n int64) { f.MaxItems = &n })},
	"uniqueItems": {only: "array", apply: ifTrue(func(f *field) error { return setListType(f, "set") })},
	"listType":    {only: "array", apply: setListType},
	"listMapKey": {only: "array", apply: func(f *field, value string) error {
		f.XListMapKeys = append(f.XListMapKeys, value)
		return nil
	}},
}

// applyMarkers applies what follows the | of a field.
func (r *schemaReader) applyMarkers(path string, f *field, text string) error {
	markers, err := splitMarkers(text)
	if err != nil {
		return err
	}
	for _, m := range markers {
		rule, known := markerRules[m.name]
		switch {
		case !known:
			return unknown("marker", m.name, slices.Collect(maps.Keys(markerRules)))
		case rule.only != "" && rule.only != f.Type:
			return fmt.Errorf("%s is only for the type %s, not %s", m.name, rule.only, f.Type)
		}
		if err := rule.apply(f, m.value); err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		if m.lacksQuotes {
			r.note(path, "%s is read as %.100q; kro wants a value with spaces in double quotes", m.name, m.value)
		}
	}
	return nil
}

func ifTrue(apply func(*field) error) func(*field, string) error {
	return func(f *field, value string) error {
		on, err := strconv.ParseBool(value)
		if err != nil {
			return fmt.Errorf("%.80q is neither true nor false", value)
		}
		if !on {
			return nil
		}
		return apply(f)
	}
}

func count(set func(*field, int64)) func(*field, string) error {
	return func(f *field, value string) error {
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil || n < 0 {
			return fmt.Errorf("%.80q is not a whole number of zero or more", value)
		}
		set(f, n)
		return nil
	}
}

func bound(set func(*field, float64)) func(*field, string) error {
	return func(f *field, value string) error {
		n, err := strconv.ParseFloat(value, 64)
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return fmt.Errorf("%.80q is not a number", value)
		}
		set(f, n)
		return nil
	}
}

func setImmutable(f *field) error {
	f.XValidations = append(f.XValidations, apiextensionsv1.ValidationRule{Rule: "self == oldSelf", Message: "field is immutable"})
	return nil
}

// addValidation sets no message, so that the API server quotes the rule.
func addValidation(f *field, rule string) error {
	if strings.TrimSpace(rule) == "" {
		return errors.New("the rule is empty")
	}
	validation := apiextensionsv1.ValidationRule{Rule: rule}
	if strings.ContainsAny(rule, "\r\n") {
		// The API server will not quote a line break.
		validation.Message = "failed rule: " + strings.Join(strings.Fields(rule), " ")
	}
	f.XValidations = append(f.XValidations, validation)
	return nil
}

func setPattern(f *field, pattern string) error {
	if _, err := regexp.Compile(pattern); err != nil {
		return err
	}
	f.Pattern = pattern
	return nil
}

func setListType(f *field, listType string) error {
	if known := []string{"atomic", "map", "set"}; !slices.Contains(known, listType) {
		return unknown("list type", listType, known)
	}
	if f.XListType != nil && *f.XListType != listType {
		return fmt.Errorf("the list cannot be both %s and %s", *f.XListType, listType)
	}
	f.XListType = &listType
	return nil
}

func setDefault(f *field, value string) error {
	// kro reads a text default as the inside of a JSON string, so \n is a line break.
	if quoted := []byte(`"` + value + `"`); f.Type == "string" && json.Valid(quoted) {
		f.Default = &apiextensionsv1.JSON{Raw: quoted}
		return nil
	}
	encoded, err := encodeAs(f.Type, value)
	f.Default = &encoded
	return err
}

func setEnum(f *field, values string) error {
	if f.Type != "string" && f.Type != "integer" {
		return fmt.Errorf("only strings and integers can be listed, not the type %s", f.Type)
	}
	f.Enum = nil
	for value := range strings.SplitSeq(values, ",") {
		if value = strings.TrimSpace(value); value == "" {
			return errors.New(`a value is empty; write enum="a,b,c"`)
		}
		encoded, err := encodeAs(f.Type, value)
		if err != nil {
			return err
		}
		f.Enum = append(f.Enum, encoded)
	}
	return nil
}

// encodeAs reads a marker's text as a value of an OpenAPI type.
func encodeAs(openAPIType, text string) (apiextensionsv1.JSON, error) {
	var value any
	var err error
	wanted := "a valid " + openAPIType
	switch openAPIType {
	case "string":
		value = text
	case "integer":
		value, err = strconv.ParseInt(text, 10, 64)
	case "number":
		value, err = strconv.ParseFloat(text, 64)
	case "boolean":
		value, err = strconv.ParseBool(text)
	default:
		value, wanted = json.RawMessage(text), `JSON, such as ["a"] or {"a": 1}`
	}
	raw, encodeErr := json.Marshal(value)
	if err != nil || encodeErr != nil {
		return apiextensionsv1.JSON{}, fmt.Errorf("%.80q is not %s", text, wanted)
	}
	return apiextensionsv1.JSON{Raw: raw}, nil
}
