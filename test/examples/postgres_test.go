package examples_test

import (
	"context"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	. "github.com/onsi/gomega"

	"github.com/crd-registrar/registrar/internal/testserver"
	"github.com/crd-registrar/registrar/pkg/k8s"
)

const (
	postgresDriver = "../../examples/postgres-driver"
	deletionPolicy = "registrar.dev/deletion-policy"
)

// The example's own tests run the conformance suite, and skip without a server.
func TestPostgresDriversConform(t *testing.T) {
	t.Parallel()
	u := newUser(t, postgresDriver)
	command := u.goCommand("test", "-count=1", "-vet=off", "-v", ".")
	command.Env = append(os.Environ(), "TEST_POSTGRES_URL="+testserver.StartPostgres(t))
	output, err := command.CombinedOutput()
	u.Expect(err).NotTo(HaveOccurred(), "%s", output)
	u.Expect(string(output)).To(And(ContainSubstring("--- PASS: TestRoles "), ContainSubstring("--- PASS: TestDatabases "), Not(ContainSubstring("--- SKIP"))))
}

// dba is a user who also has the server's superuser.
type dba struct {
	user
	dsn string
}

func (d dba) url(role, password, database string) string {
	address, err := url.Parse(d.dsn)
	d.Expect(err).NotTo(HaveOccurred())
	address.User, address.Path = url.UserPassword(role, password), "/"+database
	return address.String()
}

func (d dba) logIn(role, password, database string) error {
	conn, err := pgx.Connect(d.t.Context(), d.url(role, password, database))
	if err != nil {
		return err
	}
	return conn.Close(d.t.Context())
}

func (d dba) session(dsn string) *pgx.Conn {
	d.t.Helper()
	conn, err := pgx.Connect(d.t.Context(), dsn)
	d.Expect(err).NotTo(HaveOccurred())
	d.t.Cleanup(func() { _ = conn.Close(context.Background()) }) // The server may have ended it.
	return conn
}

// sql runs a statement as the superuser, and returns the first column.
func (d dba) sql(statement string) []any {
	d.t.Helper()
	conn, err := pgx.Connect(d.t.Context(), d.dsn)
	d.Expect(err).NotTo(HaveOccurred())
	defer conn.Close(d.t.Context())
	rows, _ := conn.Query(d.t.Context(), statement)
	values, err := pgx.CollectRows(rows, pgx.RowTo[any])
	d.Expect(err).NotTo(HaveOccurred())
	return values
}

func (d dba) await(query string, want ...any) {
	d.t.Helper()
	d.Eventually(d.sql).WithArguments(query).Should(ConsistOf(want...))
}

func (d dba) object(kind, name, spec string) object {
	d.t.Helper()
	return d.create("{apiVersion: postgres.example.com/v1, kind: %s, metadata: {name: %s, namespace: default}, spec: {%s}}", kind, name, spec)[0]
}

func (d dba) role(name string) object {
	d.t.Helper()
	return d.object("PostgresRole", name, "passwordSecretRef: {name: common}")
}

func (d dba) database(name, owner string) object {
	d.t.Helper()
	return d.object("PostgresDatabase", name, "owner: "+owner)
}

func TestPostgresDriver(t *testing.T) {
	t.Parallel()
	d := dba{newUser(t, postgresDriver), testserver.StartPostgres(t)}
	d.sql("CREATE ROLE registrar LOGIN CREATEROLE CREATEDB PASSWORD 'secret'")
	binary, env := d.build(), "POSTGRES_URL="+d.url("registrar", "secret", "postgres")+"&lock_timeout=0"
	crds := d.install("crds.yaml")
	d.create("{apiVersion: v1, kind: Secret, metadata: {name: common, namespace: default}, stringData: {password: common}}")
	first := d.start(binary, env)
	d.awaitReason(d.role("owner"), k8s.ReasonUpToDate)
	run := func(name string, test func(dba)) {
		t.Run(name, func(t *testing.T) { test(dba{newUser(t, postgresDriver), d.dsn}) })
	}
	run("the sample's life", testSample)
	run("dependencies", testDependencies)
	run("names", testNames)
	run("adoption and abandon", testAdoption)

	// The server finishes a statement whose client has died, here after the object's deletion has begun.
	blocker := d.session(d.dsn)
	_, err := blocker.Exec(t.Context(), "BEGIN; COMMENT ON DATABASE template1 IS 'locked'")
	d.Expect(err).NotTo(HaveOccurred())
	late := d.database("late", "owner")
	const waiting = "SELECT wait_event FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
	d.await(waiting, "object")
	d.kill(first)
	d.delete(late)
	d.start(binary, env)
	d.await(waiting, "object", "advisory")
	d.Expect(blocker.Close(t.Context())).To(Succeed())
	d.awaitGone(late)
	d.Expect(d.sql("SELECT datname FROM pg_database WHERE datname = 'default_late'")).To(BeEmpty())

	d.awaitReason(d.database("kept", "owner"), k8s.ReasonUpToDate)
	for _, crd := range crds {
		d.delete(crd)
	}
	d.awaitGone(crds...)
	d.Expect(d.logIn("default_owner", "common", "default_kept")).To(Succeed(), "uninstalling destroys nothing")
}

