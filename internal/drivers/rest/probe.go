package rest

import (
	"context"
	"fmt"
	"slices"
)

// probe makes sure that an absence is not that of the manager's rights, or of the API. An outage can end between a
// read and the probe, so what was missed is read again afterwards.
func (p *pass) probe(ctx context.Context, at location) error {
	if p.http.Probe == nil || at.Probe == "" || p.probed && len(p.missed) == 0 {
		return nil
	}
	r, err := p.get(ctx, at.Probe)
	if err == nil && (!r.succeeded() || !r.isText) {
		err = r.err()
	}
	if err != nil {
		return fmt.Errorf("the resource seems absent, but the probe fails: %w", err)
	}
	if !p.deleted {
		for _, target := range slices.Compact(slices.Sorted(slices.Values(p.missed))) {
			if err := p.missAgain(ctx, target); err != nil {
				return err
			}
		}
	}
	p.probed, p.missed = true, nil
	return nil
}

func (p *pass) missAgain(ctx context.Context, target string) error {
	r, err := p.get(ctx, target)
	if err != nil {
		return err
	}
	if absent, err := r.absent(ctx); absent || err != nil {
		return err
	}
	if err := r.err(); err != nil {
		return err
	}
	return fmt.Errorf("%s: it was absent a moment ago, and is read again", r.call)
}
