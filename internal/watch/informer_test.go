package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
)

func TestMain(m *testing.M) {
	utilruntime.ErrorHandlers = nil //nolint:reassign // One of them compares the fake clock with the real one, and sleeps the difference.
	goleak.VerifyTestMain(m)
}

// script is a server whose timing a test controls, which a real one's cannot be. It has no streaming lists.
type script struct {
	mu       sync.Mutex
	items    []corev1.ConfigMap
	watchErr error
	events   *apiwatch.FakeWatcher
	changes  []string
}

func (s *script) List(context.Context, metav1.ListOptions) (*corev1.ConfigMapList, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return (&corev1.ConfigMapList{ListMeta: metav1.ListMeta{ResourceVersion: "10"}, Items: s.items}).DeepCopy(), nil
}

func (s *script) Watch(_ context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchErr != nil {
		return nil, s.watchErr
	}
	if options.SendInitialEvents != nil {
		return nil, errors.New("no streaming")
	}
	s.events = apiwatch.NewFake()
	return s.events, nil
}

func (s *script) locked(change func()) {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *script) send(eventType apiwatch.EventType, version string) {
	var events *apiwatch.FakeWatcher
	s.locked(func() { events = s.events })
	events.Action(eventType, at(version))
	synctest.Wait()
}

func (s *script) want(t *testing.T, changes ...string) {
	t.Helper()
	s.locked(func() {
		if !slices.Equal(s.changes, changes) {
			t.Errorf("changes %q, want %q", s.changes, changes)
		}
		s.changes = nil
	})
}

func at(version string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "one", ResourceVersion: version}}
}

func start(t *testing.T, s *script) *Informer[*corev1.ConfigMap] {
	var routines sync.WaitGroup
	informer := New(&routines, Handlers[*corev1.ConfigMap]{
		IndexBy: func(o *corev1.ConfigMap) string { return o.ResourceVersion },
		OnChange: func(_, after *corev1.ConfigMap, origin Origin) {
			version := "gone"
			if after != nil {
				version = after.ResourceVersion
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			s.changes = append(s.changes, fmt.Sprint([]string{"watched", "listed", "altered", "written"}[origin], " ", version))
		},
	}, From(s, Filter{}))
	informer.Start(t.Context(), 0, Trimmed[*corev1.ConfigMap])
	t.Cleanup(func() {
		stopping := time.Now()
		routines.Wait()
		if waited := time.Since(stopping); waited > 0 {
			t.Errorf("stopping waited out a back-off of %s", waited)
		}
	})
	synctest.Wait()
	return informer
}

func TestWritesShowAtOnceAndNeverGoBackwards(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{items: []corev1.ConfigMap{*at("5")}}
		informer := start(t, s)
		informer.Put(at("11"))
		informer.Put(at("12"))
		s.send(apiwatch.Modified, "11")
		if got := informer.Get(types.NamespacedName{Name: "one"}).ResourceVersion; got != "12" || len(informer.ByIndex("12")) != 1 || len(informer.ByIndex("11")) != 0 {
			t.Errorf("the cache is at %s, or its index is not", got)
		}
		s.send(apiwatch.Modified, "12")
		s.send(apiwatch.Deleted, "14")
		informer.Put(at("13")) // The answer to a write, overtaken by the deletion.
		s.want(t, "listed 5", "written 11", "written 12", "watched gone")
	})
}

func TestAWatchThatClosesEarlyIsListedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{items: []corev1.ConfigMap{*at("5")}}
		start(t, s)
		closeWith := func(value string) {
			s.send(apiwatch.Bookmark, "10")
			s.locked(func() {
				s.items[0].Data = map[string]string{"defaulted": value}
				s.events.Stop()
			})
			<-time.After(relistWindow)
		}
		closeWith("early")
		s.want(t, "listed 5", "altered 5")
		closeWith("late")
		s.want(t)
	})
}

func TestHealthFailsAfterItsDeadlineAndRecovers(t *testing.T) {
	for name, c := range map[string]struct {
		err    error
		synced bool
	}{
		"a list without the right to watch": {apierrors.NewForbidden(corev1.Resource("configmaps"), "", errors.New("no")), true},
		"endless 429":                       {apierrors.NewTooManyRequests("initializing", 1), false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &script{watchErr: c.err}
				informer := start(t, s)
				check := func(synced, failed bool, err error) {
					t.Helper()
					synctest.Wait()
					if h := informer.Health(); h.Synced != synced || h.Failed != failed || !errors.Is(h.Err, err) {
						t.Errorf("health is %+v", h)
					}
				}
				check(c.synced, false, c.err)
				<-time.After(FailureDeadline)
				check(c.synced, true, c.err)
				s.locked(func() { s.watchErr = nil })
				<-time.After(2 * time.Minute)
				check(true, false, nil)

				s.locked(func() { s.watchErr = c.err })
				informer.Start(t.Context(), 0, Trimmed[*corev1.ConfigMap])
				check(c.synced, false, c.err)
			})
		})
	}
}
