package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/crd-registrar/registrar/internal/wire"
)

const (
	// fieldManager is not the manager's own, which would make a hook's fields look like ones that it had applied.
	fieldManager = "registrar-hook"

	deletionTimeout = 20 * time.Second
	deletionPoll    = 250 * time.Millisecond
)

var propagation = map[string]metav1.DeletionPropagation{
	deleteForeground:   metav1.DeletePropagationForeground,
	deleteInBackground: metav1.DeletePropagationBackground,
	deleteNonCascading: metav1.DeletePropagationOrphan,
}

// Patcher carries out operations. It reads before it writes, so that a hook which asks for what already is costs no
// write.
type Patcher struct{ client *Client }

// NewPatcher returns a Patcher for client's cluster.
func NewPatcher(client *Client) *Patcher { return &Patcher{client} }

// Apply goes through all operations in order, also after one has failed.
func (p *Patcher) Apply(ctx context.Context, operations []Operation) error {
	var failures []error
	kinds := map[[2]string]Kind{}
	for _, o := range operations {
		var err error
		kind, known := kinds[[2]string{o.APIVersion, o.Kind}]
		if !known {
			kind, err = p.client.Find(ctx, o.APIVersion, o.Kind)
		}
		if err == nil {
			kinds[[2]string{o.APIVersion, o.Kind}] = kind
			err = p.apply(ctx, kind, o)
		}
		if err != nil && !o.forgives(err) {
			failures = append(failures, fmt.Errorf("%s of %s %s: %w", o.Verb, o.Kind, path.Join(o.Namespace, o.Name), err))
		}
		if ctx.Err() != nil {
			return errors.Join(append(failures, context.Cause(ctx))...)
		}
	}
	return errors.Join(failures...)
}

func (o Operation) forgives(err error) bool {
	// A kind that is not installed is more often misspelt, so it is never taken for a missing object.
	return apierrors.IsNotFound(err) && (slices.Contains(deletions, o.Verb) || o.IgnoreMissingObject && o.object == nil)
}

func (p *Patcher) apply(ctx context.Context, kind Kind, o Operation) error {
	t := target{Operation: o, kind: kind, client: p.client.Dynamic.Resource(kind.Resource)}
	if kind.Namespaced {
		if o.Namespace == "" {
			return errors.New("needs a namespace")
		}
		t.client = p.client.Dynamic.Resource(kind.Resource).Namespace(o.Namespace)
	}
	if o.Subresource != "" && slices.Contains(patches, o.Verb) {
		t.subresources = []string{o.Subresource}
	}
	contended := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	switch o.Verb {
	case create:
		return t.create(ctx)
	case createIfNotExists:
		return t.createIfNotExists(ctx)
	case createOrUpdate:
		return retry.OnError(retry.DefaultRetry, contended, func() error { return t.createOrUpdate(ctx) })
	case jqPatch:
		return retry.OnError(retry.DefaultRetry, contended, func() error { return t.rewrite(ctx) })
	case mergePatch:
		return t.send(ctx, types.MergePatchType, jsonpatch.MergePatch)
	case jsonPatch:
		return t.send(ctx, types.JSONPatchType, applyJSONPatch)
	}
	return t.delete(ctx)
}

// target is an operation with the client of its object.
type target struct {
	Operation
	kind         Kind
	client       dynamic.ResourceInterface
	subresources []string
}

func (t target) get(ctx context.Context) (*unstructured.Unstructured, error) {
	return t.client.Get(ctx, t.Name, metav1.GetOptions{}, t.subresources...)
}

func (t target) create(ctx context.Context) error {
	_, err := t.client.Create(ctx, t.object, metav1.CreateOptions{FieldManager: fieldManager})
	return err
}

