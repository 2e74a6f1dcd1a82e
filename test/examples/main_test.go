// Package examples_test builds the examples that are managers of their own, and runs them on one real API server.
package examples_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/crd-registrar/registrar/internal/controlplane"
	_ "github.com/crd-registrar/registrar/pkg/driver/drivertest" // Without it, go test would reuse a result after the suite has changed.
)

var (
	plane   *controlplane.Plane
	cluster client.Client
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(4 * time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	code, err := run(m)
	if err == nil && code == 0 {
		err = goleak.Find()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	if plane, err = controlplane.Start(context.Background(), controlplane.Options{Progress: os.Stderr}); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, plane.Stop()) }()
	if cluster, err = client.New(plane.Config, client.Options{}); err != nil {
		return 0, err
	}
	return m.Run(), nil
}
