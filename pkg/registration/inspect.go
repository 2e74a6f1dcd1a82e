package registration

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// WatchedVersion is the version of a kind that a registrar watches unless its Blueprint names another: the storage
// version if that is served, else the highest served. It is empty if the CRD serves none.
func WatchedVersion(crd *apiextensionsv1.CustomResourceDefinition) string { return watchedVersion(crd) }
