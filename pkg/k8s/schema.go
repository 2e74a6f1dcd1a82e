package k8s

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// SchemaReferenceUpdater is told when the spec of a running kind's CRD changes.
type SchemaReferenceUpdater interface {
	// UpdateSchema is called while none of the kind's reconciles runs, and must not change the CRD. An error is
	// shown on the Registration and retried; until a call succeeds, only the deletion defender runs.
	UpdateSchema(crd *apiextensionsv1.CustomResourceDefinition) error
}
