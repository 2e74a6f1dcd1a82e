package gitea_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ktypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// object is an object in the cluster, and the resource that it stands for. Either may be absent.
type object struct {
	*scene
	kind *kind
	name string
}

// plan chooses a name, and creates neither side.
func (s *scene) plan(k *kind) *object {
	s.t.Helper()
	o := &object{scene: s, kind: k, name: s.newName()}
	for _, user := range k.users {
		s.gitea.addUser(s.t, o.expand(user))
	}
	return o
}

// of is the same object for another scene's test.
func (o *object) of(s *scene) *object { return &object{scene: s, kind: o.kind, name: o.name} }

func (o *object) String() string { return o.kind.name + " " + o.name }

func (o *object) expand(text string) string {
	o.t.Helper()
	return os.Expand(text, func(variable string) string {
		switch variable {
		case "name":
			return o.name
		case "receiver":
			return o.receiver.url
		case "id":
			return fmt.Sprint(o.resource()["id"])
		case "key":
			return o.key(o.resource())
		case "teamID":
			return fmt.Sprint(o.parents[team].status("id"))
		}
		return o.parents[kindNamed(variable)].name
	})
}

func (o *object) client() dynamic.ResourceInterface {
	return o.cluster.Resource(o.kind.resource()).Namespace(o.namespace)
}

// create takes annotations as name=value, without their prefix.
func (o *object) create(annotations ...string) *object {
	o.t.Helper()
	return o.createWith("{}", annotations...)
}

// createWith replaces fields of the kind's spec.
func (o *object) createWith(changes string, annotations ...string) *object {
	o.t.Helper()
	spec := parse(o.t, o.expand(o.kind.spec))
	maps.Copy(spec, parse(o.t, o.expand(changes)))
	NewWithT(o.t).Expect(create(o.t, o.client(), &unstructured.Unstructured{Object: fields{
		"apiVersion": group + "/v1", "kind": o.kind.name, "spec": spec,
		"metadata": fields{"name": o.name, "annotations": ours(annotations)},
	}})).To(Succeed())
	return o
}

// ours turns name=value into an annotation, and a name alone into its removal.
func ours(annotations []string) fields {
	result := fields{}
	for _, annotation := range annotations {
		if name, value, set := strings.Cut(annotation, "="); set {
			result["registrar.dev/"+name] = value
		} else {
			result["registrar.dev/"+name] = nil
		}
	}
	return result
}

func (o *object) patch(patch fields, subresources ...string) *object {
	o.t.Helper()
	g := NewWithT(o.t)
	body, err := json.Marshal(patch)
	g.Expect(err).NotTo(HaveOccurred())
	_, err = o.client().Patch(o.t.Context(), o.name, ktypes.MergePatchType, body, metav1.PatchOptions{}, subresources...)
	g.Expect(err).NotTo(HaveOccurred())
	return o
}

func (o *object) change(spec string, annotations ...string) *object {
	o.t.Helper()
	return o.patch(fields{"metadata": fields{"annotations": ours(annotations)}, "spec": parse(o.t, o.expand(spec))})
}

func (o *object) annotate(annotations ...string) *object {
	o.t.Helper()
	return o.change("{}", annotations...)
}

// pause returns once the object will make no more calls.
func (o *object) pause() *object {
	o.t.Helper()
	return o.annotate("actuation=paused").await("Paused")
}

func (o *object) delete() *object {
	o.t.Helper()
	NewWithT(o.t).Expect(o.client().Delete(o.t.Context(), o.name, metav1.DeleteOptions{})).To(Succeed())
	return o
}

func (o *object) get() *unstructured.Unstructured {
	o.t.Helper()
	live, err := o.client().Get(o.t.Context(), o.name, metav1.GetOptions{})
	NewWithT(o.t).Expect(err).NotTo(HaveOccurred())
	return live
}

func (o *object) status(field string) any {
	o.t.Helper()
	value, _, _ := unstructured.NestedFieldNoCopy(o.get().Object, "status", field)
	return value
}

