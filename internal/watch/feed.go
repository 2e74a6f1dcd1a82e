package watch

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
)

// relistWindow is how long after its start a feed lists again instead of resuming a closed watch. After a CRD
// changes, a server may still answer by the old schema until it closes that kind's watches, and a resumed watch
// would never resend those objects.
const relistWindow = 30 * time.Second

// feed runs one source's reflector, and is that reflector's store.
type feed[T Object] struct {
	ctx      context.Context // The reflector's store callbacks have none.
	informer *Informer[T]
	source   Source
	convert  func(any) T
	started  time.Time

	// Guarded by the informer's lock.
	resourceVersion string
	firstList       string
	synced          bool
	altered         bool
	justListed      bool
	streaming       bool
	trouble         trouble
}

func newFeed[T Object](ctx context.Context, informer *Informer[T], source Source, convert func(any) T) *feed[T] {
	return &feed[T]{ctx: ctx, informer: informer, source: source, convert: convert, started: time.Now()}
}

func (f *feed[T]) run(delay time.Duration) {
	defer f.recovered()
	ticking := cancellableClock{ctx: f.ctx}
	if delay > 0 {
		<-ticking.After(delay)
	}
	log := logr.FromContextOrDiscard(f.ctx)
	source := &cache.ListWatch{ListWithContextFunc: f.list, WatchFuncWithContext: f.watch}
	cache.NewReflectorWithOptions(source, nil, f, cache.ReflectorOptions{Name: "watch", Logger: &log, Clock: ticking}).
		RunWithContext(f.ctx)
}

func (f *feed[T]) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	if options.ResourceVersion == "0" {
		options.ResourceVersion = "" // "0" allows an arbitrarily old answer.
	}
	f.attempting()
	list, err := f.source.list(ctx, options)
	f.informer.mu.Lock()
	f.justListed, f.streaming = err == nil, false
	f.informer.mu.Unlock()
	if err != nil {
		f.failed(err)
	}
	return list, err
}

func (f *feed[T]) watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	streaming := ptr.Deref(options.SendInitialEvents, false)
	f.informer.mu.Lock()
	resuming := !streaming && !f.justListed
	f.justListed, f.streaming = false, streaming
	f.informer.mu.Unlock()
	if resuming && time.Since(f.started) < relistWindow {
		return nil, apierrors.NewResourceExpired("the watch closed soon after its start")
	}

	f.attempting()
	events, err := f.source.watch(ctx, options)
	switch {
	case err == nil && !streaming:
		f.recovered()
	case err != nil && (!streaming || apierrors.IsTooManyRequests(err)):
		// After any other failure of a streaming list comes a plain one, whose answer is the one to report.
		f.failed(err)
	}
	return events, err
}

func (f *feed[T]) Add(raw any) error { return f.Update(raw) }

func (f *feed[T]) Update(raw any) error {
	if object, _ := raw.(metav1.Object); !f.informer.takeEcho(f, object) {
		f.informer.observe(f, f.convert(raw), false)
	}
	return nil
}

func (f *feed[T]) Delete(raw any) error {
	f.informer.observe(f, f.convert(raw), true)
	return nil
}

func (f *feed[T]) Replace(raws []any, resourceVersion string) error {
	objects := make([]T, len(raws))
	for n, raw := range raws {
		objects[n] = f.convert(raw)
	}
	f.informer.replace(f, objects, resourceVersion)
	f.informer.mu.RLock()
	watching := f.streaming
	f.informer.mu.RUnlock()
	if watching {
		f.recovered()
	}
	f.healthChanged()
	return nil
}

func (f *feed[T]) Resync() error { return nil }

// Transformer shrinks each streamed object on arrival.
func (f *feed[T]) Transformer() cache.TransformFunc {
	return func(raw any) (any, error) { return f.convert(raw), nil }
}

// cancellableClock cuts short the one back-off in which a reflector ignores its context, for up to a minute.
type cancellableClock struct {
	clock.RealClock
	ctx context.Context // After takes none.
}

func (c cancellableClock) After(delay time.Duration) <-chan time.Time {
	fired := make(chan time.Time, 1)
	ctx, cancel := context.WithTimeout(c.ctx, delay)
	context.AfterFunc(ctx, func() {
		cancel()
		fired <- time.Now()
	})
	return fired
}
