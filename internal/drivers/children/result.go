package children

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/crd-registrar/registrar/api/v1"
	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/render"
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

// result sums up a plan that has nothing left to write.
func (d *Driver) result(ctx context.Context, p *plan) (driver.Result, error) {
	var conflicts, missing, failed, waiting []string
	live := map[string]*unstructured.Unstructured{}
	next := untilWoken
	if len(p.surplus) > 0 {
		next = surplusPoll
	}
	for _, s := range p.steps {
		switch {
		case s.State == apply.Taken:
			conflicts, next = append(conflicts, fmt.Sprintf("%s belongs to %s", s.desired, s.Detail)), 0
			continue
		case s.State == apply.Unowned:
			conflicts, next = append(conflicts, d.unadopted(s)), 0
			continue
		case s.contest != nil:
			conflicts = append(conflicts, "another writer keeps undoing our changes: "+s.contest.what)
			next = min(next, s.contest.nextLook(s.State != apply.Current))
		case s.State == apply.Terminating:
			waiting = append(waiting, s.desired.String()+" is being deleted, and will then be made again")
		default:
			switch state, message := readiness(s.live); state {
			case kstatus.CurrentStatus:
			case kstatus.FailedStatus:
				failed = append(failed, fmt.Sprintf("%s has failed: %s", s.desired, message))
			default:
				waiting = append(waiting, fmt.Sprintf("%s is not ready: %s", s.desired, message))
			}
		}
		if s.live != nil {
			live[s.desired.Record.ID] = s.live.Unstructured
		}
	}
	for _, err := range p.missing {
		missing, next = append(missing, err.Error()), 0
	}

	fields, err := render.Status(ctx, d.program, p.input, live)
	if err != nil {
		return driver.Result{}, reconcile.TerminalError(err)
	}
	result := driver.Result{Status: fields, RequeueAfter: next}
	for _, trouble := range []struct {
		reason   string
		messages []string
	}{
		{k8s.ReasonConflict, conflicts},
		{k8s.ReasonDependencyNotFound, missing},
		{k8s.ReasonUpdateFailed, failed},
		{"", waiting},
	} {
		if len(trouble.messages) > 0 {
			result.Pending, result.Reason, result.Message = true, trouble.reason, summary(trouble.messages)
			break
		}
	}
	return result, nil
}

func (d *Driver) unadopted(s *step) string {
	if d.adoption == v1.AdoptionNever {
		return s.desired.String() + " already exists, and the Blueprint's adoption is Never"
	}
	return fmt.Sprintf("%s already exists; to take it over, annotate this object with %s=true", s.desired, k8s.AdoptAnnotation)
}

func readiness(live *apply.Live) (kstatus.Status, string) {
	computed, err := kstatus.Compute(live.Unstructured)
	if err != nil {
		return kstatus.UnknownStatus, err.Error()
	}
	return computed.Status, computed.Message
}

func summary(messages []string) string {
	if len(messages) > maxNamed {
		return fmt.Sprintf("%s; and %d more", strings.Join(messages[:maxNamed], "; "), len(messages)-maxNamed)
	}
	return strings.Join(messages, "; ")
}
