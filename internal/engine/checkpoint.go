package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/internal/status"
)

const checkpointPath = "/status/" + status.CheckpointField

// StateOf returns the driver's state from an object's status, unless it was stored for another object.
func StateOf(object *unstructured.Unstructured) string {
	stored, _ := status.Of(object)[status.CheckpointField].(string)
	if state, ours := strings.CutPrefix(stored, statePrefix(object)); ours {
		return state
	}
	return ""
}

// State is StateOf where only a manager can have written it.
func (p *Pass) State() string {
	if !p.snapshot.status.HoldsCheckpoint() {
		return ""
	}
	return StateOf(p.Object.Unstructured)
}

// SetState stores the driver's state in status, with more fields, of which a nil one is removed. Losing the state
// could leak what the driver has just made, so neither an edit of the object nor the end of the kind fails it.
func (p *Pass) SetState(ctx context.Context, state string, beside map[string]*string) error {
	if !p.snapshot.status.HoldsCheckpoint() {
		return fmt.Errorf("the driver's checkpoint has no place: give the CRD the status subresource and the string field status.%s", status.CheckpointField)
	}
	known := p.State()
	if known == state {
		return nil
	}
	fields := map[string]*string{status.CheckpointField: new(statePrefix(p.Object) + state)}
	maps.Copy(fields, beside)
	patch, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	const attempts = 5
	for range attempts {
		if err = p.patchStatus(ctx, patch); !errors.Is(err, ErrStale) {
			return err
		}
		// A checkpoint other than the one that the driver started from means that its whole view was stale.
		if err := p.refresh(ctx); err != nil || p.State() != known {
			return errors.Join(ErrStale, err)
		}
	}
	return err
}

// StateLost reports whether the object had a checkpoint for which the schema no longer has room.
func (p *Pass) StateLost() bool { return slices.Contains(p.Object.pruned, checkpointPath) }

func statePrefix(object metav1.Object) string { return string(object.GetUID()) + ":" }

// refresh reads the object live. The rest of the pass has not seen the change, so its report is refused.
func (p *Pass) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	live, err := p.kind.Resource().Namespace(p.Key.Namespace).Get(ctx, p.Key.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if live.GetUID() != p.Object.GetUID() {
		return ErrStale
	}
	p.Object, p.overtaken = p.snapshot.convert(live), true
	return nil
}
