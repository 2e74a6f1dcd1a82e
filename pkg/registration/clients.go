package registration

import (
	"errors"
	"net/http"

	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/gentype"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/apply"
)

// clients are addressed without discovery, which the manager's own client would load for every group in the cluster.
type clients struct {
	crds          apiextensionsclient.CustomResourceDefinitionInterface
	core          corev1.CoreV1Interface
	leases        coordinationv1.LeasesGetter
	children      apply.Client
	registrations *gentype.ClientWithList[*v1.Registration, *v1.RegistrationList]
	blueprints    *gentype.ClientWithList[*v1.Blueprint, *v1.BlueprintList]
}

func newClients(config *rest.Config, httpClient *http.Client) (*clients, error) {
	scheme := runtime.NewScheme()
	schemeErr := v1.AddToScheme(scheme)
	ownConfig := rest.CopyConfig(config)
	ownConfig.APIPath, ownConfig.GroupVersion = "/apis", &v1.GroupVersion
	ownConfig.ContentType, ownConfig.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	ownConfig.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()

	own, ownErr := rest.RESTClientForConfigAndClient(ownConfig, httpClient)
	extensions, extensionsErr := apiextensionsclient.NewForConfigAndClient(config, httpClient)
	core, coreErr := corev1.NewForConfigAndClient(config, httpClient)
	leases, leasesErr := coordinationv1.NewForConfigAndClient(config, httpClient)
	children, childrenErr := apply.NewClient(config, httpClient)
	if err := errors.Join(schemeErr, ownErr, extensionsErr, coreErr, leasesErr, childrenErr); err != nil {
		return nil, err
	}
	parameters := runtime.NewParameterCodec(scheme)
	return &clients{
		crds:     extensions.CustomResourceDefinitions(),
		core:     core,
		leases:   leases,
		children: children,
		registrations: gentype.NewClientWithList("registrations", own, parameters, metav1.NamespaceNone,
			func() *v1.Registration { return &v1.Registration{} }, func() *v1.RegistrationList { return &v1.RegistrationList{} }),
		blueprints: gentype.NewClientWithList("blueprints", own, parameters, metav1.NamespaceNone,
			func() *v1.Blueprint { return &v1.Blueprint{} }, func() *v1.BlueprintList { return &v1.BlueprintList{} }),
	}, nil
}
