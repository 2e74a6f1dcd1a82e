package main

import (
	"fmt"
	"math"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/crd-registrar/registrar/api/v1"
)

// scenario is one piece of work, and who tries it.
type scenario struct {
	name, title string
	contenders  []*contender
	run         func(*trial)
}

var (
	everyone  = []*contender{registrar, stock, kro, metacontroller, floor}
	ourselves = []*contender{registrar}

	scenarios = []scenario{
		{"objects", "1 kind × 1,000 objects", everyone, job{kinds: 1, objects: 1000}.race},
		{"kinds", "200 kinds × 1 object", everyone, job{kinds: 200, objects: 1}.race},
		{"defender", "The defender alone on 613 published CRDs, restarted", []*contender{registrar, stock}, defend},
		{"more-objects", "1 kind × 10,000 objects", ourselves, job{kinds: 1, objects: 10_000}.race},
		{"more-kinds", "2,000 kinds × 1 object", ourselves, job{kinds: 2000, objects: 1}.race},
		{"backlog", "While 5,000 objects of one kind wait", ourselves, overtake},
		{"empty", "1 kind × 100 objects", ourselves, job{kinds: 1, objects: 100}.race},
		{"clutter", "The same among 5,000 ConfigMaps and 613 unlabelled CRDs", ourselves, amongClutter},
		{"churn", "100 kinds come and go", ourselves, churn},
		{"split", "200 kinds × 10 objects, for one manager and split between two", ourselves, split},
		{"webapp", "200 web apps, and an edit of each", ourselves, editWebApps},
	}
)

// race times a job from the process's start, and then sees what a restart costs.
func (j job) race(t *trial) {
	ready := t.prepare(j)
	p := t.start(j)
	finishProfile := p.profile(20 * time.Second)
	t.figures[seconds] = ready.await(j.total()).Sub(p.started).Seconds()
	t.figures[cpuSeconds], t.figures[peakMiB], t.figures[fileMiB] = p.settle(0), p.peakMiB(), p.fileMiB()
	t.figures[requestsPerObject] = float64(p.requests().requests) / float64(j.total())
	t.verify(j)
	if t.contender == floor {
		return
	}
	t.figures[goroutines] = p.goroutines()
	finishProfile()
	p.stop()
	t.restart(j)
}

func defend(t *trial) {
	published := t.published()
	t.create(crds, published...)
	args := []string{"--profile=config-connector", "--controllers=deletion-defender"}
	if t.contender == stock {
		args = []string{"--label=cnrm.cloud.google.com/managed-by-kcc", "--defender-only"}
	}
	p := t.start(job{}, args...)
	p.settle(len(published))
	p.stop()

	p = t.start(job{}, args...)
	finishProfile := p.profile(20 * time.Second)
	t.figures[cpuSeconds] = p.settle(len(published))
	before, since := p.cpu(), time.Now()
	t.until("the idle time to pass", func() bool { return time.Since(since) > t.idle })
	t.figures[idleCPU] = (p.cpu() - before) / time.Since(since).Minutes()
	t.figures[peakMiB], t.figures[fileMiB], t.figures[goroutines] = p.peakMiB(), p.fileMiB(), p.goroutines()
	finishProfile()
}

// overtake adds work while the manager is busy with what it has found at its start.
func overtake(t *trial) {
	const waiting, headStart, edits = 5000, 200, 5
	t.contender.define(t, job{kinds: 2})
	objects := make([]*unstructured.Unstructured, waiting)
	for i := range objects {
		objects[i] = t.thing(0, i)
	}
	t.create(things(0), objects...)
	ready := t.newProgress()
	t.each(2, func(kind int) error { return ready.follow(things(kind), isReady) })
	t.restServer()
	t.start(job{})
	ready.await(headStart)

	since := time.Now()
	t.create(things(1), t.thing(1, 0))
	at, _ := ready.awaitOne(thingName(1, 0))
	t.figures[otherKindSeconds] = at.Sub(since).Seconds()
	for index, edited := waiting-1, 0; edited < edits; index-- {
		name := thingName(0, index)
		since = time.Now()
		object, err := t.cluster.Resource(things(0)).Namespace(home).Patch(t.ctx, name, types.MergePatchType, []byte(`{"spec": {"color": "blue"}}`), metav1.PatchOptions{})
		if t.must(err); len(object.GetFinalizers()) > 0 {
			continue // Its turn had come anyway.
		}
		at, earlier := ready.awaitOne(name)
		t.figures[editSeconds], t.figures[stillWaiting] = math.Max(t.figures[editSeconds], at.Sub(since).Seconds()), float64(waiting-earlier)
		edited++
	}
}

