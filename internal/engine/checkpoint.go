package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crd-registrar/registrar/internal/status"
)

const checkpointPath = "/status/" + status.CheckpointField

// State returns the driver's state from status, unless it was stored for another object.
func (p *Pass) State() string {
	stored, _ := status.Of(p.Object.Unstructured)[status.CheckpointField].(string)
	if state, ours := strings.CutPrefix(stored, p.statePrefix()); ours && p.snapshot.status.HoldsCheckpoint() {
		return state
	}
	return ""
}

// SetState stores the driver's state in status. Losing it could leak what the driver has just made, so neither an
// edit of the object nor the end of the kind fails it.
func (p *Pass) SetState(ctx context.Context, state string) error {
	if !p.snapshot.status.HoldsCheckpoint() {
		return fmt.Errorf("the driver's checkpoint has no place: give the CRD the status subresource and the string field status.%s", status.CheckpointField)
	}
	known := p.State()
	if known == state {
		return nil
	}
	patch, err := json.Marshal(map[string]string{status.CheckpointField: p.statePrefix() + state})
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

func (p *Pass) statePrefix() string { return string(p.Object.GetUID()) + ":" }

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
