package v1

import "k8s.io/apimachinery/pkg/runtime"

// HTTP makes each object stand for one resource in a REST API that speaks JSON.
//
// Paths start with / and follow BaseURL. In a path, each ${…} value becomes part of one escaped segment, or one
// escaped value of the query.
// +kubebuilder:validation:XValidation:rule="!has(self.oauth2) || !has(self.basicAuth)",message="oauth2 and basicAuth exclude each other"
type HTTP struct {
	// BaseURL is literal, and its host is the only one that is called, besides that of an OAuth2 token.
	// +kubebuilder:validation:MinLength=1
	BaseURL string `json:"baseURL"`

	// Headers go with every call.
	// +optional
	// +listType=map
	// +listMapKey=name
	Headers []HTTPHeader `json:"headers,omitempty"`
	// +optional
	BasicAuth *BasicAuth `json:"basicAuth,omitempty"`
	// +optional
	OAuth2 *OAuth2 `json:"oauth2,omitempty"`
	// CABundle replaces the system's certificate authorities. It is PEM, plain or in base64.
	// +optional
	CABundle string `json:"caBundle,omitempty"`

	// Body is what the resource should hold, and the default body of Create and Update.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Body *runtime.RawExtension `json:"body,omitempty"`

	// Create needs a path. Its default method is POST.
	Create HTTPOperation `json:"create"`
	// Update is by default a PUT to Ref. Its path and body see the resource as response. Without Update, a
	// difference is reported as Drifted.
	// +optional
	Update *HTTPOperation `json:"update,omitempty"`
	// Delete is by default a DELETE of Ref, with no body. Its path and body see the resource as response.
	// +optional
	Delete *HTTPOperation `json:"delete,omitempty"`

	// Ref is the path at which the resource is read, updated and deleted. It sees response and headers. As one
	// expression alone, such as ${headers.location}, it is a URL that the server gave.
	// +kubebuilder:validation:MinLength=1
	Ref string `json:"ref"`
	// Find looks for the resource in a list, before a create and after one whose outcome is unknown, unless Ref can
	// be read without a reply. With Identity, it also finds one that has moved.
	// +optional
	Find *HTTPFind `json:"find,omitempty"`
	// Read, when find, reads the resource from Find's list and not from Ref.
	// +optional
	Read HTTPRead `json:"read,omitempty"`
	// Identity is an expression, such as ${response.id}, that tells the resource from every other in the API,
	// including a later one of the same name. It is stored, and checked before each write.
	// +optional
	Identity string `json:"identity,omitempty"`
	// Probe is a path that must succeed before the resource is believed to be absent.
	// +optional
	Probe string `json:"probe,omitempty"`

	// UpToDate is an expression that replaces the comparison of Body with the response.
	// +optional
	UpToDate string `json:"upToDate,omitempty"`
	// WriteOnly lists JSON pointers to fields of the body that never come back.
	// +optional
	// +listType=set
	WriteOnly []string `json:"writeOnly,omitempty"`
	// Immutable lists JSON pointers to fields of the body that cannot be updated. A change is refused unless
	// Recreate is true.
	// +optional
	// +listType=set
	Immutable []string `json:"immutable,omitempty"`
	// Recreate deletes the resource and creates it again for a change that cannot be made in place.
	// +optional
	Recreate bool `json:"recreate,omitempty"`

	// ReadyWhen is an expression that is false while the resource is not yet usable.
	// +optional
	ReadyWhen string `json:"readyWhen,omitempty"`
	// AbsentWhen is an expression that is true for a reply to a read which, like 404 and 410, means absent.
	// +optional
	AbsentWhen string `json:"absentWhen,omitempty"`

	// Secret keeps credentials that appear only in the reply to Create.
	// +optional
	Secret *HTTPSecret `json:"secret,omitempty"`
}

// HTTPOperation is one kind of write.
type HTTPOperation struct {
	// +optional
	// +kubebuilder:validation:Pattern=`^(?i)(POST|PUT|PATCH|DELETE)$`
	Method string `json:"method,omitempty"`
	// +optional
	Path string `json:"path,omitempty"`
	// Headers go with this call alone, as an idempotency key or If-Match does. They take no secretKeyRef.
	// +optional
	// +listType=map
	// +listMapKey=name
	Headers []HTTPHeader `json:"headers,omitempty"`
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Body *runtime.RawExtension `json:"body,omitempty"`
}

// HTTPFind describes a list of resources.
// +kubebuilder:validation:XValidation:rule="!has(self.next) || !has(self.pageParameter)",message="next and pageParameter exclude each other"
type HTTPFind struct {
	// +kubebuilder:validation:MinLength=1
	Path string `json:"path"`
	// Match is an expression that is true for the object's resource. It sees one item as response.
	// +kubebuilder:validation:MinLength=1
	Match string `json:"match"`
	// Items is an expression that gives a page's items. The default is the reply itself.
	// +optional
	Items string `json:"items,omitempty"`
	// Next is the path of the next page or, as one expression alone, its URL. The list ends where a value is missing
	// or empty. The default is the Link header.
	// +optional
	Next string `json:"next,omitempty"`
	// PageParameter is a query parameter that counts pages from 1, or from its value in Path, until one is empty or repeated.
	// +optional
	PageParameter string `json:"pageParameter,omitempty"`
}

// HTTPRead says how a resource is read.
// +kubebuilder:validation:Enum=ref;find
type HTTPRead string

// The values of HTTPRead. The default is ref.
const (
	HTTPReadRef  HTTPRead = "ref"
	HTTPReadFind HTTPRead = "find"
)

// HTTPHeader is a header of a request.
// +kubebuilder:validation:XValidation:rule="has(self.value) != has(self.secretKeyRef)",message="a header needs either value or secretKeyRef"
type HTTPHeader struct {
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Value may hold expressions.
	// +optional
	Value string `json:"value,omitempty"`
	// +optional
	SecretKeyRef *SecretKeyReference `json:"secretKeyRef,omitempty"`
}

// BasicAuth is HTTP's Basic authentication.
type BasicAuth struct {
	// SecretRef has the keys username and password.
	SecretRef SecretReference `json:"secretRef"`
}

// OAuth2 is the client credentials grant.
type OAuth2 struct {
	// +kubebuilder:validation:MinLength=1
	TokenURL string `json:"tokenURL"`
	// SecretRef has the keys clientID and clientSecret.
	SecretRef SecretReference `json:"secretRef"`
	// +optional
	// +listType=atomic
	Scopes []string `json:"scopes,omitempty"`
}

// SecretReference names a Secret, which the manager reads with its own rights.
type SecretReference struct {
	// +kubebuilder:validation:MinLength=1
	Namespace string `json:"namespace"`
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// SecretKeyReference names one value of a Secret.
type SecretKeyReference struct {
	SecretReference `json:",inline"`
	// +kubebuilder:validation:MinLength=1
	Key string `json:"key"`
}

// HTTPSecret is a Secret that is a child of the object. Its fields may hold expressions.
type HTTPSecret struct {
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Namespace is for a cluster-scoped kind. A namespaced object has the Secret beside it.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// StringData sees the reply to Create as response and headers.
	// +kubebuilder:validation:MinProperties=1
	StringData map[string]string `json:"stringData"`
}
