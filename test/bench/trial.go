package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/crd-registrar/registrar/internal/controlplane"
)

const trialLimit = 20 * time.Minute

// trial is one contender's turn in one scenario. Its methods panic with a failure, which ends only the trial, so
// that a scenario reads as its steps.
type trial struct {
	*options
	ctx       context.Context
	abort     context.CancelCauseFunc
	name      string
	contender *contender
	plane     *controlplane.Plane
	config    *rest.Config
	cluster   dynamic.Interface
	audit     *audit
	figures   figures
}

type failure struct{ error }

func (o *options) try(ctx context.Context, s scenario, c *contender) (_ figures, err error) {
	t := &trial{options: o, name: s.name, contender: c, figures: figures{}}
	ctx, cancel := context.WithTimeout(ctx, trialLimit)
	defer cancel()
	t.ctx, t.abort = context.WithCancelCause(ctx)
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	t.audit = &audit{path: filepath.Join(dir, "audit.log")}
	flags, err := t.audit.flags(dir)
	if err != nil {
		return nil, err
	}
	if t.plane, err = controlplane.Start(ctx, controlplane.Options{Progress: os.Stderr, APIServerFlags: flags}); err != nil {
		return nil, err
	}
	defer func() {
		t.abort(nil)
		switch stopped, raised := t.plane.Stop(), recover(); raised := raised.(type) {
		case nil:
			err = stopped
		case failure:
			err = errors.Join(raised.error, stopped)
		default:
			panic(raised)
		}
	}()
	t.config = rest.CopyConfig(t.plane.Config)
	t.config.UserAgent, t.config.QPS, t.config.WarningHandler = ownAgent, -1, rest.NoWarnings{}
	t.cluster = dynamic.NewForConfigOrDie(t.config)
	s.run(t)
	return t.figures, nil
}

func (t *trial) must(err error) {
	if err != nil {
		panic(failure{errors.Join(err, context.Cause(t.ctx))})
	}
}

// until polls.
func (t *trial) until(what string, done func() bool) {
	if err := wait.PollUntilContextCancel(t.ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) { return done(), nil }); err != nil {
		t.must(fmt.Errorf("wait for %s: %w", what, err))
	}
}

func (t *trial) parse(manifest string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	t.must(yaml.Unmarshal([]byte(manifest), object))
	return object
}

// create makes objects 20 at a time, and waits out a kind that is not served yet.
func (t *trial) create(resource schema.GroupVersionResource, objects ...*unstructured.Unstructured) {
	t.each(len(objects), func(i int) error { return t.createOne(resource, objects[i]) })
}

func (t *trial) createOne(resource schema.GroupVersionResource, object *unstructured.Unstructured) error {
	return wait.PollUntilContextCancel(t.ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		_, err := t.cluster.Resource(resource).Namespace(object.GetNamespace()).Create(ctx, object, metav1.CreateOptions{})
		return err == nil, client.IgnoreNotFound(err)
	})
}

func (t *trial) each(count int, act func(i int) error) {
	var group errgroup.Group
	group.SetLimit(20)
	for i := range count {
		group.Go(func() error { return act(i) })
	}
	t.must(group.Wait())
}
