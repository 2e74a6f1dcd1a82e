package interop

import (
	"testing"
	"time"

	kcc "github.com/GoogleCloudPlatform/k8s-config-connector/pkg/clients/generated/apis/k8s/v1alpha1"
	pubsub "github.com/GoogleCloudPlatform/k8s-config-connector/pkg/clients/generated/apis/pubsub/v1beta1"
	storage "github.com/GoogleCloudPlatform/k8s-config-connector/pkg/clients/generated/apis/storage/v1beta1"
	pubsubclient "github.com/GoogleCloudPlatform/k8s-config-connector/pkg/clients/generated/client/clientset/versioned/typed/pubsub/v1beta1"
	storageclient "github.com/GoogleCloudPlatform/k8s-config-connector/pkg/clients/generated/client/clientset/versioned/typed/storage/v1beta1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	extensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	namespace  = metav1.NamespaceDefault
	topicsCRD  = "pubsubtopics.pubsub.cnrm.cloud.google.com"
	bucketsCRD = "storagebuckets.storage.cnrm.cloud.google.com"

	finalizer         = "cnrm.cloud.google.com/finalizer"
	defenderFinalizer = "cnrm.cloud.google.com/deletion-defender"
	// witness keeps an object readable after the defender's last write.
	witness = "test.registrar.dev/witness"

	bucketBlueprint = `{"apiVersion": "registrar.dev/v1", "kind": "Blueprint", "metadata": {"name": "` + bucketsCRD + `"}, "spec": {
		"resources": [{"id": "record", "template": {"apiVersion": "v1", "kind": "ConfigMap",
			"metadata": {"name": "${self.metadata.name}"}, "data": {"location": "${self.spec.location}"}}}],
		"status": {"url": "gs://${self.metadata.name}"}}}`
)

var (
	create = metav1.CreateOptions{}
	get    = metav1.GetOptions{}
	remove = metav1.DeleteOptions{}
)

// onlyReady matches the conditions of an object as Config Connector's own code expects them: Ready and no other.
func onlyReady(status corev1.ConditionStatus, reason string) OmegaMatcher {
	parse := func(stamp string) (time.Time, error) { return time.Parse(time.RFC3339, stamp) }
	return HaveField("Status.Conditions", ConsistOf(And(
		HaveField("Type", kcc.ReadyConditionType),
		HaveField("Status", status),
		HaveField("Reason", reason),
		HaveField("LastTransitionTime", WithTransform(parse, BeTemporally("~", time.Now(), patience))),
	)))
}

func observed(generation int64) OmegaMatcher {
	return HaveField("Status.ObservedGeneration", HaveValue(Equal(generation)))
}

func TestGeneratedClients(t *testing.T) {
	plane := startCluster(t, topicsCRD, bucketsCRD)
	startManager(t, plane)
	topics := pubsubclient.NewForConfigOrDie(plane.Config).PubSubTopics(namespace)
	buckets := storageclient.NewForConfigOrDie(plane.Config).StorageBuckets(namespace)

	t.Run("read the detector's condition", func(t *testing.T) {
		g, ctx := NewWithT(t), t.Context()
		g.Expect(topics.Create(ctx, &pubsub.PubSubTopic{ObjectMeta: metav1.ObjectMeta{Name: "orders"}}, create)).Error().NotTo(HaveOccurred())
		g.Eventually(topics.Get).WithArguments(ctx, "orders", get).Should(And(onlyReady(corev1.ConditionFalse, "Unmanaged"), observed(1)))

		topic, err := topics.Get(ctx, "orders", get)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(topic.Finalizers).To(BeEmpty())
		g.Expect(topic.Status.Conditions[0].Message).To(And(ContainSubstring(namespace), ContainSubstring("ConfigConnectorContext")))

		topic.Spec.MessageRetentionDuration = new("600s")
		g.Expect(topics.Update(ctx, topic, metav1.UpdateOptions{})).Error().NotTo(HaveOccurred())
		g.Eventually(topics.Get).WithArguments(ctx, "orders", get).Should(And(observed(2), HaveField("Status.Conditions", topic.Status.Conditions)))
	})

	t.Run("read a driver's status", func(t *testing.T) {
		g, ctx := NewWithT(t), t.Context()
		blueprints := dynamic.NewForConfigOrDie(plane.Config).Resource(schema.GroupVersionResource{Group: "registrar.dev", Version: "v1", Resource: "blueprints"})
		var blueprint unstructured.Unstructured
		g.Expect(blueprint.UnmarshalJSON([]byte(bucketBlueprint))).To(Succeed())
		g.Eventually(func() (any, error) { return blueprints.Create(ctx, &blueprint, create) }).ShouldNot(BeNil())

		bucket := &storage.StorageBucket{ObjectMeta: metav1.ObjectMeta{Name: "assets"}, Spec: storage.StorageBucketSpec{Location: new("EU")}}
		g.Expect(buckets.Create(ctx, bucket, create)).Error().NotTo(HaveOccurred())
		g.Eventually(buckets.Get).WithArguments(ctx, "assets", get).Should(And(
			onlyReady(corev1.ConditionTrue, "UpToDate"), observed(1),
			HaveField("Status.Url", HaveValue(Equal("gs://assets"))),
			HaveField("Finalizers", []string{finalizer, defenderFinalizer}),
		))
		records := coreclient.NewForConfigOrDie(plane.Config).ConfigMaps(namespace)
		g.Expect(records.Get(ctx, "assets", get)).To(HaveField("Data", HaveKeyWithValue("location", "EU")))
	})

	t.Run("see the defender's decisions", func(t *testing.T) {
		g, ctx := NewWithT(t), t.Context()
		for _, name := range []string{"deleted", "kept"} {
			topic := &pubsub.PubSubTopic{ObjectMeta: metav1.ObjectMeta{Name: name, Finalizers: []string{finalizer, defenderFinalizer, witness}}}
			g.Expect(topics.Create(ctx, topic, create)).Error().NotTo(HaveOccurred())
		}
		crds := extensionsclient.NewForConfigOrDie(plane.Config).CustomResourceDefinitions()
		crd, err := crds.Get(ctx, topicsCRD, get)
		g.Expect(err).NotTo(HaveOccurred())
		// A deletion within the second of its CRD's creation counts as an uninstall.
		g.Eventually(time.Now).Should(BeTemporally(">", crd.CreationTimestamp.Add(time.Second)))

		g.Expect(topics.Delete(ctx, "deleted", remove)).To(Succeed())
		g.Eventually(topics.Get).WithArguments(ctx, "deleted", get).Should(And(
			HaveField("Finalizers", []string{finalizer, witness}), HaveField("Annotations", BeEmpty())))

		g.Expect(crds.Delete(ctx, topicsCRD, remove)).To(Succeed())
		for _, name := range []string{"deleted", "kept"} {
			g.Eventually(topics.Get).WithArguments(ctx, name, get).Should(And(
				HaveField("Finalizers", []string{witness}),
				HaveField("Annotations", HaveKeyWithValue("cnrm.cloud.google.com/deletion-policy", "abandon"))))
			g.Expect(topics.Patch(ctx, name, types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`), metav1.PatchOptions{})).Error().NotTo(HaveOccurred())
		}
		g.Eventually(func() error {
			_, err := crds.Get(ctx, topicsCRD, get)
			return err
		}).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	})
}
