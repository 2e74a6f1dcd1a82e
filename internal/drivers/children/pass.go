package children

import (
	"context"
	"math"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/render"
	"github.com/crd-registrar/registrar/pkg/driver"
)

// pass is one object's turn, from Observe through Apply, or one Delete.
type pass struct {
	*Driver
	req    *driver.Request
	depth  int // of the object's children in a chain of managed objects
	owner  apply.Ref
	home   *metav1.PartialObjectMetadata // the object's Namespace; empty for a cluster-scoped one
	actor  apply.Client
	stored apply.Ledger
	// started and finished are the ledger's tokens, under whichever ID: a resource may have been renamed.
	started, finished sets.Set[string]
	recorded          bool // the object has a ledger, so it is not new

	// What the pass has read or written, so that a later round asks for nothing twice. A nil Live is absent.
	known    map[apply.Ref]*apply.Live
	written  map[apply.Ref]apply.Record
	inputs   map[string]found
	searched map[apply.Scope][]apply.Member
	outputs  []*render.Output // of all rounds: each knows Secret values to redact

	// mayRecall lets the pass take inputs from memory, and recalled says that it has.
	mayRecall, recalled bool

	round   *round
	preview *preview // nil in a manager
}

func (d *Driver) newPass(ctx context.Context, req *driver.Request) (*pass, error) {
	p := &pass{
		Driver:   d,
		req:      req,
		owner:    apply.RefOf(req.Object),
		depth:    min(max(apply.RecordOf(req.Object).Depth, 0), math.MaxInt32) + 1, // A tenant can write the record.
		known:    map[apply.Ref]*apply.Live{},
		written:  map[apply.Ref]apply.Record{},
		inputs:   map[string]found{},
		searched: map[apply.Scope][]apply.Member{},
	}
	var err error
	if p.stored, p.recorded, err = apply.ParseLedger(req.State); err != nil {
		return nil, reconcile.TerminalError(err)
	}
	p.remember(p.stored)
	if p.home, err = d.namespace(ctx, p.owner.Namespace); err != nil {
		return nil, err
	}
	p.actor, err = d.actor(p.owner)
	return p, err
}

func (p *pass) mapping(ctx context.Context, kind schema.GroupVersionKind) (apply.Mapping, error) {
	if p.preview != nil {
		if mapping, proposed := p.preview.Kinds[kind]; proposed {
			return mapping, nil
		}
	}
	return p.client.Mapper.Resolve(ctx, kind)
}

func (p *pass) redact(text string) string {
	for _, output := range p.outputs {
		text = output.Redact(text)
	}
	return text
}

// safe is what every error goes through on its way out of the driver.
func (p *pass) safe(err error) error {
	if err == nil {
		return nil
	}
	return p.actor.Reword(err, p.redact(err.Error()))
}
