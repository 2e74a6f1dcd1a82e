package main

import (
	"fmt"

	"github.com/jackc/pgx/v5"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// maxNameBytes is where PostgreSQL cuts a name without an error, which would give two objects one role.
const maxNameBytes = 63

// name is that of a role or a database.
type name string

// newName keeps each namespace to names of its own: no Kubernetes name has an underscore.
func newName(namespace, object string) (name, error) {
	n := name(namespace + "_" + object)
	if len(n) > maxNameBytes {
		return "", reconcile.TerminalError(fmt.Errorf("the name %s has %d bytes, and PostgreSQL allows %d", n, len(n), maxNameBytes))
	}
	return n, nil
}

// sql quotes the name, for statements that take no parameters.
func (n name) sql() string { return pgx.Identifier{string(n)}.Sanitize() }
