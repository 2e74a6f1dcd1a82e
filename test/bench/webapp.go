package main

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

var (
	webApps     = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "webapps"}
	deployments = appsv1.SchemeGroupVersion.WithResource("deployments")
)

// editWebApps runs the example as it is shipped: a Deployment and a Service, a Secret as input, and status from the
// children. It then edits each object in turn, ten a second, and times the edit's way to the Deployment.
func editWebApps(t *trial) {
	const count = 200
	t.installOwnCRDs()
	t.create(crds, t.example("webapp/crd.yaml"))
	t.create(blueprints, t.example("webapp/blueprint.yaml"))
	name := func(i int) string { return fmt.Sprint("app-", i) }
	var logins, apps []*unstructured.Unstructured
	for i := range count {
		metadata := fmt.Sprintf("metadata: {name: %s, namespace: %s}", name(i), home)
		logins = append(logins, t.parse("{apiVersion: v1, kind: Secret, stringData: {url: 'postgres://db/app'}, "+metadata+"}"))
		apps = append(apps, t.parse("{apiVersion: example.com/v1, kind: WebApp, spec: {image: 'nginx:1.29', databaseSecret: "+name(i)+"}, "+metadata+"}"))
	}
	t.create(corev1.SchemeGroupVersion.WithResource("secrets"), logins...)
	t.create(webApps, apps...)
	ready, scaled := t.newProgress(), t.newProgress()
	t.must(ready.follow(webApps, isReady))
	t.must(scaled.follow(deployments, func(deployment *unstructured.Unstructured) bool { return deployment.GetGeneration() > 1 }))
	go func() { t.abort(t.plane.MarkWorkloadsAvailable(t.ctx)) }()
	t.restServer()

	p := t.start(job{})
	finishProfile := p.profile(20 * time.Second)
	t.figures[seconds] = ready.await(count).Sub(p.started).Seconds()
	t.figures[cpuSeconds], t.figures[requestsPerObject] = p.settle(0), float64(p.requests().requests)/count

	edited, pace := make([]time.Time, count), time.Tick(100*time.Millisecond)
	for i := range count {
		<-pace
		edited[i] = time.Now()
		_, err := t.cluster.Resource(webApps).Namespace(home).Patch(t.ctx, name(i), types.MergePatchType, []byte(`{"spec": {"replicas": 7}}`), metav1.PatchOptions{})
		t.must(err)
	}
	delays := make([]float64, count)
	for i := range count {
		at, _ := scaled.awaitOne(name(i))
		delays[i] = at.Sub(edited[i]).Seconds() * 1000
	}
	slices.Sort(delays)
	t.figures[editMedian], t.figures[editTail], t.figures[peakMiB] = delays[count/2], delays[count*99/100-1], p.peakMiB()
	finishProfile()
	p.stop()
	t.restart(job{kinds: 1, objects: count})
}
