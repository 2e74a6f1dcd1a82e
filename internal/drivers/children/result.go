package children

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/pkg/driver"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

const (
	// untilWoken asks for no polling, where a watch will tell.
	untilWoken = time.Duration(math.MaxInt64)
	// surplusPoll looks again for pruned children that linger, whose kind may no longer be watched.
	surplusPoll = 10 * time.Second
	maxNamed    = 3
)

// gravity orders the reasons for which an object is not ready. The empty one is Creating or Updating.
var gravity = []string{k8s.ReasonConflict, k8s.ReasonDependencyNotFound, k8s.ReasonUpdateFailed, k8s.ReasonDependencyNotReady, ""}

// result sums up a round that has nothing left to write.
func (r *round) result(ctx context.Context) (driver.Result, error) {
	fields, conditions, err := r.output.Status(ctx)
	if err != nil {
		return driver.Result{}, reconcile.TerminalError(err)
	}
	troubles, next := r.troubles()
	result := driver.Result{Status: fields, Conditions: conditions, RequeueAfter: next}
	for _, reason := range gravity {
		if messages := troubles[reason]; len(messages) > 0 {
			result.Pending, result.Reason, result.Message = true, reason, r.redact(summary(messages))
			break
		}
	}
	return result, nil
}

// troubles returns messages by reason, and when to look again. That is zero, for back-off, where no watch would tell.
func (r *round) troubles() (troubles map[string][]string, next time.Duration) {
	troubles, next = map[string][]string{}, untilWoken
	note := func(reason, format string, args ...any) {
		troubles[reason] = append(troubles[reason], fmt.Sprintf(format, args...))
	}
	if len(r.surplus) > 0 {
		next = surplusPoll
	}
	var blocked []*step
	for _, s := range r.steps {
		switch {
		case s.finished:
		case s.State == apply.Taken:
			note(k8s.ReasonConflict, "%s belongs to %s", s.desired, s.Detail)
			next = 0
		case s.held:
			note(k8s.ReasonDependencyNotReady, "%s", heldMessage(s.desired.Ref))
			next = 0
		case s.awaits != "":
			blocked = append(blocked, s)
		case s.State == apply.Unowned:
			note(k8s.ReasonConflict, "%s already exists%s", s.desired, r.adoptionHint())
			next = 0
		case s.contest != nil:
			note(k8s.ReasonConflict, "another writer keeps undoing our changes: %s", s.contest.what)
			next = min(next, s.contest.nextLook(s.State != apply.Current))
		case s.State == apply.Terminating:
			note("", "%s is being deleted, and will then be made again", s.desired)
		case s.State != apply.Current:
			note("", "%s", s.difference())
			next = 0
		case s.Failed:
			note(k8s.ReasonUpdateFailed, "%s has failed: %s", s.desired, s.Message)
		case !s.Ready:
			note("", "%s is not ready: %s", s.desired, s.Message)
		}
	}
	// These follow from the others, which come first.
	for _, s := range blocked {
		note("", "%s waits for the resource %s", s.desired, s.awaits)
	}
	for _, waiting := range r.output.Waiting {
		if !slices.Contains(troubles[waiting.Reason], waiting.Message) {
			note(waiting.Reason, "%s", waiting.Message)
		}
	}
	if r.kindMissing && len(r.output.Waiting) > 0 {
		next = 0
	}
	return troubles, next
}

func (d *Driver) adoptionHint() string {
	if d.Spec.Adoption == v1.AdoptionNever {
		return ", and the Blueprint's adoption is Never"
	}
	return "; to take it over, annotate this object with " + k8s.AdoptAnnotation + "=true"
}

func summary(messages []string) string {
	if len(messages) > maxNamed {
		return fmt.Sprintf("%s; and %d more", strings.Join(messages[:maxNamed], "; "), len(messages)-maxNamed)
	}
	return strings.Join(messages, "; ")
}
