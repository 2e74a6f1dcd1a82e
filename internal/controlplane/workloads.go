package controlplane

import (
	"context"
	"errors"
	"fmt"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	appsv1client "k8s.io/client-go/kubernetes/typed/apps/v1"
	batchv1client "k8s.io/client-go/kubernetes/typed/batch/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
)

// MarkWorkloadsAvailable stands in for nodes: it gives every Deployment, StatefulSet and DaemonSet the status of a
// finished rollout, completes Jobs and binds PersistentVolumeClaims. It writes only on a difference, and returns nil
// when ctx ends.
func (p *Plane) MarkWorkloadsAvailable(ctx context.Context) error {
	config := rest.CopyConfig(p.Config)
	config.UserAgent = "local-control-plane" // Names the writer in managedFields.
	apps, appsErr := appsv1client.NewForConfig(config)
	batch, batchErr := batchv1client.NewForConfig(config)
	core, coreErr := corev1client.NewForConfig(config)
	if err := errors.Join(appsErr, batchErr, coreErr); err != nil {
		return err
	}
	var kinds sync.WaitGroup
	kinds.Go(func() { keepMarked(ctx, apps.RESTClient(), "deployments", &appsv1.Deployment{}, markDeployment) })
	kinds.Go(func() { keepMarked(ctx, apps.RESTClient(), "statefulsets", &appsv1.StatefulSet{}, markStatefulSet) })
	kinds.Go(func() { keepMarked(ctx, apps.RESTClient(), "daemonsets", &appsv1.DaemonSet{}, markDaemonSet) })
	kinds.Go(func() { keepMarked(ctx, batch.RESTClient(), "jobs", &batchv1.Job{}, markJob) })
	kinds.Go(func() {
		keepMarked(ctx, core.RESTClient(), "persistentvolumeclaims", &corev1.PersistentVolumeClaim{}, markClaim)
	})
	kinds.Wait()
	return nil
}

type workload interface {
	metav1.Object
	runtime.Object
}

func keepMarked[W workload](ctx context.Context, client rest.Interface, resource string, example W, mark func(W)) {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	context.AfterFunc(ctx, queue.ShutDown)
	enqueue := func(obj any) { queue.Add(cache.MetaObjectToName(obj.(W)).String()) }
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything()),
		ObjectType:    example,
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, obj any) { enqueue(obj) }},
	})
	// Not awaited: with the server gone, a cancelled informer can sleep for a minute.
	go informer.RunWithContext(ctx)

	update := func(key string) error {
		obj, exists, err := store.GetByKey(key)
		if !exists {
			return err
		}
		marked := obj.(W).DeepCopyObject().(W)
		mark(marked)
		if equality.Semantic.DeepEqual(obj, marked) {
			return nil
		}
		return client.Put().Namespace(marked.GetNamespace()).Resource(resource).Name(marked.GetName()).
			SubResource("status").Body(marked).Do(ctx).Error()
	}
	for {
		key, shutDown := queue.Get()
		if shutDown {
			return
		}
		if err := update(key); err != nil {
			queue.AddRateLimited(key)
		} else {
			queue.Forget(key)
		}
		queue.Done(key)
	}
}

func markDeployment(d *appsv1.Deployment) {
	n := ptr.Deref(d.Spec.Replicas, 1)
	d.Status = appsv1.DeploymentStatus{
		ObservedGeneration: d.Generation,
		Replicas:           n,
		UpdatedReplicas:    n,
		ReadyReplicas:      n,
		AvailableReplicas:  n,
		Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
		},
	}
}

func markStatefulSet(s *appsv1.StatefulSet) {
	n := ptr.Deref(s.Spec.Replicas, 1)
	revision := fmt.Sprintf("%s-%d", s.Name, s.Generation)
	s.Status = appsv1.StatefulSetStatus{
		ObservedGeneration: s.Generation,
		Replicas:           n,
		CurrentReplicas:    n,
		UpdatedReplicas:    n,
		ReadyReplicas:      n,
		AvailableReplicas:  n,
		CurrentRevision:    revision,
		UpdateRevision:     revision,
	}
}

// markDaemonSet pretends that there is one node.
func markDaemonSet(d *appsv1.DaemonSet) {
	d.Status = appsv1.DaemonSetStatus{
		ObservedGeneration:     d.Generation,
		DesiredNumberScheduled: 1,
		CurrentNumberScheduled: 1,
		UpdatedNumberScheduled: 1,
		NumberReady:            1,
		NumberAvailable:        1,
	}
}

// markJob leaves a Job that is suspended or has a condition already, so that one can be failed by hand.
func markJob(j *batchv1.Job) {
	if ptr.Deref(j.Spec.Suspend, false) || len(j.Status.Conditions) > 0 {
		return
	}
	now := metav1.Now()
	j.Status = batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: ptr.Deref(j.Spec.Completions, 1)}
	// The server takes Complete only together with SuccessCriteriaMet.
	for _, condition := range []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete} {
		j.Status.Conditions = append(j.Status.Conditions, batchv1.JobCondition{
			Type: condition, Status: corev1.ConditionTrue, Reason: batchv1.JobReasonCompletionsReached, LastTransitionTime: now,
		})
	}
}

func markClaim(c *corev1.PersistentVolumeClaim) {
	c.Status.Phase, c.Status.AccessModes, c.Status.Capacity = corev1.ClaimBound, c.Spec.AccessModes, c.Spec.Resources.Requests
}