func amongClutter(t *trial) {
	t.create(crds, t.published()...)
	unrelated := make([]*unstructured.Unstructured, 5000)
	for i := range unrelated {
		unrelated[i] = t.parse(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: unrelated-%d, namespace: %s}, data: {text: '%01000d'}}", i, home, i))
	}
	t.create(configMaps, unrelated...)
	job{kinds: 1, objects: 100}.race(t)
}

// churn compares the manager after a first hundred kinds have gone, which also start what all kinds share, with the
// manager after a second hundred.
func churn(t *trial) {
	j := job{kinds: 100, objects: 1}
	t.installOwnCRDs()
	p := t.start(j)
	series := regexp.MustCompile(`(?m)^[a-z]`)
	for _, names := range [][3]figure{{goroutinesBefore, heapBefore, seriesBefore}, {goroutines, heapMiB, seriesAfter}} {
		j.first += j.kinds // New names, since a leak may be by name.
		t.submit(j)
		t.until("every child", func() bool { return t.count(configMaps) == 2*j.total() })
		p.settle(0)
		for _, resource := range []schema.GroupVersionResource{crds, blueprints} {
			t.each(j.kinds, func(kind int) error {
				return t.cluster.Resource(resource).Delete(t.ctx, things(j.first+kind).GroupResource().String(), metav1.DeleteOptions{})
			})
		}
		t.until("every kind to go", func() bool { return t.count(v1.GroupVersion.WithResource("registrations")) == 0 })
		t.must(t.cluster.Resource(configMaps).Namespace(home).DeleteCollection(t.ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
		p.settle(0)
		p.page(p.pprof, "/debug/pprof/heap?gc=1") // Pools empty only at the second collection.
		t.figures[names[1]] = p.find(p.page(p.pprof, "/debug/pprof/heap?gc=1&debug=1"), "# HeapAlloc =") / (1 << 20)
		metrics := p.page(p.metrics, "/metrics")
		t.figures[names[0]], t.figures[names[2]] = p.find(metrics, "go_goroutines"), float64(len(series.FindAllString(metrics, -1)))
	}
}

// count is that of a resource's objects that are cluster-scoped or the job's.
func (t *trial) count(resource schema.GroupVersionResource) (count int) {
	list, err := t.cluster.Resource(resource).List(t.ctx, metav1.ListOptions{})
	t.must(err)
	for _, item := range list.Items {
		if item.GetNamespace() == "" || item.GetNamespace() == home {
			count++
		}
	}
	return count
}

// split has two managers do a job, and then compares restarts: of those two, and of one manager for everything.
func split(t *trial) {
	j := job{kinds: 200, objects: 10}
	ready := t.prepare(j)
	both := func() []*process {
		return []*process{t.start(j, "--crd-selector=half=0"), t.start(j, "--crd-selector=half=1")}
	}
	halves := both()
	ready.await(j.total())
	t.verify(j)
	for _, p := range halves {
		p.settle(j.kinds)
		p.stop()
	}
	for _, p := range both() {
		t.figures[halfCPU] = math.Max(t.figures[halfCPU], p.settle(j.kinds))
		t.figures[halfMiB], t.figures[halfGoroutines] = math.Max(t.figures[halfMiB], p.peakMiB()), math.Max(t.figures[halfGoroutines], p.goroutines())
		p.stop()
	}
	// The first start of the one manager also writes its name into each Registration.
	for range 2 {
		p := t.start(j)
		t.figures[cpuSeconds], t.figures[peakMiB], t.figures[goroutines] = p.settle(j.kinds), p.peakMiB(), p.goroutines()
		p.stop()
	}
}
