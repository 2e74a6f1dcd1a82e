package controlplane_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/crd-registrar/registrar/internal/controlplane"
	"github.com/crd-registrar/registrar/internal/testenv"
)

// ownerVariable turns the test binary into a process that holds a plane until it is killed.
const ownerVariable = "CONTROLPLANE_TEST_OWNER"

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	if os.Getenv(ownerVariable) == "" {
		m.Run()
		return
	}
	plane, err := controlplane.Start(context.Background(), controlplane.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(plane.Config.Host, plane.Kubeconfig)
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = plane.Stop()
}

func newGomega(t *testing.T) *WithT {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	g.SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	return g
}

func dial(server string) error {
	address, err := url.Parse(server)
	if err != nil {
		return err
	}
	connection, err := net.Dial("tcp", address.Host)
	if err != nil {
		return err
	}
	return connection.Close()
}

func TestPlane(t *testing.T) {
	g := newGomega(t)
	t.Setenv("USE_EXISTING_CLUSTER", "true")
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	plane, err := controlplane.Start(t.Context(), controlplane.Options{Progress: t.Output()})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(plane.Stop()).To(Succeed()) })
	g.Expect(plane.Config.Host).To(MatchRegexp(`^https://(127\.0\.0\.1|\[::1\]):`))

	config, err := clientcmd.BuildConfigFromFlags("", plane.Kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	namespaces := kubernetes.NewForConfigOrDie(config).CoreV1().Namespaces()

	t.Run("etcd supports streaming lists", func(t *testing.T) {
		g := newGomega(t)
		stream, err := namespaces.Watch(t.Context(), metav1.ListOptions{
			SendInitialEvents: new(true), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan, AllowWatchBookmarks: true,
		})
		g.Expect(err).NotTo(HaveOccurred())
		defer stream.Stop()
		g.Eventually(stream.ResultChan()).Should(Receive(HaveField("Type", watch.Bookmark)))
	})

	t.Run("an added user has no rights", func(t *testing.T) {
		g := newGomega(t)
		user, err := plane.AddUser("visitor")
		g.Expect(err).NotTo(HaveOccurred())
		_, err = kubernetes.NewForConfigOrDie(user).CoreV1().Namespaces().List(t.Context(), metav1.ListOptions{})
		g.Expect(err).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
	})

	t.Run("workloads become current", func(t *testing.T) { testWorkloads(t, plane) })

	t.Run("a process reports its end and its output", func(t *testing.T) {
		g := newGomega(t)
		process, err := plane.StartProcess("sh", "-c", "echo out; echo err >&2; exit 3")
		g.Expect(err).NotTo(HaveOccurred())
		g.Eventually(process.Err).Should(MatchError(ContainSubstring("exit status 3")))
		g.Expect(process.LogTail()).To(HaveSuffix("out\nerr"))
		g.Expect(process.Stop()).NotTo(Succeed())
	})

	t.Run("a missing controller manager is recognisable", func(t *testing.T) {
		t.Setenv("PATH", t.TempDir())
		bare := &controlplane.Plane{BinDir: t.TempDir()}
		newGomega(t).Expect(bare.StartControllerManager(t.Context())).To(MatchError(controlplane.ErrNoControllerManager))
	})

	t.Run("the controller manager finishes deleting a namespace", func(t *testing.T) {
		g := newGomega(t)
		err := plane.StartControllerManager(t.Context())
		if errors.Is(err, controlplane.ErrNoControllerManager) {
			testenv.Missing(t, "%v", err)
		}
		g.Expect(err).NotTo(HaveOccurred())
		doomed := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "doomed"}}
		g.Expect(namespaces.Create(t.Context(), doomed, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
		g.Expect(namespaces.Delete(t.Context(), doomed.Name, metav1.DeleteOptions{})).To(Succeed())
		g.Eventually(func() error {
			_, err := namespaces.Get(t.Context(), doomed.Name, metav1.GetOptions{})
			return err
		}).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	})

	t.Run("stopping leaves nothing, even with a watch open", func(t *testing.T) {
		g := newGomega(t)
		stream, err := namespaces.Watch(t.Context(), metav1.ListOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		defer stream.Stop()
		process, err := plane.StartProcess("tail", "-f", os.DevNull)
		g.Expect(err).NotTo(HaveOccurred())

		g.Expect(plane.Stop()).To(Succeed())
		g.Expect(process.Err()).To(HaveOccurred())
		g.Expect(dial(plane.Config.Host)).NotTo(Succeed())
		g.Expect(filepath.Dir(plane.Kubeconfig)).NotTo(BeADirectory())
	})
}

func testWorkloads(t *testing.T, plane *controlplane.Plane) {
	g := newGomega(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- plane.MarkWorkloadsAvailable(ctx) }()
	admin, err := client.New(plane.Config, client.Options{})
	g.Expect(err).NotTo(HaveOccurred())

	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		workload := &unstructured.Unstructured{}
		g.Expect(yaml.Unmarshal([]byte(`
apiVersion: apps/v1
kind: `+kind+`
metadata: {name: web, namespace: default}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}`), workload)).To(Succeed())
		state := func() (*status.Result, error) {
			if err := admin.Get(ctx, client.ObjectKeyFromObject(workload), workload); err != nil {
				return nil, err
			}
			return status.Compute(workload)
		}
		g.Expect(admin.Create(ctx, workload)).To(Succeed())
		g.Eventually(state).Should(HaveField("Status", status.CurrentStatus), kind)

		g.Expect(admin.Patch(ctx, workload, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"minReadySeconds":1}}`)))).To(Succeed())
		g.Eventually(state).Should(HaveField("Status", status.CurrentStatus), "%s after a change", kind)
	}

	for manifest, message := range map[string]string{
		`{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {restartPolicy: Never, containers: [{name: once, image: once}]}}}}`: "Job Completed",
		`{apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`:   "PVC is Bound",
	} {
		object := &unstructured.Unstructured{}
		g.Expect(yaml.Unmarshal([]byte(manifest), object)).To(Succeed())
		object.SetNamespace("default")
		object.SetName("once")
		g.Expect(admin.Create(ctx, object)).To(Succeed())
		g.Eventually(func(g Gomega) {
			g.Expect(admin.Get(ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
			g.Expect(status.Compute(object)).To(HaveField("Message", HavePrefix(message)))
		}).Should(Succeed())
	}

	metrics, err := kubernetes.NewForConfigOrDie(plane.Config).RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(metrics)).To(MatchRegexp(`apiserver_request_total\{code="200",[^}]*resource="deployments",[^}]*subresource="status",verb="PUT"[^}]*\} 2\n`),
		"one write for each generation")

	cancel()
	g.Eventually(done).Should(Receive(BeNil()))
}

func TestPlaneEndsWithItsKilledOwner(t *testing.T) {
	g := newGomega(t)
	owner := exec.CommandContext(t.Context(), os.Args[0])
	owner.Env = append(owner.Environ(), ownerVariable+"=1")
	owner.Stderr = os.Stderr
	g.Expect(owner.StdinPipe()).Error().NotTo(HaveOccurred())
	output, err := owner.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(owner.Start()).To(Succeed())
	var server, kubeconfig string
	g.Expect(fmt.Fscan(bufio.NewReader(output), &server, &kubeconfig)).To(Equal(2))
	g.Expect(dial(server)).To(Succeed())

	g.Expect(owner.Process.Kill()).To(Succeed())
	g.Expect(owner.Wait()).NotTo(Succeed())
	g.Eventually(dial).WithArguments(server).ShouldNot(Succeed())
	g.Eventually(filepath.Dir(kubeconfig)).ShouldNot(BeADirectory())
}

func useBrokenBinaries(t *testing.T, script string) {
	assets := t.TempDir()
	t.Setenv("KUBEBUILDER_ASSETS", assets)
	for _, name := range []string{"etcd", "kube-apiserver"} {
		content := "#!/bin/sh\n[ \"$1\" = --help ] && exit\n" + script
		newGomega(t).Expect(os.WriteFile(filepath.Join(assets, name), []byte(content), 0o700)).To(Succeed())
	}
}

func TestFailedStartQuotesTheLog(t *testing.T) {
	useBrokenBinaries(t, "echo disk is full >&2; exit 1")
	_, err := controlplane.Start(t.Context(), controlplane.Options{})
	newGomega(t).Expect(err).To(MatchError(ContainSubstring("disk is full")))
}

func TestStartEndsWithItsContext(t *testing.T) {
	useBrokenBinaries(t, "exec tail -f /dev/null")
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		_, err := controlplane.Start(ctx, controlplane.Options{})
		done <- err
	}()
	newGomega(t).Eventually(done).Should(Receive(MatchError(context.DeadlineExceeded)))
}
