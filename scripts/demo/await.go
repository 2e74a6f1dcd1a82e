package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crd-registrar/registrar/pkg/k8s"
)

const awaitTimeout = time.Minute

// await polls until check returns nil, and gives up early if the manager ends. The error has check's last complaint.
func (d *demo) await(ctx context.Context, what string, check func(context.Context) error) error {
	var complaint error
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, awaitTimeout, true, func(ctx context.Context) (bool, error) {
		err := check(ctx)
		if ctx.Err() == nil {
			complaint = err
		}
		return err == nil, d.manager.Err()
	})
	if err != nil {
		return fmt.Errorf("wait for %s: %w", what, errors.Join(err, complaint))
	}
	return nil
}

// awaitObject reads obj afresh before each check.
func (d *demo) awaitObject(ctx context.Context, what string, obj client.Object, check func() error) error {
	return d.await(ctx, what, func(ctx context.Context) error {
		if err := d.refresh(ctx, obj); err != nil {
			return err
		}
		return check()
	})
}

func (d *demo) refresh(ctx context.Context, obj client.Object) error {
	return d.client.Get(ctx, client.ObjectKeyFromObject(obj), obj)
}

func (d *demo) checkAbsent(ctx context.Context, obj client.Object) error {
	if err := d.refresh(ctx, obj); err != nil {
		return client.IgnoreNotFound(err)
	}
	return fmt.Errorf("%T %s exists", obj, obj.GetName())
}

// checkReady says why conditions do not show Ready with this reason, as of this generation.
func checkReady(conditions []metav1.Condition, reason string, observed, generation int64) error {
	ready := meta.FindStatusCondition(conditions, k8s.ConditionReady)
	switch {
	case ready == nil:
		return errors.New("it has no Ready condition")
	case ready.Status != metav1.ConditionTrue || ready.Reason != reason:
		return fmt.Errorf("it has Ready=%s, %s: %s", ready.Status, ready.Reason, ready.Message)
	case observed != generation:
		return fmt.Errorf("its status is for generation %d, not %d", observed, generation)
	}
	return nil
}
