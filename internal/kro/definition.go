package kro

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crd-registrar/registrar/internal/expr"
)

const (
	kroGroup = "kro.run"

	schemaPath    = "spec.schema"
	specPath      = schemaPath + ".spec"
	statusPath    = schemaPath + ".status"
	columnsPath   = schemaPath + ".additionalPrinterColumns"
	resourcesPath = "spec.resources"
)

// definition is the spec of a ResourceGraphDefinition.
type definition struct {
	Schema    apiSchema  `json:"schema"`
	Resources []resource `json:"resources"`
}

type apiSchema struct {
	Group      string                        `json:"group"`
	APIVersion string                        `json:"apiVersion"`
	Kind       string                        `json:"kind"`
	Scope      apiextensionsv1.ResourceScope `json:"scope"`
	ShortNames []string                      `json:"shortNames"`
	Categories []string                      `json:"categories"`
	Metadata   struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Columns []apiextensionsv1.CustomResourceColumnDefinition `json:"additionalPrinterColumns"`

	Spec   map[string]any `json:"spec"`
	Types  map[string]any `json:"types"`
	Status map[string]any `json:"status"`
}

type resource struct {
	ID          string              `json:"id"`
	Template    map[string]any      `json:"template"`
	ExternalRef *externalRef        `json:"externalRef"`
	IncludeWhen []string            `json:"includeWhen"`
	ReadyWhen   []string            `json:"readyWhen"`
	ForEach     []map[string]string `json:"forEach"`
}

type externalRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string                `json:"name"`
		Namespace string                `json:"namespace"`
		Selector  *metav1.LabelSelector `json:"selector"`
	} `json:"metadata"`
}

// decode returns a definition that shares nothing with object.
func decode(found *findings, object *unstructured.Unstructured) (d definition) {
	if !IsDefinition(object) {
		found.refuse("kind", "only a ResourceGraphDefinition of %s can be translated", kroGroup)
		return d
	}
	if checkFields(found, "spec", object.Object["spec"], reflect.TypeFor[definition]()); len(found.mistakes) > 0 {
		return d
	}
	encoded, err := json.Marshal(object.Object["spec"])
	if err == nil {
		err = json.Unmarshal(encoded, &d)
	}
	if err != nil {
		found.refuse("spec", "%w", err)
		return d
	}
	if d.Schema.Kind == "" {
		found.refuse(schemaPath+".kind", "is required, as in WebApp")
	}
	if d.Schema.APIVersion == "" || strings.Contains(d.Schema.APIVersion, "/") {
		found.refuse(schemaPath+".apiVersion", "must be a version alone, as in v1alpha1; the group has a field of its own")
	}
	d.Schema.Group = cmp.Or(d.Schema.Group, kroGroup)
	d.Schema.Scope = cmp.Or(d.Schema.Scope, apiextensionsv1.NamespaceScoped)
	return d
}

var jsonKinds = map[reflect.Kind]expr.Kind{
	reflect.String: expr.String, reflect.Int32: expr.Integer, reflect.Slice: expr.List, reflect.Map: expr.Map, reflect.Struct: expr.Map,
}

// checkFields finds every unknown field and wrong type. A decoder names only the first wrong type, and not its item.
func checkFields(found *findings, path string, value any, target reflect.Type) {
	if target.Kind() == reflect.Pointer {
		target = target.Elem()
	}
	wanted, isChecked := jsonKinds[target.Kind()]
	if value == nil || !isChecked {
		return
	}
	if given := expr.KindOf(value); given != wanted {
		found.refuse(path, "must be %s, not %s", wanted, given)
		return
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			checkFields(found, itemPath(path, i, item), item, target.Elem())
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if fieldType, err := typeOfField(target, name); err != nil {
				found.refuse(expr.FieldPath(path, name), "%w", err)
			} else {
				checkFields(found, expr.FieldPath(path, name), value[name], fieldType)
			}
		}
	}
}

func typeOfField(parent reflect.Type, name string) (reflect.Type, error) {
	if parent.Kind() == reflect.Map {
		return parent.Elem(), nil
	}
	var known []string
	for declared := range parent.Fields() {
		tag, _, _ := strings.Cut(declared.Tag.Get("json"), ",")
		if tag == name {
			return declared.Type, nil
		}
		known = append(known, tag)
	}
	return nil, unknown("field", name, known)
}

// itemPath names an item by its ID, if it has a good one.
func itemPath(list string, index int, item any) string {
	fields, _ := item.(map[string]any)
	if id, _ := fields["id"].(string); validName.MatchString(id) {
		return list + "[" + id + "]"
	}
	return expr.ItemPath(list, index)
}
