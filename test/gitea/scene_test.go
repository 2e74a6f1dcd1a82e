package gitea_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/crd-registrar/registrar/internal/controlplane"
	"github.com/crd-registrar/registrar/internal/install"
)

// httpTimeout is also how long a manager doubts that a create without a reply has failed.
const httpTimeout = 15 * time.Second

// scene is a namespace with a manager of its own.
type scene struct {
	*world
	t         *testing.T
	namespace string
	manager   *controlplane.Process
	// parents are what other objects refer to.
	parents map[*kind]*object
}

func (w *world) newScene(t *testing.T, namespace string, flags ...string) *scene {
	s := &scene{world: w, t: t, namespace: namespace, parents: map[*kind]*object{}}
	for _, p := range w.proxies {
		p.reset()
	}
	NewWithT(t).Expect(install.Namespace(t.Context(), w.kube.CoreV1().Namespaces(), namespace)).To(Succeed())
	// Gitea takes far longer over a token than over a password.
	s.setCredentials(basic(w.gitea.User, w.gitea.Password), w.gitea.User, w.gitea.Password)
	s.start(flags...)
	t.Cleanup(func() {
		if err := s.manager.Stop(); err != nil || t.Failed() {
			t.Errorf("the manager ended with %v%s", err, s.manager.LogTail())
		}
	})
	return s
}

// withParents adds an organisation, with a repository and a team.
func (s *scene) withParents() *scene {
	s.t.Helper()
	for _, k := range []*kind{organization, repository, team} {
		s.parents[k] = s.plan(k).create()
	}
	for _, parent := range s.parents {
		parent.awaitReady()
	}
	return s
}

// in is the same scene for a subtest, which may choose other parents.
func (s *scene) in(t *testing.T) *scene {
	inner := *s
	inner.t, inner.parents = t, map[*kind]*object{}
	for k, parent := range s.parents {
		inner.parents[k] = &object{scene: &inner, kind: k, name: parent.name}
	}
	return &inner
}

// run runs subtests side by side, and returns when all have ended. A failure ends the test.
func (s *scene) run(tests map[string]func(*scene)) {
	s.t.Helper()
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { s.t.Run(name, func(t *testing.T) { test(s.in(t)) }) })
	}
	running.Wait()
	if s.t.Failed() {
		s.t.FailNow()
	}
}

func (s *scene) forEachKind(does string, test func(*scene, *kind)) {
	s.t.Helper()
	tests := map[string]func(*scene){}
	for _, k := range kinds {
		tests[k.name+" "+does] = func(s *scene) { test(s, k) }
	}
	s.run(tests)
}

func (s *scene) start(flags ...string) {
	s.t.Helper()
	var err error
	s.manager, err = s.plane.StartProcess(filepath.Join(s.binDir, "manager"), append([]string{
		"--kubeconfig", s.plane.Kubeconfig, "--namespaces", s.namespace, "--http-timeout", httpTimeout.String(),
		"--health-probe-bind-address=0", "--metrics-bind-address=0",
	}, flags...)...)
	NewWithT(s.t).Expect(err).NotTo(HaveOccurred())
}

func (s *scene) restart(flags ...string) {
	s.t.Helper()
	NewWithT(s.t).Expect(s.manager.Stop()).To(Succeed())
	s.start(flags...)
}

func (s *scene) kill() {
	s.t.Helper()
	g := NewWithT(s.t)
	g.Expect(s.manager.Err()).To(Succeed())
	process, err := os.FindProcess(s.manager.PID())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(process.Kill()).To(Succeed())
	g.Eventually(s.manager.Err).Should(MatchError(ContainSubstring("killed")))
}

func (s *scene) setCredentials(authorization, username, password string) {
	s.t.Helper()
	s.setSecret(systemNamespace, "gitea", map[string]string{"authorization": authorization, "username": username, "password": password})
}

func (s *scene) setSecret(namespace, name string, data map[string]string) {
	s.t.Helper()
	_, err := s.kube.CoreV1().Secrets(namespace).Apply(s.t.Context(), corev1apply.Secret(name, namespace).WithStringData(data),
		metav1.ApplyOptions{FieldManager: "tester"})
	NewWithT(s.t).Expect(err).NotTo(HaveOccurred())
}
