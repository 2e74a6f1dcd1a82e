package children

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/engine"
	"github.com/crd-registrar/registrar/internal/render"
	"github.com/crd-registrar/registrar/internal/status"
	"github.com/crd-registrar/registrar/pkg/driver"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// Observe renders the object's children and compares them with the cluster's.
func (d *Driver) Observe(ctx context.Context, req *driver.Request) (driver.Observation, error) {
	p, err := d.newPass(ctx, req)
	if err != nil {
		return driver.Observation{}, err
	}
	// Most passes find nothing to do, and need no request for that. One that would act, fail or be the first to judge
	// an edit must see its inputs live.
	p.mayRecall = p.recorded && !unobserved(req.Object) && p.subscription != nil && p.Spec.ServiceAccountName == ""
	seen, err := p.observe(ctx)
	p.mayRecall = false
	if p.recalled && (err != nil || !seen.UpToDate) {
		clear(p.inputs)
		return p.observe(ctx)
	}
	return seen, err
}

func unobserved(object *unstructured.Unstructured) bool {
	observed, shown := status.Of(object)["observedGeneration"].(int64)
	return shown && observed != object.GetGeneration()
}

func (p *pass) observe(ctx context.Context) (_ driver.Observation, err error) {
	req := p.req
	if err := p.plan(ctx); errors.Is(err, render.ErrDuplicate) {
		return driver.Observation{UpToDate: true, Result: duplicate(err)}, nil
	} else if err != nil {
		return driver.Observation{}, p.safe(err)
	}

	r := p.round
	seen := driver.Observation{Memo: p}
	var work []string
	for _, s := range r.steps {
		seen.Exists = seen.Exists || s.live != nil || s.finished
		seen.Foreign = seen.Foreign || s.State == apply.Unowned && s.awaits == "" && !s.finished
		if s.needsWrite(req.Adopt) {
			work = append(work, s.difference())
		}
	}
	if !r.blocked() {
		for _, member := range nextToGo(r.surplus) {
			if member.GetDeletionTimestamp() == nil {
				work = append(work, member.Ref().String()+" is no longer wanted")
			}
		}
	}
	// A ledger that is out of date is no drift, so there is work to do without a difference to report.
	seen.UpToDate = len(work) == 0 && (req.ReadOnly || req.State == r.ledger().String())
	// A child that may not be adopted must not keep the others from being repaired.
	seen.Foreign = seen.Foreign && (req.Adopt || seen.UpToDate)
	if len(work) > 0 {
		seen.Result.Message = p.redact(summary(work))
	} else if seen.UpToDate {
		seen.Result, err = r.result(ctx)
	}
	return seen, p.safe(err)
}

func duplicate(err error) driver.Result {
	return driver.Result{Pending: true, Reason: k8s.ReasonConflict, Message: engine.Explain(err), RequeueAfter: untilWoken}
}
