package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"

	"github.com/crd-registrar/registrar/pkg/driver"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

// databases is the driver of PostgresDatabase.
type databases struct{ server }

type databaseSpec struct {
	Owner           string `json:"owner"`
	ConnectionLimit int32  `json:"connectionLimit"`
}

// database is a row of databaseQuery.
type database struct {
	OID             uint32
	Owner           name
	ConnectionLimit int32
	Open, Public    bool
}

const databaseQuery = `
	SELECT oid, pg_get_userbyid(datdba), datconnlimit, datallowconn, has_database_privilege('public', oid, 'CONNECT')
	FROM pg_database WHERE datname = $1`

// databasePlan is what Observe hands to Apply.
type databasePlan struct {
	object[databaseSpec]
	owner name
	live  *database
}

func (d databases) Observe(ctx context.Context, req *driver.Request) (seen driver.Observation, err error) {
	var p databasePlan
	if p.object, err = decode[databaseSpec](req); err != nil {
		return seen, err
	}
	if p.owner, err = newName(req.Object.GetNamespace(), p.spec.Owner); err != nil {
		return seen, err
	}
	if err := d.locked(ctx, p.name, func(conn *pgx.Conn) (err error) {
		p.live, err = one[database](ctx, conn, databaseQuery, p.name)
		return err
	}); err != nil {
		return seen, err
	}

	seen = driver.Observation{Exists: p.live != nil, Memo: p}
	switch {
	case p.live == nil:
		seen.Result.Message = fmt.Sprintf("the database %s does not exist", p.name)
	case p.live.OID != p.claim.OID:
		seen.Foreign = true
	case *p.live != database{OID: p.claim.OID, Owner: p.owner, ConnectionLimit: p.spec.ConnectionLimit, Open: true}:
		seen.Result.Message = fmt.Sprintf("the database %s has OWNER %s, CONNECTION LIMIT %d, ALLOW_CONNECTIONS %t and public access %t",
			p.name, p.live.Owner, p.live.ConnectionLimit, p.live.Open, p.live.Public)
	default:
		seen.UpToDate, seen.Result = true, p.ready()
	}
	return seen, nil
}

func (d databases) Apply(ctx context.Context, req *driver.Request, seen driver.Observation) (driver.Result, error) {
	p := seen.Memo.(databasePlan)
	result := p.ready()
	err := d.locked(ctx, p.name, func(conn *pgx.Conn) error {
		switch owner, err := one[role](ctx, conn, roleQuery, p.owner); {
		case err != nil:
			return err
		case owner == nil:
			result = driver.Result{Pending: true, Reason: k8s.ReasonDependencyNotFound, Message: "create the PostgresRole " + p.spec.Owner}
			return nil
		case p.live != nil:
			p.claim.OID = p.live.OID
		default:
			if err := p.create(ctx, conn, req); err != nil {
				return err
			}
		}
		return p.configure(ctx, conn, req)
	})
	return result, err
}

// create cannot use a transaction, so it chooses the OID itself and claims it first. The database stays closed until
// configure has shut out the public.
func (p *databasePlan) create(ctx context.Context, conn *pgx.Conn, req *driver.Request) error {
	p.claim.OID = 1<<30 + rand.Uint32N(1<<30) // If it is taken, the statement fails and the retry draws another.
	if err := p.claim.store(ctx, req); err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, fmt.Sprintf("CREATE DATABASE %s OID %d ALLOW_CONNECTIONS false", p.name.sql(), p.claim.OID)); err != nil {
		return fmt.Errorf("create the database %s: %w", p.name, err)
	}
	return nil
}

func (p *databasePlan) configure(ctx context.Context, conn *pgx.Conn, req *driver.Request) error {
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, fmt.Sprintf(`
			ALTER DATABASE %[1]s OWNER TO %[2]s;
			REVOKE ALL ON DATABASE %[1]s FROM PUBLIC;
			ALTER DATABASE %[1]s ALLOW_CONNECTIONS true CONNECTION LIMIT %[3]d`, p.name.sql(), p.owner.sql(), p.spec.ConnectionLimit)); err != nil {
			return fmt.Errorf("write the database %s: %w", p.name, err)
		}
		switch live, err := one[database](ctx, tx.Conn(), databaseQuery, p.name); {
		case err != nil:
			return err
		case live == nil || live.OID != p.claim.OID:
			return fmt.Errorf("the database %s has just been replaced", p.name)
		}
		// Only an adoption changes the claim here, and one that the server has refused claims nothing.
		return p.claim.store(ctx, req)
	})
}

func (d databases) Delete(ctx context.Context, req *driver.Request) (driver.Result, error) {
	if req.State == "" {
		return driver.Result{}, nil
	}
	o, err := decode[databaseSpec](req)
	if err != nil {
		return driver.Result{}, err
	}
	return driver.Result{}, d.locked(ctx, o.name, func(conn *pgx.Conn) error {
		live, err := one[database](ctx, conn, databaseQuery, o.name)
		if err == nil && live != nil && live.OID == o.claim.OID {
			_, err = conn.Exec(ctx, "DROP DATABASE "+o.name.sql()+" WITH (FORCE)")
		}
		return err
	})
}
