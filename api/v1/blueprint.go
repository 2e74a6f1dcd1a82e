package v1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Blueprint says what the objects of one managed kind stand for. It has the name of that kind's CRD.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=registrar
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="self.metadata.name.contains('.')",message="a Blueprint has the name of its CRD, such as webapps.example.com"
type Blueprint struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BlueprintSpec `json:"spec"`
	// +optional
	Status BlueprintStatus `json:"status,omitzero"`
}

// BlueprintSpec describes an object's children and its status. Strings in templates and in status may hold ${…} CEL expressions.
type BlueprintSpec struct {
	// Resources are the children of each object. It is required, so that a misspelt key cannot prune them all.
	// +listType=map
	// +listMapKey=id
	// +kubebuilder:validation:MinItems=1
	Resources []Resource `json:"resources"`

	// Status holds fields to write to each object's status. Expressions see the live children as resources.ID.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Status *runtime.RawExtension `json:"status,omitempty"`

	// Adoption says when an existing child that has no other owner is taken over. The default is OnRequest.
	// +optional
	Adoption Adoption `json:"adoption,omitempty"`

	// DeletionPolicy, when abandon, keeps every child, whatever its own policy.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// Resource is one child of an object.
type Resource struct {
	// ID names the child in expressions and messages.
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][A-Za-z0-9_]*$`
	// +kubebuilder:validation:MaxLength=63
	ID string `json:"id"`

	// Template is the child's manifest. Its apiVersion and kind are literal.
	// +kubebuilder:pruning:PreserveUnknownFields
	Template runtime.RawExtension `json:"template"`

	// DeletionPolicy says what becomes of the child when it is no longer wanted. The default is abandon for
	// Namespaces, CRDs, PersistentVolumes and their claims, and delete for the rest.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// Adoption says when something that already exists is taken over.
// +kubebuilder:validation:Enum=Never;OnRequest;Always
type Adoption string

// The values of Adoption. OnRequest waits for the annotation registrar.dev/adopt: "true" on the object.
const (
	AdoptionNever     Adoption = "Never"
	AdoptionOnRequest Adoption = "OnRequest"
	AdoptionAlways    Adoption = "Always"
)

// DeletionPolicy is delete or abandon, in any letter case.
// +kubebuilder:validation:Pattern=`^(?i)(delete|abandon)$`
type DeletionPolicy string

// The values of DeletionPolicy.
const (
	DeletionPolicyDelete  DeletionPolicy = "delete"
	DeletionPolicyAbandon DeletionPolicy = "abandon"
)

// Is reports whether p and other are the same policy, ignoring letter case.
func (p DeletionPolicy) Is(other DeletionPolicy) bool {
	return strings.EqualFold(string(p), string(other))
}

// BlueprintStatus says whether a Blueprint compiled against its CRD.
type BlueprintStatus struct {
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// BlueprintList is a list of Blueprints.
//
// +kubebuilder:object:root=true
type BlueprintList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Blueprint `json:"items"`
}
