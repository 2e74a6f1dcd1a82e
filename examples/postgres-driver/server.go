package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// server is the PostgreSQL server, reached as a user with CREATEROLE and CREATEDB.
type server struct{ *pgxpool.Pool }

// newServer connects only on use, so the manager starts during an outage too.
func newServer(ctx context.Context, url string) (server, error) {
	if url == "" {
		return server{}, errors.New("set POSTGRES_URL to the server's postgres:// URL")
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return server{}, fmt.Errorf("read POSTGRES_URL: %w", err)
	}
	// One name that someone keeps locked must not hold a connection that the others need.
	settings := config.ConnConfig.RuntimeParams
	settings["lock_timeout"] = cmp.Or(settings["lock_timeout"], "10s")
	pool, err := pgxpool.NewWithConfig(ctx, config)
	return server{pool}, err
}

// locked runs work on a connection that holds a name's advisory lock. The server finishes a statement whose client
// has died, so without the lock, the next manager could find nothing to delete just before a database appears.
func (s server) locked(ctx context.Context, n name, work func(*pgx.Conn) error) error {
	return s.AcquireFunc(ctx, func(pooled *pgxpool.Conn) error {
		conn := pooled.Conn()
		defer func() {
			if _, err := conn.Exec(ctx, "SELECT pg_advisory_unlock_all()"); err != nil {
				_ = conn.Close(ctx) // The end of the session unlocks too.
			}
		}()
		if _, err := conn.Exec(ctx, "SELECT pg_advisory_lock(hashtextextended($1, 0))", n); err != nil {
			return fmt.Errorf("lock the name %s: %w", n, err)
		}
		return work(conn)
	})
}

// one returns the row of a query by name, or nil if there is none.
func one[Row any](ctx context.Context, conn *pgx.Conn, query string, n name) (*Row, error) {
	rows, _ := conn.Query(ctx, query, n) // The rows carry the error.
	row, err := pgx.CollectOneRow(rows, pgx.RowToAddrOfStructByPos[Row])
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("look for %s: %w", n, err)
	}
	return row, nil
}
