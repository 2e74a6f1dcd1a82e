package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/crd-registrar/registrar/pkg/driver"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// roles is the driver of PostgresRole.
type roles struct {
	server
	secrets client.Reader
}

type roleSpec struct {
	PasswordSecretRef secretKey `json:"passwordSecretRef"`
	ConnectionLimit   int32     `json:"connectionLimit"`
}

// role is a row of roleQuery.
type role struct {
	OID             uint32
	Login           bool
	ConnectionLimit int32
	Privileged      bool
}

// OIDs below 16384 are those of the built-in roles.
const roleQuery = `
	SELECT oid, rolcanlogin, rolconnlimit,
		oid < 16384 OR rolsuper OR rolcreaterole OR rolcreatedb OR rolreplication OR rolbypassrls
			OR EXISTS (SELECT FROM pg_auth_members WHERE member = r.oid)
	FROM pg_roles r WHERE rolname = $1`

const dependentObjectsStillExist = "2BP01"

// rolePlan is what Observe hands to Apply.
type rolePlan struct {
	object[roleSpec]
	password password
	live     *role
}

func (d roles) Observe(ctx context.Context, req *driver.Request) (seen driver.Observation, err error) {
	var p rolePlan
	if p.object, err = decode[roleSpec](req); err != nil {
		return seen, err
	}
	if p.password, err = readPassword(ctx, d.secrets, req.Object.GetNamespace(), p.spec.PasswordSecretRef); err != nil {
		return seen, err
	}
	if err := d.locked(ctx, p.name, func(conn *pgx.Conn) (err error) {
		p.live, err = one[role](ctx, conn, roleQuery, p.name)
		return err
	}); err != nil {
		return seen, err
	}

	seen = driver.Observation{Exists: p.live != nil, Memo: p}
	switch {
	case p.live == nil:
		seen.Result.Message = fmt.Sprintf("the role %s does not exist", p.name)
	case p.live.OID != p.claim.OID:
		seen.Foreign = true
	case !p.live.Login || p.live.ConnectionLimit != p.spec.ConnectionLimit:
		seen.Result.Message = fmt.Sprintf("the role %s has LOGIN %t and CONNECTION LIMIT %d", p.name, p.live.Login, p.live.ConnectionLimit)
	case p.password.text == "" || p.password.version != p.claim.Password:
		seen.Result.Message = "the password's Secret has changed"
	default:
		seen.UpToDate, seen.Result = true, p.ready()
	}
	return seen, nil
}

func (d roles) Apply(ctx context.Context, req *driver.Request, seen driver.Observation) (driver.Result, error) {
	p := seen.Memo.(rolePlan)
	if seen.Foreign && p.live.Privileged {
		return driver.Result{}, reconcile.TerminalError(fmt.Errorf("the role %s has privileges or memberships, so it cannot be adopted", p.name))
	}
	if ref := p.spec.PasswordSecretRef; p.password.text == "" {
		message := fmt.Sprintf("create the Secret %s with the key %s", ref.Name, ref.Key)
		return driver.Result{Pending: true, Reason: k8s.ReasonDependencyNotFound, Message: message}, nil
	}
	verifier, err := p.password.verifier()
	if err != nil {
		return driver.Result{}, err
	}
	verb := "CREATE"
	if seen.Exists {
		verb = "ALTER"
	}
	// Only a member of a role can give it a database, and later drop that.
	statements := fmt.Sprintf("%s ROLE %[2]s LOGIN CONNECTION LIMIT %[3]d PASSWORD '%[4]s'; GRANT %[2]s TO CURRENT_USER",
		verb, p.name.sql(), p.spec.ConnectionLimit, verifier)

	err = d.locked(ctx, p.name, func(conn *pgx.Conn) error {
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, statements); err != nil {
				return fmt.Errorf("write the role %s: %w", p.name, err)
			}
			var oid uint32
			if err := tx.QueryRow(ctx, "SELECT oid FROM pg_roles WHERE rolname = $1", p.name).Scan(&oid); err != nil {
				return fmt.Errorf("read the role %s: %w", p.name, err)
			}
			if seen.Exists && oid != p.live.OID {
				return fmt.Errorf("the role %s has just been replaced", p.name)
			}
			// The claim precedes the commit, so no role exists that the object does not know of.
			if oid != p.claim.OID {
				p.claim = claim{OID: oid}
			}
			return p.claim.store(ctx, req)
		})
	})
	if err != nil {
		return driver.Result{}, err
	}
	// This follows the commit, so a crash can only have the password set twice.
	p.claim.Password = p.password.version
	return p.ready(), p.claim.store(ctx, req)
}

func (d roles) Delete(ctx context.Context, req *driver.Request) (driver.Result, error) {
	if req.State == "" {
		return driver.Result{}, nil
	}
	o, err := decode[roleSpec](req)
	if err != nil {
		return driver.Result{}, err
	}
	err = d.locked(ctx, o.name, func(conn *pgx.Conn) error {
		live, err := one[role](ctx, conn, roleQuery, o.name)
		if err == nil && live != nil && live.OID == o.claim.OID {
			_, err = conn.Exec(ctx, "DROP ROLE "+o.name.sql())
		}
		return err
	})
	// What the role owns is not this object's to destroy.
	if refusal, is := errors.AsType[*pgconn.PgError](err); is && refusal.Code == dependentObjectsStillExist {
		return driver.Result{Pending: true, Message: fmt.Sprintf("the role %s is still in use: %s", o.name, refusal.Detail)}, nil
	}
	return driver.Result{}, err
}
