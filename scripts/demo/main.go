// Command demo runs the manager on a local control plane, and shows and checks the life of one managed kind.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/crd-registrar/registrar/internal/controlplane"
)

func main() {
	manager := flag.String("manager", "bin/manager", "path of the manager binary")
	example := flag.String("example", "examples/webapp", "directory of the WebApp example")
	flag.Parse()
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the demo at once.
	context.AfterFunc(ctx, stop)
	if err := run(ctx, *manager, *example); err != nil {
		fmt.Fprintln(os.Stderr, "The demo failed:", err)
		os.Exit(1)
	}
	fmt.Println("Every step was checked. The manager and the control plane are stopped and their data is removed.")
}

func run(ctx context.Context, managerPath, exampleDir string) (err error) {
	example, err := readExample(exampleDir)
	if err != nil {
		return err
	}
	plane, err := controlplane.Start(ctx, controlplane.Options{Progress: os.Stdout})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, plane.Stop()) }()
	fmt.Printf("A real etcd and kube-apiserver run at %s.\n", plane.Config.Host)
	fmt.Println("There are no nodes, so the local control plane, not the manager, marks workloads available.")

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() { cancel(plane.MarkWorkloadsAvailable(ctx)) }()

	d, err := newDemo(plane, managerPath, example)
	if err != nil {
		return err
	}
	return d.play(ctx)
}
