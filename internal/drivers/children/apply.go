package children

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/pkg/driver"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// writeAttempts bounds the re-reads of a child whose status changes between our read and our write.
const writeAttempts = 4

// Apply records the inventory, applies, prunes, and then shrinks the inventory.
func (d *Driver) Apply(ctx context.Context, req *driver.Request, seen driver.Observation) (driver.Result, error) {
	p, _ := seen.Memo.(*plan)
	if err := req.Checkpoint(ctx, p.inventory().With(p.stored...).String()); err != nil {
		return driver.Result{}, err
	}

	// One child's failure does not keep the others from being written, but it does keep the old ones from going.
	var failures []error
	for _, s := range p.steps {
		if err := d.write(ctx, req, p, s); err != nil {
			failures = append(failures, fmt.Errorf("resource %s: %w", s.desired.Record.ID, err))
		}
	}
	if len(failures) > 0 {
		return driver.Result{}, combine(failures)
	}

	if len(p.surplus) > 0 && !p.blocked() {
		if err := d.remove(ctx, p.surplus, false); err != nil {
			return driver.Result{}, err
		}
		var err error
		if p.surplus, err = d.members(ctx, p.owner, scopesOf(p.surplus)); err != nil {
			return driver.Result{}, err
		}
		p.surplus = slices.DeleteFunc(p.surplus, func(member apply.Member) bool {
			return slices.ContainsFunc(p.steps, func(s *step) bool { return s.desired.Ref == member.Ref() })
		})
	}
	if err := req.Checkpoint(ctx, p.inventory().String()); err != nil {
		return driver.Result{}, err
	}
	return d.result(ctx, p)
}

// blocked reports whether a wanted child is someone else's. What it was to replace then stays.
func (p *plan) blocked() bool {
	return slices.ContainsFunc(p.steps, func(s *step) bool {
		return s.State == apply.Taken || s.State == apply.Unowned && !p.adopt
	})
}

func (d *Driver) write(ctx context.Context, req *driver.Request, p *plan, s *step) error {
	for attempt := 1; s.needsWrite(p.adopt); attempt++ {
		applied, err := d.Client.Apply(ctx, s.desired, s.live)
		if errors.Is(err, apply.ErrChanged) && attempt < writeAttempts {
			if err := d.reread(ctx, s); err != nil {
				return err
			}
			continue
		}
		if err != nil {
			return err
		}
		if s.State == apply.Drifted {
			d.kind.Emit(ctx, req.Object, engine.Event{Type: corev1.EventTypeWarning, Reason: k8s.ReasonDriftRepaired, Message: s.difference()})
		}
		if s.State == apply.Drifted || s.State == apply.Absent && len(p.stored) > 0 {
			s.contest = d.contests.repaired(s.desired.Ref, s.difference())
		}
		s.watch.Put(applied)
		s.live, s.Verdict = applied, apply.Verdict{State: apply.Current}
	}
	return nil
}

// combine keeps the first failure's nature, and is terminal only if no retry can help any of them.
func combine(failures []error) error {
	err := failures[0]
	if len(failures) > 1 {
		err = fmt.Errorf("%w (and %d more)", err, len(failures)-1)
	}
	if slices.ContainsFunc(failures, func(err error) bool { return !errors.Is(err, apply.ErrRejected) }) {
		return err
	}
	return reconcile.TerminalError(err)
}
