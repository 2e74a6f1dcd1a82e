package main

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const urlVariable = "TEST_POSTGRES_URL"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T) *pgx.Conn {
	t.Helper()
	if os.Getenv(urlVariable) == "" {
		t.Skipf("set %s to a superuser's postgres:// URL, on a server that asks for passwords", urlVariable)
	}
	conn, err := pgx.Connect(t.Context(), os.Getenv(urlVariable))
	must(t, err)
	t.Cleanup(func() { must(t, conn.Close(context.Background())) })
	return conn
}

// share is one namespace's part of the server. The driver's user, who is no superuser, is named like the namespace.
type share struct {
	t                   *testing.T
	superuser           *pgx.Conn
	namespace, password string
}

func newShare(t *testing.T, superuser *pgx.Conn) share {
	s := share{t, superuser, "test-" + strings.ToLower(rand.Text()[:8]), rand.Text()}
	s.exec(`CREATE ROLE "NS" LOGIN CREATEROLE CREATEDB PASSWORD '` + s.password + `'`)
	t.Cleanup(func() {
		for _, database := range s.list(`SELECT oid::text, datname FROM pg_database WHERE starts_with(datname, $1)`) {
			s.exec("DROP DATABASE " + name(database).sql())
		}
		for _, role := range s.list(`SELECT oid::text, rolname FROM pg_roles WHERE starts_with(rolname, $1)`) {
			s.exec("DROP ROLE " + name(role).sql())
		}
		s.exec(`DROP ROLE "NS"`)
	})
	return s
}

// exec runs statements in which NS stands for the namespace.
func (s share) exec(statements string) {
	s.t.Helper()
	statements = strings.NewReplacer(`"NS`, `"`+s.namespace, `'NS'`, `'`+s.namespace+`'`).Replace(statements)
	_, err := s.superuser.Exec(context.Background(), statements)
	must(s.t, err)
}

// list maps the first column to the second. The query's parameter is the prefix of the namespace's names.
func (s share) list(query string) map[string]string {
	s.t.Helper()
	list := map[string]string{}
	var key, value string
	rows, _ := s.superuser.Query(context.Background(), query, s.namespace+"_")
	_, err := pgx.ForEachRow(rows, []any{&key, &value}, func() error {
		list[key] = value
		return nil
	})
	must(s.t, err)
	return list
}

func (s share) url(user, password string) string {
	address, err := url.Parse(os.Getenv(urlVariable))
	must(s.t, err)
	address.User = url.UserPassword(user, password)
	return address.String()
}

func (s share) logsIn(role, password string) bool {
	conn, err := pgx.Connect(s.t.Context(), s.url(role, password))
	if refusal, is := errors.AsType[*pgconn.PgError](err); is && strings.HasPrefix(refusal.Code, "28") { // Invalid authorization.
		return false
	}
	must(s.t, err)
	must(s.t, conn.Close(s.t.Context()))
	return true
}

func (s share) server() server {
	postgres, err := newServer(s.t.Context(), s.url(s.namespace, s.password))
	must(s.t, err)
	s.t.Cleanup(postgres.Close)
	return postgres
}

func (s share) object(spec map[string]any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetNamespace(s.namespace)
	object.SetName("app")
	return object
}

func (s share) outage() (end func()) {
	s.exec(`ALTER ROLE "NS" NOLOGIN`)
	s.exec(`SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = 'NS'`)
	return func() { s.exec(`ALTER ROLE "NS" LOGIN`) }
}
