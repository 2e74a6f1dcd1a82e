package offline

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-openapi/jsonpointer"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crd-registrar/registrar/internal/redact"
	"github.com/crd-registrar/registrar/internal/render"
)

// freelyNamed are the API groups in which a name need not be a DNS name.
var freelyNamed = []string{"rbac.authorization.k8s.io", "certificates.k8s.io", "apiregistration.k8s.io"}

func mask(object *unstructured.Unstructured, sensitive []string) error {
	for _, path := range sensitive {
		pointer, err := jsonpointer.New(path)
		if err != nil {
			return err
		}
		if value, _, err := pointer.Get(object.Object); err != nil || value == nil {
			continue
		}
		if _, err := pointer.Set(object.Object, redact.Mask); err != nil {
			return fmt.Errorf("mask %s: %w", path, err)
		}
	}
	return nil
}

// refusedMetadata finds the names and labels that every server would refuse, which is where users' values go wrong most.
func refusedMetadata(child *render.Child) field.ErrorList {
	path := field.NewPath(child.Resource.Path(), "template", "metadata")
	labels := child.Object.GetLabels()
	maps.DeleteFunc(labels, func(_, value string) bool { return render.IsPlaceholder(value) })
	var mistakes field.ErrorList
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		for _, mistake := range metavalidation.ValidateLabels(map[string]string{key: labels[key]}, path.Child("labels")) {
			if author, found := child.Trail.Setter("/metadata/labels/" + jsonpointer.Escape(key)); found {
				mistake.Detail += " (set by " + author.String() + ")"
			}
			mistakes = append(mistakes, mistake)
		}
	}
	if name := child.Object.GetName(); !render.IsPlaceholder(name) && !slices.Contains(freelyNamed, child.Resource.GVK.Group) {
		for _, reason := range validation.IsDNS1123Subdomain(name) {
			mistakes = append(mistakes, field.Invalid(path.Child("name"), name, reason))
		}
	}
	return mistakes
}
