package kro

import (
	"slices"
	"strings"

	"github.com/gobuffalo/flect"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/crd-registrar/registrar/internal/expr"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

const (
	readyStatusPath = `.status.conditions[?(@.type=="Ready")].status`
	readyReasonPath = `.status.conditions[?(@.type=="Ready")].reason`
)

// buildCRD leaves the definition's own status fields to declareStatus.
func (t *translator) buildCRD() {
	api := t.definition.Schema
	singular := strings.ToLower(api.Kind)
	plural := flect.Pluralize(singular) // As kro does, so that the CRD keeps its name.
	root := &props{Type: "object", Properties: map[string]props{
		"spec":   readSchema(&t.findings, api.Spec, api.Types),
		"status": managerStatus(),
	}}
	if len(root.Properties["spec"].Required) > 0 {
		root.Required = []string{"spec"}
	}
	t.crd = &apiextensionsv1.CustomResourceDefinition{
		TypeMeta: metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{
			Name:        plural + "." + api.Group,
			Labels:      labels.Merge(api.Metadata.Labels, labels.Set{k8s.Profile("").ManagedLabel(): "true"}),
			Annotations: api.Metadata.Annotations,
		},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: api.Group,
			Scope: api.Scope,
			Names: apiextensionsv1.CustomResourceDefinitionNames{
				Kind: api.Kind, ListKind: api.Kind + "List", Plural: plural, Singular: singular,
				ShortNames: api.ShortNames, Categories: api.Categories,
			},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name:                     api.APIVersion,
				Served:                   true,
				Storage:                  true,
				Schema:                   &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: root},
				Subresources:             &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				AdditionalPrinterColumns: t.columns(),
			}},
		},
	}
}

func (t *translator) rootSchema() *props { return t.crd.Spec.Versions[0].Schema.OpenAPIV3Schema }

func (t *translator) columns() []apiextensionsv1.CustomResourceColumnDefinition {
	columns := slices.Clone(t.definition.Schema.Columns)
	if len(columns) == 0 {
		return []apiextensionsv1.CustomResourceColumnDefinition{
			{Name: "Ready", Type: "string", JSONPath: readyStatusPath},
			{Name: "Reason", Type: "string", JSONPath: readyReasonPath},
			{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"},
		}
	}
	for i := range columns {
		if columns[i].JSONPath == ".status.state" && t.definition.Schema.Status["state"] == nil {
			columns[i].JSONPath = readyReasonPath
			t.note(expr.ItemPath(columnsPath, i), "there is no status.state; the column shows the reason of the Ready condition")
		}
	}
	return columns
}

// managerStatus declares what the manager itself writes.
func managerStatus() props {
	text, generation := props{Type: "string"}, props{Type: "integer", Format: "int64"}
	conditions := listOf(props{Type: "object", Required: []string{"type", "status"}, Properties: map[string]props{
		"type":               text,
		"status":             text,
		"reason":             text,
		"message":            text,
		"lastTransitionTime": {Type: "string", Format: "date-time"},
		"observedGeneration": generation,
	}})
	conditions.XListType, conditions.XListMapKeys = new("map"), []string{"type"}
	return props{
		Type: "object",
		// Until the first reconcile, this tells kstatus readers that the object is in progress.
		Default:    &apiextensionsv1.JSON{Raw: []byte(`{"observedGeneration":-1}`)},
		Properties: map[string]props{"conditions": conditions, "observedGeneration": generation},
	}
}
