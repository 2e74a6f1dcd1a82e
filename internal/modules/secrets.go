package modules

import (
	"context"

	"github.com/crd-registrar/registrar/internal/addon/chart"
	"github.com/crd-registrar/registrar/internal/apply"
	"github.com/crd-registrar/registrar/internal/redact"
)

// secrets are the values of the Secrets that one rendering has read or made.
type secrets struct{ values redact.Secrets }

// note takes a Secret or a list of them, and passes over anything else.
func (s *secrets) note(object map[string]any) {
	items, _ := object["items"].([]any)
	for _, item := range items {
		fields, _ := item.(map[string]any)
		s.note(fields)
	}
	if object["apiVersion"] == "v1" && object["kind"] == "Secret" {
		s.values.AddSecret(object)
	}
}

// hide returns an error of the same nature that is fit for a status and the log.
func (s *secrets) hide(err error) error {
	if err == nil {
		return nil
	}
	return apply.Reword(err, s.values.Text(err.Error()))
}

// notingCluster notes the Secrets that templates look up.
type notingCluster struct {
	chart.Cluster
	seen *secrets
}

func (c notingCluster) Lookup(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error) {
	found, err := c.Cluster.Lookup(ctx, apiVersion, kind, namespace, name)
	c.seen.note(found)
	return found, err
}
