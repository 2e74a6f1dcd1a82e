package integration

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/transport"

	"github.com/crd-registrar/registrar/internal/controlplane"
	"github.com/crd-registrar/registrar/internal/loopback"
)

var managerBinary = sync.OnceValues(func() (string, error) {
	path := filepath.Join(scratch, "manager")
	if output, err := exec.CommandContext(context.Background(), "go", "build", "-o", path, "../../cmd/manager").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
})

// process is the real manager.
type process struct {
	*controlplane.Process
	probes, metrics string
}

func (w *world) freeAddress() string {
	w.Helper()
	address, err := loopback.FreeAddress(w.ctx)
	w.must(err)
	return address
}

func (w *world) execute(args ...string) process {
	w.Helper()
	return w.launch(nil, args...)
}

// launch runs the manager through another command, such as env.
func (w *world) launch(launcher []string, args ...string) process {
	w.Helper()
	binary, err := managerBinary()
	w.must(err)
	p := process{probes: w.freeAddress(), metrics: w.freeAddress()}
	command := slices.Concat(launcher, []string{
		binary, "--kubeconfig", plane.Kubeconfig, "--crd-selector", worldLabel + "=" + w.id, "--system-namespace", w.id + "-system",
		"--health-probe-bind-address", p.probes, "--metrics-bind-address", p.metrics, "--metrics-secure=false",
	}, args)
	p.Process, err = plane.StartProcess(command[0], command[1:]...)
	w.must(err)
	w.Cleanup(func() {
		if err := p.Stop(); err != nil || w.Failed() {
			w.Errorf("the manager ended with %v%s", err, p.LogTail())
		}
	})
	w.awaitPage("http://"+p.probes+"/readyz", "ok")
	return p
}

func (w *world) fetch(client *http.Client, url string) (string, error) {
	request, err := http.NewRequestWithContext(w.ctx, http.MethodGet, url, http.NoBody)
	w.must(err)
	request.Close = true
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	return string(body), err
}

func (w *world) awaitPage(url string, parts ...string) {
	w.Helper()
	w.eventually(url, func() error {
		page, err := w.fetch(http.DefaultClient, url)
		return errors.Join(err, lacks(page, parts...))
	})
}

func TestTheBinaryServesProbesAndMetricsAndHandsOver(t *testing.T) {
	w := parallel(t)
	pprof := w.freeAddress()
	leader := w.execute("--leader-elect", "--pprof-bind-address", pprof)
	k := w.widgets()
	widget := k.ready("one")
	w.awaitPage("http://"+leader.probes+"/healthz", "ok")
	w.awaitPage("http://"+pprof+"/debug/pprof/", "goroutine")
	w.awaitPage("http://"+leader.metrics+"/metrics", "go_goroutines", "process_resident_memory_bytes", `registrar_kind_running{kind="`+k.name)

	standby := w.execute("--leader-elect")
	page, err := w.fetch(http.DefaultClient, "http://"+standby.metrics+"/metrics")
	w.must(err)
	w.equal("a standby runs kinds", lacks(page, k.name) == nil, false)

	w.must(leader.Stop())
	widget.patch("spec: {color: blue}")
	w.configMap("one-a").awaitField("data/color", "blue")
	leases, err := kube.CoordinationV1().Leases(w.id+"-system").List(w.ctx, metav1.ListOptions{})
	w.must(err)
	w.equal("Leases, one to elect and one to announce", len(leases.Items), 2)
}

func TestEachControllerRunsInAProcessOfItsOwn(t *testing.T) {
	w := parallel(t)
	for _, name := range []string{"resource", "deletion-defender", "unmanaged-detector"} {
		w.execute("--leader-elect", "--controllers", name)
	}
	k := w.widgets()
	widget := k.ready("one")
	k.registration.awaitField("status/controllers", "[deletion-defender resource unmanaged-detector]")
	widget.delete()
	widget.awaitGone()
	w.must(w.configMap("one-a").absent())
}

func TestSecureMetricsNeedAuthorisation(t *testing.T) {
	w := parallel(t)
	p := w.execute("--metrics-secure=true")
	tokens := map[string]string{}
	for _, name := range []string{"scraper", "other"} {
		_, err := kube.CoreV1().ServiceAccounts(w.id).Create(w.ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		w.must(err)
		issued, err := kube.CoreV1().ServiceAccounts(w.id).CreateToken(w.ctx, name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
		w.must(err)
		tokens[name] = issued.Status.Token
	}
	w.create(clusterRoles,
		w.parse("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: WORLD}, rules: [{nonResourceURLs: [/metrics], verbs: [get]}]}"))
	w.create(rbacv1.SchemeGroupVersion.WithResource("clusterrolebindings"), w.parse(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding,
  metadata: {name: WORLD}, roleRef: {kind: ClusterRole, name: WORLD}, subjects: [{kind: ServiceAccount, namespace: WORLD, name: scraper}]}`))

	// The manager has made its own certificate, which nobody has signed.
	anonymous := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	for _, c := range []struct {
		who       string
		transport http.RoundTripper
		want      string
	}{
		{"the scraper", transport.NewBearerAuthRoundTripper(tokens["scraper"], anonymous), "go_goroutines"},
		{"another account", transport.NewBearerAuthRoundTripper(tokens["other"], anonymous), "403 Forbidden"},
		{"a mistyped token", transport.NewBearerAuthRoundTripper(tokens["scraper"][1:], anonymous), "401 Unauthorized"},
		{"a password", transport.NewBasicAuthRoundTripper("scraper", tokens["scraper"], anonymous), "401 Unauthorized"},
		{"nobody", anonymous, "401 Unauthorized"},
	} {
		w.eventually("the answer to "+c.who, func() error {
			page, err := w.fetch(&http.Client{Transport: c.transport}, "https://"+p.metrics+"/metrics")
			return errors.Join(lacks(fmt.Sprint(page, err), c.want), differs(strings.Contains(page, "go_goroutines"), err == nil))
		})
	}
}
