package cli_test

import (
	"cmp"
	"crypto/tls"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crd-registrar/registrar/internal/controlplane"
)

var image = flag.String("image", "", "The unpacked layers of a release's image, whose manager TestTheChart then runs.")

// claims are the folders that stand for PersistentVolumeClaims.
var claims = map[string]string{"examples": examples}

// pod is the built manager, run as a kubelet would run a template: with its arguments, its variables and its service
// account. Only its ports and mounts are moved, to loopback and to local folders.
type pod struct {
	corev1.PodTemplateSpec
	*controlplane.Process
	// ports are addresses, by the ports' names.
	ports map[string]string
}

// rollOut replaces all pods with those that the Deployments now ask for.
func (c *charted) rollOut() {
	c.t.Helper()
	var deployments appsv1.DeploymentList
	c.Expect(c.client.List(c.t.Context(), &deployments, client.InNamespace(systemNamespace))).To(Succeed())
	old := c.pods
	c.pods = nil
	for _, deployment := range deployments.Items {
		for range *deployment.Spec.Replicas {
			c.pods = append(c.pods, c.startPod(deployment.Spec.Template))
		}
	}
	for _, p := range c.pods {
		for _, probe := range []*corev1.Probe{p.Spec.Containers[0].LivenessProbe, p.Spec.Containers[0].ReadinessProbe} {
			c.Eventually(func() (int, error) {
				c.Expect(p.Err()).To(Succeed(), p.LogTail)
				return c.status("http://"+p.ports[probe.HTTPGet.Port.String()]+probe.HTTPGet.Path, "")
			}).Should(Equal(http.StatusOK))
		}
	}
	c.network.route(c.client, c.pods...)
	for _, p := range old {
		// After an uninstallation, a leader may have lost its Lease, and exited for that.
		if err := p.Stop(); len(c.pods) > 0 {
			c.Expect(err).To(Succeed(), p.LogTail)
		}
	}
}

func (c *charted) startPod(template corev1.PodTemplateSpec) *pod {
	c.t.Helper()
	// The namespace enforces the restricted standard.
	admitted := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: "pod"}, Spec: *template.Spec.DeepCopy()}
	c.Expect(c.client.Create(c.t.Context(), admitted, client.DryRunAll)).To(Succeed())

	p, container := &pod{PodTemplateSpec: template, ports: map[string]string{}}, template.Spec.Containers[0]
	var moves []string
	for _, port := range container.Ports {
		p.ports[port.Name] = freeAddress(c.t)
		moves = append(moves, fmt.Sprintf("=:%d", port.ContainerPort), "="+p.ports[port.Name])
	}
	for _, mount := range container.VolumeMounts {
		volume := template.Spec.Volumes[slices.IndexFunc(template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if claim := volume.PersistentVolumeClaim; claim != nil {
			moves = append(moves, "="+mount.MountPath, "="+filepath.Join(claims[claim.ClaimName], mount.SubPath))
		}
	}
	words := []string{"-i", "PATH=/usr/bin:/bin", "KUBECONFIG=" + c.kubeconfigOf(template.Spec.ServiceAccountName)}
	for _, variable := range container.Env {
		words = append(words, variable.Name+"="+variable.Value)
	}
	words = append(words, filepath.Join(cmp.Or(*image, binDir), "manager"))
	for _, arg := range container.Args {
		words = append(words, strings.NewReplacer(moves...).Replace(arg))
	}
	var err error
	p.Process, err = c.plane.StartProcess("env", words...)
	c.Expect(err).NotTo(HaveOccurred())
	return p
}

func (c *charted) kubeconfigOf(account string) string {
	c.t.Helper()
	folder, err := os.MkdirTemp(c.home, account)
	c.Expect(err).NotTo(HaveOccurred())
	path := filepath.Join(folder, "kubeconfig")
	c.Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"here": {Server: c.config.Host, CertificateAuthorityData: c.config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{account: {Token: c.token(systemNamespace, account)}},
		Contexts:       map[string]*clientcmdapi.Context{"pod": {Cluster: "here", AuthInfo: account}},
		CurrentContext: "pod",
	}, path)).To(Succeed())
	return path
}

func (c *charted) token(namespace, account string) string {
	c.t.Helper()
	request := &authenticationv1.TokenRequest{}
	subject := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: account}}
	c.Expect(c.client.SubResource("token").Create(c.t.Context(), subject, request)).To(Succeed())
	return request.Status.Token
}

// status is the code of a pod's answer.
func (c *charted) status(url, token string) (int, error) {
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodGet, url, http.NoBody)
	if err != nil {
		return 0, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	// Each pod signs its own certificate for metrics.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return response.StatusCode, nil
}