func (t target) createIfNotExists(ctx context.Context) error {
	if _, err := t.get(ctx); err == nil {
		return nil
	}
	if err := t.create(ctx); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

func (t target) createOrUpdate(ctx context.Context) error {
	live, err := t.get(ctx)
	if apierrors.IsNotFound(err) {
		return t.create(ctx)
	}
	if err != nil {
		return err
	}
	wanted := t.object.DeepCopy()
	wanted.SetResourceVersion(live.GetResourceVersion())
	for _, field := range []string{"uid", "creationTimestamp", "generation", "managedFields"} {
		unstructured.RemoveNestedField(live.Object, "metadata", field)
	}
	return t.update(ctx, live, wanted)
}

func (t target) update(ctx context.Context, live, wanted *unstructured.Unstructured) error {
	if reflect.DeepEqual(live.Object, wanted.Object) {
		return nil
	}
	_, err := t.client.Update(ctx, wanted, metav1.UpdateOptions{FieldManager: fieldManager}, t.subresources...)
	return wire.PatchError(err, t.Namespace)
}

func (t target) rewrite(ctx context.Context) error {
	live, err := t.get(ctx)
	if err != nil {
		return err
	}
	text, err := live.MarshalJSON()
	if err == nil {
		text, err = t.filter.All(ctx, text)
	}
	if err != nil {
		return fmt.Errorf("jqFilter: %w", t.kind.Discreet(err))
	}
	wanted := &unstructured.Unstructured{}
	if wanted.UnmarshalJSON(text) != nil || wanted.GetName() != live.GetName() {
		return errors.New("jqFilter must give the whole object")
	}
	return t.update(ctx, live, wanted)
}

func applyJSONPatch(document, patch []byte) ([]byte, error) {
	decoded, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, err
	}
	options := jsonpatch.NewApplyOptions()
	options.AccumulatedCopySizeLimit = int64(len(document)) // Copies of copies double.
	return decoded.ApplyWithOptions(document, options)
}

// send leaves the last word to the server, unless the patch plainly changes nothing.
func (t target) send(ctx context.Context, patchType types.PatchType, try func(document, patch []byte) ([]byte, error)) error {
	live, err := t.get(ctx)
	if apierrors.IsNotFound(err) {
		return err
	}
	if err == nil {
		before, _ := live.MarshalJSON() // It came from JSON.
		if after, err := try(before, t.patch); err == nil && jsonpatch.Equal(before, after) {
			return nil
		}
	}
	_, err = t.client.Patch(ctx, t.Name, patchType, t.patch, metav1.PatchOptions{FieldManager: fieldManager}, t.subresources...)
	return withoutObject(wire.PatchError(err, t.Namespace))
}

// withoutObject shortens the server's refusal of a result that it cannot decode, which quotes all of it, even a Secret.
func withoutObject(err error) error {
	cause, has := apierrors.StatusCause(err, metav1.CauseTypeFieldValueInvalid)
	if !has || cause.Field != "patch" {
		return err
	}
	rest := strings.TrimPrefix(cause.Message, "Invalid value: ")
	object, _ := strconv.QuotedPrefix(rest)
	return fmt.Errorf("the result is invalid%s", strings.TrimPrefix(rest, object))
}

func (t target) delete(ctx context.Context) error {
	live, err := t.get(ctx)
	if apierrors.IsNotFound(err) {
		return nil
	}
	err = t.client.Delete(ctx, t.Name, metav1.DeleteOptions{PropagationPolicy: new(propagation[t.Verb])})
	if err != nil || t.Verb != deleteForeground {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, deletionTimeout, fmt.Errorf("the object is still there after %s", deletionTimeout))
	defer cancel()
	err = wait.PollUntilContextCancel(ctx, deletionPoll, true, func(ctx context.Context) (bool, error) {
		now, err := t.get(ctx)
		return err == nil && live != nil && now.GetUID() != live.GetUID(), err
	})
	if err == nil || apierrors.IsNotFound(err) {
		return nil
	}
	return cmp.Or(context.Cause(ctx), err)
}
