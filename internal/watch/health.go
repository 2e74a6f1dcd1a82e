package watch

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// FailureDeadline is how long a source may go without a working watch before it counts as failed.
	FailureDeadline = 30 * time.Second
	probeTimeout    = 10 * time.Second
)

var errNoAnswer = errors.New("the API server does not complete the watch")

// Health is the state of an informer's sources together.
type Health struct {
	// Synced says that each source has been listed since the last Start.
	Synced bool
	// Failed says that a source has had no working watch for FailureDeadline. That can follow a sync.
	Failed bool
	// Altered says that a list after the first has shown the work of another schema.
	Altered bool
	// Err is why a source has no working watch now, if that is known.
	Err error
	// ResourceVersion is that of the latest of the sources' first lists since the last Start.
	ResourceVersion string
}

// Health returns the informer's present state.
func (i *Informer[T]) Health() Health {
	i.mu.RLock()
	defer i.mu.RUnlock()
	health := Health{Synced: len(i.feeds) > 0}
	for _, f := range i.feeds {
		health.Synced = health.Synced && f.synced
		health.Failed = health.Failed || f.trouble.overdue
		health.Altered = health.Altered || f.altered
		if health.Err == nil {
			health.Err = f.trouble.err
		}
		if health.ResourceVersion == "" || Newer(f.firstList, health.ResourceVersion) {
			health.ResourceVersion = f.firstList
		}
	}
	return health
}

// trouble lasts from the first attempt to list or watch until there is a working watch.
type trouble struct {
	deadline  *time.Timer
	overdue   bool
	diagnosed bool // err came from the probe
	err       error
}

func (f *feed[T]) attempting() {
	f.informer.mu.Lock()
	defer f.informer.mu.Unlock()
	if f.trouble.deadline != nil || f.ctx.Err() != nil {
		return
	}
	var deadline *time.Timer
	deadline = time.AfterFunc(FailureDeadline, func() {
		cause := f.probe()
		f.informer.mu.Lock()
		if f.trouble.deadline == deadline {
			f.trouble.overdue = true
			if cause != nil {
				f.trouble.err, f.trouble.diagnosed = cause, true
			} else if f.trouble.err == nil {
				f.trouble.err = errNoAnswer
			}
		}
		f.informer.mu.Unlock()
		f.healthChanged()
	})
	f.trouble.deadline = deadline
}

// probe asks for the cause. With a dead conversion webhook a watch only ever hears "try again later", inside
// client-go's own retries, while a paged list goes to storage and names the webhook.
func (f *feed[T]) probe() error {
	ctx, cancel := context.WithTimeout(f.ctx, probeTimeout)
	defer cancel()
	_, err := f.source.list(ctx, metav1.ListOptions{Limit: 500})
	return err
}

func (f *feed[T]) failed(err error) {
	f.informer.mu.Lock()
	news := f.trouble.err == nil || f.trouble.err.Error() != err.Error()
	news = news && (!f.trouble.diagnosed || !apierrors.IsTooManyRequests(err))
	if news {
		f.trouble.err, f.trouble.diagnosed = err, false
	}
	f.informer.mu.Unlock()
	if news {
		f.healthChanged()
	}
}

func (f *feed[T]) recovered() {
	f.informer.mu.Lock()
	was := f.trouble
	f.trouble = trouble{}
	f.informer.mu.Unlock()
	if was.deadline != nil {
		was.deadline.Stop()
	}
	if was.err != nil {
		f.healthChanged()
	}
}

func (f *feed[T]) healthChanged() {
	if notify := f.informer.handlers.OnHealth; notify != nil && f.ctx.Err() == nil {
		notify()
	}
}