// state is "Gone", "Unseen" for a generation that has no status yet, or Ready's "Reason: message".
func (o *object) state() string {
	o.t.Helper()
	NewWithT(o.t).Expect(o.manager.Err()).To(Succeed())
	live, err := o.client().Get(o.t.Context(), o.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "Gone"
	}
	NewWithT(o.t).Expect(err).NotTo(HaveOccurred())
	conditions, _, _ := unstructured.NestedSlice(live.Object, "status", "conditions")
	for _, condition := range conditions {
		if c := condition.(fields); c["type"] == "Ready" && c["observedGeneration"] == live.GetGeneration() {
			return fmt.Sprintf("%s: %v", c["reason"], c["message"])
		}
	}
	return "Unseen"
}

// await takes a regular expression for the start of state.
func (o *object) await(state string) *object {
	o.t.Helper()
	NewWithT(o.t).Eventually(o.state).Should(MatchRegexp("^(?s:"+state+")"), o.describe)
	return o
}

func (o *object) awaitReady() *object {
	o.t.Helper()
	return o.await("UpToDate")
}

func (o *object) describe() string {
	calls := o.proxies[o.kind].all()
	return fmt.Sprintf("%s, after these calls of its kind:\n%s", o, strings.Join(calls[max(0, len(calls)-15):], "\n"))
}

func (o *object) key(resource fields) string {
	key, _, _ := unstructured.NestedString(resource, o.kind.key...)
	return key
}

// resources are all in Gitea that were made for this object, under any of its names.
func (o *object) resources() []fields {
	o.t.Helper()
	return slices.DeleteFunc(o.gitea.list(o.t, o.expand(o.kind.list)), func(resource fields) bool {
		return !strings.Contains(o.key(resource), o.name)
	})
}

// resource fails the test unless there is exactly one.
func (o *object) resource() fields {
	o.t.Helper()
	resources := o.resources()
	NewWithT(o.t).Expect(resources).To(HaveLen(1), o.describe)
	return resources[0]
}

// have matches a resource with at least these fields.
func (o *object) have(text string) types.GomegaMatcher {
	o.t.Helper()
	var matchers []types.GomegaMatcher
	for name, value := range parse(o.t, o.expand(text)) {
		matchers = append(matchers, HaveKeyWithValue(name, value))
	}
	return And(matchers...)
}

// outside makes a call behind the manager's back.
func (o *object) outside(request string) any {
	o.t.Helper()
	return o.gitea.call(o.t, o.expand(request))
}

// expectSettled checks that the object is ready and stands for exactly one resource, with these fields. It returns its ID.
func (o *object) expectSettled(text string) any {
	o.t.Helper()
	g := NewWithT(o.t)
	resource := o.awaitReady().resource()
	g.Expect(resource).To(o.have(text), o.describe)
	if o.kind != membership {
		g.Eventually(o.status).WithArguments("id").Should(Equal(resource["id"]), o.describe)
	}
	if o.kind == token {
		secret := o.storedToken()
		g.Expect(secret).To(HaveSuffix(resource["token_last_eight"].(string)), o.describe)
		g.Expect(o.gitea.callAs(o.t, "token "+secret, "GET /user")).To(HaveKeyWithValue("login", o.name))
	}
	return resource["id"]
}

// expectRemoved waits for the object to go, and checks that it leaves nothing.
func (o *object) expectRemoved() {
	o.t.Helper()
	g := NewWithT(o.t)
	g.Expect(o.await("Gone").resources()).To(BeEmpty(), o.describe)
	g.Expect(o.storedToken()).To(BeEmpty(), o.describe)
}

// storedToken is empty where there is no Secret.
func (o *object) storedToken() string {
	o.t.Helper()
	secret, err := o.kube.CoreV1().Secrets(o.namespace).Get(o.t.Context(), o.name+"-token", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return ""
	}
	NewWithT(o.t).Expect(err).NotTo(HaveOccurred())
	return string(secret.Data["token"])
}
