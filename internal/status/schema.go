// Package status works out what to write to the status of an object of any CRD. It writes nothing itself.
//
// Users' CRDs may have no status subresource, no room for conditions, or strict rules for them. What the server
// prunes never compares equal to what was wanted, so a writer that ignored the schema would write for ever.
package status

import (
	"encoding/json"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crd-registrar/registrar/internal/shape"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// Fields of status that belong to the controller and not to a driver's result.
const (
	ConditionsField         = "conditions"
	ObservedGenerationField = "observedGeneration"
	CheckpointField         = "checkpoint"
)

// ExternalRefField shows the URL of an object's REST resource.
const ExternalRefField = "externalRef"

// maxMessage bounds a condition's message well below the usual schema's 32,768, to keep objects readable.
const maxMessage = 4096

// Schema is what one version of a CRD allows in its objects' status.
type Schema struct {
	// Subresource says that status is written through /status. Otherwise each write raises the generation.
	Subresource bool

	status     *shape.Shape // nil with no room for a status
	condition  *shape.Shape // nil with no room for a Ready condition
	types      []string     // the enums of a condition's fields; nil allows anything
	reasons    []string
	required   []string
	timestamps []string // required fields of a condition, other than ours, that hold a time
	maxMessage int
	minMessage int
}

// SchemaOf reads the rules for status in one version of a CRD, whose shape is root.
func SchemaOf(crd *apiextensionsv1.CustomResourceDefinition, version string, root *shape.Shape) *Schema {
	s := &Schema{status: root.Field("status"), maxMessage: maxMessage}
	condition := s.status.Field(ConditionsField).Items()
	if condition.Field("type") != nil && condition.Field("status") != nil {
		s.condition = condition
	}

	v := shape.Version(crd, version)
	s.Subresource = v.Subresources != nil && v.Subresources.Status != nil
	if v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
		return s
	}
	items := v.Schema.OpenAPIV3Schema.Properties["status"].Properties[ConditionsField].Items
	if items == nil || items.Schema == nil {
		return s
	}
	fields := items.Schema.Properties
	s.types, s.reasons, s.required = enum(fields["type"]), enum(fields["reason"]), items.Schema.Required
	for _, name := range s.required {
		if fields[name].Format == "date-time" {
			s.timestamps = append(s.timestamps, name)
		}
	}
	if limit := fields["message"].MaxLength; limit != nil {
		s.maxMessage = min(s.maxMessage, int(*limit))
	}
	if limit := fields["message"].MinLength; limit != nil {
		s.minMessage = int(*limit)
	}
	if !allows(s.types, k8s.ConditionReady) {
		s.condition = nil
	}
	return s
}

// Shows reports whether the status can hold a Ready condition with this reason and a message.
func (s *Schema) Shows(reason string) bool {
	return s.condition.Field("reason") != nil && s.condition.Field("message") != nil && allows(s.reasons, reason)
}

// HoldsCheckpoint reports whether a driver's state can be kept where tenants cannot write.
func (s *Schema) HoldsCheckpoint() bool {
	return s.Subresource && s.status.Field(CheckpointField) != nil
}

func enum(schema apiextensionsv1.JSONSchemaProps) []string {
	var values []string
	for _, raw := range schema.Enum {
		var value string
		if json.Unmarshal(raw.Raw, &value) == nil {
			values = append(values, value)
		}
	}
	return values
}

func allows(enum []string, value string) bool { return enum == nil || slices.Contains(enum, value) }
