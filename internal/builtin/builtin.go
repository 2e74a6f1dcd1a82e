// Package builtin knows the kinds that every Kubernetes API server serves, without asking one.
//
// Schemas are derived from the Go types when first asked for. They give names and types, and no validation.
package builtin

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"
)

// clusterScoped lists kinds by group. The Go types do not say this.
var clusterScoped = map[string]string{
	"": "ComponentStatus Namespace Node PersistentVolume RangeAllocation",
	"admissionregistration.k8s.io": "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration " +
		"ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration",
	"apiextensions.k8s.io":         "CustomResourceDefinition",
	"apiregistration.k8s.io":       "APIService",
	"authentication.k8s.io":        "SelfSubjectReview TokenReview",
	"authorization.k8s.io":         "SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview",
	"certificates.k8s.io":          "CertificateSigningRequest ClusterTrustBundle",
	"flowcontrol.apiserver.k8s.io": "FlowSchema PriorityLevelConfiguration",
	"internal.apiserver.k8s.io":    "StorageVersion",
	"networking.k8s.io":            "IPAddress IngressClass ServiceCIDR",
	"node.k8s.io":                  "RuntimeClass",
	"rbac.authorization.k8s.io":    "ClusterRole ClusterRoleBinding",
	"resource.k8s.io":              "DeviceClass DeviceTaintRule ResourcePoolStatusRequest ResourceSlice",
	"scheduling.k8s.io":            "PriorityClass",
	"storage.k8s.io":               "CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass",
	"storagemigration.k8s.io":      "StorageVersionMigration",
}

// apiService stands in for the aggregator's type, which is not worth a dependency on its module.
type apiService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Service               apiextensionsv1.ServiceReference `json:"service"`
		Group                 string                           `json:"group"`
		Version               string                           `json:"version"`
		InsecureSkipTLSVerify bool                             `json:"insecureSkipTLSVerify"`
		CABundle              []byte                           `json:"caBundle"`
		GroupPriorityMinimum  int32                            `json:"groupPriorityMinimum"`
		VersionPriority       int32                            `json:"versionPriority"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

var goTypes = sync.OnceValue(func() map[schema.GroupVersionKind]reflect.Type {
	known := map[schema.GroupVersionKind]reflect.Type{
		apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"): reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](),
		{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}:    reflect.TypeFor[apiService](),
	}
	for gvk, goType := range scheme.Scheme.AllKnownTypes() {
		// Anyone may add to that scheme, and it holds lists and options too.
		if _, isObject := goType.FieldByName("ObjectMeta"); isObject && strings.HasPrefix(goType.PkgPath(), "k8s.io/api/") {
			known[gvk] = goType
		}
	}
	return known
})

var groups = sync.OnceValue(func() sets.Set[string] {
	names := sets.New[string]()
	for gvk := range goTypes() {
		names.Insert(gvk.Group)
	}
	return names
})

// Schema returns the schema of a built-in kind, which the caller must not modify.
func Schema(gvk schema.GroupVersionKind) (s *apiextensionsv1.JSONSchemaProps, namespaced, found bool) {
	goType, found := goTypes()[gvk]
	if !found {
		return nil, false, false
	}
	return schemaOf(goType), !sets.New(strings.Fields(clusterScoped[gvk.Group])...).Has(gvk.Kind), true
}

// IsGroup reports whether Kubernetes itself serves an API group.
func IsGroup(group string) bool { return groups().Has(group) }

// Kinds returns the names of the built-in kinds of one version of a group, sorted.
func Kinds(version schema.GroupVersion) []string {
	var names []string
	for gvk := range goTypes() {
		if gvk.GroupVersion() == version {
			names = append(names, gvk.Kind)
		}
	}
	slices.Sort(names)
	return names
}
