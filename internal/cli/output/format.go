package output

import (
	"encoding/json"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Format is the value of --output. The zero value is each command's own form for people.
type Format string

// The formats.
const (
	YAML Format = "yaml"
	JSON Format = "json"
)

// String is part of pflag.Value.
func (f *Format) String() string { return string(*f) }

// Type is part of pflag.Value.
func (*Format) Type() string { return "yaml|json" }

// Set is part of pflag.Value.
func (f *Format) Set(value string) error {
	*f = Format(strings.ToLower(value))
	if *f != YAML && *f != JSON {
		return errors.New("choose yaml or json")
	}
	return nil
}

// Encode prints a value by its JSON tags, as YAML unless format is JSON.
func (p *Printer) Encode(format Format, value any) error {
	if format == JSON {
		encoder := json.NewEncoder(p)
		encoder.SetIndent("", "    ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	text, err := marshalYAML(value)
	if err == nil {
		_, err = p.Write(text)
	}
	return err
}

// Items prints the rows of a report under the key items, where scripts for kubectl look.
func Items[T any](p *Printer, format Format, items []T) error {
	return p.Encode(format, map[string][]T{"items": append([]T{}, items...)})
}

// Objects prints a List, or YAML documents if no format was asked for.
func (p *Printer) Objects(format Format, objects []*unstructured.Unstructured) error {
	if format != "" {
		return p.Encode(format, struct {
			APIVersion string                       `json:"apiVersion"`
			Kind       string                       `json:"kind"`
			Items      []*unstructured.Unstructured `json:"items"`
		}{"v1", "List", append([]*unstructured.Unstructured{}, objects...)})
	}
	for i, object := range objects {
		if i > 0 {
			p.Linef(Plain, "---")
		}
		if err := p.Encode(YAML, object); err != nil {
			return err
		}
	}
	return nil
}