func testSample(d dba) {
	objects := d.create("%s", d.read("objects.yaml"))
	secret, role, database := objects[0], objects[1], objects[2]
	for _, o := range objects[1:] {
		d.awaitReason(o, k8s.ReasonUpToDate)
		d.annotate(o, k8s.ReconcileIntervalAnnotation, "1s")
	}
	d.Expect(database.Object["status"]).To(HaveKeyWithValue("name", "default_shop-orders"))
	shop := d.session(d.url("default_shop", "change-me", "default_shop-orders"))
	_, err := shop.Exec(d.t.Context(), "CREATE TABLE orders ()")
	d.Expect(err).NotTo(HaveOccurred())
	d.Expect(d.logIn("default_owner", "common", "default_shop-orders")).To(MatchError(ContainSubstring("permission denied")))

	const limit = "SELECT datconnlimit::text FROM pg_database WHERE datname = 'default_shop-orders'"
	d.sql(`ALTER DATABASE "default_shop-orders" CONNECTION LIMIT 1`)
	d.await(limit, "20")
	d.patch(database, "spec: {connectionLimit: 30}")
	d.await(limit, "30")

	const awkward = `it's a "pässword"; \ $1 --`
	d.patch(secret, "stringData: {password: %q}", awkward)
	d.Eventually(d.logIn).WithArguments("default_shop", awkward, "default_shop-orders").Should(Succeed())
	d.Expect(d.logIn("default_shop", "change-me", "default_shop-orders")).To(MatchError(ContainSubstring("password authentication failed")))

	d.delete(secret)
	d.delete(role)
	d.awaitReason(role, k8s.ReasonDeleting, "still in use", "default_shop-orders")
	d.delete(database) // A session is still open on it.
	d.awaitGone(database, role)
	d.Expect(d.sql("SELECT rolname FROM pg_roles WHERE rolname = 'default_shop'")).To(BeEmpty())
	d.Expect(d.sql(limit)).To(BeEmpty())
}

func testDependencies(d dba) {
	database := d.database("early", "early")
	d.awaitReason(database, k8s.ReasonDependencyNotFound, "PostgresRole early")
	d.awaitReason(d.object("PostgresRole", "early", "passwordSecretRef: {name: early}"), k8s.ReasonDependencyNotFound, "Secret early")
	d.create("{apiVersion: v1, kind: Secret, metadata: {name: early, namespace: default}, stringData: {password: bird}}")
	d.awaitReason(database, k8s.ReasonUpToDate)
	d.Expect(d.logIn("default_early", "bird", "default_early")).To(Succeed())
}

func testNames(d dba) {
	longest := "a.b-" + strings.Repeat("c", 63-len("default_a.b-"))
	d.awaitReason(d.role(longest), k8s.ReasonUpToDate)
	// Cut to 63 bytes, these would be the role above.
	for _, o := range []object{d.role(longest + "x"), d.database("long-owner", longest+"x"), d.database(longest+"x", "owner")} {
		d.awaitReason(o, k8s.ReasonUpdateFailed, "64 bytes", "allows 63")
		d.delete(o)
		d.awaitGone(o)
	}
	d.Expect(d.logIn("default_"+longest, "common", "postgres")).To(Succeed())
}

func testAdoption(d dba) {
	d.sql("CREATE ROLE default_admin CREATEDB ADMIN registrar")
	admin := d.role("admin")
	d.annotate(admin, k8s.AdoptAnnotation, "true")
	d.awaitReason(admin, k8s.ReasonUpdateFailed, "cannot be adopted")
	d.delete(admin)
	d.awaitGone(admin)
	d.Expect(d.sql("SELECT rolcanlogin FROM pg_roles WHERE rolname = 'default_admin'")).To(ConsistOf(false))

	const oid = "SELECT oid FROM pg_database WHERE datname = 'default_legacy'"
	d.sql("CREATE DATABASE default_legacy OWNER registrar")
	original := d.sql(oid)
	for _, policy := range []string{"abandon", "delete"} {
		legacy := d.database("legacy", "owner")
		d.awaitReason(legacy, k8s.ReasonConflict, k8s.AdoptAnnotation)
		d.annotate(legacy, k8s.AdoptAnnotation, "true")
		d.awaitReason(legacy, k8s.ReasonUpToDate)
		d.Expect(d.sql(oid)).To(Equal(original))
		d.annotate(legacy, deletionPolicy, policy)
		d.delete(legacy)
		d.awaitGone(legacy)
	}
	d.Expect(d.sql(oid)).To(BeEmpty())
}
