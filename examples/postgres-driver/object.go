package main

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crd-registrar/registrar/pkg/driver"
)

// object is a request, decoded.
type object[Spec any] struct {
	name  name
	spec  Spec
	claim claim
}

// claim is the checkpoint. An object owns the role or database that has both its name and this OID. PostgreSQL gives
// a new OID to whatever is made again, and unlike a comment, a tenant can neither change nor copy it.
type claim struct {
	OID uint32 `json:"oid"`
	// Password is the version of the Secret that a role's password was last set from.
	Password string `json:"password,omitempty"`
}

func decode[Spec any](req *driver.Request) (o object[Spec], err error) {
	spec, _ := req.Object.Object["spec"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &o.spec); err != nil {
		return o, fmt.Errorf("read the spec: %w", err)
	}
	if req.State != "" {
		if err := json.Unmarshal([]byte(req.State), &o.claim); err != nil {
			return o, fmt.Errorf("read the checkpoint: %w", err)
		}
	}
	o.name, err = newName(req.Object.GetNamespace(), req.Object.GetName())
	return o, err
}

func (o object[Spec]) ready() driver.Result {
	return driver.Result{Status: map[string]any{"name": string(o.name)}}
}

func (c claim) store(ctx context.Context, req *driver.Request) error {
	state, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return req.Checkpoint(ctx, string(state))
}
