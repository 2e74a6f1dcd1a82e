package main

import (
	"context"
	"fmt"
	"testing"

	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crd-registrar/registrar/pkg/driver"
	"github.com/crd-registrar/registrar/pkg/driver/drivertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestRoles(t *testing.T) {
	superuser := connect(t)
	drivertest.Run(t, func(t *testing.T) drivertest.Subject {
		s := newShare(t, superuser)
		return drivertest.Subject{
			NewDriver: func() driver.Driver { return roles{s.server(), echoSecrets{}} },
			Object:    s.object(map[string]any{"connectionLimit": int64(5), "passwordSecretRef": map[string]any{"name": "old", "key": "password"}}),
			List: func() map[string]string {
				list := s.list(`SELECT oid::text, rolname FROM pg_roles WHERE starts_with(rolname, $1)`)
				settings := s.list(`SELECT oid::text, concat_ws(' ', rolname, rolcanlogin, rolconnlimit) FROM pg_roles WHERE starts_with(rolname, $1)`)
				for oid, role := range list {
					list[oid] = fmt.Sprint(settings[oid], " has the new password: ", s.logsIn(role, "new"))
				}
				return list
			},
			Edits:  []func(*unstructured.Unstructured){set(int64(7), "connectionLimit"), set("new", "passwordSecretRef", "name")},
			Drift:  func() { s.exec(`ALTER ROLE "NS_app" NOLOGIN`) },
			Remove: func() { s.exec(`DROP ROLE "NS_app"`) },
			Plant:  func() { s.exec(`CREATE ROLE "NS_app" ADMIN "NS"`) },
			Outage: s.outage,
		}
	})
}

func TestDatabases(t *testing.T) {
	superuser := connect(t)
	drivertest.Run(t, func(t *testing.T) drivertest.Subject {
		s := newShare(t, superuser)
		s.exec(`CREATE ROLE "NS_first" ROLE "NS"; CREATE ROLE "NS_second" ROLE "NS"`)
		return drivertest.Subject{
			NewDriver: func() driver.Driver { return databases{s.server()} },
			Object:    s.object(map[string]any{"owner": "first", "connectionLimit": int64(5)}),
			List: func() map[string]string {
				return s.list(`SELECT oid::text, concat_ws(' ', datname, datdba::regrole, datconnlimit, datallowconn, datacl)
					FROM pg_database WHERE starts_with(datname, $1)`)
			},
			Edits:  []func(*unstructured.Unstructured){set(int64(7), "connectionLimit"), set("second", "owner")},
			Drift:  func() { s.exec(`GRANT CONNECT ON DATABASE "NS_app" TO PUBLIC`) },
			Remove: func() { s.exec(`DROP DATABASE "NS_app"`) },
			Plant:  func() { s.exec(`CREATE DATABASE "NS_app" OWNER "NS_second"`) },
			Outage: s.outage,
		}
	})
}

func set(value any, path ...string) func(*unstructured.Unstructured) {
	return func(object *unstructured.Unstructured) {
		_ = unstructured.SetNestedField(object.Object["spec"].(map[string]any), value, path...) // The suite refuses an edit without effect.
	}
}

// echoSecrets has every Secret, with its name for a password.
type echoSecrets struct{ client.Reader }

func (echoSecrets) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	into.(*corev1.Secret).Data = map[string][]byte{"password": []byte(key.Name)}
	return nil
}
