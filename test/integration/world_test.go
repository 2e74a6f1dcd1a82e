package integration

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/crd-registrar/registrar/internal/controlplane"
	"github.com/crd-registrar/registrar/internal/shape"
	"github.com/crd-registrar/registrar/internal/testenv"
)

const (
	patience       = 4 * time.Minute
	worldLabel     = "test.registrar.dev/world"
	managedLabel   = "registrar.dev/managed"
	ownerLabel     = "registrar.dev/owner"
	ourFinalizer   = "registrar.dev/finalizer"
	defenderHold   = "registrar.dev/deletion-defender"
	policyKey      = "registrar.dev/deletion-policy"
	actuationKey   = "registrar.dev/actuation"
	adoptKey       = "registrar.dev/adopt"
	inventoryKey   = "registrar.dev/inventory"
	otherFinalizer = "test.registrar.dev/hold"
)

var (
	worlds atomic.Int64

	configMaps    = corev1.SchemeGroupVersion.WithResource("configmaps")
	secrets       = corev1.SchemeGroupVersion.WithResource("secrets")
	services      = corev1.SchemeGroupVersion.WithResource("services")
	claims        = corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")
	namespaces    = corev1.SchemeGroupVersion.WithResource("namespaces")
	deployments   = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
	clusterRoles  = rbacv1.SchemeGroupVersion.WithResource("clusterroles")
	crds          = shape.CRDResource
	registrations = schema.GroupVersionResource{Group: "registrar.dev", Version: "v1", Resource: "registrations"}
	blueprints    = schema.GroupVersionResource{Group: "registrar.dev", Version: "v1", Resource: "blueprints"}
)

// world is one test's share of the control plane. Its id is also the name of its namespace.
type world struct {
	*testing.T
	ctx     context.Context
	id      string
	cluster dynamic.Interface
}

// parallel returns a world that runs beside others.
func parallel(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	return alone(t)
}

// alone returns a world for a test that counts what is shared, such as goroutines.
func alone(t *testing.T) *world {
	t.Helper()
	w := &world{T: t, ctx: t.Context(), id: fmt.Sprintf("w%d", worlds.Add(1)), cluster: cluster}
	w.namespace(w.id)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// eventually waits until check returns nil.
func (w *world) eventually(what string, check func() error) {
	w.Helper()
	w.poll(what, 40*time.Millisecond, check)
}

func (w *world) poll(what string, interval time.Duration, check func() error) {
	w.Helper()
	var last error
	if wait.PollUntilContextTimeout(w.ctx, interval, patience, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	}) != nil {
		w.Fatalf("waited in vain for %s: %v", what, last)
	}
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if err := differs(got, want); err != nil {
		w.Fatalf("%s: %v", what, err)
	}
}

// differs compares by text, so that a test can want 3 of an int64 and []string of a []any.
func differs(got, want any) error {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return nil
}

func lacks(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("%q lacks %q", text, part)
		}
	}
	return nil
}

// parse reads YAML in which WORLD stands for the world's id.
func (w *world) parse(manifest string) *unstructured.Unstructured {
	w.Helper()
	text, err := yaml.YAMLToJSONStrict([]byte(strings.ReplaceAll(manifest, "WORLD", w.id)))
	w.must(err)
	object := &unstructured.Unstructured{}
	w.must(object.UnmarshalJSON(text))
	return object
}

func (w *world) namespace(name string) handle {
	w.Helper()
	return w.create(namespaces, w.parse("{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}"))
}

// create retries while a new CRD is not served yet.
func (w *world) create(resource schema.GroupVersionResource, object *unstructured.Unstructured) handle {
	w.Helper()
	h := w.at(resource, object.GetNamespace(), object.GetName())
	var err error
	w.eventually("the kind of "+h.name+" to be served", func() error {
		if _, err = h.client.Create(w.ctx, object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}); apierrors.IsNotFound(err) {
			return err
		}
		return nil
	})
	w.must(err)
	return h
}

func (w *world) at(resource schema.GroupVersionResource, namespace, name string) handle {
	return handle{w: w, client: w.cluster.Resource(resource).Namespace(namespace), namespace: namespace, name: name}
}

func (w *world) configMap(name string) handle { return w.at(configMaps, w.id, name) }

// user returns the configuration of a user with these rights, and a function that replaces them.
func (w *world) user(rules ...rbacv1.PolicyRule) (*rest.Config, func(...rbacv1.PolicyRule)) {
	w.Helper()
	config, err := plane.AddUser(w.id)
	w.must(err)
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: w.id}, Rules: rules}
	_, err = kube.RbacV1().ClusterRoles().Create(w.ctx, role, metav1.CreateOptions{})
	w.must(err)
	_, err = kube.RbacV1().ClusterRoleBindings().Create(w.ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: role.ObjectMeta,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: w.id},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: w.id}},
	}, metav1.CreateOptions{})
	w.must(err)
	return config, func(rules ...rbacv1.PolicyRule) {
		w.Helper()
		role.Rules = rules
		_, err := kube.RbacV1().ClusterRoles().Update(w.ctx, role, metav1.UpdateOptions{})
		w.must(err)
	}
}

func allow(verbs, group, resources string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: strings.Fields(verbs), APIGroups: []string{group}, Resources: strings.Fields(resources)}
}

var startControllerManager = sync.OnceValue(func() error { return plane.StartControllerManager(context.Background()) })

// needControllerManager adds garbage collection and namespace deletion, for this test and all later ones.
func (w *world) needControllerManager() {
	w.Helper()
	err := startControllerManager()
	if errors.Is(err, controlplane.ErrNoControllerManager) {
		testenv.Missing(w, "%v", err)
	}
	w.must(err)
}
