package manifest

import (
	"encoding/json"
	"errors"
	"reflect"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	strictjson "sigs.k8s.io/json"
)

// ReadFields reads a file that holds one map with no apiVersion or kind, such as a values.yaml. An empty file is an
// empty map. Paths plays no part. The error is Problems.
func (s Source) ReadFields(file string) (*Document, error) {
	documents, problems := s.readFile(parser{file: file, plain: true})
	return single(file, documents, problems)
}

// ParseFields is ReadFields for text that is in no file. Problems are placed in name.
func ParseFields(name string, text []byte) (*Document, error) {
	documents, problems := parser{file: name, plain: true}.decode(text)
	return single(name, documents, problems)
}

// ParseStream is ParseFields for any number of maps.
func ParseStream(name string, text []byte) ([]*Document, error) {
	documents, problems := parser{file: name, plain: true}.decode(text)
	if len(problems) > 0 {
		return nil, problems
	}
	return documents, nil
}

func single(file string, documents []*Document, problems Problems) (*Document, error) {
	switch {
	case len(problems) > 0:
		return nil, problems
	case len(documents) > 1:
		return nil, Problems{documents[1].Errorf("", "only one document is allowed here")}
	case len(documents) == 1:
		return documents[0], nil
	}
	return &Document{Object: &unstructured.Unstructured{Object: map[string]any{}}, File: file, root: &yamlv3.Node{}}, nil
}

// Decode fills a struct from the document. A value of the wrong type is a mistake, and an unknown field a warning.
func (d *Document) Decode(into any) Problems {
	text, err := json.Marshal(d.Object.Object)
	var unknown []error
	if err == nil {
		unknown, err = strictjson.UnmarshalStrict(text, into, strictjson.DisallowUnknownFields)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Problems{d.Errorf(mistyped.Field, "must be %s, not %s", TypeName(mistyped.Type), mistyped.Value)}
	}
	if err != nil {
		return Problems{d.Errorf("", "%v", err)}
	}
	var problems Problems
	for _, err := range unknown {
		if field, ok := errors.AsType[strictjson.FieldError](err); ok {
			problems = append(problems, d.Warnf(field.FieldPath(), "unknown field"))
		}
	}
	return problems
}

// TypeName says in a file's terms what a Go type holds.
func TypeName(t reflect.Type) string {
	switch value := reflect.Zero(t); {
	case value.CanInt():
		return "an integer"
	case value.CanUint():
		return "an integer from 0"
	case value.CanFloat():
		return "a number"
	case t.Kind() == reflect.Bool:
		return "a boolean"
	case t.Kind() == reflect.Slice:
		return "a list"
	case t.Kind() == reflect.Map, t.Kind() == reflect.Struct:
		return "a map"
	}
	return "a " + t.Kind().String()
}
